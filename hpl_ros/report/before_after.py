"""The start beside the best, on each manoeuvre on which the study has both."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Matrix
from hpl_ros.export.anonymise import Anonymiser
from hpl_ros.export.result import EvaluatedController, closing_performances, task_of
from hpl_ros.metrics import Metric
from hpl_ros.performance import Performance
from hpl_ros.report.animation import motion_data
from hpl_ros.report.svg_charts import Chart, robot_charts
from hpl_ros.robot.metrics import metrics
from hpl_ros.robot.task import Task
from hpl_ros.robot.trajectory.manoeuvre import SampledManoeuvre
from hpl_ros.robot.visual import VisualModel
from hpl_ros.trial import NOMINAL

# In SI units. A change from less than this is a ratio of rounding errors.
NEGLIGIBLE = 1e-9


@dataclass(frozen=True)
class Change:
    """One metric. `share` is its rise as a share of the start's, where that means anything."""

    start: Metric
    best: Metric
    share: float | None


@dataclass(frozen=True, eq=False)
class BeforeAfter:
    """`start_name` is `baseline` in a closing check that the start had no part in."""

    title: str
    start_name: str
    start: Performance
    best: Performance
    changes: list[Change]
    charts: dict[str, list[Chart]]
    motion: dict[str, Any]


def comparisons(
    start: EvaluatedController, best: EvaluatedController, shapes: VisualModel | None
) -> list[BeforeAfter]:
    task = task_of(start.archive)
    shown = {"Tuning manoeuvre": (NOMINAL, start.name, start.performance, best.performance)}
    closing = closing_performances(start.archive)
    if "best" in closing:
        (rival, old), (_, new) = closing.items()
        # In simulation, a closing check on the same manoeuvre shows nothing new.
        if new.scenario != NOMINAL or start.archive.history.settings["robot"] != "sim":
            shown["Closing check"] = (new.scenario, rival, old, new)
    public = Anonymiser(start.archive)

    def prepared(run: Performance, scenario: str) -> Performance:
        return task.labelled(public.performance(run), scenario)

    return [
        _compared(title, name, task, shapes, prepared(old, scenario), prepared(new, scenario))
        for title, (scenario, name, old, new) in shown.items()
    ]


def _compared(
    title: str,
    start_name: str,
    task: Task,
    shapes: VisualModel | None,
    start: Performance,
    best: Performance,
) -> BeforeAfter:
    plan = task.plan(scenario=best.scenario)
    body, pushes, duration = task.body, _pushes(plan), float(plan.time[-1])
    motion = motion_data(shapes, len(body.joints), [start, best], plan.time)
    charts = robot_charts(start, best, duration, pushes)
    return BeforeAfter(
        title,
        start_name,
        start,
        best,
        changes(partial(metrics, body), start, best),
        charts,
        motion | {"pushes": pushes.tolist()},
    )


def changes(
    measure: Callable[[Performance], list[Metric]], start: Performance, best: Performance
) -> list[Change]:
    whole = not (start.aborted or best.aborted)
    return [
        Change(old, new, _relative_change(old, new) if whole else None)
        for old, new in zip(measure(start), measure(best), strict=True)
    ]


def _relative_change(old: Metric, new: Metric) -> float | None:
    known = not (old.lower_bound or new.lower_bound) and np.isfinite([old.value, new.value]).all()
    return new.value / old.value - 1 if known and old.value > NEGLIGIBLE else None


def _pushes(plan: SampledManoeuvre) -> Matrix:
    """Return when each push begins and ends, unless the robot is pushed most of the time."""
    pushed = plan.push.any(axis=1)
    if pushed.mean() > 0.5:
        return np.empty((0, 2))
    edges = np.flatnonzero(np.diff(np.r_[False, pushed, False]))
    return np.take(plan.time, edges, mode="clip").reshape(-1, 2)
