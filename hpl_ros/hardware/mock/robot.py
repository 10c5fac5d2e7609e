"""A simulated robot, with its driver and its route's controller."""

from collections import deque
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Mask, Matrix, Vector
from hpl_ros.common.seeds import stream
from hpl_ros.hardware.balancer.imu import ImuSample
from hpl_ros.hardware.config import HardwareConfig
from hpl_ros.hardware.homing import HomingPaths
from hpl_ros.hardware.velocity_estimator import VelocityEstimator
from hpl_ros.robot.control.state_feedback import wrapped
from hpl_ros.robot.model.dynamics import RigidBodyDynamics
from hpl_ros.robot.simulation.backends import BulletPhysics
from hpl_ros.robot.simulation.plant import SimulatedPlant

SERVO_LAG = 0.02  # s: the time constant of a position-commanded joint
BRAKED_FOR = 0.5  # s; a later command is taken to mean that somebody has released the brakes


class MockMechanism:
    """The physics, with the robot's own gravity compensation, and whatever holds it in place.

    Attributes:
        pinned: a state in which brakes, a hand or a position servo keep it.
        blocked: (joints,) which an obstacle keeps where they are.
    """

    def __init__(self, config: HardwareConfig) -> None:
        # A simulator of its own, which predicting a run does not disturb.
        simulation = config.task.spec.simulation
        dynamics = config.body.built(simulation.mass_scale, simulation.payload)
        assert isinstance(dynamics, RigidBodyDynamics)
        self._config, self._physics = config, BulletPhysics(dynamics, config.body.drive.friction)
        self.pinned: Vector | None = None
        self.blocked: Mask = np.zeros(len(config.home), dtype=bool)

    def reset(self, state: Matrix) -> None:
        self.state = state[:, 0]
        self._physics.reset(state)

    def step(self, effort: Matrix, transient: Matrix | None = None) -> Matrix:
        config, pose = self._config, self.state[: len(self.blocked)]
        if self.pinned is not None:
            self.reset(self.pinned[:, None])
        else:
            if config.spec.gravity == "robot":
                gravity = config.gravity_torque(pose) * config.task.spec.simulation.mass_scale
                effort = effort + config.body.drive.actuation @ gravity[:, None]
            self.state = self._physics.step(effort, transient)[:, 0]
        if self.blocked.any():
            stuck = np.where(np.tile(self.blocked, 2), config.body.at_rest(pose), self.state)
            self.reset(stuck[:, None])
        return self.state[:, None]


class MockRobot:
    """Until its first command, its brakes or somebody's hand keep it at home.

    Its driver wraps the angles of continuous joints to half a turn.

    Attributes:
        time: its clock, in seconds.
        joints: those that its driver reports.
        imu: the latest sample of its IMU, if it has one.
        command: (actuators,) the efforts that are being applied.
        measured, estimate: (states,) as its controller has them: raw, and with filtered velocities.
        unwrapped: (states,) `measured`, with angles that never jump by a turn.
        frozen: (joints,) which its driver has stopped updating.
    """

    def __init__(self, config: HardwareConfig, seed: int, time: float = 1.0) -> None:
        body, self.config, self.time = config.body, config, time
        self.mechanism, self.command = MockMechanism(config), config.holding_command(config.home)
        start = body.at_rest(config.home)
        rng = stream(seed, "rehearsal")
        self._plant = SimulatedPlant(
            body, self.mechanism, start[:, None], self.command[:, None], rng
        )
        delay = body.periods(config.spec.rehearsal.delay)
        self._in_transit = deque[tuple[float, Vector]](maxlen=1 + delay)
        self._filter, self._braked = VelocityEstimator(config), -np.inf
        self.unwrapped = self.measured = self.estimate = start
        self.frozen: Mask = np.zeros(len(config.home), dtype=bool)
        self.joints, self._paths = body.joints, HomingPaths(config)
        self.imu: ImuSample | None = None
        self.controller = config.route.mock(self)
        self.put_home()

    @property
    def state(self) -> Vector:
        """The true state."""
        return self.mechanism.state

    def attend(self) -> None:
        """Do as a person would who is asked to put the robot at its start."""
        if self._paths.refusal(self.state):
            self.put_home()

    def put_home(self) -> None:
        self.mechanism.pinned = self.config.body.at_rest(self.config.home)
        self.controller.reset()

    def brake(self) -> None:
        self._braked = self.time
        self.mechanism.pinned = self.config.body.at_rest(self.state[: len(self.frozen)])

    def take(self, command: Any) -> None:
        if self.controller.active:
            self.controller.take(command)

    def apply(self, command: Vector) -> None:
        if self.time > self._braked + BRAKED_FOR:
            most = self.config.body.limits.effort
            self.command, self.mechanism.pinned = np.clip(command, -most, most), None

    def apply_to_motors(self, commands: Vector) -> None:
        """Take a command for each of the route's `motors`."""
        self.apply(commands)

    def servo(self, target: Vector) -> None:
        """Follow a commanded position through a first-order lag, the short way round."""
        body, position = self.config.body, self.state[: len(target)]
        error = target - position
        error = np.where(body.continuous[: len(target)], wrapped(error), error)
        change = error * -np.expm1(-body.dt / SERVO_LAG)
        self.mechanism.pinned = np.concatenate([position + change, change / body.dt])

    def step(self) -> tuple[float, Vector, Any]:
        """Run one period. Return the stamp and the state that it publishes, and any feedback."""
        body, feedback = self.config.body, None
        if self.controller.active:
            feedback = self.controller.update()
        elif self.config.route.commands_effort:
            self.command = 0 * self.command
        else:
            self.servo(self.state[: len(self.frozen)])
        self._plant.step(self.command[:, None], None)
        self.time += body.dt
        fresh = self._plant.read()[1][:, 0]
        self.unwrapped = np.where(np.tile(self.frozen, 2), self.unwrapped, fresh)
        self.measured, self.estimate = (
            np.where(body.continuous, wrapped(state), state)
            for state in (self.unwrapped, self._filter(self.unwrapped, body.dt))
        )
        self._in_transit.append((self.time, self._reported()))
        return *self._in_transit[0], feedback

    def _reported(self) -> Vector:
        """Return the positions of `joints`, and then their velocities."""
        return self.measured
