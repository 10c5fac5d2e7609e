"""Integral action, with the anti-windup of ros2_control's control_toolbox."""

from dataclasses import dataclass

import numpy as np

from hpl_ros.common.arrays import Array, Matrix, Vector
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.robot.spec.gains import Antiwindup, GainsSpec, PidSpec
from hpl_ros.robot.spec.task import per_joint


@dataclass(frozen=True, eq=False)
class AntiwindupRule:
    """How the integral term is kept from winding up.

    Attributes:
        strategy: `legacy` adds each error before the command is made, and the others after.
            `conditional_integration` leaves out an error that would deepen the saturation.
            `back_calculation` also adds (command - unsaturated) / tracking_time.
        clamp: (actuators,) the largest integral term, in the command's units.
        tracking_time: (actuators,) in seconds.
    """

    strategy: Antiwindup
    clamp: Vector
    tracking_time: Vector

    @classmethod
    def of(cls, body: RobotModel, spec: GainsSpec) -> "AntiwindupRule":
        names = body.actuators
        if not spec.is_pid:
            return cls("conditional_integration", *np.full((2, len(names)), np.inf))
        pid = spec.pid or PidSpec(p=0)
        needed = np.nan if pid.antiwindup_strategy == "back_calculation" else np.inf
        key = "gains.pid.tracking_time_constant"
        return cls(
            pid.antiwindup_strategy,
            per_joint(pid.i_clamp, names, "gains.pid.i_clamp", body.limits.effort, "positive"),
            per_joint(pid.tracking_time_constant, names, key, needed, "positive"),
        )


class Integrator:
    """term[t+1] = term[t] - dt K_i e[t], for a stack of K_i, (robots, actuators, integrals).

    The state is the term itself, in the command's units, so a change of K_i does not move it.

    Attributes:
        term: (actuators, robots).
    """

    def __init__(self, rule: AntiwindupRule, dt: float, gains: Array) -> None:
        self._strategy, self._dt = rule.strategy, dt
        self._high = rule.clamp[:, None] if np.isfinite(rule.clamp).any() else None
        # More than the whole excess in one period would overshoot, as a coarse preview might.
        self._tracking = np.minimum(dt / rule.tracking_time[:, None], 1)
        self.term: Matrix = np.zeros(gains.shape[1::-1])
        self.set_gains(gains)

    def set_gains(self, gains: Array) -> None:
        self._steps = np.ascontiguousarray(-self._dt * gains.transpose(1, 2, 0))

    @property
    def leads(self) -> bool:
        """Whether a command includes the error of its own period: backward Euler."""
        return self._strategy == "legacy"

    def before_command(self, error: Matrix) -> Matrix:
        """Return the term for this period, given (integrals, robots) errors."""
        if self.leads:
            self.add(np.einsum("mir,ir->mr", self._steps, error))
        return self.term

    def after_command(self, error: Matrix, wanted: Matrix, command: Matrix) -> None:
        """Take in this period's errors, with the command before and after saturation."""
        if self.leads:
            return
        excess = wanted - command
        if self._strategy == "conditional_integration" and excess.any():
            error = error * (np.einsum("mir,mr->ir", self._steps, excess) * error <= 0)
        change = np.einsum("mir,ir->mr", self._steps, error)
        if self._strategy == "back_calculation":
            change -= self._tracking * excess * self._steps.any(axis=1)
        self.add(change)

    def add(self, change: Matrix) -> None:
        """Add to the terms, within their clamps."""
        self.term = self.term + change
        if self._high is not None:
            self.term = np.minimum(np.maximum(self.term, -self._high), self._high)
