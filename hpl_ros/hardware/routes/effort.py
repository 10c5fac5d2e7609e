"""`route: effort`. hpl_ros runs the loop, and streams efforts to a forward controller."""

from typing import ClassVar

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.hardware.findings import Finding, RobotStatus
from hpl_ros.hardware.link import Setpoint
from hpl_ros.hardware.mock.controller import MockForwardController
from hpl_ros.hardware.routes.base import STOPPING_TIME, Route

LONGEST_DAMPING = 2.0  # seconds
RESTING_SPEED = 0.25  # share of hardware.capture_speed


class EffortRoute(Route):
    safe_actions: ClassVar[tuple[str, ...]] = ("zero", "damp", "brake")
    command_topic = ("commands", np.ndarray)
    mock = MockForwardController

    def mistakes(self) -> dict[str, object]:
        spec, real = self.config.spec, not self.config.rehearsal
        return super().mistakes() | {
            "A forward controller holds its last torque for ever. Say in hardware.backstop "
            "what stops the robot if this computer or the link dies.": real and not spec.backstop,
            "'safe_action: brake' needs hardware.brake_service, a std_srvs/Trigger.": (
                real and spec.safe_action == "brake" and not spec.brake_service
            ),
        }

    def parameter_groups(self) -> list[list[str]]:
        return [["interface_name"]]

    def check(self, status: RobotStatus) -> list[Finding]:
        return self._require_joints(status) + self._require(status, {"interface_name": "effort"})

    def begin(self, arming: str, order: list[str], original: list[float]) -> None:
        self._order = [self.motors.index(name) for name in order]
        self._damping = self.config.spec.safe_action == "damp"

    def drive(self, setpoint: Setpoint) -> Vector:
        self._send(setpoint.command)
        return setpoint.command

    def halt(self, now: float, elapsed: float, displaced: bool) -> bool:
        config, latest, action = self.config, self.latest, self.config.spec.safe_action
        command = config.holding_command(latest.position) * (action != "zero")
        moving = (np.abs(latest.velocity) > RESTING_SPEED * config.capture_speed).any()
        # Damping on an old velocity would drive the robot backwards for ever.
        self._damping &= not self.monitor.doubt(now)
        self._damping &= elapsed < (LONGEST_DAMPING if moving else STOPPING_TIME)
        if self._damping:
            joints, most = len(latest.position), self.body.limits.effort
            damping = config.task.start_gains[:, joints : 2 * joints] @ latest.velocity
            command = np.clip(command - damping, -most, most)
        self.monitor.freeze.expect(command, latest.state)
        self._send(command)
        if action == "brake":
            self.link.brake()
        return not self._damping

    def _send(self, command: Vector) -> None:
        self.link.send(command[self._order])
