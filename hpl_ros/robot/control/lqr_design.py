"""The LQR of a task: on its states and integrals, less the positions that do not matter."""

from functools import partial

import numpy as np

from hpl_ros.common.arrays import Array, Indices, Matrix, Vector
from hpl_ros.robot.control.layout import GainLayout
from hpl_ros.robot.control.lqr import lqr_gains
from hpl_ros.robot.control.row_cache import RowCache
from hpl_ros.robot.model.dynamics import LinearModel
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.robot.spec.gains import GainsSpec
from hpl_ros.robot.spec.weights import effort_weights, state_weights

# By default an integral acts this many times more slowly than the slowest pole without it.
INTEGRAL_SLOWNESS = 2.0


class LqrDesign:
    """Gives K for any weights. A row of weights is the diagonal of Q, and then that of R.

    Q is over `body.states` and then the integrals, z[t+1] = z[t] + dt e[t]. Where the task's Q or R
    is not diagonal, it keeps its correlations.

    Attributes:
        a, b: the model over K's columns.
        kept: the columns that get a gain.
        weights: the task's own, or None if it starts from gains.
    """

    def __init__(self, body: RobotModel, model: LinearModel, spec: GainsSpec) -> None:
        self._layout = layout = GainLayout(body, spec)
        own, states, columns = layout.states, len(body.states), layout.integrals.stop
        # From K's columns to what Q weighs.
        self._weighed = np.zeros((states + len(layout.integrated), columns))
        self._weighed[:states, :own], self._weighed[states:, own:] = (
            body.readout,
            np.eye(columns - own),
        )
        self.a, self.b = np.eye(columns), np.zeros((columns, len(body.actuators)))
        self.a[:own, :own], self.b[:own] = model.a[:own, :own], model.b[:own] @ body.drive.actuation
        self.a[own:, :own] = body.dt * body.readout[layout.integrated]
        self._dt, self._correlations = body.dt, list[Matrix]()
        self.kept = np.delete(np.arange(columns), body.ignorable)
        self.weights: Vector | None = None
        if spec.tolerances or spec.q is not None:
            integrals = [body.states[i] for i in layout.integrated]
            q = state_weights(
                spec, body.states, body.joints, body.c_names, body.extra_outputs, integrals
            )
            r = effort_weights(spec, body.actuators)
            self.kept = np.union1d(self.kept, np.flatnonzero(q.diagonal()[:own]))
            self._correlations = [_correlations(np.nan_to_num(each)) for each in (q, r)]
            self.weights = self._completed(np.append(q.diagonal(), r.diagonal()))
        self._solutions = RowCache(partial(self._gains, kept=self.kept))

    def gains(self, weights: Matrix) -> Array:
        """Return (rows, actuators, states and integrals), with NaN where there is no solution."""
        return self._solutions(weights)

    def can_hold_integrals(self) -> bool:
        """Return whether [A - I, B] has full rank, so that any integrated errors can be zeroed."""
        balance = np.hstack([self.a - np.eye(len(self.a)), self.b])
        balance = balance[self.kept][:, np.r_[self.kept, len(self.a) : balance.shape[1]]]
        balance /= np.maximum(np.linalg.norm(balance, axis=1, keepdims=True), 1e-300)
        return bool(np.linalg.matrix_rank(balance, 1e-8) == len(balance))

    def matching_weights(self, gains: Matrix, effort: Vector) -> Vector:
        """Return the weights whose LQR gains resemble `gains`.

        `effort` is each actuator's RMS size, which sets R. For a state that only integrates,
        Q's entry is that of K'RK (Kalman, 1964). The others' are less, and are found by iteration.
        """
        on_effort = 1 / effort**2
        wanted = on_effort @ gains**2
        wanted = np.maximum(wanted, 1e-9 * wanted.max() or 1.0)
        used = np.isin(np.arange(len(wanted)), self.kept)
        extra = [self._layout.states] * (len(self._weighed) - len(wanted))

        def row(on_columns: Vector) -> Vector:
            return np.append(np.insert(on_columns * used, extra, 0), on_effort)

        weights = wanted
        for _ in range(12):
            found = np.nan_to_num(self.gains(row(weights)[None])[0])
            ratio = wanted / np.maximum(on_effort @ found**2, 1e-9 * wanted)
            # The floor leaves every weight large enough for its knob to be felt.
            weights = np.clip(weights * ratio, 0.05 * wanted, 4 * wanted)
        return row(weights)

    def _gains(self, weights: Matrix, kept: Indices) -> Array:
        q, r = np.split(weights, [len(self._weighed)], axis=1)
        weighed = self._weighed[:, kept]
        if len(kept) < len(weighed) or any(np.triu(each, 1).any() for each in self._correlations):
            correlations = self._correlations or [np.eye(q.shape[1]), np.eye(r.shape[1])]
            q, r = (
                each * np.sqrt(diagonal[:, None] * diagonal[:, :, None])
                for each, diagonal in zip(correlations, (q, r), strict=True)
            )
            q = weighed.T @ q @ weighed
        gains = np.zeros((len(weights), *self.b.T.shape))
        gains[:, :, kept] = lqr_gains(self.a[np.ix_(kept, kept)], self.b[kept], q, r)
        return gains

    def _completed(self, weights: Vector) -> Vector:
        """Give each integral that has no weight one that makes it somewhat slower than the rest."""
        if not np.isnan(weights).any():
            return weights
        layout, kept = self._layout, self.kept[self.kept < self._layout.states]
        gains = np.nan_to_num(self._gains(np.nan_to_num(weights)[None], kept)[0])
        closed = (self.a - self.b @ gains)[np.ix_(kept, kept)]
        rate = np.abs(np.linalg.eigvals(closed) - 1).min() / self._dt / INTEGRAL_SLOWNESS
        # An error that lasts needs an effort of 1 / (steady gain) to remove it.
        settled = np.linalg.pinv(np.eye(len(kept)) - closed) @ self.b[kept]
        steady = self._weighed[layout.integrated][:, kept] @ settled
        on_effort = weights[len(self._weighed) :]
        default = rate**2 * (on_effort @ np.linalg.pinv(steady) ** 2)
        first = len(self._weighed) - len(default)
        return np.where(np.isnan(weights), np.pad(default, (first, len(on_effort))), weights)


def _correlations(weights: Matrix) -> Matrix:
    size = np.sqrt(np.where(weights.diagonal() > 0, weights.diagonal(), 1))
    correlations: Matrix = weights / np.outer(size, size)
    np.fill_diagonal(correlations, 1)
    return correlations
