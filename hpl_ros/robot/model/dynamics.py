"""The robot's equations of motion, and their linearisation."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.robot.model.bullet import TOP_SPEED, BulletModel
from hpl_ros.robot.model.lag import Lag


@dataclass(frozen=True, eq=False)
class LinearModel:
    """x[t+1] = a x[t] + b w[t] + e r[t], for small departures from a pose.

    w is the mean effort on each input over the period, and r is the transient of the drives'
    lag. e is None if only the mean matters, as it does to PyBullet.
    """

    a: Matrix
    b: Matrix
    e: Matrix | None = None

    def next_state(self, state: Matrix, effort: Matrix, transient: Matrix | None) -> Matrix:
        following: Matrix = self.a @ state
        following += self.b @ effort
        if self.e is not None and transient is not None:
            following += self.e @ transient
        return following

    def resembles(self, other: "LinearModel") -> bool:
        """Tell whether a mechanism's inertia and gravity are within about twice the other's."""
        joints = len(self.a) // 2
        ratios = np.linalg.eigvals(np.linalg.solve(other.b[joints:], self.b[joints:]))
        pull, usual = (model.a[joints:, :joints] for model in (self, other))
        alike = np.linalg.norm(pull - usual) <= np.linalg.norm(usual) + 1e-7
        return bool(alike and np.abs(np.log(np.abs(ratios))).max() <= np.log(2))


class Dynamics(Protocol):
    """One period of motion. The inputs are a URDF's joints, driven or not, or B's columns."""

    def advance(self, state: Vector, effort: Vector) -> Vector:
        """Return the state one period later."""

    def linearise(self, state: Vector) -> LinearModel:
        """Return `advance` to first order, about a state that is being held."""

    def exact(self, state: Vector, lag: Lag) -> LinearModel:
        """Return the motion about a state that is being held, sampled with a zero-order hold."""

    def inverse_dynamics(self, state: Vector, acceleration: Vector) -> Vector:
        """Return the effort that gives the joints this acceleration, or comes nearest to it."""

    def jacobian(self, state: Vector, link: str, key: str) -> Matrix:
        """Return J, such that a force f on the link is the effort J'f. `key` is for errors."""


@dataclass(frozen=True, eq=False)
class GravityCompensation:
    """What a robot that cancels its own gravity adds: g(q) of its model, at the true pose.

    `driven` is 1 for each joint that has a motor, and else 0.
    """

    world: BulletModel
    driven: Vector

    def __call__(self, state: Vector) -> Vector:
        rest = np.zeros(len(self.driven))
        return self.driven * self.world.inverse_dynamics(state[: len(rest)], rest, rest)


class RigidBodyDynamics:
    """(M(q) + J) dv/dt + c(q, v) + D v = w, stepped by semi-implicit Euler, as PyBullet does.

    J is the rotors' inertia. The damping D acts on the new velocity, which is stable however
    light the link. w is the whole effort, but the linear models include any `compensation`.
    """

    def __init__(
        self,
        world: BulletModel,
        damping: Vector,
        rotors: Vector,
        dt: float,
        compensation: GravityCompensation | None = None,
    ) -> None:
        from scipy.linalg.lapack import dgesv

        # On a small robot, np.linalg.solve spends most of its time checking its arguments.
        self._gesv = dgesv
        self.world, self.compensation = world, compensation
        self.damping, self.rotors = damping, rotors
        # NumPy multiplies by an array sooner than by a float.
        self._dt = np.array(dt)
        self._joints = len(damping)
        self._rest = np.zeros_like(damping)
        self._implicit = np.diag(dt * damping + rotors)
        self._latest = b"", self._implicit

    def response(self, state: Vector) -> Matrix:
        """Return the velocity that a unit effort on each joint adds in one period."""
        return np.asarray(self._dt * np.linalg.inv(self._inertia(state[: self._joints])))

    def next_velocity(self, state: Vector, effort: Vector) -> Vector:
        position, velocity = state[: self._joints], state[self._joints :]
        rigid = self.world.inverse_dynamics(position, velocity, self._rest)
        surplus = effort - (rigid + self.damping * velocity)
        _, _, acceleration, singular = self._gesv(self._inertia(position), surplus)
        if singular:
            raise np.linalg.LinAlgError
        following: Vector = velocity + self._dt * acceleration
        return following

    def moved(self, state: Vector, velocity: Vector) -> Vector:
        """Return the state one period later, given the velocity that it then has."""
        velocity = np.minimum(np.maximum(velocity, -TOP_SPEED), TOP_SPEED)
        return np.concatenate([state[: self._joints] + self._dt * velocity, velocity])

    def advance(self, state: Vector, effort: Vector) -> Vector:
        return self.moved(state, self.next_velocity(state, effort))

    def linearise(self, state: Vector) -> LinearModel:
        point = np.concatenate([state, self.inverse_dynamics(state, self._rest)])
        slopes = _slopes(lambda at: self.advance(at[: len(state)], at[len(state) :]), point)
        a, b = slopes[:, : len(state)], slopes[:, len(state) :]
        return LinearModel(a + b @ _slopes(self.compensation, state) if self.compensation else a, b)

    def exact(self, state: Vector, lag: Lag) -> LinearModel:
        return discretise(*self.continuous(state), lag)

    def continuous(self, state: Vector) -> tuple[Matrix, Matrix]:
        """Return A and B of dx/dt = A x + B w, about a state that is being held."""
        joints = self._joints
        inverse = np.linalg.inv(self.world.mass_matrix(state[:joints]) + np.diag(self.rotors))
        restoring = _slopes(lambda at: self.inverse_dynamics(at, self._rest), state)
        if self.compensation:
            restoring -= _slopes(self.compensation, state)
        a = np.vstack([np.eye(joints, 2 * joints, joints), -inverse @ restoring])
        return a, np.vstack([0 * inverse, inverse])

    def inverse_dynamics(self, state: Vector, acceleration: Vector) -> Vector:
        position, velocity = state[: self._joints], state[self._joints :]
        rigid = self.world.inverse_dynamics(position, velocity, acceleration)
        return rigid + self.rotors * acceleration + self.damping * velocity

    def jacobian(self, state: Vector, link: str, key: str) -> Matrix:
        return self.world.jacobian(state[: self._joints], link, key)

    def _inertia(self, position: Vector) -> Matrix:
        """Return M + J + dt D. Linearising asks for it at one position many times running."""
        if (key := position.tobytes()) != self._latest[0]:
            self._latest = key, self.world.mass_matrix(position) + self._implicit
        return self._latest[1]


def discretise(a: Matrix, b: Matrix, lag: Lag) -> LinearModel:
    """Sample dx/dt = A x + B w exactly, with a zero-order hold before the lag."""
    from scipy.linalg import expm

    states, inputs = b.shape

    def response(rate: float) -> Matrix:
        """Return [a, b] for an effort that decays at this rate."""
        system = np.block([[a, b], [np.zeros((inputs, states)), -rate * np.eye(inputs)]])
        sampled: Matrix = expm(lag.dt * system)[:states]
        if not np.isfinite(sampled).all():
            raise OverflowError
        return sampled

    held = response(0)
    sampled = LinearModel(held[:, :states], held[:, states:])
    if not lag.time_constant:
        return sampled
    return replace(sampled, e=response(1 / lag.time_constant)[:, states:] - lag.mean * sampled.b)


def _slopes(function: Callable[[Vector], Vector], point: Vector) -> Matrix:
    """Return a function's Jacobian, by central differences."""
    step = 1e-5
    nudges = step * np.eye(len(point))
    return np.array([function(point + d) - function(point - d) for d in nudges]).T / (2 * step)
