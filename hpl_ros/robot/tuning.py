"""Tuning a task from a baseline: the start, or the nearest K that meets the requirements."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Array, Mask, Matrix, Vector
from hpl_ros.common.cma_es import minimise
from hpl_ros.common.seeds import stream
from hpl_ros.learners import Learner, make_learner
from hpl_ros.performance import Performance
from hpl_ros.problem import Attempts, Failure, RequirementResult
from hpl_ros.requirements import RELAXED_ROOM, SEEK_SLACK, MotionRequirements
from hpl_ros.robot.control.floors import ESTIMATE_GUARD, Floors, wanted_margins
from hpl_ros.robot.control.loop_margins import LoopMargins
from hpl_ros.robot.control.parameters import ControllerParams
from hpl_ros.robot.predictor import RobotPredictor
from hpl_ros.robot.requirements import MARGIN_UNITS, margin_results, motion_requirements
from hpl_ros.robot.runner import simulate
from hpl_ros.robot.spaces import Space
from hpl_ros.robot.validation import Validation
from hpl_ros.trial import NOMINAL, Trial

SEEK_POPULATION = 32
SEEK_GENERATIONS = 45
SEEK_NEARNESS = 0.02  # the cost of a step of one radius from the start
FLOOR_PENALTY = 20.0
ABORT_PENALTY = 10.0
MISS_PENALTY = 0.3  # for each miss, so that where requirements conflict, as many as can be are met


class RobotTuning:
    """Implements `Tuning`.

    Args:
        shown: the names of the scenarios that questions may use.
        x, run: the baseline, and its performance in the nominal scenario.
        on_model: whether the simulator is the robot that is being tuned.
    """

    blind_attempts = None

    def __init__(
        self, space: Space, shown: Sequence[str], x: Vector, run: Performance, on_model: bool
    ) -> None:
        self._space, self._task, self._shown = space, space.task, shown
        self._x, self._run, self._on_model = x, run, on_model
        self._baseline = space.controller(x)
        self._wanted = wanted_margins(self._task.body, self._task.spec)
        self._stated = motion_requirements(self._task)
        self._failure = lru_cache(32)(self._validate)

    def learner(
        self, name: str, seed: int, budget: int, preview: bool = True, **options: Any
    ) -> Learner:
        space = self._space
        return make_learner(
            name,
            start=self._x,
            bounds=space.bounds,
            radius=space.radius,
            seed=seed,
            budget=budget,
            preview=space.preview if preview else None,
            feasible=self._allows if self._x.any() or len(self._stated) else space.plausible,
            predictor=self._predictor(self._relaxed, self._floors) if preview else None,
            **options,
        )

    def failure(self, x: Vector) -> Failure | None:
        return self._failure(x.tobytes())

    def miss(self, run: Performance) -> str | None:
        return self._validation.miss(run)

    def results(self, x: Vector, run: Performance) -> list[RequirementResult]:
        controller = self._space.controller(x)
        runs = self._runs(controller, run)
        return margin_results(self._task, controller.gains) + self._stated.results(runs)

    @cached_property
    def shortfall(self) -> float:
        runs = self._baseline_runs
        slack = self._stated.slack(runs).min(axis=0, initial=0)
        margins = margin_results(self._task, self._baseline.gains)
        ratios = [
            (each.value or 1e-3) / each.limit for each in margins if each.stated and not each.met
        ]
        misses = _miss_costs(np.append(slack, np.log(ratios)))
        return float(misses + ABORT_PENALTY * any(run.aborted for run in runs))

    def seek(self, attempts: Attempts) -> Vector:
        """Minimise the misses by CMA-ES on the corrected preview, staying near the start."""
        attempt = len(attempts) - 1
        space, task, rng = self._space, self._task, stream(0, "seek", attempt)
        predictor = self._predictor(self._stated, task.floors, derived=False)
        actuators = len(task.body.actuators)
        stated = [getattr(task.spec.requirements, key) is not None for key in MARGIN_UNITS]
        is_stated = np.repeat(stated, [2 * actuators, actuators, actuators, 1])
        wanted = ESTIMATE_GUARD * self._wanted.table()[0][is_stated]

        def costs_of(xs: Matrix) -> Vector:
            predicted, slack = predictor.predict(xs)
            done = [row for row, runs in enumerate(predicted) if runs]
            costs = np.full(len(xs), np.inf)
            if done:
                by_scenario = zip(*filter(None, predicted), strict=True)
                least = np.min([self._stated.slack(runs) for runs in by_scenario], axis=0)
                misses = _miss_costs(least, SEEK_SLACK)
                if is_stated.any():
                    found = task.margin_model.estimate(space.gains(xs[done]))[:, is_stated]
                    misses += _miss_costs(np.log(np.fmax(found, 1e-12) / np.fmax(wanted, 1e-12)))
                breaches = np.maximum(-slack[done], 0).sum(axis=1)
                distance = np.linalg.norm(xs[done], axis=1) / space.radius
                costs[done] = (
                    misses
                    + (FLOOR_PENALTY * breaches + 0.1 * (breaches > 0))
                    + SEEK_NEARNESS * distance**2
                )
            return costs

        spread = 0.4 * space.radius / np.sqrt(len(self._x)) / (1 + attempt)
        return minimise(
            costs_of, self._x, spread, space.bounds, rng, SEEK_POPULATION, SEEK_GENERATIONS
        )

    def _allows(self, xs: Matrix) -> Mask:
        """For a learner with no predictor: which rows keep the floors and the requirements."""
        allowed = np.asarray((self._listed.floors(xs) >= 0).all(axis=1))
        if len(self._stated) and allowed.any():
            predicted, _ = self._listed.predict(xs[allowed])
            allowed[allowed] = [
                bool(runs and (self._relaxed.slack(runs) >= 0).all()) for runs in predicted
            ]
        return np.asarray(allowed | (xs == self._x).all(axis=1))

    def _validate(self, x: bytes) -> Failure | None:
        return self._validation.failure(self._space.controller(np.frombuffer(x)), self._on_model)

    def _predictor(
        self, requirements: MotionRequirements, floors: Floors, derived: bool = True
    ) -> RobotPredictor:
        listed = self._task.scenarios
        scenarios = [
            each
            for each in (self._space.scenarios() if derived else listed.values())
            if each.use == "tune" or (len(requirements) and each.name in listed)
        ]
        return RobotPredictor(
            self._space,
            scenarios,
            self._shown,
            floors,
            requirements,
            self._x,
            {run.scenario: run for run in self._baseline_runs},
            self._validation.cycling_outputs() & derived,
        )

    @cached_property
    def _listed(self) -> RobotPredictor:
        return self._predictor(self._relaxed, self._floors, derived=False)

    def _runs(self, controller: ControllerParams, run: Performance) -> list[Performance]:
        """Return the runs that the requirements are judged on: validation's, and then this one."""
        if not len(self._stated):
            return []
        names = [name for name in self._task.scenarios if self._on_model or name != NOMINAL]
        return [*(simulate(self._task, Trial(controller, 0, name)) for name in names), run]

    @cached_property
    def _baseline_runs(self) -> list[Performance]:
        return self._runs(self._baseline, self._run)

    @cached_property
    def _floors(self) -> Floors:
        """A margin that the baseline misses is relaxed, or only the baseline would keep it."""
        task, gains = self._task, self._baseline.gains
        if not self._x.any():
            return task.floors
        wanted, own = self._wanted.table()[0], task.margin_model.exact(gains).table()[0]
        relaxed = np.where(own < wanted, np.fmax(own / RELAXED_ROOM, task.floors.levels()), wanted)
        parts = np.hsplit(relaxed[None], np.arange(1, 5) * len(task.body.actuators))
        return Floors(task.margin_model, LoopMargins(*parts), gains)

    @cached_property
    def _relaxed(self) -> MotionRequirements:
        requirements = motion_requirements(self._task)
        for run in self._baseline_runs:
            requirements.relax({run.scenario: run}, RELAXED_ROOM)
        return requirements

    @cached_property
    def _validation(self) -> Validation:
        names = [each.name for each in self._space.scenarios()]
        return Validation(self._task, names, self._baseline, self._floors, self._relaxed)


def _miss_costs(slack: Array, aim: float = 0.0) -> Array:
    """Return how far the slacks fall short of an aim, summed along the last axis."""
    return np.asarray(np.sum(np.maximum(aim - slack, 0) + MISS_PENALTY * (slack < 0), axis=-1))
