"""The events of a study's journal, in format 2. docs/studies.md describes the file.

`message` is the id of the ROS record that caused an event, so that it is acted on only once.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any, ClassVar, Literal

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.feedback import SIDES, Answer, Feedback, Hint, Side
from hpl_ros.peak_limit import PeakLimit
from hpl_ros.trial import NOMINAL

PairKind = Literal["ordinary", "check", "closing"]


@dataclass(frozen=True, slots=True)
class Candidate:
    """A learner's vector, and the performance that was made of it, by whose key it is known.

    `parameters` holds them by name, unless they are so many that only the vector is stored.
    A side of an attention check has neither, and its `seed` is the check's variant.
    """

    x: Vector = field(compare=False)
    key: str
    seed: int
    scenario: str
    aborted: str | None
    parameters: dict[str, Any] | None = field(compare=False)


@dataclass(frozen=True, eq=False)
class Event:
    KIND: ClassVar[str]


@dataclass(frozen=True, eq=False)
class Created(Event):
    """The first event. `start` has the starting `parameters` and their vector `x`."""

    KIND = "study"
    id: str
    problem: dict[str, Any]
    seed: int
    start: dict[str, Any]
    signals: list[list[str]]
    versions: dict[str, str]


@dataclass(frozen=True, eq=False)
class Configured(Event):
    """The settings of a run. `extended` means that an operator asked for more judgments."""

    KIND = "settings"
    settings: dict[str, Any]
    extended: bool = False
    message: str = ""


@dataclass(frozen=True, eq=False)
class Inherited(Event):
    """From a warm start: an earlier study's weighed answer, or an abort.

    Attributes:
        vectors: the sides, if they are candidates of this study too.
        metrics: each side's portable metrics, if the motion was not this study's.
    """

    KIND = "inherited"
    vectors: tuple[Vector, ...] = ()
    answer: Answer = "skip"
    accuracy: float = 0.5
    scenario: str = NOMINAL
    candidates: tuple[Candidate, ...] = ()
    metrics: dict[str, list[float]] = field(default_factory=dict)
    worst: bool = False
    sides: int = 2


@dataclass(frozen=True, eq=False)
class Planned(Event):
    """The candidates that are to be performed, unjudged, before the pair with this number."""

    KIND = "plan"
    number: int
    xs: list[list[float]]


@dataclass(frozen=True, eq=False)
class Probed(Event):
    """An unjudged performance: of a planned candidate, or of a side whose rival was aborted."""

    KIND = "probe"
    candidates: tuple[Candidate]


@dataclass(frozen=True, eq=False)
class Limited(Event):
    """An operator set or lifted a limit. If the result has `met` it, its closing check stands."""

    KIND = "limit"
    operator: str
    limit: PeakLimit
    message: str = ""
    met: bool = False


@dataclass(frozen=True, eq=False)
class Observed(Event):
    """A performance outside any pair: the start's, a winner's, or an abort."""

    KIND = "observation"
    candidates: tuple[Candidate]


@dataclass(frozen=True, eq=False)
class Sought(Event):
    """An attempt to meet the requirements or, if `chosen`, the one that the study tunes from."""

    KIND = "baseline"
    candidates: tuple[Candidate]
    chosen: bool = False


@dataclass(frozen=True, eq=False)
class Rejected(Event):
    """A candidate for the result failed validation, in the scenario of this performance."""

    KIND = "rejection"
    candidates: tuple[Candidate]
    reason: str


@dataclass(frozen=True, eq=False)
class Repeated(Event):
    """A live robot's further performance of the start, which shows how much it varies."""

    KIND = "recording"
    candidates: tuple[Candidate]


@dataclass(frozen=True, eq=False)
class ShownPair(Event):
    """A question: candidates, in the order of the sides on which they were shown.

    Attributes:
        first: the side of the learner's `a`, of a check's better one, or of the closing winner.
        expected: the chance that the learner gave to A before any answer.
        chances: the same for each side, against a random other, if there are more than two.
        recorded: the sides that were performed for an earlier question.
    """

    KIND = "pair"
    id: str
    number: int
    kind: PairKind
    first: Side
    expected: float
    candidates: tuple[Candidate, ...]
    chances: Sequence[float] = ()
    recorded: Sequence[Side] = ()

    def chance(self, side: Side) -> float:
        return (self.chances or (self.expected, 1 - self.expected))[SIDES.index(side)]

    def side(self, side: Side) -> Candidate:
        return self.candidates[SIDES.index(side)]

    @property
    def fresh(self) -> list[Candidate]:
        """The candidates that were performed for this question."""
        return [
            one
            for one, side in zip(self.candidates, SIDES, strict=False)
            if side not in self.recorded
        ]

    @property
    def a(self) -> Candidate:
        return self.candidates[0]

    @property
    def b(self) -> Candidate:
        return self.candidates[1]


@dataclass(frozen=True, eq=False)
class Judged(Event):
    """An answer as it was given. It replaces the operator's earlier one to that pair."""

    KIND = "judgment"
    pair: str
    operator: str
    feedback: Feedback
    simulated: bool
    message: str = ""


@dataclass(frozen=True, eq=False)
class Undone(Event):
    KIND = "undo"
    pair: str
    operator: str
    message: str = ""


@dataclass(frozen=True, eq=False)
class Swapped(Event):
    """A person's word on whether their answers so far were the wrong way round."""

    KIND = "swap"
    operator: str
    swapped: bool
    message: str = ""


@dataclass(frozen=True, eq=False)
class Noted(Event):
    KIND = "note"
    operator: str
    text: str
    pair: int
    message: str = ""


@dataclass(frozen=True, eq=False)
class Finished(Event):
    """An operator asked to finish: the first time for the closing pair, the second without it."""

    KIND = "finish"
    message: str = ""


@dataclass(frozen=True, eq=False)
class Retaken(Event):
    """A live robot must perform the open pair again. If `spoilt`, its recordings are invalid."""

    KIND = "retake"
    spoilt: bool
    message: str = ""


@dataclass(frozen=True, eq=False)
class RobotChanged(Event):
    """A live robot was `armed` or `disarmed`, or parameters `worked` on it. It teaches nothing.

    A `mismatch` says that it does not move as its model does, and `no_effect` that it
    ignores parameters, or with no text that it has stopped seeming to.
    """

    KIND = "robot"
    what: Literal["armed", "disarmed", "worked", "mismatch", "no_effect"]
    details: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Concluded(Event):
    """The result: the parameters and their vector, why the study ended, and what is known.

    Attributes:
        requirements: the fields of each `RequirementResult`.
        loser: the `parameters` and `x` of a winner that lost the closing check, and was dropped.
    """

    KIND = "result"
    parameters: dict[str, Any]
    x: list[float]
    reason: str
    closing: Literal["won", "lost", "undecided", "not run"]
    verdict: str
    requirements: list[dict[str, Any]] = field(default_factory=list)
    loser: dict[str, Any] | None = None


_KINDS = {kind.KIND: kind for kind in Event.__subclasses__()}


def encode(event: Event) -> tuple[dict[str, Any], Vector]:
    """Return an event's plain data, and its vectors end to end."""
    data = _fields(event)
    vectors = list(data.pop("vectors", ()))
    if "candidates" in data:
        data["candidates"] = [_fields(candidate) for candidate in data["candidates"]]
        vectors += [candidate.pop("x") for candidate in data["candidates"]]
    for key in data.keys() & {"feedback", "limit"}:
        data[key] = asdict(data[key])
    return data, np.concatenate([np.empty(0), *vectors])


def decode(kind: str, data: dict[str, Any], vectors: Vector) -> Event:
    if data.get("candidates"):
        xs = np.split(vectors, len(data["candidates"]))
        data["candidates"] = tuple(
            Candidate(x, **each) for x, each in zip(xs, data["candidates"], strict=True)
        )
    elif vectors.size:
        data["vectors"] = tuple(np.split(vectors, data.get("sides", 2)))
    if feedback := data.get("feedback"):
        hints = tuple(Hint(**hint) for hint in feedback.get("hints", ()))
        data["feedback"] = Feedback(**feedback | {"hints": hints})
    if limit := data.get("limit"):
        data["limit"] = PeakLimit(**limit)
    return _KINDS[kind](**data)


def _fields(value: Any) -> dict[str, Any]:
    return {each.name: getattr(value, each.name) for each in fields(value)}
