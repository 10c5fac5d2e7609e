"""The control law, u = u_ff - K (x - x_ref), for simulation, preview and hardware alike."""

import numpy as np

from hpl_ros.arrays import Array, Matrix
from hpl_ros.robot.body import Body


class VelocityFilter:
    """Turns measurements into the state that K multiplies. Arrays are (states, robots)."""

    def __init__(self, body: Body) -> None:
        self._sensors, self._dt, self._joints = body.sensors, body.dt, len(body.joints)
        self._idle = not body.sensors.differenced and body.sensors.uptake == 1
        self._last: Matrix | None = None

    def __call__(self, measured: Matrix, elapsed: float | None = None) -> Matrix:
        """`elapsed` is the time since the last measurement, if that was not one period ago."""
        if self._idle:
            return measured
        last = measured if self._last is None else self._last
        position, velocity = measured[: self._joints], measured[self._joints :]
        if self._sensors.differenced:
            velocity = (position - last[: self._joints]) / (elapsed or self._dt)
        smooth = last[self._joints :]
        self._last = np.concatenate([position, smooth + self._sensors.uptake * (velocity - smooth)])
        return self._last


class ControlLaw:
    """The law for a stack of gains, (robots, actuators, states), saturated at the limits."""

    def __init__(self, body: Body, gains: Array) -> None:
        self._gains = np.ascontiguousarray(gains.transpose(1, 2, 0))
        self._single = gains[0] if len(gains) == 1 else None
        self._high = np.repeat(body.limits.effort[:, None], len(gains), axis=1)
        self._low = -self._high
        self._angles = np.flatnonzero(body.wraps)

    def __call__(self, state: Matrix, reference: Matrix, feedforward: Matrix) -> Matrix:
        """Return the commands. Each array has a column a robot, or one column for them all."""
        error = state - reference
        if self._angles.size:
            error[self._angles] = wrapped(error[self._angles])
        if self._single is not None:
            feedback = self._single @ error
        else:
            feedback = np.einsum("mnr,nr->mr", self._gains, error)
        command: Matrix = np.minimum(np.maximum(feedforward - feedback, self._low), self._high)
        return command


def nearest_turn(body: Body, state: Matrix, reference: Matrix) -> Matrix:
    """Return a (T, states) reference, moved by whole turns so that its error is the law's."""
    if not body.wraps.any():
        return reference
    turns = np.where(body.wraps, np.rint((state - reference) / (2 * np.pi)), 0)
    return np.asarray(reference + 2 * np.pi * np.nan_to_num(turns, posinf=0, neginf=0))


def wrapped(angle: Array) -> Array:
    """Return the same direction, within half a turn of zero."""
    return angle - 2 * np.pi * np.rint(angle / (2 * np.pi))
