"""The scene of a task with named parameters and no model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Indices, Matrix
from hpl_ros.judging.requirement_lines import RequirementLines
from hpl_ros.judging.scene import DrawnRun, Scene, Table, TipPlots
from hpl_ros.metrics import Metric
from hpl_ros.parameters.columns import LARGEST_VALUE
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.performance import Performance
from hpl_ros.study.messages import SideRecord
from hpl_ros.trial import NOMINAL

# The direction of a path is that of a chord of this share of its size, which noise cannot turn.
CHORD_SHARE = 0.02


class ParameterScene(Scene):
    """The task of `ParameterTask.record()`.

    A mobile robot's `tip_error` is in the plan's own axes: to its left, and along it.

    Attributes:
        plane: the columns of a mobile robot's x and y, or None if the task has no path.
    """

    tuned = "parameters"
    part = "signal"
    largest = LARGEST_VALUE
    effort_title = "{}"

    def __init__(self, record: dict[str, Any]) -> None:
        task = self._task = ParameterTask.from_record(record)
        signals, path = task.signals, task.path
        outputs = [i for i, each in enumerate(signals.state) if each.role == "output"]
        requirements = RequirementLines(signals, task.spec.requirements, [NOMINAL])
        super().__init__(task.name, signals, outputs, requirements)
        self.saturation, self._names = task.effort_limits, list(task.space.entries)
        names = [each.name for each in signals.state]
        self.plane = [names.index(path.x), names.index(path.y)] if path else None
        if self.plane:
            unit = signals.state[self.plane[0]].unit
            self.tip = TipPlots(("Left of the plan",), "Distance from the plan", unit, 1)

    def metrics(self, run: Performance, scenario: str) -> list[Metric]:
        return self._task.metrics(run)

    def tables(self, names: Sequence[str], sides: Sequence[SideRecord]) -> list[Table]:
        given = [side.parameters or {} for side in sides]
        known = (name for name in self._names if all(name in each for each in given))
        return [Table(list(names), [(name, [each[name] for each in given]) for name in known])]

    def _placed(self, drawn: DrawnRun, rows: Indices, magnification: float) -> DrawnRun:
        if not self.plane:
            return drawn
        true, plan = (part[rows][:, self.plane] for part in (drawn.run.state, drawn.run.reference))
        along = directions(plan if np.ptp(plan, axis=0).any() else true)
        left = np.column_stack([-along[:, 1], along[:, 0]])
        error = np.column_stack([((true - plan) * axis).sum(axis=1) for axis in (left, along)])
        # To magnify the error along the plan would only make the robot jump to and fro.
        trail = true + (magnification - 1) * error[:, :1] * left
        return replace(drawn, trail=trail, path=plan, tip_error=error)


def directions(points: Matrix) -> Matrix:
    """Return (N, 2), the unit direction of travel at each of (N, 2) points. At rest it is kept."""
    chord, kept = CHORD_SHARE * float(np.linalg.norm(np.ptp(points, axis=0))), [0]
    for row in range(1, len(points)):
        if np.hypot(*(points[row] - points[kept[-1]])) > chord:
            kept.append(row)
    if len(kept) < 2:
        return np.tile([1.0, 0.0], (len(points), 1))
    x, y = np.gradient(points[kept], axis=0).T
    angles = np.interp(np.arange(len(points)), kept, np.unwrap(np.arctan2(y, x)))
    return np.column_stack([np.cos(angles), np.sin(angles)])
