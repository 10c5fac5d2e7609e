"""A simulated balancer, with a driver for its wheels, an IMU, and a person who stands it up."""

from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from hpl_ros.common.arrays import Vector
from hpl_ros.common.seeds import stream
from hpl_ros.hardware.balancer.imu import ImuSample
from hpl_ros.hardware.config import HardwareConfig
from hpl_ros.hardware.mock.robot import MockRobot
from hpl_ros.robot.control.state_feedback import wrapped
from hpl_ros.robot.model.bullet import GRAVITY

WHEEL_ZEROS = (1.0, -2.0)  # rad: the encoders count from wherever the robot was switched on
ACCELEROMETER_NOISE = 0.03  # m/s^2
LYING_PITCH = 1.3  # rad, at which the body meets the floor
LIFTING_TIME = 1.0  # seconds
ROCKING_TIME = 4.0  # seconds
ROCKING_PERIOD = 4 / 3  # seconds
ROCKING = (0.08, 0.15, 0.3)  # the amplitudes of travel, pitch and yaw
HOLDING_TIME = 3.0  # seconds before the person tries again


class MockBalancer(MockRobot):
    """Its IMU is on `hardware.imu.link`, or on a link with "imu" in its name, or on the body."""

    def __init__(self, config: HardwareConfig, seed: int, time: float = 1.0) -> None:
        super().__init__(config, seed, time)
        assert config.balancer
        self._geometry = geometry = config.balancer
        self.joints = geometry.wheels + geometry.others
        links = sorted(geometry.mounts, key=lambda name: "imu" not in name.lower())
        self._link = config.spec.imu.link or links[0]
        self._places = [geometry.travel, geometry.pitch, geometry.yaw]
        self._rng, self._velocity = stream(seed, "rehearsal IMU"), np.zeros(3)
        self._imu_in_transit = deque[ImuSample](maxlen=self._in_transit.maxlen)
        self._lifted_at, self._lifted_from = -np.inf, config.home

    def attend(self) -> None:
        """Lift it where it lies, move it about for the check of its signs, and hold it still."""
        if self.time > self._lifted_at + LIFTING_TIME + ROCKING_TIME + HOLDING_TIME:
            self._lifted_at, self._lifted_from = self.time, self.state[: len(self.frozen)]

    def apply(self, command: Vector) -> None:
        super().apply(command)
        self._lifted_at = -np.inf

    def apply_to_motors(self, commands: Vector) -> None:
        self.apply(np.linalg.pinv(self._geometry.motor_commands) @ commands)

    def step(self) -> tuple[float, Vector, Any]:
        dt, pose = self.config.body.dt, self.state[: len(self.frozen)]
        if np.isfinite(self._lifted_at):
            held = self._held_pose(self.time + dt - self._lifted_at)
            self.mechanism.pinned = np.concatenate([held, (held - pose) / dt])
        elif abs(pose[self._geometry.pitch]) > LYING_PITCH:
            self.mechanism.pinned = self.config.body.at_rest(pose)
        published = super().step()
        sample = self._read_imu()
        if self.frozen[self._geometry.pitch] and self._imu_in_transit:
            sample = replace(self._imu_in_transit[-1], received=self.time, stamp=self.time)
        self._imu_in_transit.append(sample)
        self.imu = self._imu_in_transit[0]
        return published

    def _held_pose(self, time: float) -> Vector:
        start, home = self._lifted_from, self.config.home
        upright = home + self.config.free_shift(start - home)
        pose: Vector = (
            start + (upright - start) * np.sin(np.pi / 2 * min(time / LIFTING_TIME, 1)) ** 2
        )
        rocking = np.clip(time - LIFTING_TIME, 0, ROCKING_TIME)
        swell = np.sin(np.pi * rocking / ROCKING_TIME)
        pose[self._places] += (
            swell * np.sin(2 * np.pi * rocking / ROCKING_PERIOD) * np.array(ROCKING)
        )
        return pose

    def _reported(self) -> Vector:
        geometry, joints = self._geometry, self.config.body.joints
        wheels = (
            self.unwrapped.reshape(2, -1)[:, [geometry.travel, geometry.yaw]] @ geometry.ratios.T
        )
        wheels[0] = wrapped(wheels[0] + WHEEL_ZEROS)
        others = self.measured.reshape(2, -1)[:, [joints.index(name) for name in geometry.others]]
        return np.hstack([wheels, others]).ravel()

    def _read_imu(self) -> ImuSample:
        """The orientation and the angular velocity have the task's noise on pitch and yaw."""
        mount, dt = self._geometry.mounts[self._link], self.config.body.dt
        body, spin, axle_velocity = self._motion(self.state)
        before, self._velocity = (
            self._velocity,
            axle_velocity + np.cross(spin, body.apply(mount[:3, 3])),
        )
        force = (self._velocity - before) / dt + [0, 0, GRAVITY]
        force = force @ body.as_matrix() @ mount[:3, :3] + self._rng.normal(
            0, ACCELEROMETER_NOISE, 3
        )
        body, spin, _ = self._motion(self.unwrapped)
        axes = body.as_matrix() @ mount[:3, :3]
        orientation = (
            Rotation.from_matrix(axes).as_quat() if self.config.spec.imu.orientation else None
        )
        return ImuSample(self.time, self.time, self._link, orientation, spin @ axes, force)

    def _motion(self, state: Vector) -> tuple[Any, Vector, Vector]:
        """Return the body's rotation and angular velocity, and the axle's velocity."""
        (_, pitch, yaw), (speed, pitch_rate, yaw_rate) = state.reshape(2, -1)[:, self._places]
        spin = np.array([-np.sin(yaw) * pitch_rate, np.cos(yaw) * pitch_rate, yaw_rate])
        velocity = (speed + self._geometry.radius * pitch_rate) * np.array(
            [np.cos(yaw), np.sin(yaw), 0]
        )
        return Rotation.from_euler("ZY", [yaw, pitch]), spin, velocity
