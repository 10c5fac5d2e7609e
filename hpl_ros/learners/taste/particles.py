"""The posterior over one family of taste, by sequential Monte Carlo."""

from dataclasses import dataclass, replace

import numpy as np

from hpl_ros.arrays import Matrix, Vector
from hpl_ros.learners.taste.answers import Comparisons
from hpl_ros.learners.taste.families import Family

# Moves after a resampling; they thin out once there are more answers than EASY, and cost more.
MOVES, EASY = 12, 40


@dataclass(frozen=True, eq=False)
class Particles:
    """Weighted tastes.

    Attributes:
        points: (1 + family.size, particles), in the unit cube.
        weights: (particles,), summing to 1.
        evidence: the log of the family's prior chance, times the chance of the answers under it.
    """

    family: Family
    points: Matrix
    weights: Vector
    evidence: float

    @classmethod
    def prior(
        cls, family: Family, count: int, chance: float, random: np.random.Generator
    ) -> "Particles":
        points = random.random((1 + family.size, count), dtype=np.float32)
        return cls(family, points, np.full(count, 1 / count), float(np.log(chance)))

    def after(self, answers: Comparisons, random: np.random.Generator) -> "Particles":
        """Return the posterior after the last answer, this being the one before it."""
        last = answers[-1:]
        weights = self.weights * np.exp(self._fit(self.points, last, self._table(last)))
        total = weights.sum()
        new = replace(self, weights=weights / total, evidence=self.evidence + np.log(total))
        healthy = 0.6 * min(1, EASY / len(answers))
        if 1 / np.sum(new.weights**2) > healthy * len(weights):
            return new
        points = new._moved(new.draw(len(weights), random), answers, random)
        return replace(new, points=points, weights=np.full(len(weights), 1 / len(weights)))

    def draw(self, count: int, random: np.random.Generator) -> Matrix:
        marks = (np.arange(count) + random.random()) / count
        chosen = np.searchsorted(np.cumsum(self.weights), random.permutation(marks))
        return self.points.take(chosen, axis=1, mode="clip")

    def log_cost(self, tastes: Matrix, features: Matrix) -> Matrix:
        return self.family.log_cost(tastes, self.family.table(features))

    def blur(self, tastes: Matrix) -> Vector:
        return self.family.blur(tastes)

    def _table(self, answers: Comparisons) -> Matrix:
        return self.family.table(np.vstack([answers.losers, answers.winners]))

    def _fit(self, points: Matrix, answers: Comparisons, table: Matrix) -> Vector:
        costs = self.family.log_cost(points, table)
        lead = (costs[: len(answers)] - costs[len(answers) :]) / self.family.blur(points)
        fit: Vector = np.log(answers.likelihood(lead)).sum(axis=0)
        return fit

    def _moved(self, points: Matrix, answers: Comparisons, random: np.random.Generator) -> Matrix:
        """Metropolis steps in a few coordinates at a time, at every scale from fine to a redraw."""
        table = self._table(answers)
        fit = self._fit(points, answers, table)
        size, count = points.shape
        for _ in range(max(4, round(MOVES * min(1, EASY / len(answers))))):
            pick, step = random.random((2, size, count), dtype=np.float32)
            share, reach, luck = random.random((3, count), dtype=np.float32)
            share = share**2
            moving = (pick < 0.5 * share) | (pick == pick.min(axis=0))
            trial = points + moving * (2 * step - 1) * np.exp(-4 * reach**2 * (0.5 + share))
            trial = 1 - np.abs(1 - np.abs(trial))
            trial_fit = self._fit(trial, answers, table)
            taken = np.log1p(-luck) < trial_fit - fit
            points, fit = np.where(taken, trial, points), np.where(taken, trial_fit, fit)
        return points
