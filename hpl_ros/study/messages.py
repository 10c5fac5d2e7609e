"""The control records that travel between nodes as JSON. docs/ros.md describes each field."""

import json
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

from hpl_ros.common.phases import Phase
from hpl_ros.common.schema import Field, Schema
from hpl_ros.errors import InvalidInput
from hpl_ros.feedback import Answer, Feedback, Hint, HintKind
from hpl_ros.peak_limit import Quantity
from hpl_ros.performance import Performance
from hpl_ros.study.settings import LONGEST_NAME, Settings
from hpl_ros.trial import NOMINAL

LONGEST_NOTE = 2000
LONGEST_SIGNAL_NAME = 256
MOST_HINTS = 5  # with one answer
MOST_UPCOMING = 32
BEST = "best"

State = Literal["preparing", "judging", "paused", "finished"]
R = TypeVar("R", bound="Record")


class Record(Schema):
    version: Literal[1] = 1
    longest: ClassVar[int] = 16_000

    def encode(self) -> str:
        return self.json()

    @classmethod
    def decode(cls: type[R], text: str) -> R:
        if len(text) > cls.longest:
            raise InvalidInput(f"{cls.__name__}: longer than {cls.longest:,} characters.")
        try:
            data = json.loads(text)
            # JSON can spell half of a surrogate pair, which no file or terminal can hold.
            json.dumps(data, ensure_ascii=False).encode()
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"{cls.__name__}: not valid JSON: {error}") from None
        return cls.parse(data, cls.__name__)


class TaskRecord(Record):
    """`Task.record()`, so that a panel on another machine needs no file."""

    longest = 20_000_000
    task: dict[str, Any]


class UpcomingTrial(Schema):
    parameters: dict[str, float]
    seed: int = Field(ge=0, lt=2**32)


class Request(Record):
    """Asks for one performance of the K whose digest is `gains`, on the task with this digest.

    A task with no model has no K: its values are in `parameters`, by name. `upcoming` are the
    trials that will be asked for next, which a performer may begin at once.
    `closing` is another way to name the scenario of the task's `closing_manoeuvre`.
    """

    longest = 2_000_000
    id: str = Field(regex=r"^[\w-]{1,64}$")
    task: str
    gains: str = ""
    timing: dict[str, float] = Field(default_factory=dict)
    parameters: dict[str, float] | None = None
    seed: int = Field(default=0, ge=0, lt=2**32)
    scenario: str = Field(default=NOMINAL, max_length=LONGEST_NAME)
    closing: bool = False
    role: str = ""
    upcoming: list[UpcomingTrial] = Field(default_factory=list, max_items=MOST_UPCOMING)


class SideRecord(Schema):
    """`performance` is the id of its samples. A check has no gains, and nor has a huge K.

    `parameters` are those of a task with no model. `recorded` means that it was performed for an
    earlier question.
    """

    performance: str
    gains: list[list[float]] | None = None
    timing: dict[str, float] = Field(default_factory=dict)
    parameters: dict[str, float] | None = None
    recorded: bool = False


class HintRecord(Schema):
    """A `Hint`."""

    kind: HintKind
    signal: str = Field(default="", max_length=LONGEST_SIGNAL_NAME)
    at: float | None = Field(default=None, ge=0)


class PairRecord(Record):
    """A pair to judge or to look at again. It does not say whether it is an attention check.

    `alike` warns that a live robot's A and B differ by little more than its repeats do.
    `hints` are those of the operator `hinted_by`, which this question answers.
    """

    longest = 400_000
    id: str
    study: str
    number: int
    a: SideRecord
    b: SideRecord
    c: SideRecord | None = None
    d: SideRecord | None = None
    scenario: str = NOMINAL
    closing_manoeuvre: bool = False
    rematch: bool = False
    simulated: bool = True
    alike: bool = False
    hints: list[HintRecord] = Field(default_factory=list, max_items=MOST_HINTS)
    hinted_by: str = ""

    @property
    def sides(self) -> list[SideRecord]:
        return [side for side in (self.a, self.b, self.c, self.d) if side]


class Display(NamedTuple):
    """A pair, with the performance of each side."""

    pair: PairRecord
    runs: tuple[Performance, ...]


class LimitRecord(Schema):
    """A `PeakLimit`."""

    quantity: Quantity
    signal: str = Field(max_length=LONGEST_SIGNAL_NAME)
    most: float | None = Field(default=None, gt=0)


class FromJudge(Record):
    """Sent again until `Progress.handled` lists its id, and acted on only once."""

    id: str = Field(default="", max_length=64)
    operator: str = Field(default="operator", min_length=1, max_length=LONGEST_NAME)

    @property
    def needs_acknowledging(self) -> bool:
        return True


class JudgmentRecord(FromJudge):
    """An answer. It replaces the operator's earlier one to that pair only with `revise`.

    `seconds` is the time from showing the pair to the answer.
    """

    pair: str
    answer: Answer
    strength: Literal["much"] | None = None
    hints: list[HintRecord] = Field(default_factory=list, max_items=MOST_HINTS)
    seconds: float | None = Field(default=None, ge=0)
    revise: bool = False
    simulated: bool = False

    @property
    def feedback(self) -> Feedback:
        hints = tuple(Hint(**hint.dict()) for hint in self.hints)
        return Feedback(self.answer, self.strength, hints, self.seconds)


class Command(FromJudge):
    """Anything else that an operator asks of the study.

    `review` takes a pair's id, or "best" for the best so far (A) against the start (B).
    `swapped` and `not_swapped` answer `Progress.questions`. `extend` takes `judgments`.
    `repeat` has a live robot perform the open pair again. So does `spoilt`, which also stops the
    robot and disowns what it recorded. Each may name the pair, so as to do nothing if it is late.
    `limit` sets or lifts its `limit`. `consider` gives the `hints` and `strength` that the coming
    answer will have, so that the next question can be prepared. It teaches nothing.
    """

    action: Literal[
        "undo",
        "note",
        "pause",
        "resume",
        "finish",
        "extend",
        "review",
        "swapped",
        "not_swapped",
        "repeat",
        "spoilt",
        "limit",
        "consider",
    ]
    pair: str = ""
    text: str = Field(default="", max_length=LONGEST_NOTE)
    judgments: int = Field(default=10, ge=1, le=1000)
    limit: LimitRecord | None = None
    strength: Literal["much"] | None = None
    hints: list[HintRecord] = Field(default_factory=list, max_items=MOST_HINTS)

    @property
    def needs_acknowledging(self) -> bool:
        """A `consider` is sent once, so that an answer never waits behind it."""
        return self.action != "consider"


class ListedAnswer(Schema):
    pair: str
    number: int
    operator: str
    answer: Answer
    strength: Literal["much"] | None = None
    hints: list[HintRecord] = Field(default_factory=list)


class Progress(Record):
    """The study now. It is also the proposer's heartbeat, sent about once a second.

    Attributes:
        pair: the id of the pair that awaits an answer, or "".
        seeking: whether the study has yet to find a baseline that meets the requirements.
        closing: whether a winner awaits its closing check, which must stay blind.
        status: as `hpl status --json`.
        answers: the latest answers, oldest first.
        questions: operators who are asked whether they had A and B swapped.
        limits: those that operators have set.
        cares, gained, remaining, enough: the learner's outlook, if it has one.
    """

    longest = 20_000_000
    proposer: str
    since: float
    state: State
    pair: str
    status: dict[str, Any]
    answers: list[ListedAnswer]
    questions: list[str]
    handled: list[str]
    seeking: bool = False
    closing: bool = False
    limits: list[LimitRecord] = Field(default_factory=list)
    cares: list[str] = Field(default_factory=list)
    gained: float | None = None
    remaining: float | None = None
    enough: bool = False


class Live(Record):
    """A live performer now, sent on each change and about twenty times a second.

    Attributes:
        arming: the name of the latest arming, with which a request's id must begin.
        reason: why it is disarmed, or what it is waiting for.
        role, performance, scenario: of the trial in hand, if there is one.
        elapsed: the time into its performance, in seconds.
        order: the actuators, as the robot's controller orders them.
        original: a trajectory controller's own gains, each p and then each d.
        nodes: while a `ros` trial is arming, the nodes' own parameters.
    """

    longest = 100_000
    robot: str
    study: str | None = None
    arming: str = Field(default="", regex=r"^([0-9a-f]{12})?$")
    phase: Phase
    reason: str = ""
    role: str = ""
    performance: str = ""
    scenario: str = NOMINAL
    elapsed: float = 0
    state: list[float] = Field(default_factory=list)
    reference: list[float] = Field(default_factory=list)
    order: list[str] = Field(default_factory=list)
    original: list[float] = Field(default_factory=list)
    nodes: dict[str, dict[str, Any]] = Field(default_factory=dict)

    def is_of(self, settings: Settings) -> bool:
        return (self.robot, self.study) == (settings.robot, settings.study)

    @property
    def unjudged(self) -> bool:
        """The winner counts as one such run, or the operator would know it in the closing pair."""
        return self.role == "winner" or self.role.startswith("probe ")

    @property
    def words(self) -> str:
        """What the robot is doing, and what the operator may have to do."""
        what = {side: side for side in "ABCD"} | {"gains": "the given gains"}
        trial, reason = what.get(self.role, "the starting controller"), self.reason.rstrip(".")
        if self.role.startswith("attempt "):
            trial = f"{self.role} to meet the requirements"
        if self.unjudged:
            trial = "a candidate that needs no judging"
        return {
            "disarmed": f"Disarmed: {reason}. Reset the robot, then arm it again."
            if reason
            else "Disarmed. Nothing moves until you arm it.",
            "checking": "Checking the robot",
            "arming": "Arming",
            "waiting": f"Armed and unpowered. Put the robot in its starting pose: {reason}.",
            "homing": "Moving to the start",
            "holding": "Holding, under the starting controller",
            "settling": f"Settling for {trial}",
            "idle": "Armed. Until the next run, the nodes have their own parameters",
            "resetting": f"Resetting for {trial}",
            "performing": f"Running {trial}",
            "stopping": f"Stopping: {reason}",
        }[self.phase]
