"""Testing a controller in simulation, in every scenario, before it may be the result."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from hpl_ros.common.arrays import Mask, Matrix, Vector
from hpl_ros.errors import InvalidInput
from hpl_ros.performance import Performance
from hpl_ros.problem import Failure
from hpl_ros.requirements import MotionRequirements
from hpl_ros.robot.control.floors import Floors
from hpl_ros.robot.control.parameters import ControllerParams
from hpl_ros.robot.runner import refusal, simulate
from hpl_ros.robot.task import Task
from hpl_ros.robot.trajectory.variations import HOLD
from hpl_ros.trial import NOMINAL, Trial

LIMIT_CYCLE_GROWTH = 1.15  # two runs of one controller may differ by this much
# A motion below this share of the manoeuvre's largest error, or below one count, is no cycle.
LEAST_LIMIT_CYCLE = 1e-3
# A controller that only just finishes a derived scenario would abort in another like it. So it
# must leave this share of the room between the reference and each limit, or half the baseline's.
LEAST_ROOM = 0.25
PERSISTENT = 0.7  # a cycle keeps this share of its amplitude from one third of the hold to the next


class Validation:
    """A controller must keep the floors, finish what the baseline finishes, and cycle no more."""

    def __init__(
        self,
        task: Task,
        scenarios: Sequence[str],
        baseline: ControllerParams,
        floors: Floors,
        requirements: MotionRequirements,
    ) -> None:
        self._task, self._scenarios = task, list(scenarios)
        self._floors, self._requirements = floors, requirements
        self._baseline = cache(lambda name: simulate(task, Trial(baseline, 0, name)))

    def failure(self, controller: ControllerParams, on_model: bool) -> Failure | None:
        """Return the first test that a controller fails.

        Without `on_model` the simulator is not the robot, and does not judge the requirements
        in the nominal scenario.
        """
        task, gains = self._task, controller.gains
        if not (task.stability.is_stable(gains[None])[0] and self._floors.keeps(gains)):
            reason = "its margins are below the floors"
            return Failure(Trial(controller, 0), refusal(task, reason), reason)
        for name in self._scenarios:
            trial = Trial(controller, 0, name)
            try:
                run = simulate(task, trial)
            except InvalidInput as error:
                run = refusal(task, str(error))
            if run.aborted and (
                (name in task.scenarios and task.scenario(name).use == "tune")
                or not self._baseline(name).aborted
            ):
                return Failure(trial, run, f"in the scenario '{name}', {run.aborted}")
            if name in task.derived and not run.aborted and (state := self._near_limit(run)):
                reason = f"in the scenario '{name}', {state} came too near its limit"
                return Failure(trial, refusal(task, reason), reason)
            if name == HOLD and not run.aborted and self._cycles_more(run):
                reason = "its limit cycle is larger than the start's"
                return Failure(trial, refusal(task, reason), reason)
            if (on_model or name != NOMINAL) and not run.aborted and (miss := self.miss(run)):
                return Failure(trial, run, miss)
        return None

    def miss(self, run: Performance) -> str | None:
        """Return which requirements a performance misses, if any."""
        missed = self._requirements.miss(run)
        return missed and f"in the scenario '{run.scenario}', {missed}"

    def cycling_outputs(self) -> Mask:
        """Return which outputs have a limit cycle under the baseline."""
        drive, sensors = self._task.body.drive, self._task.body.sensors
        nonlinear = drive.friction.any() or drive.dead_band.any() or sensors.resolution.any()
        if not nonlinear or HOLD not in self._scenarios:
            return np.zeros(len(sensors.resolution), dtype=bool)
        return np.asarray(limit_cycle(self._baseline(HOLD)) > self._least_cycle() / 2)

    def _near_limit(self, run: Performance) -> str | None:
        """Return a state that leaves too little room, if any does."""
        limits = self._task.body.limits

        def room(path: Matrix) -> Matrix:
            return np.array([path.min(axis=0) - limits.low, limits.high - path.max(axis=0)])

        near = room(run.state) < LEAST_ROOM * room(run.reference)
        if near.any():
            near &= room(run.state) < room(self._baseline(run.scenario).state) / 2
        return next((self._task.body.states[i] for i in np.flatnonzero(near.any(axis=0))), None)

    def _cycles_more(self, hold: Performance) -> bool:
        allowed = LIMIT_CYCLE_GROWTH * limit_cycle(self._baseline(HOLD))
        return bool((limit_cycle(hold) > np.maximum(allowed, self._least_cycle())).any())

    def _least_cycle(self) -> Vector:
        error = np.abs(self._baseline(NOMINAL).output_error).max()
        return np.asarray(np.maximum(LEAST_LIMIT_CYCLE * error, self._task.body.sensors.resolution))


def limit_cycle(hold: Performance) -> Vector:
    """Return each output's amplitude at the end of a hold, or 0 if it is still dying away.

    That is sqrt(2) times its RMS in the last third, about a parabola, since creep is no cycle.
    """
    thirds = np.array_split(hold.output_error, 3)[1:]
    middle, last = (_about_parabola(each).std(axis=0) for each in thirds)
    return np.asarray(np.sqrt(2) * last * (last > PERSISTENT * middle))


def _about_parabola(signal: Matrix) -> Matrix:
    powers = np.vander(np.linspace(-1, 1, len(signal)), 3)
    return np.asarray(signal - powers @ np.linalg.lstsq(powers, signal, rcond=None)[0])
