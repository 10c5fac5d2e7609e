"""What the preview gets wrong, learnt from the performances that were measured."""

from dataclasses import replace

import numpy as np

from hpl_ros.common.arrays import Matrix
from hpl_ros.learners.taste.predictor import Pool, squared_distances

MAX_RUNS = 96  # only the latest are used
NOISE_VARIANCE = 0.05
SQUARED_LENGTH_SCALE = 0.3  # for each feature


class PreviewCorrection:
    """Kernel ridge regression of (measured - predicted) features on the predicted ones.

    The kernel is a constant plus a rational quadratic. It corrects the requirements' slacks too.

    Args:
        predicted: (runs, features).
        residuals: (runs, features + requirements).
    """

    def __init__(self, predicted: Matrix, residuals: Matrix) -> None:
        self._inputs = predicted[-MAX_RUNS:]
        gram = self._kernel(self._inputs) + NOISE_VARIANCE * np.eye(len(self._inputs))
        self._weights = np.linalg.solve(gram, np.clip(residuals[-MAX_RUNS:], -3, 3))

    def __call__(self, pool: Pool) -> Pool:
        """Return the pool as it is expected on the real plant."""
        count, scenarios, width = pool.features.shape
        change = self._kernel(pool.features.reshape(-1, width)) @ self._weights
        change = change.reshape(count, scenarios, self._weights.shape[1])
        features, required = (
            pool.features + change[..., :width],
            pool.required + change[..., width:],
        )
        return replace(pool, features=features, required=required)

    def _kernel(self, rows: Matrix) -> Matrix:
        # The constant carries an error that all runs share, such as a heavier load, to any other.
        squares = squared_distances(rows, self._inputs) / (SQUARED_LENGTH_SCALE * rows.shape[1])
        return np.asarray(0.5 + 1 / (1 + squares))
