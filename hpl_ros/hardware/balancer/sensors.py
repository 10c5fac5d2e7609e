"""A balancer's wheel states and IMU samples, turned into states of the model's joints."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.hardware.balancer.imu import BodyMotion, ImuSample, PitchFilter, pitch_of
from hpl_ros.hardware.balancer.sign_check import SensorSignCheck
from hpl_ros.hardware.faults import Fault
from hpl_ros.hardware.findings import listed
from hpl_ros.hardware.freeze_detector import LIVELY_SAMPLES, VISIBLE
from hpl_ros.hardware.joint_states import JointStateMonitor, JointStateSample
from hpl_ros.robot.control.state_feedback import wrapped
from hpl_ros.robot.model.urdf_wheels import PITCH, TRAVEL, YAW

if TYPE_CHECKING:
    from hpl_ros.hardware.config import HardwareConfig

YAW_MEMORY = 0.2  # seconds


class _Repeats:
    """Finds a part of the IMU's message that stops dead, or that repeats while the wheels move.

    A repeat alone proves nothing: a coarse or a simulated sensor at rest repeats too.
    """

    def __init__(self, name: str, longest: float) -> None:
        self._name, self._longest, self._changes = name, longest, 0
        self._values, self._since, self._travel, self._lively = np.full(3, np.nan), 0.0, 0.0, False

    def check(self, values: Vector, stamp: float, travel: float) -> None:
        if not np.array_equal(values, self._values):
            self._values, self._since, self._travel = values, stamp, travel
            self._changes += 1
            # Some gyroscopes give exactly zero at rest.
            self._lively = self._changes >= LIVELY_SAMPLES and bool(values.any())
            return
        self._changes = 0
        moved = abs(travel - self._travel) > VISIBLE
        if stamp - self._since > self._longest and (self._lively or moved):
            raise Fault(f"the IMU's {self._name} is frozen")


class BalancerSensors:
    """The wheels give travel and yaw, and the IMU gives pitch.

    Attributes:
        signs: is given each of the IMU's samples, until it has passed.
        yaw_gap: the gyroscope's recent turn less the wheels', in rad.
    """

    def __init__(self, config: "HardwareConfig") -> None:
        assert config.balancer
        self._config, self._geometry, self._spec = config, config.balancer, config.spec.imu
        self._odometry = np.linalg.inv(config.balancer.ratios)
        self._has_speeds = bool(
            config.has_velocity[[self._geometry.travel, self._geometry.yaw]].any()
        )
        # Each wheel's angle, its speed, and the stamp of those.
        self._wheels = np.full((3, 2), np.nan)
        self._last: tuple[float, tuple[bool, bool]] | None = None
        self._filter: PitchFilter | None = None
        self._gyroscope = _Repeats("angular velocity", config.strict_stale)
        self._accelerometer = _Repeats("acceleration", config.strict_stale)
        self.signs, self.yaw_gap = SensorSignCheck(), 0.0

    def convert(self, sample: JointStateSample | ImuSample) -> JointStateSample | None:
        """Return what a message says of the model's joints, if anything. May raise Fault."""
        return (
            self._from_imu(sample) if isinstance(sample, ImuSample) else self._from_wheels(sample)
        )

    def _from_wheels(self, sample: JointStateSample) -> JointStateSample:
        names, wheels = list(sample.names), self._geometry.wheels
        found = {side: names.index(name) for side, name in enumerate(wheels) if name in names}
        if not found:
            return sample
        parts = [sample.position] + [sample.velocity] * self._has_speeds
        for side, place in found.items():
            values = [part[place] if len(part) == len(names) else np.nan for part in parts]
            if not np.isfinite(values).all():
                raise Fault(f"the state of {wheels[side]} was missing or not a number")
            self._take_wheel(side, sample.stamp, *values)
        # If each wheel has a publisher of its own, the left one's keeps the time.
        if 0 not in found or np.isnan(self._wheels).any():
            return sample
        if sample.stamp - self._wheels[2, 1] > self._config.stale:
            raise Fault(f"no new state of {wheels[1]} came")
        position, velocity = (self._wheels[:2] @ self._odometry.T).tolist()
        whole = len(sample.velocity) == len(names)
        return replace(
            sample,
            names=[*names, TRAVEL, YAW],
            position=[*sample.position, *position],
            velocity=[*sample.velocity, *velocity] if whole else [],
        )

    def in_body_axes(self, sample: ImuSample) -> BodyMotion:
        """May raise Fault."""
        link, mounts = self._spec.link or sample.frame.lstrip("/"), self._geometry.mounts
        if link not in mounts:
            raise Fault(
                f"the IMU's frame_id, '{link:.60}', is no link of the body. Add its mounting to "
                f"the URDF, or set hardware.imu.link to one of {listed(list(mounts))}"
            )
        return BodyMotion.of(sample, mounts[link], self._spec.orientation)

    def _from_imu(self, sample: ImuSample) -> JointStateSample | None:
        motion, stale = self.in_body_axes(sample), self._config.stale
        if np.isnan(self._wheels).any():
            return None
        parts = motion.up is None, motion.acceleration is None
        last = self._last or (sample.stamp - self._config.body.dt, parts)
        self._last, elapsed = (sample.stamp, parts), sample.stamp - last[0]
        if parts != last[1]:
            self._filter = None
            raise Fault("the IMU's orientation or acceleration came or went")
        if (lag := self._wheels[2].max() - sample.stamp) > stale:
            raise Fault(f"the IMU's stamps are {1000 * lag:.0f} ms behind the joint states'")
        if elapsed == 0:
            return None
        if not 0 < elapsed <= stale:
            self._filter = None
            raise Fault(f"the IMU's time jumped by {1000 * elapsed:.0f} ms")
        (travel, yaw), (speed, yaw_rate) = (self._wheels[:2] @ self._odometry.T).tolist()
        self._gyroscope.check(motion.angular_velocity, sample.stamp, travel)
        rate = float(motion.angular_velocity[1])
        speed += self._geometry.radius * rate
        if motion.up is not None:
            pitch = pitch_of(motion.up)
        else:
            assert motion.acceleration is not None
            self._accelerometer.check(motion.acceleration, sample.stamp, travel)
            self._filter = self._filter or PitchFilter(motion, speed)
            pitch, rate = self._filter.update(motion, speed, elapsed)
        self.yaw_gap += elapsed * (motion.yaw_rate(pitch) - yaw_rate - self.yaw_gap / YAW_MEMORY)
        if not self.signs.passed:
            self.signs.take(motion, pitch, yaw, speed, elapsed)
        return JointStateSample(sample.received, sample.stamp, [PITCH], [pitch], [rate])

    def _take_wheel(self, side: int, stamp: float, angle: float, speed: float = np.nan) -> None:
        """A driver may wrap an angle, so it is counted on from the last."""
        before, last_speed, then = self._wheels[:, side].tolist()
        elapsed = stamp - then
        if not np.isnan(before):
            expected = before + last_speed * elapsed * (0 < elapsed <= self._config.stale)
            angle = expected + float(wrapped(np.array(angle - expected)))
        if np.isnan(speed):
            speed = (angle - before) / elapsed if 0 < elapsed <= self._config.stale else 0.0
        self._wheels[:, side] = angle, speed, stamp


class BalancerMonitor(JointStateMonitor):
    """The monitor of a robot whose state comes from its wheels and its IMU."""

    def __init__(
        self, config: "HardwareConfig", sim_clock: Callable[[], float] | None = None
    ) -> None:
        super().__init__(config, sim_clock)
        self.sensors = BalancerSensors(config)

    def take(self, sample: JointStateSample | ImuSample) -> None:
        try:
            if converted := self.sensors.convert(sample):
                super().take(converted)
        except Fault as fault:
            self._fault = sample.received, str(fault)
