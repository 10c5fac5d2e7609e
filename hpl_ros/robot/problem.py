"""A task and a space, as the problem that a study tunes."""

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, Literal

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.common.digests import array_digest
from hpl_ros.errors import InvalidInput
from hpl_ros.performance import Performance
from hpl_ros.problem import AttentionChecks, Problem, Runner, SafetyCheck
from hpl_ros.robot.attention_checks import check_pair
from hpl_ros.robot.control.parameters import ControllerParams
from hpl_ros.robot.fit.mismatch import mismatch
from hpl_ros.robot.runner import simulate, simulate_trial
from hpl_ros.robot.spaces import GainSpace, Space, make_space
from hpl_ros.robot.spec.task import Use
from hpl_ros.robot.task import Task
from hpl_ros.robot.trajectory.scenario import Scenario
from hpl_ros.robot.tuning import RobotTuning
from hpl_ros.trial import NOMINAL


class RobotProblem:
    """Implements `Problem`.

    Args:
        robot: what performs the trials. Only `sim` can vary its plant, and a `live` robot makes
            only the motions that its task spells out.
        safety: replaces the check of stability and floors, as a live robot's does.
    """

    def __init__(
        self,
        space: Space,
        robot: Literal["sim", "plugin", "live"] = "sim",
        safety: SafetyCheck | None = None,
    ) -> None:
        self.space, self.task, self._robot = space, space.task, robot
        self.start, self.signals = space.start, space.task.body.signals
        self.has_requirements = bool(self.task.spec.requirements.dict(exclude_none=True))
        self.simulator: Runner = partial(simulate, self.task)
        # Unlike the simulator, it refuses gains that must not be performed.
        self.runner: Runner = partial(simulate_trial, self.task)
        self.safety: SafetyCheck = safety or self._stable
        self.attention_checks: AttentionChecks = lru_cache(4)(partial(check_pair, self.task))
        self.costly, self.unjudged_runs = robot == "live", 0
        self.labelled = self.task.labelled
        self.mismatch = partial(mismatch, self.task)

    @cached_property
    def shown(self) -> list[str]:
        """One tuning scenario for each manoeuvre."""
        first: dict[str, str] = {}
        for scenario in self._performable("tune"):
            plan = scenario.plan()
            motion = (plan.initial, plan.reference, plan.push)
            first.setdefault("".join(array_digest(part + 0.0) for part in motion), scenario.name)
        return list(first.values())

    @cached_property
    def closing(self) -> str:
        return next((each.name for each in self._performable("validate")), NOMINAL)

    def _performable(self, use: Use) -> list[Scenario]:
        scenarios = (
            self.task.scenarios.values() if self._robot == "live" else self.space.scenarios()
        )
        return [
            each
            for each in scenarios
            if each.use == use and (self._robot == "sim" or not each.changes_plant)
        ]

    def parameters(self, x: Vector) -> ControllerParams:
        return self.space.controller(x)

    def from_plain(self, data: dict[str, Any]) -> ControllerParams:
        return ControllerParams.from_plain(data)

    def no_effect(self, runs: object) -> str:
        """Gains that a controller ignores show as a mismatch."""
        return ""

    def tuning(self, x: Vector, run: Performance) -> RobotTuning:
        return RobotTuning(self.space, self.shown, x, run, self._robot == "sim")

    def carry(self, earlier: Problem) -> Callable[[Vector], Vector] | None:
        old, new = robot_problem(earlier).space, self.space
        carry, inferred = _same_parameters(old, new), new.task.spec.inferred
        if carry or old.task.spec.inferred == inferred or old.task.urdf != new.task.urdf:
            return carry
        # The same task file can give another model, such as one with gravity compensation, and so
        # other LQR gains. The answers then carry over as answers about the knobs.
        remodelled = Task(
            old.task.name, old.task.spec.copy(update={"inferred": inferred}), old.task.urdf
        )
        return _same_parameters(make_space(remodelled, old.name, check_start=False), new)

    def shares_aborts(self, earlier: Problem) -> bool:
        """Vectors carry over only from the same space and starting gains."""
        return True

    def record(self) -> dict[str, Any]:
        task = self.task
        record = {"kind": "robot", "task": task.record(), "space": self.space.name}
        return record | {"columns": task.columns}

    def _stable(self, x: Vector, worked: Sequence[tuple[Vector, Any]], aborts: int) -> Vector:
        return self.space.proved(x)


def _same_parameters(old: Space, new: Space) -> Callable[[Vector], Vector] | None:
    """Return the map from each vector of `old` to that of `new` for the same K, if there is one."""
    if (old.name, old.start.shape) != (new.name, new.start.shape):
        return None
    if old.task.start_gains.shape != new.task.start_gains.shape:
        return None
    change: Matrix = np.eye(len(new.start))
    if isinstance(old, GainSpace):
        # Its axes depend on the manoeuvre, from which a live robot's pushes may be left out.
        axes = [
            (each.gains(change) - each.task.start_gains).reshape(len(change), -1).T
            for each in (new, old)
        ]
        change = np.asarray(np.linalg.lstsq(axes[0], axes[1], rcond=None)[0], dtype=float)
    for probe in (old.start, 0.1 * np.cos(np.arange(len(old.start)))):
        then, now = old.controller(probe), new.controller(change @ probe)
        if not np.allclose(then.gains, now.gains) or then.timing != now.timing:
            return None
    return lambda x: change @ x


def from_record(record: dict[str, Any]) -> RobotProblem:
    task = Task.from_record(record["task"])
    return RobotProblem(make_space(task, record["space"], check_start=False))


def robot_problem(problem: Problem) -> RobotProblem:
    """Return a stored study's problem, for code that needs its task."""
    if not isinstance(problem, RobotProblem):
        raise InvalidInput("This needs the study of a robot with a model, and that one has none.")
    return problem
