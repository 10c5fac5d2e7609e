"""A Gaussian process on random Fourier features, for costs that no parametric family fits."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector, as_float32
from hpl_ros.learners.taste.features import PROJECTIONS, Features, principal_axes
from hpl_ros.learners.taste.likelihood import Likelihood

FOURIER_FREQUENCIES = 96
MOTION_AXES = 24  # principal components of the features
NOISE_SCALE = 0.12  # in log cost
HINT_SHARE = 0.5  # of the hints, that come from the cost
MOMENT_DRAWS = 1024
RESIDUAL_AXES = 10
RESIDUAL_CURVED_AXES = 4
RESIDUAL_FREQUENCIES = 4
RESIDUAL_FREQUENCY = 2.0

Basis = Callable[[Matrix], Matrix]


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """log cost = basis(features) w, where w ~ N(mean, root root').

    Each answer is absorbed by moment matching on its gaps in cost (assumed density filtering).
    `log_evidence` is as in `Particles`.
    """

    basis: Basis
    mean: Vector
    root: Matrix
    log_evidence: float

    @classmethod
    def over_motion(
        cls, features: Features, probability: float, random: np.random.Generator
    ) -> "GaussianProcess":
        """Return a prior whose mean says that less of every metric is better."""
        count, start = features.metric_count, features.sample[0]
        offsets = features.sample - start
        scale = np.append(np.sqrt(features.minimise_prior), np.zeros(len(start) - count))
        scale /= np.median(np.linalg.norm(offsets * scale, axis=1)) + 1e-9
        scale[count:] = PROJECTIONS**-0.5
        axes = scale[:, None] * principal_axes(offsets * scale, MOTION_AXES)
        fourier = _fourier_features(MOTION_AXES, 0.8, random)

        def basis(rows: Matrix) -> Matrix:
            point, trend = (rows - start) @ axes, rows[:, :count] @ features.minimise_prior
            return np.column_stack([0.4 * trend, 0.3 * point, 0.4 * fourier(point)])

        return cls._prior(basis, start, probability)

    @classmethod
    def over_vector(
        cls, dimension: int, shape: tuple[float, ...], random: np.random.Generator
    ) -> "GaussianProcess":
        """Return a prior over the step from the start, in radii, whose mean is a quadratic bowl.

        `shape` holds the scales, in log cost, of the bowl, the linear terms, each coordinate's own
        curvature and the Fourier terms, and last their frequency in radians a radius.
        """
        bowl, linear, curvature, amplitude, frequency = shape
        fourier = _fourier_features(dimension, frequency, random)

        def basis(point: Matrix) -> Matrix:
            depth = bowl * np.sum(point**2, axis=1)
            return np.column_stack(
                [depth, linear * point, curvature * point**2, amplitude * fourier(point)]
            )

        return cls._prior(basis, np.zeros(dimension), 1.0)

    @classmethod
    def _prior(cls, basis: Basis, start: Vector, probability: float) -> "GaussianProcess":
        unit = np.eye(basis(start[None]).shape[1])
        return cls(basis, unit[0], unit - 0.4 * np.diag(unit[0]), float(np.log(probability)))

    def after(
        self, answers: Likelihood, last: Likelihood, random: np.random.Generator, share: float
    ) -> "GaussianProcess":
        """Return the posterior after the last answer."""
        basis = self.basis(last.rows)
        basis = basis - basis[0]
        # The answer depends on w only along these few directions.
        _, sizes, directions = np.linalg.svd(basis @ self.root, full_matrices=False)
        directions = directions[: max(1, np.sum(sizes > 1e-6 * sizes[0]))]
        along = self.root @ directions.T
        draws = _standard_normal(len(directions), random)
        costs = as_float32((basis @ self.mean)[:, None] + basis @ along @ draws)
        scale = self.noise_scale(draws, last.distance)
        weights = np.exp(last.log(costs, scale, np.full(1, HINT_SHARE, np.float32))).astype(float)
        shift = draws @ weights / weights.sum()
        centred, unit = draws - shift[:, None], np.eye(len(shift))
        shrink = np.linalg.cholesky(centred * weights @ centred.T / weights.sum() + 1e-9 * unit)
        return replace(
            self,
            mean=self.mean + along @ shift,
            root=self.root + along @ (shrink - unit) @ directions,
            log_evidence=self.log_evidence + np.log(weights.mean()),
        )

    def draw(self, count: int, random: np.random.Generator) -> Matrix:
        # Antithetic pairs, so that the draws' mean is the true one.
        half = random.standard_normal((len(self.mean), (count + 1) // 2))
        return self.mean[:, None] + self.root @ np.hstack([half, -half])[:, :count]

    def log_cost(self, tastes: Matrix, features: Matrix) -> Matrix:
        return self.basis(features) @ tastes

    def noise_scale(self, tastes: Matrix, distance: Vector) -> Matrix:
        return np.full((len(distance), tastes.shape[1]), NOISE_SCALE, np.float32)

    def labels(self, tastes: Matrix) -> Counter[str]:
        return Counter()


def residual_basis(features: Features, random: np.random.Generator) -> Basis:
    """Return a few smooth functions of the metrics, for what a cost model leaves out.

    With standard normal weights, two rows differ by about the distance between them.
    """
    count, scale = features.metric_count, np.sqrt(features.minimise_prior)
    start = features.sample[0, :count]
    offsets = (features.sample[:, :count] - start) * scale
    axes = as_float32(scale[:, None] * principal_axes(offsets, RESIDUAL_AXES))
    fourier = _fourier_features(
        RESIDUAL_CURVED_AXES, RESIDUAL_FREQUENCY, random, RESIDUAL_FREQUENCIES
    )

    def basis(rows: Matrix) -> Matrix:
        point = as_float32(rows[:, :count] - start) @ axes
        return np.hstack([point, fourier(point[:, :RESIDUAL_CURVED_AXES]) / RESIDUAL_FREQUENCY])

    return basis


def _standard_normal(size: int, random: np.random.Generator) -> Matrix:
    """Return columns whose own mean is exactly 0, and whose covariance is exactly I."""
    half = random.standard_normal((size, MOMENT_DRAWS // 2))
    white = np.linalg.solve(np.linalg.cholesky(half @ half.T / half.shape[1]), half)
    return np.hstack([white, -white])


def _fourier_features(
    dimension: int, frequency: float, random: np.random.Generator, count: int = FOURIER_FREQUENCIES
) -> Basis:
    """Return random Fourier features of unit variance, with a wide range of wavelengths."""
    frequencies = random.standard_normal((dimension, count)) * random.lognormal(0, 0.5, count)

    def fourier(point: Matrix) -> Matrix:
        phase = (frequency * point @ frequencies).astype(np.float32)
        return np.asarray(np.hstack([np.cos(phase), np.sin(phase)]) / count**0.5)

    return fourier
