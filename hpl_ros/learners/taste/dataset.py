"""What the learner has been told."""

from dataclasses import dataclass, field

from hpl_ros.common.arrays import Vector
from hpl_ros.feedback import SIDES, Feedback
from hpl_ros.peak_limit import PeakLimit
from hpl_ros.performance import Performance


@dataclass(frozen=True, eq=False)
class Shown:
    """A candidate that was performed in the scenario with this index.

    Attributes:
        measured: with a preview, its features and then its requirements' slacks, if known.
        run: with no preview, its performance, if it finished.
    """

    x: Vector
    scenario: int
    measured: Vector | None
    run: Performance | None
    aborted: bool

    @property
    def key(self) -> bytes:
        return self.x.tobytes()


@dataclass(frozen=True, eq=False)
class Labelled:
    """An answer, from a judge who is right with probability (1 + reliability) / 2.

    Attributes:
        metrics: for an answer about another motion, each side's portable metrics.
    """

    sides: tuple[Shown, ...]
    feedback: Feedback
    reliability: float
    metrics: dict[str, list[float]] = field(default_factory=dict)

    @property
    def hinted(self) -> tuple[Shown, ...]:
        """The sides that its hints are about."""
        choice = self.feedback.choice
        return (self.sides[SIDES.index(choice)],) if choice else self.sides


@dataclass(frozen=True, eq=False)
class Dataset:
    """Everything shown, in order; the answers, and those of earlier studies; and the limits."""

    shown: tuple[Shown, ...] = ()
    judgments: tuple[Labelled, ...] = ()
    carried: tuple[Labelled, ...] = ()
    limits: tuple[PeakLimit, ...] = ()
