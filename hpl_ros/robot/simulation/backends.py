"""The back ends that move a simulated robot. States and efforts have a column for each robot."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from hpl_ros.common.arrays import Array, Mask, Matrix, Vector
from hpl_ros.robot.model.dynamics import GravityCompensation, LinearModel, RigidBodyDynamics
from hpl_ros.robot.model.mimic_joints import MimicBulletModel
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.robot.trajectory.manoeuvre import SampledManoeuvre, by_row

MOST_POSES = 7
FRICTION_SWEEPS = 20


class Physics(Protocol):
    def reset(self, state: Matrix) -> None:
        """Put the robots in these states, at time 0."""

    def step(self, effort: Matrix, transient: Matrix | None = None) -> Matrix:
        """Apply a mean effort to each input for one period, and return the new states.

        `transient` is that of the drives' lag, for a back end that can follow it within a period.
        """


class BulletPhysics:
    """One robot, by PyBullet's dynamics, with damping, rotor inertia and friction.

    PyBullet's motors make the friction, unless joints are coupled, have rotors, or are so light
    that the damping takes most of their speed within a period. The motors see none of those.

    Damping and rotors need the next velocity, from PyBullet's mass matrix and inverse dynamics.
    That is the whole step, so PyBullet's own then runs only if its motors are needed.
    """

    def __init__(self, mechanism: RigidBodyDynamics, friction: Vector) -> None:
        self.mechanism, self._friction = mechanism, friction
        self._damped = bool(mechanism.damping.any() or mechanism.rotors.any())

    def reset(self, state: Matrix) -> None:
        mechanism, self._state, rubs = self.mechanism, state[:, 0], self._friction.any()
        lost = mechanism.damping * mechanism.response(self._state).diagonal()
        own_solver = isinstance(mechanism.world, MimicBulletModel) or lost.max() > 0.1
        own_solver |= bool(mechanism.rotors.any())
        self._friction_efforts = np.zeros(len(lost)) if own_solver and rubs else None
        self._steps_world = not own_solver and (rubs or not self._damped)
        if self._steps_world:
            mechanism.world.reset(self._state)
            mechanism.world.set_friction(self._friction)

    def step(self, effort: Matrix, transient: Matrix | None = None) -> Matrix:
        mechanism, state, applied = self.mechanism, self._state, effort[:, 0]
        if self._steps_world:
            if self._damped:
                applied = applied - mechanism.damping * mechanism.next_velocity(state, applied)
            self._state = mechanism.world.step(applied)
        elif self._friction_efforts is None:
            self._state = mechanism.advance(state, applied)
        else:
            velocity = self._solve_friction(self._friction_efforts, applied)
            self._state = mechanism.moved(state, velocity)
        return self._state[:, None]

    def _solve_friction(self, friction: Vector, effort: Vector) -> Vector:
        """Update the friction's efforts by projected Gauss-Seidel, and return the next velocity.

        In turn, each joint gets the friction that would stop it, up to its Coulomb limit.
        """
        response = self.mechanism.response(self._state)
        velocity = self.mechanism.next_velocity(self._state, effort + friction)
        for _ in range(FRICTION_SWEEPS):
            settled = True
            for joint, most in enumerate(self._friction.tolist()):
                before = friction.item(joint)
                stopping = before - velocity.item(joint) / response.item(joint, joint)
                if change := min(max(stopping, -most), most) - before:
                    velocity += response[joint] * change
                    friction[joint] += change
                    settled &= abs(change) <= 1e-4 * most
            if settled:
                break
        return velocity


class CompensatedPhysics:
    """One robot that cancels its own gravity, with no delay."""

    def __init__(self, physics: Physics, compensation: GravityCompensation) -> None:
        self._physics, self._compensation = physics, compensation

    def reset(self, state: Matrix) -> None:
        self._state = state
        self._physics.reset(state)

    def step(self, effort: Matrix, transient: Matrix | None = None) -> Matrix:
        holding = self._compensation(self._state[:, 0])
        self._state = self._physics.step(effort + holding[:, None], transient)
        return self._state


class MatrixPhysics:
    """A plant given as matrices."""

    def __init__(self, model: LinearModel) -> None:
        self._model = model

    def reset(self, state: Matrix) -> None:
        self._state = state

    def step(self, effort: Matrix, transient: Matrix | None = None) -> Matrix:
        self._state = self._model.next_state(self._state, effort, transient)
        return self._state


@dataclass(frozen=True, eq=False)
class PathModel:
    """x[t+1] = a x[t] + b w[t] + offset[t], with a and b from the pose nearest the reference.

    The offsets make it exact on the reference itself. They are (T, states), or
    (T, states, robots) where each robot has a reference of its own.
    """

    poses: list[Vector]
    models: list[LinearModel]
    nearest: NDArray[np.intp]
    offsets: Array

    @classmethod
    def along(cls, body: RobotModel, plan: SampledManoeuvre) -> "PathModel":
        positions = plan.reference[:, : len(body.joints)]
        # Each pose is the one furthest from those already chosen.
        distances = [np.linalg.norm(positions - positions[0], axis=1)]
        poses = [positions[0]]
        for _ in range(MOST_POSES - 1):
            gaps = np.min(distances, axis=0)
            if not gaps.any():
                break
            pose = positions[np.argmax(gaps)]
            distances.append(np.linalg.norm(positions - pose, axis=1))
            poses.append(pose)
        models, nearest = list(map(body.model_at, poses)), np.argmin(distances, axis=0)
        if all(_alike(model, models[0]) for model in models):
            poses, models, nearest = poses[:1], models[:1], 0 * nearest
        offsets = by_row(body.dynamics.advance, plan.reference, plan.needed)
        sent = plan.needed - plan.carried @ body.drive.actuation.T
        for index, model in enumerate(models):
            near = nearest == index
            offsets[near] -= plan.reference[near] @ model.a.T + sent[near] @ model.b.T
        return cls(poses, models, nearest, offsets)

    def through(self, states: Array, efforts: Array, onward: Array) -> "PathModel":
        """Return it with the offsets by which (T, ..., robots) states and efforts lead onward."""
        a = np.array([model.a for model in self.models])[self.nearest]
        b = np.array([model.b for model in self.models])[self.nearest]
        return replace(self, offsets=onward - a @ states - b @ efforts)


def _alike(one: LinearModel, other: LinearModel) -> bool:
    return np.allclose(one.a, other.a, atol=1e-7) and np.allclose(one.b, other.b, atol=1e-9)


class LinearPhysics:
    """Any number of robots at once. They are shared out among the models in equal runs.

    Friction takes one projected Jacobi sweep a period. With `warm_start` that begins at the last
    period's efforts, so that coupled joints which have stopped do not creep.

    NumPy's time goes on calls, and not on arithmetic. So all that a step depends on is gathered
    in one array, which one matrix multiplies.
    """

    def __init__(
        self, models: Sequence[PathModel], friction: Vector, warm_start: bool = True
    ) -> None:
        poses, steps = np.unique([each.nearest for each in models], axis=1, return_inverse=True)
        self._poses: list[int] = steps.ravel().tolist()
        self._offsets = np.stack([np.atleast_3d(each.offsets) for each in models], axis=2)
        self._friction, self._warm_start = friction, warm_start
        first = models[0].models[0]
        states, inputs = first.b.shape
        self._rubs, self._lags = bool(friction.any()), first.e is not None
        self._moves = bool(self._offsets.any())
        sizes = [states, inputs, inputs * self._lags, states * self._moves, inputs * self._rubs]
        *self._edges, self._size = np.cumsum(sizes).tolist()
        self._advance, self._add_friction = [], []
        for pose in poses.T:
            found = [each.models[i] for each, i in zip(models, pose, strict=True)]
            self._advance.append(_multiplier([self._step_matrix(each) for each in found]))
            self._add_friction.append(
                _multiplier([np.hstack([np.eye(states), each.b]) for each in found])
            )

    def _step_matrix(self, model: LinearModel) -> Matrix:
        """Its rows give the next state without friction, then the friction that would stop it."""
        state, effort, transient, offset, friction = np.split(np.eye(self._size), self._edges)
        free = model.next_state(state, effort, transient)
        if self._moves:
            free += offset
        if not self._rubs:
            return free
        stopping = _stopping_efforts(model.b, (self._friction > 0) & self._warm_start)
        velocity = (free + model.b @ friction)[len(effort) :]
        return np.vstack([free, friction - stopping[:, None] * velocity])

    def reset(self, state: Matrix) -> None:
        self.state, self._tick = state, 0
        self._inputs = np.zeros((self._size, state.shape[1]))
        self._state, self._effort, self._transient, offset, self._last_friction = np.split(
            self._inputs, self._edges
        )
        models = self._offsets.shape[2]
        self._offset = offset.reshape(len(offset), models, state.shape[1] // models)
        self._high = np.repeat(self._friction[:, None], state.shape[1], axis=1)
        self._low = -self._high

    def step(self, effort: Matrix, transient: Matrix | None = None) -> Matrix:
        self._state[:], self._effort[:] = self.state, effort
        if self._lags and transient is not None:
            self._transient[:] = transient
        if self._moves:
            self._offset[:] = self._offsets[self._tick]
        pose = self._poses[self._tick]
        following = self._advance[pose](self._inputs)
        if self._rubs:
            friction = following[len(self.state) :]
            np.minimum(np.maximum(friction, self._low), self._high, out=friction)
            if self._warm_start:
                self._last_friction[:] = friction
            following = self._add_friction[pose](following)
        self.state, self._tick = following, self._tick + 1
        return following


def _stopping_efforts(b: Matrix, rubs: Mask) -> Vector:
    """Return the effort that takes a unit of speed off each joint.

    Where the joints in `rubs` are coupled it is less, so that all together never overshoot.
    """
    response = b[len(rubs) :]
    own = response.diagonal()
    coupling = np.abs(np.linalg.eigvals((response / own[:, None])[rubs][:, rubs])).max(initial=1)
    return np.asarray(1 / (own * coupling))


def _multiplier(matrices: list[Matrix]) -> Callable[[Matrix], Matrix]:
    """Return the function that multiplies each equal run of columns by its own matrix."""
    if len(matrices) == 1:
        return matrices[0].dot
    stack = np.array(matrices)
    count, rows, size = stack.shape

    def multiply(columns: Matrix) -> Matrix:
        runs = columns.reshape(size, count, -1).swapaxes(0, 1)
        product: Array = stack @ runs
        return product.swapaxes(0, 1).reshape(rows, -1)

    return multiply
