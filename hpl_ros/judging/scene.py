"""A task and its performances, made ready for drawing. Each kind of task has its own scene."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from hpl_ros.common.arrays import Indices, Matrix, Vector
from hpl_ros.judging.requirement_lines import RequirementLines
from hpl_ros.metrics import Metric, labelled_metrics
from hpl_ros.performance import Performance
from hpl_ros.robot.control.state_feedback import wrapped
from hpl_ros.robot.spec.task import PushSpec
from hpl_ros.signals import Signals
from hpl_ros.study.messages import SideRecord
from hpl_ros.trial import NOMINAL

TRAIL_POINTS = 360


@dataclass(frozen=True, eq=False)
class DrawnRun:
    """A performance as it is drawn.

    Attributes:
        error: (T, states), with whole turns taken out.
        pose: (T, positions) the scene's positions, with the error magnified.
        target: (T, positions) the reference for those positions.
        times: (N,) a thinned set of times, at which the rest are sampled.
        trail, path: (N, 2 or 3) where the tip is drawn, and where it was meant to be.
        tip_error: (N, 2 or 3) the tip's true error. All three are empty if there is no tip.
    """

    run: Performance
    error: Matrix
    pose: Matrix
    target: Matrix
    times: Vector
    trail: Matrix
    path: Matrix
    tip_error: Matrix

    @property
    def end(self) -> float:
        return float(self.run.time[-1])

    def row(self, time: float) -> int:
        return max(int(np.searchsorted(self.run.time, time, side="right")) - 1, 0)

    def passed(self, time: float) -> int:
        """Return how many of `times` have come."""
        return max(int(np.searchsorted(self.times, time, side="right")), 1)


class Table(NamedTuple):
    """Named rows of numbers. `side` is the place of the one side that it is about, if any."""

    heads: list[str]
    rows: list[tuple[str, list[float]]]
    side: int | None = None


class TipPlots(NamedTuple):
    """The titles of the columns of `tip_error` and of their norm, and the factor to their unit."""

    axes: tuple[str, ...]
    distance: str
    unit: str
    factor: float


class Scene(ABC):
    """What the panel knows of a task. It runs nothing, so it is quick to make.

    Attributes:
        tuned: what the study tunes, in a word.
        part: what a hint can be narrowed to, in a word.
        largest: the largest value that is drawn. The end of an aborted run may be anything.
        law: a line that explains the tables.
        effort_title: makes the title of an effort's plot from its name.
        positions: the columns of the state that a view draws.
        continuous: (states,) which of them wrap round after a whole turn.
        saturation: (actuators,) the effort at which each saturates, or infinity.
        tip: None unless a run has a point in space, such as an arm's tip or a mobile robot.
        notice: what the operator should know about how the task is drawn, or "".
    """

    tuned: ClassVar[str]
    part: ClassVar[str]
    largest: ClassVar[float]
    law: ClassVar[str] = ""
    effort_title: ClassVar[str] = "{} effort"

    def __init__(
        self, name: str, signals: Signals, positions: list[int], requirements: RequirementLines
    ) -> None:
        self.name, self.signals = name, signals
        self.positions, self.requirements = positions, requirements
        self.continuous = np.zeros(len(signals.state), dtype=bool)
        self.saturation: Vector = np.full(len(signals.effort), np.inf)
        self.tip: TipPlots | None = None
        self.notice = ""

    @abstractmethod
    def tables(self, names: Sequence[str], sides: Sequence[SideRecord]) -> list[Table]:
        """Return what was tuned, for sides with these names."""

    def pushes(self, scenario: str) -> list[PushSpec]:
        return []

    def metrics(self, run: Performance, scenario: str) -> list[Metric]:
        return labelled_metrics(self.labelled(run, scenario), self.saturation)

    def fits(self, run: Performance) -> bool:
        shape = (len(self.signals.state), len(self.signals.effort))
        return len(run.time) > 0 and (run.state.shape[1], run.effort.shape[1]) == shape

    def labelled(self, run: Performance, scenario: str) -> Performance:
        """Return received samples with their signals, pushes and scenario."""
        pushes = tuple((push.at, push.at + push.over) for push in self.pushes(scenario))
        return replace(run, signals=self.signals, pushes=pushes, scenario=scenario)

    def drawn(
        self, run: Performance, magnification: float = 1, scenario: str = NOMINAL
    ) -> DrawnRun:
        table = np.clip(np.nan_to_num(run.table()), -self.largest, self.largest)
        run = Performance.from_table(table, run.state.shape[1], run.aborted)
        run = self.labelled(run, scenario)
        error = np.where(self.continuous, wrapped(run.error), run.error)
        target = run.reference[:, self.positions]
        pose = target + magnification * error[:, self.positions]
        rows = np.unique(np.linspace(0, len(pose) - 1, TRAIL_POINTS).astype(int))
        no_tip = np.empty((0, 3))
        drawn = DrawnRun(run, error, pose, target, run.time[rows], no_tip, no_tip, no_tip)
        return self._placed(drawn, rows, magnification)

    @abstractmethod
    def _placed(self, drawn: DrawnRun, rows: Indices, magnification: float) -> DrawnRun:
        """Return a run with its tip, if it has one, sampled at these rows."""
