"""Tuning a task with no model from a baseline. Its requirements are judged on measured runs."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.common.seeds import stream
from hpl_ros.learners import Learner, make_learner
from hpl_ros.learners.protocol import Preview
from hpl_ros.parameters.seeking import seek_from_runs, seek_on_preview
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.performance import Performance
from hpl_ros.problem import Attempts, RequirementResult
from hpl_ros.requirements import RELAXED_ROOM, MotionRequirements
from hpl_ros.trial import NOMINAL

ABORT_SHORTFALL = 10.0
ATTEMPTS_PER_UNJUDGED_RUN = 15  # the most, to meet the requirements with no preview


class ParameterTuning:
    """Implements `Tuning`.

    Args:
        x, run: the baseline, and its performance.
    """

    def __init__(
        self,
        task: ParameterTask,
        x: Vector,
        run: Performance,
        preview: Preview | None,
        unjudged_runs: int,
    ) -> None:
        self._x, self._run, self._preview, self._bounds = x, run, preview, task.space.bounds
        self._stated, self._relaxed = task.requirements_like(run), task.requirements_like(run)
        self.blind_attempts = None if preview else ATTEMPTS_PER_UNJUDGED_RUN * unjudged_runs
        if len(self._stated) and not run.aborted:
            self._relaxed.relax({NOMINAL: run}, RELAXED_ROOM)

    def learner(self, name: str, seed: int, budget: int, **options: Any) -> Learner:
        # Where no run may go to finding a baseline, the judged runs have to approach the limits.
        aims = self._stated if self.blind_attempts == 0 else self._relaxed
        return make_learner(
            name,
            start=self._x,
            bounds=self._bounds,
            seed=seed,
            budget=budget,
            preview=self._preview,
            requirements=partial(_slack, aims) if len(aims) else None,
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
        return float(-np.minimum(self._slack_or_abort([self._run]), 0).sum())

    def seek(self, attempts: Attempts) -> Vector:
        rng = stream(0, "seek", len(attempts))
        if self._preview:
            return seek_on_preview(self._previewed_slack, self._x, self._bounds, rng)
        xs, runs = zip(*attempts, strict=True)
        return seek_from_runs(np.array(xs), self._slack_or_abort(runs), self._bounds, rng)

    def _previewed_slack(self, xs: Matrix) -> Matrix:
        assert self._preview is not None
        return self._slack_or_abort(self._preview(xs))

    def _slack_or_abort(self, runs: Sequence[Performance | None]) -> Matrix:
        slack = np.full((len(runs), len(self._stated)), -ABORT_SHORTFALL)
        finished = {row: run for row, run in enumerate(runs) if run and not run.aborted}
        slack[list(finished)] = _slack(self._stated, list(finished.values()))
        return slack


def _slack(requirements: MotionRequirements, runs: Sequence[Performance]) -> Matrix:
    """Return (runs, requirements). Each run is measured alone, since its reference is its own."""
    return np.vstack([requirements.slack([]), *(requirements.slack([run]) for run in runs)])
