"""`route: effort` for a two-wheeled balancer. It reads an IMU, and commands the wheels."""

from math import inf
from typing import TYPE_CHECKING

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.hardware.balancer.preflight import read_sensors
from hpl_ros.hardware.balancer.sensors import BalancerMonitor
from hpl_ros.hardware.balancer.sign_check import MotorSignCheck, SensorSignCheck
from hpl_ros.hardware.faults import Fault
from hpl_ros.hardware.findings import Finding, RobotStatus, listed
from hpl_ros.hardware.link import Setpoint
from hpl_ros.hardware.routes.effort import EffortRoute

if TYPE_CHECKING:
    from hpl_ros.hardware.config import HardwareConfig

STILL_TIME = 0.5  # seconds upright, so that control does not begin in the middle of a motion
LARGEST_YAW_GAP = 0.15  # rad


class WheelEffortRoute(EffortRoute):
    safe_actions = ("zero", "brake")
    monitor_class = BalancerMonitor
    monitor: BalancerMonitor

    def __init__(self, config: "HardwareConfig") -> None:
        super().__init__(config)
        assert config.balancer
        self._geometry, self.motors = config.balancer, config.balancer.motors

    def mistakes(self) -> dict[str, object]:
        spec, mounts = self.config.spec, self._geometry.mounts
        return super().mistakes() | {
            "A balancer is stood up by hand. Set hardware.reset: manual.": spec.reset != "manual",
            f"hardware.imu.link must be fixed to the body: one of {listed(list(mounts))}.": (
                spec.imu.link and spec.imu.link not in mounts
            ),
        }

    def read_sensors(self, status: RobotStatus) -> tuple[RobotStatus, list[Finding]]:
        return read_sensors(self.config, status)

    def begin(self, arming: str, order: list[str], original: list[float]) -> None:
        super().begin(arming, order, original)
        geometry, drive, sensors = self._geometry, self.body.drive, self.monitor.sensors
        limits = np.abs(geometry.motor_commands[:2]) @ self.body.limits.effort
        latency = drive.delay * self.body.dt + drive.lag.time_constant
        self._motor_signs = MotorSignCheck(geometry.wheels, limits, latency)
        self._still_since = inf
        # What was heard before may be of a robot that was being carried.
        if not sensors.signs.passed:
            sensors.signs = SensorSignCheck()

    def waiting_for(self, refusal: str | None) -> str | None:
        if motions := self.monitor.sensors.signs.remaining():
            return f"to check its sensors, hold it upright on the floor, and {', '.join(motions)}"
        self._still_since = inf if refusal else min(self._still_since, self.latest.time)
        if self.latest.time - self._still_since >= STILL_TIME:
            return None
        return "hold it upright and still, within hardware.capture, and let go when it balances"

    def drive(self, setpoint: Setpoint) -> Vector:
        geometry, latest = self._geometry, self.latest
        if abs(self.monitor.sensors.yaw_gap) > LARGEST_YAW_GAP:
            raise Fault(
                "the wheels and the IMU disagree on a turn: a wheel slips, or its state is stuck"
            )
        speeds = geometry.ratios @ latest.velocity[[geometry.travel, geometry.yaw]]
        torques = geometry.motor_commands[:2] @ setpoint.command
        self._motor_signs.check(latest.time, torques, geometry.radius * speeds)
        return super().drive(setpoint)

    def _send(self, command: Vector) -> None:
        super()._send(self._geometry.motor_commands @ command)
