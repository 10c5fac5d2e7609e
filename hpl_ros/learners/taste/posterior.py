"""The posterior over the judge's cost: a Bayesian model average of several cost models."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hpl_ros.common.arrays import Array, Matrix, Vector, as_float32
from hpl_ros.common.seeds import stream
from hpl_ros.learners.taste.cost_models import (
    CostModel,
    ImitationCost,
    QuadraticCost,
    SetpointCost,
    WeightedSumCost,
)
from hpl_ros.learners.taste.evidence import Evidence
from hpl_ros.learners.taste.features import Features
from hpl_ros.learners.taste.gp import GaussianProcess, residual_basis
from hpl_ros.learners.taste.likelihood import Likelihood
from hpl_ros.learners.taste.smc import Particles

Model = Particles | GaussianProcess
CARRIED_PROBABILITY = 0.85  # that the taste of an earlier study still holds
UNLIKELY_BELOW = 0.003  # the probability of a model
UNLIKELY_COMPUTE_SHARE = 0.25  # an unlikely model gets this share of the usual computation
# Gentle, bumpy and steep costs, as `shape` in `GaussianProcess.over_vector`.
VECTOR_PRIOR_SHAPES = (
    (0.1, 0.4, 0.2, 0.1, 1.5),
    (0.4, 0.8, 0.5, 0.3, 1.8),
    (1.5, 1.0, 1.0, 0.5, 3.5),
)


@dataclass(frozen=True, eq=False)
class CostSamples:
    """Equally likely tastes, grouped by the model that each came from."""

    groups: list[tuple[Model, Matrix]]

    def __len__(self) -> int:
        return sum(tastes.shape[1] for _, tastes in self.groups)

    def log_cost(self, features: Matrix) -> Matrix:
        """Return (candidates, tastes), from features of shape (candidates, features)."""
        costs = [model.log_cost(tastes, features) for model, tastes in self.groups]
        return np.hstack(costs).astype(np.float32)

    def shared_out(self, count: int) -> list["CostSamples"]:
        """Return the tastes dealt in turn to `count` parts."""
        firsts = np.cumsum([0, *(tastes.shape[1] for _, tastes in self.groups)])
        return [
            CostSamples(
                [
                    (model, share)
                    for (model, tastes), first in zip(self.groups, firsts, strict=False)
                    if (share := tastes[:, (part - first) % count :: count]).size
                ]
            )
            for part in range(count)
        ]

    def in_scenarios(self, features: Array) -> Array:
        """Return (candidates, scenarios, tastes), from (candidates, scenarios, features)."""
        costs = self.log_cost(features.reshape(-1, features.shape[2]))
        return costs.reshape(*features.shape[:2], len(self))

    def mean_log_cost(self, features: Array, weights: Vector) -> Matrix:
        """Return (candidates, tastes): the weighted mean over the scenarios."""
        return as_float32(weights[weights > 0]) @ self.in_scenarios(features[:, weights > 0])

    def noise_scale(self, distance: Vector) -> Matrix:
        """Return (pairs, tastes): the judge's noise, in log cost."""
        return np.hstack([model.noise_scale(tastes, distance) for model, tastes in self.groups])

    def labels(self) -> dict[str, float]:
        """Return the share of the tastes that each preference label describes."""
        counts = sum((model.labels(tastes) for model, tastes in self.groups), Counter[str]())
        return {label: count / len(self) for label, count in counts.items()}


@dataclass(frozen=True, eq=False)
class Posterior:
    """The models after some answers. It depends on those and on the seed alone."""

    seed: int
    models: tuple[Model, ...]
    evidence: Evidence = field(default_factory=Evidence)

    @classmethod
    def over_motion(cls, features: Features, seed: int, reach: float = 1.1) -> "Posterior":
        """`reach` is that of `SetpointCost`."""
        random = stream(seed, "taste prior")
        prior = _particles(features, random)
        models = (
            prior(WeightedSumCost(features), 512, 0.5),
            prior(QuadraticCost(features), 192, 0.12),
            prior(SetpointCost(features, reach), 384, 0.23),
            prior(ImitationCost(features), 192, 0.1),
            GaussianProcess.over_motion(features, 0.05, random),
        )
        return cls(seed, models)

    @classmethod
    def for_exploration(cls, features: Features, seed: int) -> "Posterior":
        """Return tastes whose best candidates, together, cover the useful motions."""
        prior = _particles(features, stream(seed, "exploration prior"))
        costs = WeightedSumCost(features), QuadraticCost(features), SetpointCost(features, 2.5)
        return cls(seed, tuple(prior(each, 128, 1) for each in costs))

    @classmethod
    def over_vector(cls, dimension: int, seed: int) -> "Posterior":
        random = stream(seed, "taste prior")
        return cls(
            seed,
            tuple(
                GaussianProcess.over_vector(dimension, shape, random)
                for shape in VECTOR_PRIOR_SHAPES
            ),
        )

    def after(self, evidence: Evidence) -> "Posterior":
        """Return the posterior after this evidence, which begins with its own.

        Answers from earlier studies are given only to a copy of each model. The originals stay, so
        that a taste that no longer fits is outweighed.
        """
        posterior, carried = self, evidence.carried
        for count in range(len(self.evidence.answers) + 1, len(evidence.answers) + 1):
            models, answers = posterior.models, evidence.answers[:count]
            if carried and count == 1:
                models = (
                    *_weighted(models, CARRIED_PROBABILITY),
                    *_weighted(models, 1 - CARRIED_PROBABILITY),
                )
            told = len(models) // 2 if carried else len(models)
            random, last = stream(self.seed, "taste belief", count), Likelihood(answers[-1:])
            shares = np.where(_probabilities(models) < UNLIKELY_BELOW, UNLIKELY_COMPUTE_SHARE, 1)
            whole = Likelihood(answers)
            updated = [
                m.after(whole, last, random, s) for m, s in zip(models[:told], shares, strict=False)
            ]
            if count <= carried:
                updated = [*_weighted(updated, CARRIED_PROBABILITY), *models[told:]]
            elif carried:
                own = Likelihood(answers[carried:])
                updated += [
                    m.after(own, last, random, s)
                    for m, s in zip(models[told:], shares[told:], strict=True)
                ]
            posterior = Posterior(self.seed, tuple(updated), Evidence(answers, min(carried, count)))
        return posterior

    def draw(self, count: int, random: np.random.Generator) -> CostSamples:
        counts = np.diff(np.rint(count * np.cumsum(_probabilities(self.models))), prepend=0).astype(
            int
        )
        pairs = zip(self.models, counts, strict=True)
        return CostSamples([(model, model.draw(n, random)) for model, n in pairs if n])


def _particles(
    features: Features, random: np.random.Generator
) -> Callable[[CostModel, int, float], Particles]:
    """Return what makes the prior of a cost model, from a count of particles and a probability."""
    basis = residual_basis(features, random)
    terms = basis(features.sample[:1]).shape[1]
    return lambda model, count, chance: Particles.prior(model, basis, terms, count, chance, random)


def _probabilities(models: Sequence[Model]) -> Vector:
    log_evidence = np.array([model.log_evidence for model in models])
    odds = np.exp(log_evidence - log_evidence.max())
    return np.asarray(odds / odds.sum())


def _weighted(models: Sequence[Model], probability: float) -> list[Model]:
    """Return the models, with this probability among them."""
    total = np.logaddexp.reduce([model.log_evidence for model in models]) - np.log(probability)
    return [replace(model, log_evidence=model.log_evidence - total) for model in models]
