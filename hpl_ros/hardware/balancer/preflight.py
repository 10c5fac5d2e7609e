"""What the check before arming can tell of a balancer's wheels and IMU, with the robot at rest."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.hardware.balancer.imu import BodyMotion, ImuSample, pitch_of
from hpl_ros.hardware.balancer.sensors import BalancerSensors
from hpl_ros.hardware.faults import Fault
from hpl_ros.hardware.findings import Finding, RobotStatus, errors, listed
from hpl_ros.hardware.joint_states import JointStateSample
from hpl_ros.robot.model.bullet import GRAVITY

if TYPE_CHECKING:
    from hpl_ros.hardware.config import HardwareConfig

GRAVITY_TOLERANCE = 0.2  # share of g
WITHOUT_GRAVITY = 0.5  # m/s^2; a driver that gives less at rest has taken gravity out
ANGLE_TOLERANCE = 0.2  # rad
FURTHEST_FALL = 2.2  # rad of pitch; the floor stops a body before that
CLOCK_TOLERANCE = 1.0  # seconds
CHECK_THE_MOUNTING = "Put both wheels on level ground, and check the IMU's link in the URDF."
WITHOUT_ORIENTATION = "To do without it, set hardware.imu.orientation: false."


def read_sensors(
    config: "HardwareConfig", status: RobotStatus
) -> tuple[RobotStatus, list[Finding]]:
    """Return the status with samples of the model's joints, and what was found on the way."""
    assert config.balancer
    names = sorted({name for sample in status.samples for name in sample.names})
    if not status.samples:
        return status, []
    if missing := [name for name in config.balancer.wheels if name not in names]:
        return status, errors(
            [f"The joint states lack {listed(missing)}. They name {listed(names)}."]
        )
    if not status.imu:
        return status, errors(["Nothing came from the IMU. Check hardware.imu.topic."])
    if abs(status.imu[-1].stamp - status.samples[-1].stamp) > CLOCK_TOLERANCE:
        return status, errors(["The IMU and the joint states must be stamped by the same clock."])
    sensors = BalancerSensors(config)
    heard: list[JointStateSample | ImuSample] = [*status.samples, *status.imu]
    heard.sort(key=lambda sample: sample.received)
    try:
        samples = [converted for sample in heard if (converted := sensors.convert(sample))]
        motions = [sensors.in_body_axes(sample) for sample in status.imu]
    except Fault as fault:
        advice = f" {WITHOUT_ORIENTATION}" * ("IMU's orientation" in str(fault))
        return status, errors([f"The sensors cannot be used: {fault}.{advice}"])
    return replace(status, samples=samples), _gravity(motions)


def _gravity(motions: list[BodyMotion]) -> list[Finding]:
    """Compare the IMU's two views of the vertical with each other, and with the floor."""
    up, force = _mean([each.up for each in motions]), _mean([each.acceleration for each in motions])
    size = 0.0 if force is None else float(np.linalg.norm(force))
    felt = None if force is None or (up is not None and size < WITHOUT_GRAVITY) else force
    if felt is not None and abs(size / GRAVITY - 1) > GRAVITY_TOLERANCE:
        text = f"The IMU's acceleration is {size:.2g}, but at rest it must be {GRAVITY} m/s^2."
        return errors([f"{text} Keep the robot still, and check the driver's units."])
    if up is not None and felt is not None and up @ felt < size * np.cos(ANGLE_TOLERANCE):
        text = (
            "The IMU's orientation and its acceleration disagree on which way is up. The "
            "orientation must be an estimate, in a world whose z axis is up (ENU, not NED)."
        )
        return errors([f"{text} {WITHOUT_ORIENTATION}"])
    vertical = up if felt is None else felt / size
    assert vertical is not None
    if abs(roll := float(np.arcsin(np.clip(vertical[1], -1, 1)))) > ANGLE_TOLERANCE:
        return errors([f"The IMU shows a sideways tilt of {roll:.2g} rad. {CHECK_THE_MOUNTING}"])
    if abs(pitch := pitch_of(vertical)) > FURTHEST_FALL:
        return errors([f"The IMU shows the robot upside down. {CHECK_THE_MOUNTING}"])
    source = (
        "its orientation" if up is not None else "its gyroscope, its accelerometer and the wheels"
    )
    found = [
        Finding(
            "ok", f"The IMU gives a pitch of {pitch:.2f} rad, positive forwards, from {source}."
        )
    ]
    if force is None:
        text = (
            "The IMU gives no acceleration, so nothing checks which way it faces. "
            "Lean the robot forwards, and see that this check shows a positive pitch."
        )
        found.append(Finding("warning", text))
    return found


def _mean(vectors: list[Vector | None]) -> Vector | None:
    given = [each for each in vectors if each is not None]
    return np.asarray(np.mean(given, axis=0)) if given else None
