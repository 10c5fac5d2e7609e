"""Tuning a task with no model from a baseline. Its requirements are judged on measured runs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.common.seeds import stream
from hpl_ros.learners import Learner, make_learner
from hpl_ros.learners.protocol import Preview
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.performance import Performance
from hpl_ros.problem import RequirementResult
from hpl_ros.requirements import RELAXED_ROOM, MotionRequirements
from hpl_ros.trial import NOMINAL

ABORT_SHORTFALL = 10.0


class ParameterTuning:
    """Implements `Tuning`.

    Args:
        x, run: the baseline, and its performance.
    """

    def __init__(
        self, task: ParameterTask, x: Vector, run: Performance, preview: Preview | None
    ) -> None:
        self._task, self._x, self._run, self._preview = task, x, run, preview
        moving = np.ptp(run.reference[:, task.signals.outputs], axis=0) > 0
        self._stated, self._relaxed = task.requirements(moving), task.requirements(moving)
        if len(self._stated):
            self._relaxed.relax({NOMINAL: run}, RELAXED_ROOM)

    def learner(self, name: str, seed: int, budget: int, **options: Any) -> Learner:
        bounds = self._task.space.bounds
        return make_learner(
            name,
            start=self._x,
            bounds=bounds,
            seed=seed,
            budget=budget,
            preview=self._preview,
            **options,
        )

    def failure(self, x: Vector) -> None:
        """Only a run can show that a candidate fails."""

    def miss(self, run: Performance) -> str | None:
        if (_slack(self._relaxed, [run]) >= 0).all():
            return None
        return "; ".join(str(each) for each in self._stated.results([run]) if not each.met)

    def results(self, x: Vector, run: Performance) -> list[RequirementResult]:
        return self._stated.results([run])

    @cached_property
    def shortfall(self) -> float:
        misses = -np.minimum(_slack(self._stated, [self._run]), 0).sum()
        return float(misses + ABORT_SHORTFALL * bool(self._run.aborted))

    def seek(self, attempt: int) -> Vector:
        step = 0.1 * stream(0, "seek", attempt).standard_normal(len(self._x))
        return np.asarray(np.clip(self._x + step, *self._task.space.bounds))


def _slack(requirements: MotionRequirements, runs: Sequence[Performance]) -> Matrix:
    """Return (runs, requirements). Each run is measured alone, since its reference is its own."""
    return np.vstack([requirements.slack([]), *(requirements.slack([run]) for run in runs)])
