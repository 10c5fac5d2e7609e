"""What every learner is given, and what it must do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from hpl_ros.common.arrays import Mask, Matrix, Vector
from hpl_ros.errors import InvalidInput, choices
from hpl_ros.feedback import Answer, Feedback, answers_to
from hpl_ros.peak_limit import PeakLimit
from hpl_ros.performance import Performance

Preview = Callable[[Matrix], Sequence[Performance | None]]
Feasible = Callable[[Matrix], Mask]
Requirements = Callable[[Sequence[Performance]], Matrix]
Performances = tuple[Performance, Performance]


@dataclass(frozen=True, eq=False)
class Pair:
    """Two candidates, as vectors, and their scenario if the learner chooses one."""

    a: Vector
    b: Vector
    scenario: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "a", np.asarray(self.a, dtype=float))
        object.__setattr__(self, "b", np.asarray(self.b, dtype=float))


@dataclass(frozen=True, eq=False)
class Question:
    """Two to four candidates, a row each, and their scenario if the learner chooses one."""

    xs: Matrix
    scenario: str = ""


@dataclass(frozen=True, eq=False)
class Recollection:
    """An answer from an earlier study, which may have been of another robot.

    Attributes:
        question: its candidates, if they are candidates of this search too.
        metrics: each side's `Features.portable`, unless it was performed as it would be now.
    """

    feedback: Feedback
    accuracy: float
    question: Question | None
    metrics: dict[str, list[float]]


@dataclass(frozen=True)
class Outlook:
    """How far a study has come, by the learner's own model of the judge.

    Attributes:
        gained: the expected fall in log cost from the start to `best()`.
        remaining: the expected share of the possible improvement that is still left, from 0 to 1.
        enough: whether so little is left that stopping is worth suggesting.
        cares: up to three labels for what the judge seems to want, the clearest first.
    """

    gained: float
    remaining: float
    enough: bool
    cares: tuple[str, ...] = ()


class Learner(Protocol):
    """Ask and tell over plain vectors.

    `ask` and `best` change nothing, and depend only on the seed and on what has been told.
    `tell` accepts pairs that the learner did not propose, and `copy.deepcopy` gives an
    independent learner. Resume, undo and warm starts are all replays that rest on these rules.
    """

    def ask(self) -> Pair:
        """Return the pair to judge next. Both candidates are allowed by the search."""

    def tell(
        self,
        pair: Pair,
        answer: Answer,
        performances: Performances | None = None,
        accuracy: float | None = None,
    ) -> None:
        """Take an answer, with what was measured and how often this judge is right, if known."""

    def observe(self, x: Vector, performance: Performance) -> None:
        """Take a performance from outside any judgment, such as an abort."""

    def best(self) -> Vector:
        """Return the candidate to recommend now."""


@runtime_checkable
class QuestionLearner(Protocol):
    """All that a study can tell and ask. It keeps the rules of `Learner`."""

    def question(self, choices: int = 2, reuse: bool = False) -> Question:
        """Return what to judge next. With `reuse`, one candidate has been performed already."""

    def learn(
        self,
        question: Question,
        feedback: Feedback,
        performances: Sequence[Performance] | None = None,
        accuracy: float | None = None,
    ) -> None:
        """Take an answer, as `Learner.tell` does."""

    def observe(self, x: Vector, performance: Performance) -> None: ...

    def best(self) -> Vector: ...

    def recollect(self, earlier: Recollection) -> None:
        """Take an answer that this judge gave in an earlier study."""

    def took(self, seconds: float | None) -> None:
        """Take the time of the latest answer. It counts only from the next answer on.

        So the next question can be worked out before the answer comes.
        """

    def limit(self, limit: PeakLimit) -> None:
        """Keep to this limit from now on."""

    def probes(self, count: int) -> Matrix:
        """Return up to this many candidates that are worth performing without being judged."""

    def chances(self, question: Question) -> Vector:
        """Return each candidate's chance of seeming better than a random one of the others."""

    def outlook(self) -> Outlook | None: ...


class Predictor(Protocol):
    """A model of a problem with scenarios. A slack is negative where its constraint fails."""

    @property
    def scenarios(self) -> Sequence[str]:
        """The names of those that it previews, with the nominal one first."""

    @property
    def weights(self) -> Vector:
        """Each scenario's share of the mean log cost that is to be minimised."""

    @property
    def shown(self) -> Sequence[str]:
        """The scenarios that the questions use in turn."""

    @property
    def slow(self) -> bool:
        """Whether a preview takes so long that a learner should ask for fewer."""

    def floors(self, xs: Matrix) -> Matrix:
        """Return (n, c) slacks that need no preview. The first is negative for an unstable row."""

    def predict(self, xs: Matrix) -> tuple[Sequence[list[Performance] | None], Matrix]:
        """Return each row's performances, or None if one aborts; and slacks, `floors` first."""

    def requirements(self, runs: Sequence[Performance]) -> Matrix:
        """Return (runs, requirements) slacks, of predicted or of measured performances."""

    def thin(self, run: Performance) -> Performance:
        """Return a measured performance at the sample times of a predicted one."""


@dataclass(frozen=True, eq=False)
class Search:
    """All that a learner may know before the first answer.

    Attributes:
        start: (d,) the candidate in use today.
        low, high: (d,) bounds, infinite if none were given.
        radius: roughly how far from `start` the best may lie, as a Euclidean distance.
        seed: the source of every random draw.
        budget: how many judgments to plan for, if known.
        preview: predicts the performance of each row of an (n, d) array; None for an unsafe row.
        feasible: the cheap form of `preview`, one boolean a row.
        predictor: previews in several scenarios, with the constraints as continuous values.
        requirements: with no predictor, the slacks of performances, as `Predictor.requirements`.
    """

    start: Vector
    low: Vector
    high: Vector
    radius: float
    seed: int = 0
    budget: int | None = None
    preview: Preview | None = None
    feasible: Feasible | None = None
    predictor: Predictor | None = None
    requirements: Requirements | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> "Search":
        # Nothing here changes, and a preview may hold a simulator that cannot be copied.
        return self

    @property
    def dimension(self) -> int:
        return len(self.start)

    def clip(self, xs: Matrix) -> Matrix:
        """Return the nearest candidates within the bounds."""
        return np.minimum(np.maximum(xs, self.low), self.high)

    def allows(self, xs: Matrix) -> Mask:
        """Return which rows are safe to perform, by the cheapest test that was given."""
        if self.feasible is not None:
            allowed = np.asarray(self.feasible(xs), dtype=bool)
            if allowed.shape != (len(xs),):
                raise InvalidInput(
                    f"feasible must return one boolean for each row. Given shape {xs.shape}, it "
                    f"returned shape {allowed.shape}."
                )
            return allowed
        if self.preview is not None:
            return np.array([run is not None and not run.aborted for run in self.preview(xs)])
        return np.ones(len(xs), dtype=bool)

    def vector(self, x: ArrayLike) -> Vector:
        """Return a private copy of a caller's candidate, or say what is wrong with it."""
        vector = np.array(x, dtype=float)
        if vector.shape != self.start.shape or not np.isfinite(vector).all():
            raise InvalidInput(
                f"A candidate must be {self.dimension} finite numbers, like the start; "
                f"this one has shape {vector.shape}, or is not finite."
            )
        return vector

    def told(self, pair: Pair, answer: str, accuracy: float | None) -> Pair:
        """Check the arguments of `tell`, and return a private copy of the pair."""
        if isinstance(pair, tuple | list):
            raise InvalidInput("tell takes the pair from ask(), or hpl_ros.Pair(a, b).")
        check_answer(answer, 2, accuracy)
        return Pair(self.vector(pair.a), self.vector(pair.b), getattr(pair, "scenario", ""))


def check_answer(answer: str, sides: int, accuracy: float | None) -> None:
    if answer not in (known := answers_to(sides)):
        raise InvalidInput(f"{answer!r} is not an answer. {choices(str(answer), known)}")
    if accuracy is not None and not 0 <= accuracy <= 1:
        raise InvalidInput(f"accuracy is a chance, from 0 to 1, not {accuracy}.")
