"""A manoeuvre, sampled at the control rate."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.common.seeds import stream
from hpl_ros.errors import InvalidInput
from hpl_ros.performance import PushTimes
from hpl_ros.robot.model.dynamics import Dynamics
from hpl_ros.robot.model.matrix_plant import LinearSystem
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.robot.spec.task import MOST_SAMPLES, ManoeuvreSpec, per_joint
from hpl_ros.robot.trajectory.reference import Timing, make_reference
from hpl_ros.robot.trajectory.set_points import SetPoints
from hpl_ros.trial import NOMINAL


@dataclass(frozen=True, eq=False)
class SampledManoeuvre:
    """Everything about a performance that does not depend on K.

    Attributes:
        time: (T,) seconds.
        initial: (states,) where the robot is put.
        reference: (T, states).
        needed: (T, inputs) the effort that would keep the model on the reference.
        feedforward: (T, actuators) u_ff.
        carried: (T, actuators) the part of u_ff that is not sent, since the robot supplies it.
        push: (T, inputs) disturbances, as efforts.
        load: (actuators,) the command that holds the robot at the reference's start, beyond the
            feed-forward. Integral action has taken it up before the manoeuvre begins.
        pushes, scenario: as in `Performance`.
    """

    time: Vector
    initial: Vector
    reference: Matrix
    needed: Matrix
    feedforward: Matrix
    carried: Matrix
    push: Matrix
    load: Vector
    pushes: PushTimes
    scenario: str = NOMINAL

    def at_stride(self, stride: int) -> "SampledManoeuvre":
        """Return it at every so many samples. Each push keeps its impulse."""
        parts = {
            key: getattr(self, key)[::stride]
            for key in ("time", "reference", "needed", "feedforward", "carried")
        }
        push = np.add.reduceat(self.push, np.arange(0, len(self.time), stride)) / stride
        return replace(self, push=push, **parts)

    def loaded(self, body: RobotModel, mechanism: Dynamics) -> "SampledManoeuvre":
        """Return it with the `load` of a mechanism whose masses are not those of the model."""
        if not body.urdf or mechanism is body.dynamics:
            return self
        pose = self.reference[0, : len(body.joints)]
        true, known = (
            each.inverse_dynamics(body.at_rest(pose), 0 * pose)
            for each in (mechanism, body.dynamics)
        )
        return replace(self, load=self.load + body.commands(true - known))


class Manoeuvre:
    """A manoeuvre of the task file, under any timing. `key` is its name there, for errors."""

    def __init__(self, body: RobotModel, spec: ManoeuvreSpec, feedforward: str, key: str) -> None:
        self._body, self.spec, self._feedforward, self._key = body, spec, feedforward, key
        self.pushes = tuple((push.at, push.at + push.over) for push in spec.pushes)
        samples = round(spec.duration / body.dt) + 1
        if samples < 10 or samples * len(body.states) > MOST_SAMPLES:
            raise InvalidInput(
                f"{key}.duration at robot.rate gives {samples:,} samples of {len(body.states)} "
                f"states. There must be at least 10 samples, and at most {MOST_SAMPLES:,} numbers."
            )
        self._time: Vector = body.dt * np.arange(samples, dtype=float)
        self.trajectory = make_reference(body, spec, key)
        offset = per_joint(spec.offset, body.joints, f"{key}.offset", 0)
        start, self.set_points = self.trajectory.start, None
        if body.seeks_equilibria and isinstance(plant := body.dynamics, LinearSystem):
            targets = np.vstack([start, self.trajectory.sample(self._time, {})[0]])
            self.set_points = SetPoints(body, plant, targets)
            start = self.set_points.at_rest(start)
            if body.extra_outputs:
                offset = _consistent(offset, plant.readout)
                start = _consistent(start, plant.readout)
        self._initial = body.at_rest(start + offset)
        self._within_limits(self._initial[None])
        self._untimed: SampledManoeuvre | None = self.plan({})

    def untimed(self) -> SampledManoeuvre:
        """Return it sampled with its own timing."""
        return self._untimed or self.plan({})

    def forget_samples(self) -> None:
        """Save memory, at the cost of sampling it again each time that it is performed."""
        self._untimed = None

    def plan(self, timing: Timing) -> SampledManoeuvre:
        reference, acceleration = self.reference(timing)
        needed, feedforward = self.efforts(reference, acceleration)
        push = _pushes(self._body, self.spec, self._time, reference, self._key)
        carried = 0 * feedforward
        if self._body.compensates:
            carried = feedforward if self._feedforward != "dynamics" else self._holding(reference)
        unaided = self._feedforward == "none" and not self._body.compensates
        load = self._holding(reference[:1])[0] if unaided and self._body.urdf else 0 * carried[0]
        efforts = needed, feedforward, carried, push, load
        return SampledManoeuvre(self._time, self._initial, reference, *efforts, self.pushes)

    def reference(self, timing: Timing) -> tuple[Matrix, Matrix]:
        """Return the states and the accelerations, unless they overrun or pass a limit.

        For a plant with no velocities, the rates of its states stand for the accelerations.
        """
        end = self.trajectory.end(timing)
        if end > self.spec.duration + self._body.dt / 2:
            raise InvalidInput(
                f"{self._key} is still moving at {end:g} s, after its duration of "
                f"{self.spec.duration:g} s. Lengthen the duration."
            )
        path = self.trajectory.sample(self._time, timing)
        position, velocity, acceleration = (
            self.set_points.complete(path) if self.set_points else path
        )
        if len(self._body.states) == len(self._body.joints):
            acceleration = velocity * bool(self.set_points)
        reference = np.hstack([position, velocity])[:, : len(self._body.states)]
        self._within_limits(reference)
        return reference, acceleration

    def efforts(self, reference: Matrix, acceleration: Matrix) -> tuple[Matrix, Matrix]:
        """Return the effort that keeps the model on a reference, and the feed-forward."""
        body = self._body
        needed = by_row(body.dynamics.inverse_dynamics, reference, acceleration)
        if self._feedforward == "dynamics":
            return needed, body.commands(needed)
        if self._feedforward == "gravity" or body.compensates:
            return needed, self._holding(reference)
        return needed, body.commands(0 * needed)

    def _holding(self, reference: Matrix) -> Matrix:
        """Return the commands that would hold the model still in each pose."""
        body, joints = self._body, len(self._body.joints)
        still = reference * (np.arange(len(body.states)) < joints)
        return body.commands(by_row(body.dynamics.inverse_dynamics, still, 0 * still[:, :joints]))

    def _within_limits(self, states: Matrix) -> None:
        limits = self._body.limits
        breached = limits.breached(states.T)
        if breached.any():
            reason = limits.reason(states[breached.any(axis=0).argmax()])
            raise InvalidInput(
                f"{self._key} asks for a state in which {reason}. "
                "Make the manoeuvre smaller or slower, or widen the limits."
            )


def _consistent(state: Vector, readout: Matrix) -> Vector:
    """Return a state whose outputs agree with A's states. Those decide, unless all are zero."""
    own, outputs = np.split(state, [readout.shape[1]])
    return readout @ (own if own.any() else np.linalg.pinv(readout[len(own) :]) @ outputs)


def by_row(function: Callable[[Vector, Vector], Vector], first: Matrix, second: Matrix) -> Matrix:
    """Apply a function to each pair of rows, only once for a run of equal ones."""
    changes = np.diff(np.hstack([first, second]), axis=0, prepend=np.nan).any(axis=1)
    results = np.array([function(first[i], second[i]) for i in np.flatnonzero(changes)])
    return np.take(results, np.cumsum(changes) - 1, axis=0)


def _pushes(
    body: RobotModel, spec: ManoeuvreSpec, time: Vector, reference: Matrix, key: str
) -> Matrix:
    """A force becomes joint efforts at the reference pose, so every back end feels the same."""
    efforts = np.zeros((len(time), len(body.inputs)))
    for number, push in enumerate(spec.pushes):
        name = f"{key}.pushes.{number}"
        if push.at >= time[-1]:
            raise InvalidInput(f"{name}.at must be within the duration of {spec.duration:g} s.")
        # The share of each period that the push covers, so its impulse is exact at any rate.
        covered = np.minimum(time + body.dt, push.at + push.over) - np.maximum(time, push.at)
        during = np.flatnonzero(covered > 0)
        share = np.minimum(covered[during] / body.dt, 1)
        if push.link and push.force:
            pose = reference[np.argmax(covered > 0)]
            effort = np.array(push.force) @ body.dynamics.jacobian(pose, push.link, f"{name}.link")
        elif push.random is not None:
            size = per_joint(push.random, body.inputs, f"{name}.random", 0, "non-negative")
            effort = size * stream(0, name).standard_normal((len(during), len(size)))
        else:
            effort = per_joint(push.effort or 0.0, body.inputs, f"{name}.effort", 0)
        efforts[during] += share[:, None] * effort
    return efforts
