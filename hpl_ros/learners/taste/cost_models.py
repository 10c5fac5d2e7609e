"""Parametric families of cost. Each maps a point of the unit cube to a cost over features.

A uniform point gives a draw from the family's prior, so that one sampler serves them all. Points
are columns and features are rows, so costs are (candidates, tastes). Metrics are divided by their
baseline, so every cost is about 1 at the start.
"""

from collections import Counter
from typing import Protocol

import numpy as np

from hpl_ros.common.arrays import Array, Indices, Matrix, Vector
from hpl_ros.learners.taste import criteria
from hpl_ros.learners.taste.features import (
    LOG_OFFSET,
    MAX_FEATURE,
    PATH_AXES,
    PROJECTIONS,
    Features,
)

LOOKUP_SIZE = 4096  # entries in the inverse CDF from which a metric is drawn
MIN_LABELLED_WEIGHT = 0.15  # a term with a smaller share of the weight gets no label


class CostModel(Protocol):
    size: int

    def table(self, features: Matrix) -> Matrix:
        """Return a row a candidate: the part of `cost` that is the same for every taste."""

    def cost(self, points: Matrix, table: Matrix) -> Matrix:
        """Return positive costs, (candidates, tastes), for points of shape (size, tastes)."""

    def labels(self, points: Matrix) -> Counter[str]:
        """Return how many of these tastes each preference label describes."""


class WeightedSumCost:
    """cost = offset + sum(w m^p), over a few metrics m.

    The first term is a tracking error and the second a control cost. The others may be any metric,
    and each is absent more often than the last. Powers p are 1, 2 or sometimes 4, and mostly equal.
    One taste in ten is instead nearly a product of its metrics, (offset + sum(w m^(1/4)))^6.
    """

    def __init__(self, features: Features, terms: int = 6) -> None:
        self.size = 2 * terms + 2
        self._features, self._terms = features, terms
        odds, is_control_cost = features.minimise_prior, features.is_control_cost
        slots = [odds * ~is_control_cost, odds * is_control_cost] + [odds] * (terms - 2)
        self._inverse_cdf = np.concatenate([_inverse_cdf(slot) for slot in slots])
        self._absent = np.array([0, 0.05, 0.35, 0.55, 0.7, 0.8], np.float32)[:terms, None]
        self._steep = np.array([0.93, 0.86, 0.9, 0.9, 0.9, 0.9], np.float32)[:terms, None]
        self._squared = np.array([0.55, 0.5, 0.6, 0.52, 0.58, 0.55], np.float32)[:terms, None]

    def table(self, features: Matrix) -> Matrix:
        linear = _ratios(features[:, : self._features.metric_count])
        return np.hstack(
            [np.sqrt(np.sqrt(linear + LOG_OFFSET)), linear, linear**2, (linear**2) ** 2]
        )

    def cost(self, points: Matrix, table: Matrix) -> Matrix:
        form, offset = points[-2:]
        metrics, weights = self._terms_of(points)
        product = form < 0.1
        powers = 1 + (form > self._squared) + (form > self._steep)
        columns = metrics + self._features.metric_count * ~product * powers
        total = log_uniform(offset, 0.003, 0.2)
        for column, weight in zip(columns, weights, strict=True):
            total = total + table.take(column, axis=1) * weight
        square = np.minimum(total, 1e3) ** 2
        return np.where(product, square * square * square, total)

    def labels(self, points: Matrix) -> Counter[str]:
        metrics, weights = self._terms_of(points)
        criterion_of = self._features.metric_set.criteria
        return Counter(
            label
            for some, notable in zip(metrics.T, weights.T > MIN_LABELLED_WEIGHT, strict=True)
            for label in {criterion_of[metric].minimise_label for metric in some[notable]}
        )

    def _terms_of(self, points: Matrix) -> tuple[Indices, Matrix]:
        """Return each term's metric and its weight, both (terms, tastes)."""
        which, level = points[: self._terms], points[self._terms : 2 * self._terms]
        level = np.maximum(level - self._absent, 0) / (1 - self._absent)
        weights = -np.log(1 - 0.99 * level) * np.sqrt(level)
        weights[0] += 0.02
        slots = np.arange(self._terms)[:, None] * LOOKUP_SIZE
        return self._inverse_cdf.take(slots + _index(which, LOOKUP_SIZE)), weights / weights.sum(
            axis=0
        )


class QuadraticCost:
    """The LQR cost: a weighted sum of every joint's mean square error, speed and effort."""

    CRITERIA = (criteria.ERROR, criteria.SPEED, criteria.EFFORT)

    def __init__(self, features: Features) -> None:
        channels = [features.metric_set.channels.get(each, range(0)) for each in self.CRITERIA]
        self._columns = np.concatenate(channels).astype(int)
        self._kinds = np.repeat(np.arange(3), [len(kind) for kind in channels])
        self.size = 4 + len(self._columns)

    def table(self, features: Matrix) -> Matrix:
        return _ratios(features[:, self._columns]) ** 2

    def cost(self, points: Matrix, table: Matrix) -> Matrix:
        return table @ self._weights(points) + np.float32(0.003)

    def labels(self, points: Matrix) -> Counter[str]:
        weights = self._weights(points)
        return Counter(
            {
                criterion.minimise_label: int(
                    np.sum(weights[self._kinds == kind].sum(axis=0) > MIN_LABELLED_WEIGHT)
                )
                for kind, criterion in enumerate(self.CRITERIA)
            }
        )

    def _weights(self, points: Matrix) -> Matrix:
        unevenness, kinds, each = points[0], points[1:4], points[4:]
        kinds = 5 * kinds + np.array([[0.5], [-0.5], [0]], np.float32)
        weights = np.exp(kinds[self._kinds] + 8 * np.sqrt(unevenness) * each)
        return np.asarray(weights / weights.sum(axis=0))


class SetpointCost:
    """cost = miss^p + a small weighted sum, where one metric, such as overshoot, has a set point.

    The miss is a difference or a log ratio from the set point, divided by the start's miss. The set
    point lies within the sample's range, or up to a factor `reach` beyond it.
    """

    def __init__(self, features: Features, reach: float) -> None:
        self._features, self._weighted_sum = features, WeightedSumCost(features, terms=3)
        self.size = 5 + self._weighted_sum.size
        self._inverse_cdf = _inverse_cdf(features.setpoint_prior)
        ratios = _ratios(features.sample[:, : features.metric_count])
        low, high = np.quantile(ratios, [0.02, 0.95], axis=0).astype(np.float32)
        self._start = ratios[0]
        self._low = np.maximum(np.minimum(low, self._start) / reach, 0.08 * high) + 1e-3
        self._high = reach * np.maximum(high, self._start) + 2e-3

    def table(self, features: Matrix) -> Matrix:
        return self._weighted_sum.table(features)

    def cost(self, points: Matrix, table: Matrix) -> Matrix:
        which, level, form, share, flat = points[:5]
        metric = self._inverse_cdf[_index(which, LOOKUP_SIZE)]
        ratios = table.take(self._features.metric_count + metric, axis=1)
        setpoint = log_uniform(level, self._low[metric], self._high[metric])
        ratio = np.vstack([self._start[metric], ratios]) / setpoint
        miss = np.abs(np.where(form < 0.3, np.log(ratio + 0.05), ratio - 1))
        miss = miss[1:] / np.maximum(miss[0], 0.2)
        miss *= np.where((form > 0.1) & (form < 0.8), miss, 1)
        rest = (1 - flat**3) * self._weighted_sum.cost(points[5:], table) + flat**3
        return np.asarray(miss + log_uniform(share, 0.04, 0.8) * rest)

    def labels(self, points: Matrix) -> Counter[str]:
        criterion_of = self._features.metric_set.criteria
        return Counter(
            criterion_of[i].setpoint_label
            for i in self._inverse_cdf[_index(points[0], LOOKUP_SIZE)]
        )


class ImitationCost:
    """cost = offset + distance^p from one unknown target path, in one of the path projections.

    The target lies near one of the sample's paths.
    """

    def __init__(self, features: Features) -> None:
        self.size = 5 + PATH_AXES
        self._count = features.metric_count
        paths = self._paths(features.sample)[..., :PATH_AXES]
        # In order, so that a small step of a point tends to find a similar path.
        self._sample_paths = paths[np.argsort(paths[:, 0, 0])]
        low, high = np.quantile(paths, [0.1, 0.9], axis=0).astype(np.float32)
        self._spread = 0.1 * (high - low).T

    def table(self, features: Matrix) -> Matrix:
        paths = self._paths(features)
        paths[..., PATH_AXES] = np.sum(paths**2, axis=2)
        return paths.reshape(len(paths), -1)

    def cost(self, points: Matrix, table: Matrix) -> Matrix:
        which, smoothing, form, offset, near = points[:5]
        projection, quantile = _index(which**1.3, PROJECTIONS), 0.001 + 0.998 * points[5:]
        target = self._sample_paths[_index(near, len(self._sample_paths)), projection].T
        target = target + self._spread[:, projection] * np.log(quantile / (1 - quantile))
        # |path - target|^2 is linear in the path and its squared length, which the table holds.
        weights = np.zeros((PROJECTIONS, PATH_AXES + 1, len(projection)), np.float32)
        weights[projection, :, np.arange(len(projection))] = np.vstack(
            [-2 * target, np.ones_like(form)]
        ).T
        target_square = np.sum(target**2, axis=0)
        square = np.maximum(table @ weights.reshape(-1, len(projection)) + target_square, 0) / (
            target_square + 0.05
        )
        square += log_uniform(smoothing, 0.003, 0.05)
        return np.asarray(
            np.where(form < 0.6, square, np.sqrt(square)) + log_uniform(offset, 0.02, 0.6)
        )

    def labels(self, points: Matrix) -> Counter[str]:
        return Counter({"one particular look": points.shape[1]})

    def _paths(self, features: Matrix) -> Array:
        return features[:, self._count :].reshape(-1, PROJECTIONS, PATH_AXES + 1).astype(np.float32)


def log_uniform(point: Array, low: float | Vector, high: float | Vector) -> Array:
    """Map a uniform number in [0, 1] to a log-uniform one in [low, high]."""
    return np.asarray(low * np.exp(point * np.log(high / low, dtype=np.float32)))


def _ratios(logs: Matrix) -> Matrix:
    """Return metric / baseline, from its feature. A drawn feature may be absurdly large."""
    ratios = np.exp(np.minimum(logs.astype(np.float32), MAX_FEATURE))
    return np.asarray(np.maximum(ratios - LOG_OFFSET, 0))


def _inverse_cdf(odds: Vector) -> Indices:
    """Return an inverse CDF: a table that holds each index in proportion to its odds."""
    return np.searchsorted(
        np.cumsum(odds) / odds.sum(), (np.arange(LOOKUP_SIZE) + 0.5) / LOOKUP_SIZE
    )


def _index(point: Array, count: int) -> Indices:
    return np.asarray(np.minimum((point * count).astype(int), count - 1))
