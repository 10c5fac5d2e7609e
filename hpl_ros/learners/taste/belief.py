"""The belief about the judge's taste: several models, weighed by how well each foresaw answers."""

from dataclasses import dataclass

import numpy as np

from hpl_ros.arrays import Matrix, Vector
from hpl_ros.learners.taste.answers import Comparisons
from hpl_ros.learners.taste.families import Aim, Look, Mix
from hpl_ros.learners.taste.features import Features
from hpl_ros.learners.taste.particles import Particles
from hpl_ros.learners.taste.smooth import Smooth
from hpl_ros.seeds import stream

Model = Particles | Smooth


@dataclass(frozen=True, eq=False)
class Tastes:
    """Equally likely tastes, grouped by the model that each came from."""

    groups: list[tuple[Model, Matrix]]

    def log_cost(self, features: Matrix) -> Matrix:
        """Return (candidates, tastes)."""
        costs = [model.log_cost(tastes, features) for model, tastes in self.groups]
        return np.hstack(costs).astype(np.float32)

    def blur(self) -> Vector:
        return np.hstack([model.blur(tastes) for model, tastes in self.groups]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Belief:
    """The models after some answers. It depends on those and on the seed alone."""

    seed: int
    models: tuple[Model, ...]
    answers: Comparisons | None = None

    @classmethod
    def over_motion(cls, features: Features, seed: int) -> "Belief":
        random = stream(seed, "taste prior")
        models = (
            Particles.prior(Mix(features), 1024, 0.6, random),
            Particles.prior(Aim(features), 768, 0.2, random),
            Particles.prior(Look(features), 512, 0.1, random),
            Smooth.over_motion(features, 0.1, random),
        )
        return cls(seed, models)

    @classmethod
    def over_vector(cls, dimension: int, seed: int) -> "Belief":
        return cls(seed, (Smooth.over_vector(dimension, 1.0, stream(seed, "taste prior")),))

    def leads_to(self, answers: Comparisons) -> bool:
        return self.answers is None or answers.begins_with(self.answers)

    def after(self, answers: Comparisons) -> "Belief":
        """Return the belief after these answers, which begin with its own."""
        models = self.models
        for count in range(len(self.answers or ()) + 1, len(answers) + 1):
            random = stream(self.seed, "taste belief", count)
            models = tuple(model.after(answers[:count], random) for model in models)
        return Belief(self.seed, models, answers)

    def chances(self) -> Vector:
        evidence = np.array([model.evidence for model in self.models])
        odds = np.exp(evidence - evidence.max())
        chances: Vector = odds / odds.sum()
        return chances

    def draw(self, count: int, random: np.random.Generator) -> Tastes:
        counts = np.diff(np.floor(count * np.cumsum(self.chances()) + 0.5), prepend=0).astype(int)
        pairs = zip(self.models, counts, strict=True)
        return Tastes([(model, model.draw(n, random)) for model, n in pairs if n])
