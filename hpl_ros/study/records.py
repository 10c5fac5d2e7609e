"""The control records that travel between nodes as JSON. docs/ros.md describes each field."""

import json
from typing import Any, ClassVar, Literal, TypeVar

from hpl_ros.errors import InvalidInput
from hpl_ros.learners import Answer
from hpl_ros.schema import Field, Schema
from hpl_ros.study.settings import LONGEST_NAME

LONGEST_NOTE = 2000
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


class Request(Record):
    """Asks for one performance of the K whose digest is `gains`, on the task with this digest."""

    id: str = Field(regex=r"^[\w-]{1,64}$")
    task: str
    gains: str
    timing: dict[str, float] = Field(default_factory=dict)
    seed: int = Field(default=0, ge=0, lt=2**32)
    closing: bool = False
    role: str = ""


class Side(Schema):
    """`performance` is the id of its samples. A check has no gains, and nor has a huge K."""

    performance: str
    gains: list[list[float]] | None = None
    timing: dict[str, float] = Field(default_factory=dict)


class PairRecord(Record):
    """A pair to judge or to look at again. It does not say what kind of pair it is."""

    longest = 200_000
    id: str
    study: str
    number: int
    a: Side
    b: Side
    closing_manoeuvre: bool = False
    simulated: bool = True


class FromJudge(Record):
    """Sent again until `Progress.handled` lists its id, and acted on only once."""

    id: str = Field(default="", max_length=64)
    operator: str = Field(default="operator", min_length=1, max_length=LONGEST_NAME)


class JudgmentRecord(FromJudge):
    """An answer. It replaces the operator's earlier one to that pair only with `revise`."""

    pair: str
    answer: Answer
    revise: bool = False
    simulated: bool = False


class Command(FromJudge):
    """Anything else that an operator asks of the study.

    `review` takes a pair's id, or "best" for the best so far (A) against the start (B).
    `swapped` and `not_swapped` answer `Progress.questions`. `extend` takes `judgments`.
    """

    action: Literal[
        "undo", "note", "pause", "resume", "finish", "extend", "review", "swapped", "not_swapped"
    ]
    pair: str = ""
    text: str = Field(default="", max_length=LONGEST_NOTE)
    judgments: int = Field(default=10, ge=1, le=1000)


class Answered(Schema):
    pair: str
    number: int
    operator: str
    answer: Answer


class Progress(Record):
    """The study now. It is also the proposer's heartbeat, sent about once a second.

    Attributes:
        pair: the id of the pair that awaits an answer, or "".
        status: as `hpl status --json`.
        answers: the latest answers, oldest first.
        questions: operators who are asked whether they had A and B swapped.
        cares, gained, remaining, enough: the learner's outlook, if it has one.
    """

    longest = 2_000_000
    proposer: str
    since: float
    state: State
    pair: str
    status: dict[str, Any]
    answers: list[Answered]
    questions: list[str]
    handled: list[str]
    cares: list[str] = Field(default_factory=list)
    gained: float | None = None
    remaining: float | None = None
    enough: bool = False
