"""The taste of last resort: any smooth function, as a Gaussian process on random features."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hpl_ros.arrays import Matrix, Vector
from hpl_ros.learners.taste.answers import Comparisons
from hpl_ros.learners.taste.features import Features

WAVES, BLUR = 96, 0.12
_GRID = np.linspace(-4.5, 4.5, 91)
_BELL = np.exp(-(_GRID**2) / 2) / np.exp(-(_GRID**2) / 2).sum()

Basis = Callable[[Matrix], Matrix]


@dataclass(frozen=True, eq=False)
class Smooth:
    """Log cost = basis(features) w, where w is N(mean, root root').

    Each answer is absorbed by matching the mean and the variance of the lead that it is about.
    """

    basis: Basis
    mean: Vector
    root: Matrix
    evidence: float

    @classmethod
    def over_motion(
        cls, features: Features, chance: float, random: np.random.Generator
    ) -> "Smooth":
        words, count, sample = features.dictionary, features.count, features.sample
        odds = words.shares * [topic.less for topic in words.topics]
        odds /= odds.sum()
        scale = np.append(np.sqrt(odds), np.zeros(sample.shape[1] - count))
        scale /= np.median(np.linalg.norm((sample - sample[0]) * scale, axis=1)) + 1e-9
        scale[count:] = 1 / np.sqrt(features.views)
        offsets = (sample - sample[0]) * scale
        axes = scale[:, None] * np.linalg.svd(offsets, full_matrices=False)[2][:24].T
        waves = _waves(axes.shape[1], 0.8, random)

        def basis(rows: Matrix) -> Matrix:
            place = (rows - sample[0]) @ axes
            return np.column_stack([0.4 * rows[:, :count] @ odds, 0.3 * place, 0.4 * waves(place)])

        return cls._prior(basis, sample[0], chance)

    @classmethod
    def over_vector(cls, dimension: int, chance: float, random: np.random.Generator) -> "Smooth":
        """Features are the step from the start, in radii."""
        waves = _waves(dimension, 1.5, random)

        def basis(place: Matrix) -> Matrix:
            bowl = 0.3 * np.sum(place**2, axis=1)
            return np.column_stack([bowl, 0.8 * place, 0.5 * place**2, 0.3 * waves(place)])

        return cls._prior(basis, np.zeros(dimension), chance)

    @classmethod
    def _prior(cls, basis: Basis, start: Vector, chance: float) -> "Smooth":
        """The first function of the basis is the guess before any answer."""
        unit = np.eye(basis(start[None]).shape[1])
        return cls(basis, unit[0], unit - 0.4 * np.diag(unit[0]), float(np.log(chance)))

    def after(self, answers: Comparisons, random: np.random.Generator) -> "Smooth":
        last = answers[-1:]
        loser, winner = self.basis(np.vstack([last.losers, last.winners]))
        along = (loser - winner) @ self.root
        spread = np.linalg.norm(along) + 1e-12
        lead = (loser - winner) @ self.mean + spread * _GRID
        weights = _BELL * last.likelihood(lead[None] / BLUR)[0]
        total = weights.sum()
        shift = weights @ _GRID / total
        shrink = np.sqrt(weights @ (_GRID - shift) ** 2 / total)
        pull = self.root @ along / spread
        return replace(
            self,
            mean=self.mean + shift * pull,
            root=self.root + np.outer((shrink - 1) * pull, along / spread),
            evidence=self.evidence + np.log(total),
        )

    def draw(self, count: int, random: np.random.Generator) -> Matrix:
        return self.mean[:, None] + self.root @ random.standard_normal((len(self.mean), count))

    def log_cost(self, tastes: Matrix, features: Matrix) -> Matrix:
        return self.basis(features) @ tastes

    def blur(self, tastes: Matrix) -> Vector:
        return np.full(tastes.shape[1], BLUR)


def _waves(dimension: int, frequency: float, random: np.random.Generator) -> Basis:
    """Return random Fourier features of unit variance, with a wide range of wavelengths."""
    turns = random.standard_normal((dimension, WAVES)) * random.lognormal(0, 0.5, WAVES)

    def waves(place: Matrix) -> Matrix:
        phase = (frequency * place @ turns).astype(np.float32)
        scaled: Matrix = np.hstack([np.cos(phase), np.sin(phase)]) / WAVES**0.5
        return scaled

    return waves
