"""Families of taste. Each maps a point of the unit cube to a log cost over features.

A uniform point gives a taste from the family's prior, so that one sampler serves them all. Points
are columns, and features are rows; costs are (candidates, tastes).
"""

from abc import ABC, abstractmethod

import numpy as np

from hpl_ros.arrays import Array, Matrix, Vector
from hpl_ros.learners.taste.features import AXES, FLOOR, Features

BLUR = (0.05, 0.25)
CHOICES = 4096


class Family(ABC):
    """Row 0 of a point is the judge's blur, and the other `size` rows are the family's own."""

    size: int

    @abstractmethod
    def table(self, features: Matrix) -> Matrix:
        """Return what `cost` needs to know of each candidate, whatever the taste."""

    @abstractmethod
    def cost(self, points: Matrix, table: Matrix) -> Matrix:
        """Return the cost, which is positive."""

    def log_cost(self, points: Matrix, table: Matrix) -> Matrix:
        return np.log(self.cost(points[1:], table))

    def blur(self, points: Matrix) -> Vector:
        return _between(points[0], *BLUR)


class Mix(Family):
    """Less is better: a weighted sum of a few measures, each plain or squared."""

    def __init__(self, features: Features, terms: int = 6) -> None:
        self._count, self._terms = features.count, terms
        self.size = 2 * terms + 1
        words = features.dictionary
        odds = words.shares * [topic.less for topic in words.topics] * _varies(features)
        self._choice = _chooser(np.repeat(odds, 2))
        self._absent = np.linspace(0, 0.7, terms, dtype=np.float32)[:, None]

    def table(self, features: Matrix) -> Matrix:
        plain = _amounts(features[:, : self._count])
        return np.stack([plain, plain**2], axis=2).reshape(len(plain), -1)

    def terms(self, points: Matrix) -> tuple[Array, Matrix]:
        """Return each term's column of the table, and its weight."""
        which, level = points[: self._terms], points[self._terms : 2 * self._terms]
        level = np.maximum(level - self._absent, 0) / (1 - self._absent)
        weights = np.log(1 - 0.99 * level) ** 2 + 0.1 * level
        weights[0] += 1e-3
        return _choose(self._choice, which), weights / weights.sum(axis=0)

    def cost(self, points: Matrix, table: Matrix) -> Matrix:
        total = _between(points[-1], 0.003, 0.3)
        for columns, weights in zip(*self.terms(points), strict=True):
            total = total + table.take(columns, axis=1) * weights
        return total


class Aim(Family):
    """A set amount of one measure, such as overshoot or pace, and a little of a mix."""

    def __init__(self, features: Features) -> None:
        self._count, self._mix = features.count, Mix(features, terms=3)
        self.size = 5 + self._mix.size
        words = features.dictionary
        odds = words.shares * [topic.aim for topic in words.topics] * _varies(features)
        self._choice = _chooser(odds)
        amounts = _amounts(features.sample[:, : self._count])
        low, high = np.quantile(amounts, [0.02, 0.97], axis=0).astype(np.float32)
        self._low, self._high = np.maximum(low, 0.03 * high) + 1e-3, high + 2e-3

    def table(self, features: Matrix) -> Matrix:
        return self._mix.table(features)

    def measure(self, points: Matrix) -> Array:
        return _choose(self._choice, points[0])

    def cost(self, points: Matrix, table: Matrix) -> Matrix:
        measure = self.measure(points)
        low, high = self._low[measure], self._high[measure]
        wanted = (np.sqrt(low) + points[1] * (np.sqrt(high) - np.sqrt(low))) ** 2
        ratio = table.take(2 * measure, axis=1) / wanted
        miss = np.abs(np.where(points[2] < 0.3, np.log(ratio + 0.05), ratio - 1))
        miss *= np.where(points[2] < 0.7, miss, 1)
        rest = points[4] * self._mix.cost(points[5:], table) + 1 - points[4] ** 2
        cost: Matrix = miss * _between(points[3], 0.7, 50) + rest
        return cost


class Look(Family):
    """The look of one hidden controller: the distance from its path, in one of the views."""

    def __init__(self, features: Features) -> None:
        self._count, self._views = features.count, features.views
        self.size = 4 + AXES
        paths = features.sample[:, self._count :].reshape(-1, self._views, AXES + 1)[..., :AXES]
        low, middle, high = np.quantile(paths, [0.1, 0.5, 0.9], axis=0).astype(np.float32)
        self._middle, self._spread = middle.T, (high - low).T / 4

    def table(self, features: Matrix) -> Matrix:
        paths = features[:, self._count :].reshape(-1, self._views, AXES + 1).astype(np.float32)
        paths[..., AXES] = np.sum(paths**2, axis=2)
        return paths.reshape(len(paths), -1)

    def cost(self, points: Matrix, table: Matrix) -> Matrix:
        view = (points[0] ** 1.5 * (self._views - 1e-3)).astype(int)
        place = 0.001 + 0.998 * points[4:]
        target = self._middle[:, view] + self._spread[:, view] * np.log(place / (1 - place))
        weights = np.zeros((self._views, AXES + 1, len(view)), np.float32)
        weights[view, :, np.arange(len(view))] = np.vstack([-2 * target, np.ones_like(view)]).T
        square = table @ weights.reshape(-1, len(view)) + np.sum(target**2, axis=0)
        square = np.maximum(square, 0) + _between(points[1], 0.003, 0.1)
        cost: Matrix = np.where(points[2] < 0.5, square, np.sqrt(square))
        return cost + _between(points[3], 0.01, 1)


def _amounts(logs: Matrix) -> Matrix:
    return np.maximum(np.exp(logs) - FLOOR, 0).astype(np.float32)


def _varies(features: Features) -> Vector:
    """A measure that the gains cannot change is rarely worth a term."""
    varies: Vector = np.where(features.sample[:, : features.count].std(axis=0) > 1e-3, 1, 0.1)
    return varies


def _between(point: Array, low: float, high: float) -> Array:
    """Spread a uniform point evenly in the logarithm."""
    return low * np.exp(point * float(np.log(high / low)))


def _chooser(odds: Vector) -> Array:
    return np.searchsorted(np.cumsum(odds) / odds.sum(), (np.arange(CHOICES) + 0.5) / CHOICES)


def _choose(chooser: Array, point: Array) -> Array:
    return chooser.take((point * CHOICES).astype(int), mode="clip")
