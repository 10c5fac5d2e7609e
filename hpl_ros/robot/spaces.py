"""Spaces: the maps from a learner's vector to a controller. The zero vector is the start."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from hpl_ros.arrays import Array, Mask, Matrix, Vector
from hpl_ros.errors import InvalidInput, UnstableGains, choices
from hpl_ros.performance import Performance
from hpl_ros.robot.start import bryson_weights, pd_entries, pd_gains, weighted_gains
from hpl_ros.robot.task import Task, Timing


@dataclass(frozen=True, eq=False)
class Controller:
    """K, and any change to the manoeuvre's own timing."""

    gains: Matrix
    timing: Timing = field(default_factory=dict)


class Space(ABC):
    """What a learner searches: `start`, `bounds`, `radius`, `preview` and `feasible`."""

    def __init__(self, task: Task, dimension: int, span: float, radius: float) -> None:
        self.task = task
        self.start = np.zeros(dimension)
        self.bounds = (self.start - span, self.start + span)
        self.radius = radius

    @abstractmethod
    def gains(self, xs: Matrix) -> Array:
        """Return (rows, actuators, states): K for each row, or NaN where there is none."""

    def controller(self, x: Vector) -> Controller:
        return Controller(self.gains(x[None])[0] if x.any() else self.task.start_gains)

    def feasible(self, xs: Matrix) -> Mask:
        """Return which rows pass the screen."""
        return self.task.screen(self.gains(xs))

    def preview(self, xs: Matrix) -> list[Performance | None]:
        """Predict each row's performance; None if it fails the screen or would breach a limit."""
        gains = self.gains(xs)
        passed = self.task.screen(gains)
        runs = iter(self.task.preview(gains[passed]) if passed.any() else ())
        predicted = [next(runs) if ok else None for ok in passed]
        return [None if run is None or run.aborted else run for run in predicted]


class WeightSpace(Space):
    """`qr`: the logarithm of each diagonal entry of Q and R, relative to the start's."""

    def __init__(self, task: Task) -> None:
        if task.spec.gains.tolerances is None:
            raise InvalidInput(
                "The qr space starts from weights. Give gains.tolerances, or use space:=k."
            )
        self._weights = bryson_weights(task.body, task.spec.gains.tolerances)
        size = len(self._weights)
        super().__init__(task, size, span=np.log(30), radius=1.5 * np.sqrt(size))

    def weights(self, xs: Matrix) -> Matrix:
        """Return Q's diagonal and then R's, for each row."""
        return self._weights * np.exp(xs)

    def gains(self, xs: Matrix) -> Array:
        return weighted_gains(self.task.body, self.task.model.models[0], self.weights(xs))


class GainSpace(Space):
    """`k`: every entry of K, whitened so that equal steps change the effort about equally.

    K = K0 + diag(s) X C^(-1/2), where X is the vector as a matrix, C the covariance of the state
    under K0, and s each actuator's RMS effort under C. A row of X of length 1 is thus as large a
    change as that row of K0 itself.
    """

    def __init__(self, task: Task) -> None:
        from scipy.linalg import solve_discrete_lyapunov

        start, model = task.start_gains, task.model.models[0]
        # The covariance is that of recovering from errors as large as the manoeuvre's, in any
        # direction. The manoeuvre's own would leave the directions that it never excites unbounded.
        error = np.sqrt(np.mean(task.preview(start[None])[0].error ** 2, axis=0))
        joints = len(task.body.joints)
        parts = [part for part in (error[:joints], error[joints:]) if part.size]
        size = np.concatenate([np.maximum(part, 0.2 * part.max() or 1.0) for part in parts])
        closed = model.a - model.b @ task.body.drive.spread @ start
        covariance = solve_discrete_lyapunov(closed, np.diag(size**2))
        # Whitening the correlation keeps each entry nearest to the gain that it is named after.
        deviation = np.sqrt(covariance.diagonal())
        values, axes = np.linalg.eigh(covariance / np.outer(deviation, deviation))
        self._whiten = (axes / np.sqrt(values)) @ axes.T / deviation
        effort = np.sqrt(np.einsum("mi,ij,mj->m", start, covariance, start))
        self._effort = np.where(effort > 0, effort, effort.max() or 1.0)[:, None]
        super().__init__(task, start.size, span=3.0, radius=np.sqrt(len(start)))

    def gains(self, xs: Matrix) -> Array:
        steps = xs.reshape(len(xs), *self.task.start_gains.shape)
        change: Array = self._effort * steps @ self._whiten
        return self.task.start_gains + change


class PdSpace(Space):
    """`pd`: the logarithm of each joint's p and d, relative to the start's."""

    def __init__(self, task: Task) -> None:
        if task.spec.gains.pd is None:
            raise InvalidInput("The pd space starts from per-joint gains. Give gains.pd.")
        self._start = task.start_gains[pd_entries(task.body)]
        size = len(self._start)
        super().__init__(task, size, span=np.log(10), radius=0.8 * np.sqrt(size))

    def gains(self, xs: Matrix) -> Array:
        return pd_gains(self.task.body, self._start * np.exp(xs))


SPACES: dict[str, Callable[[Task], Space]] = {"qr": WeightSpace, "k": GainSpace, "pd": PdSpace}


def make_space(task: Task, name: str | None = None) -> Space:
    """Return the named space, or the task's default."""
    name = name or task.spec.gains.space
    if name not in SPACES:
        raise InvalidInput(f"There is no space '{name}'. {choices(name, SPACES)}")
    if not task.screen(task.start_gains[None])[0]:
        raise UnstableGains(
            f"The starting gains of '{task.name}' are not stable on the model with "
            f"{1000 * task.spec.gains.delay_margin:g} ms of extra delay. Start from softer gains; "
            "`hpl check` shows their poles and margins."
        )
    return SPACES[name](task)
