"""All that a study knows about what it tunes. Each of `KINDS` implements it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol, runtime_checkable

from hpl_ros.common.arrays import Vector
from hpl_ros.errors import StudyError
from hpl_ros.learners import Learner
from hpl_ros.performance import Performance
from hpl_ros.signals import Signals
from hpl_ros.trial import Parameters, Trial

# A stored study picks one of these modules by its kind, and so cannot name any other code.
KINDS = {"robot": "hpl_ros.robot.problem", "parameters": "hpl_ros.parameters.problem"}

# Performs a trial, in simulation or otherwise, and returns when it has ended.
Runner = Callable[[Trial[Any]], Performance]
# Returns the plainly better and the plainly worse performance for a seed and a variant, if any.
AttentionChecks = Callable[[int, int], tuple[Performance, Performance] | None]
# Vectors that have been performed, with their performances.
Attempts = Sequence[tuple[Vector, Performance]]


@runtime_checkable
class ParallelRunner(Protocol):
    """A `Runner` that can begin several trials before it is asked for them."""

    def __call__(self, trial: Trial[Any]) -> Performance: ...

    def prepare(self, trials: Sequence[Trial[Any]]) -> None:
        """Begin these in order, in place of any others that have yet to begin."""


class PerformedTask(Protocol):
    """What nodes need of a task of any kind."""

    @property
    def name(self) -> str: ...

    @property
    def digest(self) -> str:
        """A name for what the task says, wherever its files are."""

    @property
    def signals(self) -> Signals: ...

    def record(self) -> dict[str, Any]:
        """Return plain data that describes the task, and names nothing to run."""

    def labelled(self, run: Performance, scenario: str) -> Performance:
        """Return stored or received samples with what is known of their scenario."""


class SafetyCheck(Protocol):
    def __call__(self, x: Vector, worked: Sequence[tuple[Vector, Any]], aborts: int) -> Vector:
        """Return x if it is safe to perform, or else a safe point on the way to it.

        Args:
            worked: each vector that a live robot has finished, with its parameters.
            aborts: how many candidates in a row have just been aborted.
        """


@dataclass(frozen=True)
class RequirementResult:
    """One requirement beside the value that a controller has.

    Attributes:
        name: its key in the task file. A margin is a least value, and any other a greatest.
        subject: the joint or actuator, if it has one.
        value: the worst, or None if it is unlimited.
        scenario: where that was; a margin has none.
        stated: whether the task states it, or it is a default floor.
        lower_bound: whether the true value is larger, as for a move that never settled.
    """

    name: str
    subject: str
    limit: float
    value: float | None
    unit: str
    met: bool
    scenario: str = ""
    stated: bool = True
    lower_bound: bool = False

    def __str__(self) -> str:
        bound = "at least" if self.name.endswith("margin") else "at most"
        subject, unit = (
            f" of {self.subject}" * bool(self.subject),
            f" {self.unit}" * bool(self.unit),
        )
        value = "unlimited" if self.value is None else f"{self.value:.3g}{unit}"
        value = f"more than {value}" if self.lower_bound else value
        return f"{self.name}{subject} is {value} ({bound} {self.limit:.3g}{unit})"


@dataclass(frozen=True, eq=False)
class Failure:
    """Why a candidate may not be the result, with the performance that shows it."""

    trial: Trial[Any]
    performance: Performance
    reason: str


class Tuning(Protocol):
    """A problem as tuned from a baseline. A requirement that the baseline misses is relaxed."""

    @property
    def shortfall(self) -> float:
        """How far the baseline is from meeting every requirement; 0 if it meets them."""

    @property
    def blind_attempts(self) -> int | None:
        """How many runs `seek` may have if it must learn from them, or None if it can predict."""

    def seek(self, attempts: Attempts) -> Vector:
        """Return a vector that should come nearer to meeting them. The start is the first."""

    def learner(self, name: str, seed: int, budget: int, **options: Any) -> Learner:
        """Return a learner that starts at the baseline, with a predictor if the problem has one."""

    def failure(self, x: Vector) -> Failure | None:
        """Validate a candidate without performing it on the robot. Return why it fails, if so."""

    def miss(self, run: Performance) -> str | None:
        """Return which requirements a measured performance misses, if any."""

    def results(self, x: Vector, run: Performance) -> list[RequirementResult]:
        """Return every requirement of a candidate, given its nominal performance."""


@dataclass(frozen=True)
class Mismatch:
    """How a live robot differs from its model, and whether `hpl fit` takes such a robot."""

    text: str
    fittable: bool = True


class Problem(Protocol):
    """A map from vectors to parameters. An ability that a problem lacks is None."""

    @property
    def start(self) -> Vector:
        """The vector of the parameters in use today. It is all zeros."""

    @property
    def signals(self) -> Signals: ...

    @property
    def has_requirements(self) -> bool: ...

    @property
    def shown(self) -> Sequence[str]:
        """The scenarios that the questions use in turn."""

    @property
    def closing(self) -> str:
        """The scenario in which the winner meets the baseline."""

    @property
    def costly(self) -> bool:
        """Whether a performance takes so long that a question should reuse a recording."""

    @property
    def unjudged_runs(self) -> int:
        """How many runs the learner may ask for, beside those of each question."""

    @property
    def simulator(self) -> Runner | None:
        """Gives the same performance for the same trial, so that it need not be kept."""

    @property
    def safety(self) -> SafetyCheck | None: ...

    @property
    def attention_checks(self) -> AttentionChecks | None:
        """Without them, a study makes checks from the recording of the start."""

    def parameters(self, x: Vector) -> Parameters: ...

    def from_plain(self, data: dict[str, Any]) -> Parameters:
        """Return the parameters whose `plain()` is this."""

    def labelled(self, run: Performance, scenario: str) -> Performance:
        """Return stored or received samples with what is known of their scenario."""

    def mismatch(self, trial: Trial[Any], run: Performance) -> Mismatch | None:
        """Say so if a live robot's performance is far from what a model of it predicts."""

    def no_effect(self, runs: Attempts) -> str:
        """Say so if a live robot's runs show that it ignores some of its parameters."""

    def tuning(self, x: Vector, run: Performance) -> Tuning:
        """Return the problem as tuned from this baseline, given its nominal performance."""

    def carry(self, earlier: "Problem") -> Callable[[Vector], Vector] | None:
        """Return the map from an earlier problem's vectors to this one's, if there is one."""

    def shares_aborts(self, earlier: "Problem") -> bool:
        """Return whether the aborts of a problem whose vectors carry over count here too."""

    def record(self) -> dict[str, Any]:
        """Return plain data, with its `kind`, from which `load_problem` builds it again."""


def load_problem(record: dict[str, Any]) -> Problem:
    if record["kind"] not in KINDS:
        raise StudyError(f"This study tunes a {record['kind']!r:.40}. Upgrade hpl_ros to open it.")
    problem: Problem = import_module(KINDS[record["kind"]]).from_record(record)
    return problem
