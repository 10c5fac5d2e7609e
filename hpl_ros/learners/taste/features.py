"""The feature vector of a performance, on which every cost model is defined."""

from collections.abc import Sequence

import numpy as np

from hpl_ros.common.arrays import Array, Matrix, Vector
from hpl_ros.errors import InvalidInput
from hpl_ros.learners.taste.response_metrics import TINY, WHOLE_ROBOT, MetricSet
from hpl_ros.performance import Performance

LOG_OFFSET = 0.03  # added before the logarithm, since a metric such as overshoot is often zero
PROJECTIONS = 4
PATH_AXES = 10  # principal components in each projection
MAX_FEATURE = 10.0
SAME_DURATION = 0.02  # performances whose lengths differ by a smaller share are of one length


class Features:
    """Maps performances to rows of features, scaled by a sample of performances.

    A row holds log(m / baseline + LOG_OFFSET) for each metric m, and then several projections of
    the path (PCA). Each projection weights the states differently. It holds the path's coordinates
    on the sample's principal axes, and last its distance from those axes.

    Attributes:
        metric_count: how many of the features are metrics.
        sample: (runs, features) of the sample, whose first row is the start.
        minimise_prior, setpoint_prior: (metric_count,) the prior probability that a judge wants
            less of each metric, or a set amount of it.
        is_control_cost: (metric_count,) see `Criterion`.
    """

    def __init__(self, runs: Sequence[Performance]) -> None:
        durations = [run.time[-1] - run.time[0] for run in runs]
        timed = bool(np.ptp(durations) > SAME_DURATION * durations[0])
        self.metric_set = metric_set = MetricSet(runs[0], timed)
        self._widths = _widths(runs[0])
        metrics, paths = metric_set.measure(runs), metric_set.paths(runs)
        self.metric_count = metrics.shape[1]
        baseline = np.maximum(metrics[0], 0.25 * np.median(metrics, axis=0))
        self._baseline = np.maximum(baseline, 0.05 * metrics.mean(axis=0)) + TINY
        # A metric that the start has none of, such as overshoot, needs another unit.
        self._at_start = np.where(metrics[0] > 0.02 * self._baseline, metrics[0], self._baseline)
        self._origin = paths[0]

        error = np.sqrt(np.mean(runs[0].error ** 2, axis=0))
        equalising = 1 / (error + 0.01 * error.max() + TINY)
        is_output = np.zeros(len(error), dtype=bool)
        is_output[runs[0].signals.outputs] = True
        weightings = (1.0 * is_output, equalising * is_output, np.ones(len(error)), equalising)
        self._projections = [
            _PathProjection(paths - self._origin, weights) for weights in weightings
        ]
        self.sample = self._scaled(metrics, paths)

        # A judge rarely cares about a metric that no candidate changes.
        shares = metric_set.shares * np.where(
            self.sample[:, : self.metric_count].std(axis=0) > 1e-3, 1, 0.1
        )
        priors = [(each.minimise_prior, each.setpoint_prior) for each in metric_set.criteria]
        minimise, setpoint = shares * np.transpose(priors)
        self.minimise_prior, self.setpoint_prior = (
            minimise / minimise.sum(),
            setpoint / setpoint.sum(),
        )
        self.is_control_cost = np.array(
            [criterion.is_control_cost for criterion in metric_set.criteria]
        )

    def __call__(self, runs: Sequence[Performance]) -> Matrix:
        for widths in set(map(_widths, runs)) - {self._widths}:
            raise InvalidInput(
                f"A performance has {widths} states and efforts, but the others have "
                f"{self._widths}. Give both the same columns."
            )
        if not runs:
            return self.sample[:0]
        return self._scaled(self.metric_set.measure(runs), self.metric_set.paths(runs))

    def in_scenarios(self, runs: Sequence[Sequence[Performance]]) -> Array:
        """Return (candidates, scenarios, features), from each scenario's runs of the candidates.

        The paths are the first scenario's in all, since a path's axes belong to one manoeuvre.
        """
        features = np.repeat(self(runs[0])[:, None], len(runs), axis=1)
        if others := [run for scenario in runs[1:] for run in scenario]:
            metrics = self._scaled(self.metric_set.measure(others), None)
            features[:, 1:, : self.metric_count] = metrics.reshape(
                len(runs) - 1, len(features), -1
            ).swapaxes(0, 1)
        return features

    def of_metrics(self, columns: list[int], values: Vector) -> Vector:
        """Return the features that some metrics have at these values."""
        return np.asarray(np.log(values / self._baseline[columns] + LOG_OFFSET))

    def shares_of(self, signal: str, row: Vector) -> Vector:
        """Return the share of each metric that one output or actuator makes up, in one row."""
        own = np.array([subject == signal for _, subject in self.metric_set.names], dtype=float)
        squares = (np.exp(row[: self.metric_count]) * self._baseline) ** 2
        for column, parts in self.metric_set.parts.items():
            own[column] = own[parts] @ squares[parts] / (squares[parts].sum() or 1.0)
        return own

    def portable(self, runs: Sequence[Performance]) -> dict[str, list[float]]:
        """Return each metric as a multiple of the start's, by a name that any robot can match."""
        ratios = self.metric_set.measure(runs) / self._at_start
        names = (" of ".join(name) for name in self.metric_set.names)
        return dict(zip(names, ratios.T.round(4).tolist(), strict=True))

    def from_portable(self, metrics: dict[str, list[float]]) -> Matrix:
        """Return rows of features. A joint that the other robot lacks is like its whole."""
        rows = np.tile(self.sample[0], (len(next(iter(metrics.values()))), 1))
        ratios = np.ones((len(rows), self.metric_count))
        for column, (formula, subject) in enumerate(self.metric_set.names):
            whole = metrics.get(f"{formula} of {WHOLE_ROBOT}", 1)
            ratios[:, column] = metrics.get(f"{formula} of {subject}", whole)
        rows[:, : self.metric_count] = self._scaled(ratios * self._at_start, None)
        return rows

    def _scaled(self, metrics: Matrix, paths: Array | None) -> Matrix:
        parts = [
            np.log(metrics / self._baseline + LOG_OFFSET),
            *(() if paths is None else (each(paths - self._origin) for each in self._projections)),
        ]
        return np.asarray(
            np.nan_to_num(np.hstack(parts), nan=MAX_FEATURE).clip(-MAX_FEATURE, MAX_FEATURE)
        )


def coordinates(features: Features | None, rows: Matrix) -> Matrix:
    """Return rows of features as points, whose distance is the RMS log ratio of their metrics."""
    if features is None:
        return rows
    return np.asarray(rows[:, : features.metric_count] * np.sqrt(features.minimise_prior))


def distance(features: Features | None, a: Matrix, b: Matrix) -> Vector:
    """Return the distance between paired rows of features."""
    return np.asarray(np.linalg.norm(coordinates(features, a - b), axis=1))


def principal_axes(rows: Matrix, count: int) -> Matrix:
    """Return this many unit columns along which the rows spread most; zeros if there are fewer."""
    values, vectors = np.linalg.eigh(rows @ rows.T)
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    axes = rows.T @ vectors / np.sqrt(np.where(values > 1e-9 * values[0] + TINY, values, np.inf))
    return np.pad(axes, ((0, 0), (0, count - len(values))))


class _PathProjection:
    def __init__(self, offsets: Array, weights: Vector) -> None:
        self._weights = weights / (np.median(np.linalg.norm(offsets * weights, axis=(1, 2))) + TINY)
        flat = self._flat(offsets)
        # A few outliers must not decide the axes.
        clipped = flat / np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1)
        self._axes = principal_axes(clipped, PATH_AXES)

    def __call__(self, offsets: Array) -> Matrix:
        flat = self._flat(offsets)
        along = flat @ self._axes
        rest = np.sum(flat**2, axis=1) - np.sum(along**2, axis=1)
        return np.column_stack([along, np.sqrt(np.maximum(rest, 0))])

    def _flat(self, offsets: Array) -> Matrix:
        return np.reshape(offsets * self._weights, (len(offsets), -1))


def _widths(run: Performance) -> tuple[int, int]:
    return run.state.shape[1], run.effort.shape[1]
