"""Checking a balancer's signs: its sensors' while it is moved by hand, and then its motors'."""

from collections import deque
from dataclasses import dataclass
from math import inf

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.hardware.balancer.imu import BodyMotion, pitch_of
from hpl_ros.hardware.faults import Fault
from hpl_ros.robot.model.bullet import GRAVITY

WINDOW = 0.25  # seconds
WINDOWS_NEEDED = 6  # with enough motion in each
LEAST_SLOPE = 0.6
GREATEST_SLOPE = 1.6
MOTOR_CHECK_TIME = 1.5  # seconds from taking control
MOTOR_WINDOW = 0.03  # seconds, beyond the drive's delay and lag
TELLING_TORQUE = 0.1  # share of a wheel's limit
TELLING_SPEED = 0.15  # m/s at the tyre


@dataclass
class Agreement:
    """Two measures of one motion, and the least-squares slope of one's changes on the other's.

    Attributes:
        least: the change between two windows that counts as motion.
        disagreement: the message, with a place for the slope.
    """

    instruction: str
    least: float
    disagreement: str
    windows: int = 0
    product: float = 0.0
    square: float = 0.0

    @property
    def passed(self) -> bool:
        return self.windows >= WINDOWS_NEEDED and not self.failure

    @property
    def failure(self) -> str | None:
        if self.windows < WINDOWS_NEEDED:
            return None
        slope = self.product / self.square
        return None if LEAST_SLOPE <= slope <= GREATEST_SLOPE else self.disagreement.format(slope)

    def add(self, reference: float, compared: float) -> None:
        if abs(reference) >= self.least and self.windows < WINDOWS_NEEDED:
            self.windows += 1
            self.product += reference * compared
            self.square += reference**2


class SensorSignCheck:
    """Compares the IMU with the wheels and with itself. At rest, no wrong sign would show."""

    def __init__(self) -> None:
        self._tilting = Agreement(
            "tilt it forwards and back",
            0.04,
            "the gyroscope shows {:.2g} times the tilt that gravity does. It must give rad/s, "
            "about the same axes as the rest of the IMU's message",
        )
        self._turning = Agreement(
            "turn it left and right",
            0.08,
            "the gyroscope shows {:.2g} times the turn that the wheels do. Check which wheel is "
            "which, the sign of each, robot.wheel_radius, and that the gyroscope gives rad/s",
        )
        self._rolling = Agreement(
            "roll it forwards and back",
            0.08,
            "the IMU shows {:.2g} times the forward acceleration that the wheels do. Check which "
            "way the IMU's link faces in the URDF, and the sign of each wheel's axis there",
        )
        self._asked = [self._rolling, self._turning, self._tilting]
        # The gyroscope's pitch and yaw, and the accelerometer's speed.
        self._integrals = np.zeros(3)
        self._sum, self._time = np.zeros((2, 3)), 0.0
        self._mean: Vector | None = None
        self._speed: float | None = None

    @property
    def passed(self) -> bool:
        return all(each.passed for each in self._asked)

    def remaining(self) -> list[str]:
        """Return the motions that are still needed, or raise the Fault that one has shown."""
        # The tilt may be worked out with the wheels, so it is judged only after them.
        *first, _ = self._asked
        for each in self._asked if all(each.passed for each in first) else first:
            if each.failure:
                raise Fault(f"{each.failure}. Keep both wheels on the floor during the check")
        return [each.instruction for each in self._asked if not each.passed]

    def take(
        self, motion: BodyMotion, pitch: float, yaw: float, axle_speed: float, elapsed: float
    ) -> None:
        """Take an IMU's sample with its pitch, and the wheels' yaw and speed."""
        speed, tilt, acceleration = motion.forward_speed(pitch, axle_speed), pitch, 0.0
        before, self._speed = speed if self._speed is None else self._speed, speed
        if motion.acceleration is None:
            self._asked = [self._turning, self._tilting]
        else:
            acceleration = motion.forward_acceleration(pitch)
            if motion.up is None:
                tilt = pitch_of(motion.acceleration) + (speed - before) / (elapsed * GRAVITY)
        rates = motion.angular_velocity[1], motion.yaw_rate(pitch), acceleration
        self._integrals += elapsed * np.array(rates)
        self._sum += elapsed * np.array([(tilt, yaw, speed), self._integrals])
        self._time += elapsed
        if self._time >= WINDOW:
            mean, self._sum, self._time = self._sum / self._time, 0 * self._sum, 0.0
            if self._mean is not None:
                tilts, turns, speeds = (mean - self._mean).T.tolist()
                self._tilting.add(*tilts)
                self._turning.add(*turns)
                self._rolling.add(*speeds)
            self._mean = mean


class MotorSignCheck:
    """Finds a wheel that speeds up against its torque, in the first moments of control.

    Args:
        limits: (2,) each wheel's largest command.
        latency: the drives' delay and lag, in seconds.
    """

    def __init__(self, wheels: list[str], limits: Vector, latency: float) -> None:
        self._wheels, self._least = wheels, TELLING_TORQUE * limits
        self._window, self._began = MOTOR_WINDOW + latency, inf
        self._recent = deque[tuple[float, Vector, Vector]]()

    def check(self, time: float, torques: Vector, speeds: Vector) -> None:
        """Take each wheel's command, and the speed of its tyre in m/s. May raise Fault."""
        self._began = min(self._began, time)
        if time > self._began + MOTOR_CHECK_TIME:
            return
        self._recent.append((time, torques, speeds))
        if time - self._recent[0][0] < self._window:
            return
        direction = np.sign(torques)
        steady = np.min([each[1] * direction for each in self._recent], axis=0) > 0
        against = (self._recent.popleft()[2] - speeds) * direction > TELLING_SPEED
        for wheel in np.flatnonzero(steady & against & (np.abs(torques) > self._least)):
            raise Fault(
                f"{self._wheels[wheel]} sped up against its torque. In the driver, a positive "
                "effort must make that wheel's position rise"
            )
