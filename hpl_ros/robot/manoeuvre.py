"""A manoeuvre, sampled at the control rate."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hpl_ros.arrays import Matrix, Vector
from hpl_ros.errors import InvalidInput
from hpl_ros.robot.body import Body
from hpl_ros.robot.spec import MOST_SAMPLES, ManoeuvreSpec, per_joint


@dataclass(frozen=True, eq=False)
class Plan:
    """Everything about a performance that does not depend on K.

    Attributes:
        time: (T,) seconds.
        initial: (states,) where the robot is put.
        reference: (T, states).
        needed: (T, inputs) the effort that would keep the model on the reference.
        feedforward: (T, actuators) u_ff.
        push: (T, inputs) disturbances, as efforts.
    """

    time: Vector
    initial: Vector
    reference: Matrix
    needed: Matrix
    feedforward: Matrix
    push: Matrix


def make_plan(body: Body, spec: ManoeuvreSpec, feedforward: str, key: str) -> Plan:
    """Sample a manoeuvre. `key` is its name in the task file, for errors."""
    samples = round(spec.duration / body.dt) + 1
    if samples < 10 or samples * len(body.states) > MOST_SAMPLES:
        raise InvalidInput(
            f"{key}.duration at robot.rate gives {samples:,} samples of {len(body.states)} states. "
            f"There must be at least 10 samples, and at most {MOST_SAMPLES:,} numbers."
        )
    time: Vector = body.dt * np.arange(samples, dtype=float)
    start = per_joint(spec.start, body.joints, f"{key}.start", 0)
    position, velocity, acceleration = _path(body, spec, start, time, key)
    reference = np.hstack([position, velocity])[:, : len(body.states)]
    initial = body.at_rest(start + per_joint(spec.offset, body.joints, f"{key}.offset", 0))
    asked = np.vstack([initial, reference])
    for state in asked[body.limits.breached(asked.T).any(axis=0)][:1]:
        raise InvalidInput(
            f"{key} asks for a state in which {body.limits.reason(state)}. "
            "Make the manoeuvre smaller or slower, or widen the limits."
        )
    needed = by_row(body.dynamics.effort_for, reference, acceleration)
    if feedforward == "gravity":
        still = np.hstack([position, 0 * velocity])[:, : len(body.states)]
        helped = by_row(body.dynamics.effort_for, still, 0 * acceleration)
    else:
        helped = needed * (feedforward == "dynamics")
    push = _pushes(body, spec, time, reference, key)
    return Plan(time, initial, reference, needed, body.commands(helped), push)


def by_row(function: Callable[[Vector, Vector], Vector], first: Matrix, second: Matrix) -> Matrix:
    """Apply a function to each pair of rows, only once for a run of equal ones."""
    changes = np.diff(np.hstack([first, second]), axis=0, prepend=np.nan).any(axis=1)
    results = np.array([function(first[i], second[i]) for i in np.flatnonzero(changes)])
    return np.take(results, np.cumsum(changes) - 1, axis=0)


def _path(
    body: Body, spec: ManoeuvreSpec, start: Vector, time: Vector, key: str
) -> tuple[Matrix, Matrix, Matrix]:
    """Return positions, velocities and accelerations. Moves add up, so those that overlap blend."""
    path = np.zeros((3, len(time), len(start)))
    path[0] = target = start
    earliest = 0.0
    for number, move in enumerate(spec.moves):
        if move.at < earliest or move.at + move.over > spec.duration + body.dt / 2:
            raise InvalidInput(
                f"{key}.moves.{number} must start no sooner than the move before it, "
                f"and end within the duration of {spec.duration:g} s."
            )
        goal = per_joint(move.to, body.joints, f"{key}.moves.{number}.to", target)
        path += _profile(time - move.at, move.over)[:, :, None] * (goal - target)
        target, earliest = goal, move.at
    return path[0], path[1], path[2]


def _profile(time: Vector, over: float) -> Matrix:
    """Return (3, T): a unit step or minimum-jerk move from time 0, and two derivatives."""
    if not over:
        return np.array([time > -1e-9, 0 * time, 0 * time])
    shape = np.polynomial.Polynomial([0, 0, 0, 10, -15, 6])
    share = np.clip(time / over, 0, 1)
    return np.array([shape.deriv(order)(share) / over**order for order in range(3)])


def _pushes(body: Body, spec: ManoeuvreSpec, time: Vector, reference: Matrix, key: str) -> Matrix:
    """A force becomes joint efforts at the reference pose, so every back end feels the same."""
    efforts = np.zeros((len(time), len(body.inputs)))
    for number, push in enumerate(spec.pushes):
        name = f"{key}.pushes.{number}"
        if push.at >= time[-1]:
            raise InvalidInput(f"{name}.at must be within the duration of {spec.duration:g} s.")
        # The share of each period that the push covers, so its impulse is exact at any rate.
        covered = np.minimum(time + body.dt, push.at + push.over) - np.maximum(time, push.at)
        share = np.clip(covered / body.dt, 0, 1)
        if push.link and push.force:
            pose = reference[np.argmax(share > 0)]
            effort = np.array(push.force) @ body.dynamics.jacobian(pose, push.link, f"{name}.link")
        else:
            effort = per_joint(push.effort or 0.0, body.inputs, f"{name}.effort", 0)
        efforts += share[:, None] * effort
    return efforts
