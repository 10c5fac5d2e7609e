"""The posterior over one cost model, by sequential Monte Carlo (resample-move)."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hpl_ros.common.arrays import Indices, Matrix, Vector, as_float32
from hpl_ros.learners.taste.cost_models import CostModel, log_uniform
from hpl_ros.learners.taste.likelihood import Likelihood

NOISE_SCALE_RANGE = (0.05, 0.2)  # the judge's own noise, in log cost
# For each unit of distance between two performances, the size of what the cost model leaves out.
MISFIT_RANGE = (0.02, 1.5)
MISFIT_SKEW = 1.7  # its prior favours the low end, with a median of 0.08
MOST_RESIDUAL = 0.2  # any more misfit than this is not learnt
UNEXPLAINED_SHARE = 0.7  # of the misfit, which counts as noise
MOST_HINT_SHARE = 0.85
JUDGE_PARAMETERS = 3  # its noise, the misfit, and the share of its hints that come from its cost
RESAMPLE_BELOW_ESS = 0.6  # effective sample size, as a share of the particles
METROPOLIS_MOVES = 14
MIN_METROPOLIS_MOVES = 5
# A move costs more with each answer, so beyond this many, moves become fewer and rarer.
FULL_COMPUTE_ANSWERS = 50


@dataclass(frozen=True, eq=False)
class Particles:
    """Weighted samples of log cost = log(cost model) + misfit * basis(features) w, w ~ N(0, I).

    The second term is the residual: what the cost model leaves out.

    Attributes:
        points: a column for each particle. First come the judge's parameters and the model's, in
            the unit cube, and then w.
        weights: (particles,), summing to 1.
        log_likelihood: (particles,) of the answers so far.
        log_evidence: log(P(model) P(answers | model)), up to a constant shared by all models.
    """

    cost_model: CostModel
    basis: Callable[[Matrix], Matrix]
    points: Matrix
    weights: Vector
    log_likelihood: Vector
    log_evidence: float

    @classmethod
    def prior(
        cls,
        cost_model: CostModel,
        basis: Callable[[Matrix], Matrix],
        terms: int,
        count: int,
        probability: float,
        random: np.random.Generator,
    ) -> "Particles":
        """`terms` is the width of the basis."""
        cube = random.random((JUDGE_PARAMETERS + cost_model.size, count))
        points = as_float32(np.vstack([cube, random.standard_normal((terms, count))]))
        weights, log_probability = np.full(count, 1 / count), float(np.log(probability))
        return cls(cost_model, basis, points, weights, np.zeros(count), log_probability)

    def after(
        self, answers: Likelihood, last: Likelihood, random: np.random.Generator, share: float
    ) -> "Particles":
        """Return the posterior after the last answer. A `share` of the work below 1 is rougher."""
        table, basis = self.cost_model.table(answers.rows), self.basis(answers.rows)

        def modelled(points: Matrix) -> Matrix:
            return np.log(self.cost_model.cost(points[self._own], table))

        def log_likelihood(points: Matrix, costs: Matrix) -> Vector:
            scale = self.noise_scale(points, answers.distance)
            hint_share = MOST_HINT_SHARE * np.sqrt(points[2])
            return answers.log(costs + self._residual(points, basis), scale, hint_share)

        count, costs = len(self.weights), modelled(self.points)
        current = log_likelihood(self.points, costs)
        weights = self.weights * np.exp(current - self.log_likelihood)
        total = weights.sum()
        evidence = self.log_evidence + np.log(total)
        new = replace(self, weights=weights / total, log_likelihood=current, log_evidence=evidence)
        discount = min(1, FULL_COMPUTE_ANSWERS / max(len(answers.distance), 1))
        if 1 / np.sum(new.weights**2) > RESAMPLE_BELOW_ESS * discount * share * count:
            return new
        chosen = new._resampled(count, random)
        points, costs, current = self.points[:, chosen], costs[:, chosen], current[chosen]
        points, costs, cube = (
            np.ascontiguousarray(points),
            np.ascontiguousarray(costs),
            self._own.stop,
        )
        for move in range(max(MIN_METROPOLIS_MOVES, round(METROPOLIS_MOVES * discount * share))):
            for of_residual in (False, True)[: 1 + move % 2]:
                proposal = points.copy()
                if of_residual:
                    proposal[cube:], proposed_costs = _crank_nicolson(points[cube:], random), costs
                else:
                    proposal[:cube] = _reflected_step(points[:cube], random)
                    proposed_costs = modelled(proposal)
                proposed = log_likelihood(proposal, proposed_costs)
                accepted = proposed - current > -random.standard_exponential(count)
                points = np.where(accepted, proposal, points)
                costs = np.where(accepted, proposed_costs, costs)
                current = np.where(accepted, proposed, current)
        return replace(
            new, points=points, weights=np.full(count, 1 / count), log_likelihood=current
        )

    def draw(self, count: int, random: np.random.Generator) -> Matrix:
        """Return `count` equally likely points."""
        return self.points.take(self._resampled(count, random), axis=1)

    def log_cost(self, tastes: Matrix, features: Matrix) -> Matrix:
        costs = self.cost_model.cost(tastes[self._own], self.cost_model.table(features))
        return np.asarray(np.log(costs) + self._residual(tastes, self.basis(features)))

    def noise_scale(self, tastes: Matrix, distance: Vector) -> Matrix:
        """Return (questions, tastes): sqrt(noise^2 + (unexplained misfit * distance)^2)."""
        unexplained = UNEXPLAINED_SHARE * _misfit(tastes)
        misfit = np.outer(distance.astype(np.float32), unexplained)
        return np.sqrt(log_uniform(tastes[0], *NOISE_SCALE_RANGE) ** 2 + misfit**2)

    def labels(self, tastes: Matrix) -> Counter[str]:
        return self.cost_model.labels(tastes[self._own])

    @property
    def _own(self) -> slice:
        """Selects the cost model's parameters."""
        return slice(JUDGE_PARAMETERS, JUDGE_PARAMETERS + self.cost_model.size)

    def _residual(self, points: Matrix, basis: Matrix) -> Matrix:
        size = np.minimum(_misfit(points), MOST_RESIDUAL)
        return np.asarray(basis @ (points[self._own.stop :] * size))

    def _resampled(self, count: int, random: np.random.Generator) -> Indices:
        """Return the places of `count` equally likely particles, by systematic resampling."""
        marks = random.permutation((np.arange(count) + random.random()) / count)
        return np.minimum(np.searchsorted(np.cumsum(self.weights), marks), len(self.weights) - 1)


def _misfit(points: Matrix) -> Vector:
    return log_uniform(points[1] ** np.float32(MISFIT_SKEW), *MISFIT_RANGE)


def _reflected_step(points: Matrix, random: np.random.Generator) -> Matrix:
    """Return a symmetric Metropolis proposal in a few coordinates, reflected into the cube."""
    pick, step = random.random((2, *points.shape), dtype=np.float32)
    share, fineness = random.random((2, points.shape[1]), dtype=np.float32) ** 2
    moving = (pick < 0.5 * share) | (pick == pick.min(axis=0))
    proposal = points + moving * (2 * step - 1) * np.exp(-4 * fineness * (0.5 + share))
    return np.asarray(1 - np.abs(1 - np.abs(proposal)))


def _crank_nicolson(points: Matrix, random: np.random.Generator) -> Matrix:
    """Return a proposal that leaves a standard normal prior unchanged (pCN)."""
    step = 0.15 + 0.85 * random.random(points.shape[1], dtype=np.float32) ** 2
    noise = random.standard_normal(points.shape, dtype=np.float32)
    return np.asarray(np.sqrt(1 - step**2) * points + step * noise)
