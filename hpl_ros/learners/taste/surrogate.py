"""Gaussian-process regression from a candidate's vector to the features of its performance."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize

from hpl_ros.common.arrays import Array, Matrix, Vector
from hpl_ros.learners.taste.predictor import squared_distances

LENGTH_SCALE = 1.2  # in radii: the median of its prior
LENGTH_SCALE_SPREAD = 0.8  # the standard deviation of its logarithm
NOISE_VARIANCE = 0.003  # as a share of the signal's: the median of its prior
NOISE_SPREAD = 1.5
LINEAR_VARIANCE = 0.5  # of the kernel's linear term
CONSTANT_VARIANCE = 1.0
FITTED_AXES = 4  # principal components of the features, to which the kernel is fitted
DRAWN_AXES = 8  # those along which the draws vary
FIT_ITERATIONS = 25
FOURIER_FREQUENCIES = 64
PRIOR_RUNS = 2  # the weight of the prior on how the features vary together


class Surrogate:
    """One kernel for all features (Matern 5/2 with a length scale a coordinate, plus a line).

    Its hyperparameters maximise their posterior. The features' errors are correlated as the
    features themselves are, so a draw is a motion that could be.

    Args:
        points: (runs, d) in radii from the start.
        values: (runs, columns), less those of the start.
        weights: (columns,) how much each matters.
        prior_axes: (any, columns) typical changes of the values over one length scale.
    """

    def __init__(self, points: Matrix, values: Matrix, weights: Vector, prior_axes: Matrix) -> None:
        count = len(points)
        left, sizes, _ = np.linalg.svd(values * weights, full_matrices=False)
        axes = min(FITTED_AXES, count - 1, int(np.sum(sizes > 1e-6)))
        self.lengths, noise = _fitted(points, left[:, :axes], sizes[:axes])
        self._points, self._noise = points / self.lengths, noise
        gram = _kernel(self._points, self._points) + noise * np.eye(count)
        self._whiten = np.linalg.inv(np.linalg.cholesky(gram))
        self._whitened = self._whiten @ values
        spread = np.vstack([self._whitened, np.sqrt(PRIOR_RUNS) * prior_axes])
        left, _, _ = np.linalg.svd(spread * weights, full_matrices=False)
        self._axes = left[:, :DRAWN_AXES].T @ spread / np.sqrt(count - 1 + PRIOR_RUNS)
        self._deviation = np.sqrt(np.sum(spread**2, axis=0) / (count - 1 + PRIOR_RUNS))

    def mean(self, points: Matrix) -> Matrix:
        return np.asarray(self._cross(points) @ self._whitened)

    def deviation(self, points: Matrix) -> Matrix:
        """Return (points, columns): the standard deviation of each prediction."""
        return np.outer(self._unit_deviation(points), self._deviation)

    def errors(self, points: Matrix, count: int, random: np.random.Generator) -> Array:
        """Return (points, count, columns): draws of the truth less the mean (Matheron's rule).

        The same state of `random` gives the same functions, at whatever points.
        """
        size, paths = self._points.shape[1], count // 2 * len(self._axes)
        frequencies = random.standard_normal((size, FOURIER_FREQUENCIES))
        frequencies /= np.sqrt(random.chisquare(5, FOURIER_FREQUENCIES) / 5)
        weights = random.standard_normal((2 * FOURIER_FREQUENCIES + size + 1, paths))
        noise = np.sqrt(self._noise) * random.standard_normal((len(self._points), paths))

        def prior(at: Matrix) -> Matrix:
            waves = np.hstack([np.cos(at @ frequencies), np.sin(at @ frequencies)])
            line = np.sqrt(LINEAR_VARIANCE) * at, np.full((len(at), 1), np.sqrt(CONSTANT_VARIANCE))
            return np.asarray(np.hstack([waves / FOURIER_FREQUENCIES**0.5, *line]) @ weights)

        known = self._cross(points) @ (self._whiten @ (prior(self._points) + noise))
        drawn = prior(points / self.lengths) - known
        # So few frequencies leave out fine detail, which is most of the error near a run.
        drawn *= (self._unit_deviation(points) / np.sqrt(np.mean(drawn**2, axis=1)))[:, None]
        half = drawn.reshape(len(points), count // 2, -1)
        return np.asarray(np.concatenate([half, -half], axis=1) @ self._axes)

    def _unit_deviation(self, points: Matrix) -> Vector:
        own = 1 + CONSTANT_VARIANCE + LINEAR_VARIANCE * np.sum((points / self.lengths) ** 2, axis=1)
        return np.asarray(np.sqrt(np.maximum(own - np.sum(self._cross(points) ** 2, axis=1), 0)))

    def _cross(self, points: Matrix) -> Matrix:
        return np.asarray(_kernel(points / self.lengths, self._points) @ self._whiten.T)


def _kernel(a: Matrix, b: Matrix) -> Matrix:
    r = np.sqrt(5 * squared_distances(a, b))
    matern = (1 + r + r**2 / 3) * np.exp(-r)
    return np.asarray(matern + LINEAR_VARIANCE * a @ b.T + CONSTANT_VARIANCE)


def _fitted(points: Matrix, axes: Matrix, sizes: Vector) -> tuple[Vector, float]:
    """Return the length scales and the noise. Each column of `axes` has its own variance."""
    count, size = points.shape
    centre = np.log([*[LENGTH_SCALE] * size, NOISE_VARIANCE])
    spread = np.array([*[LENGTH_SCALE_SPREAD] * size, NOISE_SPREAD])
    shares = sizes / sizes[:1].sum()

    def objective(logs: Vector) -> tuple[float, Vector]:
        scaled, noise = points / np.exp(logs[:-1]), np.exp(logs[-1])
        factor = cho_factor(_kernel(scaled, scaled) + noise * np.eye(count))
        inverse = cho_solve(factor, np.eye(count))
        solved = inverse @ axes
        fits = np.sum(axes * solved, axis=0)
        value = shares @ (count * np.log(fits) / 2 + np.log(np.diag(factor[0])).sum())
        # The derivative of the value by each entry of the Gram matrix.
        slope = (shares.sum() * inverse - solved * (count * shares / fits) @ solved.T) / 2
        r = np.sqrt(5 * squared_distances(scaled, scaled))
        matern = slope * 5 / 3 * (1 + r) * np.exp(-r)
        by_length = 2 * (matern.sum(axis=0) @ scaled**2)
        by_length -= 2 * np.sum(scaled * ((matern + LINEAR_VARIANCE * slope) @ scaled), axis=0)
        prior = (logs - centre) / spread
        gradient = np.append(by_length, noise * np.trace(slope)) + prior / spread
        return float(value + prior @ prior / 2), gradient

    logs = centre
    if count > 3 and len(shares):
        bounds = np.column_stack([centre - 3 * spread, centre + 3.5 * spread])
        options = {"maxiter": FIT_ITERATIONS, "ftol": 1e-4}
        logs = minimize(objective, centre, jac=True, bounds=bounds, options=options).x
    return np.exp(logs[:-1]), float(np.exp(logs[-1]))
