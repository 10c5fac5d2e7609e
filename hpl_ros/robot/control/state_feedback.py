"""Linear state feedback with feed-forward."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from hpl_ros.common.arrays import Array, Matrix, as_float32
from hpl_ros.robot.control.controller import StateSpace
from hpl_ros.robot.control.velocity_filter import VelocityFilter
from hpl_ros.robot.model.robot_model import RobotModel

# A stack of gains with more entries than this in each is slow to fetch from memory, so it is held
# in single precision. Stacks are only ever previewed: a K that is performed comes alone.
MANY_GAINS = 500


class StateFeedback:
    """u = u_ff - K (x - x_ref), saturated at the effort limits, for a stack of gains.

    x is the measured state with filtered velocities. The error of a continuous joint is wrapped.
    The gains are (robots, actuators, states).
    """

    def __init__(self, body: RobotModel, gains: Array) -> None:
        self.count = len(gains)
        self._gains, self._filter = gains, VelocityFilter(body)
        self._high = np.repeat(body.limits.effort[:, None], len(gains), axis=1)
        self._low = -self._high
        self._angles = np.flatnonzero(body.continuous)

    def set_gains(self, gains: Array) -> None:
        self._gains = gains
        vars(self).pop("_feedback", None)

    def reset(self, measured: Matrix) -> None:
        self._filter.reset(measured)

    def settle(self, load: Matrix) -> Matrix:
        return 0 * load

    def update(self, measured: Matrix, reference: Matrix, feedforward: Matrix) -> Matrix:
        return self.command(self._filter(measured), reference, feedforward)

    def command(self, state: Matrix, reference: Matrix, feedforward: Matrix) -> Matrix:
        """Return the commands for a state whose velocities are filtered already."""
        return self._saturated(feedforward - self._feedback(self._error(state, reference)))

    def linearise(self) -> StateSpace:
        a, b, c, d = self._filter.linearise()
        return StateSpace(a, b, -self._gains @ c, -self._gains @ d if len(a) else -self._gains)

    def _error(self, state: Matrix, reference: Matrix) -> Matrix:
        error = state - reference
        if self._angles.size:
            error[self._angles] = wrapped(error[self._angles])
        return error

    def _saturated(self, command: Matrix) -> Matrix:
        return np.minimum(np.maximum(command, self._low), self._high)

    @cached_property
    def _feedback(self) -> Callable[[Matrix], Matrix]:
        return _multiplier(self._gains)


def _multiplier(gains: Array) -> Callable[[Matrix], Matrix]:
    """Return the quickest way to multiply each K of a stack by its own column."""
    if len(gains) == 1:
        return np.ascontiguousarray(gains[0]).dot
    if gains[0].size <= MANY_GAINS:
        return partial(np.einsum, "mnr,nr->mr", np.ascontiguousarray(gains.transpose(1, 2, 0)))
    stack = as_float32(gains)
    return lambda columns: (stack @ as_float32(columns.T.copy())[:, :, None])[:, :, 0].T


def nearest_turn(body: RobotModel, state: Matrix, reference: Matrix) -> Matrix:
    """Return a (T, states) reference, moved by whole turns so that its error is the law's."""
    if not body.continuous.any():
        return reference
    turns = np.where(body.continuous, np.rint((state - reference) / (2 * np.pi)), 0)
    return np.asarray(reference + 2 * np.pi * np.nan_to_num(turns, posinf=0, neginf=0))


def wrapped(angle: Array) -> Array:
    """Return the same direction, within half a turn of zero."""
    return angle - 2 * np.pi * np.rint(angle / (2 * np.pi))
