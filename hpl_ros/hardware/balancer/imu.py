"""A balancer's pitch from a sensor_msgs/Imu, with or without the IMU's own orientation."""

from dataclasses import dataclass
from math import atan2, cos, sin

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.hardware.faults import Fault
from hpl_ros.robot.model.bullet import GRAVITY

QUATERNION_TOLERANCE = 0.1  # of its length
# The filter's noise densities: m/s, rad and rad/s, each in a square root of a second.
DRIFTS = (0.05, 0.003, 0.0003)
ODOMETRY_NOISE = 0.01  # m/s times the square root of a second; it includes slip
INITIAL_DEVIATIONS = (0.1, 0.2, 0.03)  # m/s, rad and rad/s


@dataclass(frozen=True, eq=False)
class ImuSample:
    """One Imu message, along the axes of the link `frame`. A part that it lacks is None.

    Attributes:
        received, stamp: by our clock and by the robot's, in seconds.
        orientation: the quaternion (x, y, z, w) of the sensor, in a world whose z axis is up.
        acceleration: the specific force, which at rest is 9.81 m/s^2 upwards.
    """

    received: float
    stamp: float
    frame: str
    orientation: Vector | None
    angular_velocity: Vector | None
    acceleration: Vector | None


@dataclass(frozen=True, eq=False)
class BodyMotion:
    """An IMU's sample along the body's axes: x forward, y to the left, and z up when it stands.

    Attributes:
        place: (3,) the IMU's, from the middle of the axle.
        up: (3,) the world's vertical, by the IMU's orientation.
    """

    place: Vector
    up: Vector | None
    angular_velocity: Vector
    acceleration: Vector | None

    @classmethod
    def of(cls, sample: ImuSample, mount: Matrix, use_orientation: bool) -> "BodyMotion":
        """Raises Fault if the sample cannot give a pitch."""
        rotation, rate, force = mount[:3, :3], sample.angular_velocity, sample.acceleration
        # A driver with no orientation may also leave it at zero, which is no rotation at all.
        given = use_orientation and sample.orientation is not None and sample.orientation.any()
        quaternion = sample.orientation if given else None
        if rate is None or (quaternion is None and force is None):
            raise Fault(
                "the IMU must give its angular velocity, and its orientation or acceleration"
            )
        parts = {"orientation": quaternion, "angular velocity": rate, "acceleration": force}
        for name, part in parts.items():
            if part is not None and not np.isfinite(part).all():
                raise Fault(f"the IMU's {name} was not a number")
        up = None if quaternion is None else rotation @ _vertical(quaternion)
        return cls(mount[:3, 3], up, rotation @ rate, None if force is None else rotation @ force)

    def yaw_rate(self, pitch: float) -> float:
        """Return the angular velocity about the world's vertical."""
        return _levelled(self.angular_velocity, pitch)[1]

    def forward_speed(self, pitch: float, axle_speed: float) -> float:
        """Return the IMU's own speed along the heading, if the axle has this one."""
        swing = self.angular_velocity[1] * _levelled(self.place, pitch)[1]
        return float(axle_speed + swing - self.yaw_rate(pitch) * self.place[1])

    def forward_acceleration(self, pitch: float) -> float:
        """Return the rate of change of `forward_speed`, by the accelerometer."""
        assert self.acceleration is not None
        centripetal = self.yaw_rate(pitch) ** 2 * _levelled(self.place, pitch)[0]
        return _levelled(self.acceleration, pitch)[0] + centripetal


def pitch_of(up: Vector) -> float:
    """Return the forward lean of a body that has the vertical along this vector."""
    return atan2(-up[0], up[2])


class PitchFilter:
    """An extended Kalman filter of the IMU's forward speed, the pitch, and the gyroscope's bias.

    The IMU predicts and the wheels correct. A wrong pitch lets gravity into the predicted speed,
    and so shows. Unlike a complementary filter, it does not take an acceleration for a lean.
    """

    def __init__(self, motion: BodyMotion, axle_speed: float) -> None:
        assert motion.acceleration is not None
        pitch = pitch_of(motion.acceleration)
        self._state = np.array([motion.forward_speed(pitch, axle_speed), pitch, 0.0])
        self._covariance = np.diag(np.square(INITIAL_DEVIATIONS))
        self._drift = np.diag(np.square(DRIFTS))

    def update(self, motion: BodyMotion, axle_speed: float, elapsed: float) -> tuple[float, float]:
        """Return the pitch, and its rate without the bias."""
        _, pitch, bias = self._state.tolist()
        change = [motion.forward_acceleration(pitch), motion.angular_velocity[1] - bias, 0]
        state = self._state + elapsed * np.array(change)
        step = np.array([[1, GRAVITY * elapsed, 0], [0, 1, -elapsed], [0, 0, 1]])
        covariance = step @ self._covariance @ step.T + elapsed * self._drift
        gain = covariance[0] / (covariance[0, 0] + ODOMETRY_NOISE**2 / elapsed)
        self._state = state + gain * (motion.forward_speed(state[1], axle_speed) - state[0])
        self._covariance = covariance - np.outer(gain, covariance[0])
        return float(self._state[1]), float(motion.angular_velocity[1] - self._state[2])


def _vertical(quaternion: Vector) -> Vector:
    """Return the last row of a quaternion's rotation matrix."""
    if abs((length := float(np.linalg.norm(quaternion))) - 1) > QUATERNION_TOLERANCE:
        raise Fault(f"the IMU's orientation was no unit quaternion: its length was {length:.2g}")
    x, y, z, w = (quaternion / length).tolist()
    return np.array([2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)])


def _levelled(vector: Vector, pitch: float) -> tuple[float, float]:
    """Return the forward and the upward part of a vector that is given along the body's axes."""
    x, _, z = vector.tolist()
    return x * cos(pitch) + z * sin(pitch), z * cos(pitch) - x * sin(pitch)
