"""Safe exploration: avoids aborts that the preview does not predict."""

import numpy as np

from hpl_ros.common.arrays import Mask, Matrix
from hpl_ros.learners.taste import criteria
from hpl_ros.learners.taste.predictor import FeaturePredictor, Pool, squared_distances

# No predicted peak may be more than this many times the largest that was safely performed.
MAX_PEAK_GROWTH = 1.6
# A peak that is blamed for an abort may grow only to this share of what it was then.
ABORTED_PEAK_SHARE = 0.8
# Peaks this close, in the logarithm, are the same.
PEAK_TOLERANCE = 1e-3
PEAK_CRITERIA = (criteria.PEAK_ERROR, criteria.PEAK_SPEED, criteria.RINGING)


class SafeSet:
    """Allows candidates near the safe ones in their peaks, and far from aborted ones.

    Args:
        safe, aborted: what was performed, with predicted features.
        aborted_xs: every aborted candidate, including those that the preview refuses.
    """

    def __init__(
        self, predictor: FeaturePredictor, safe: Pool, aborted: Pool, aborted_xs: Matrix
    ) -> None:
        self._predictor, self._safe, self._aborted, self._aborted_xs = (
            predictor,
            safe,
            aborted,
            aborted_xs,
        )
        channels = predictor.features.metric_set.channels if predictor.features else {}
        self._peaks = [
            column for criterion in PEAK_CRITERIA for column in channels.get(criterion, ())
        ]
        # A feature of 0 is the baseline, which counts as safe even if the start has none of it.
        seen = safe.features[:, 0, self._peaks].max(axis=0, initial=0)
        excess = aborted.features[:, 0, self._peaks] - seen
        to_blame = excess > excess.max(axis=1, keepdims=True, initial=2 * PEAK_TOLERANCE) / 2
        room = np.min(
            excess + np.log(ABORTED_PEAK_SHARE),
            axis=0,
            where=to_blame,
            initial=np.log(MAX_PEAK_GROWTH),
        )
        self._ceiling = seen + np.maximum(room, PEAK_TOLERANCE)

    def allows(self, pool: Pool) -> Mask:
        allowed: Mask = (pool.features[:, 0, self._peaks] <= self._ceiling).all(axis=1)
        normalise = self._predictor.normalise
        allowed &= nearer_to_safe(
            normalise(pool.xs), normalise(self._safe.xs), normalise(self._aborted_xs)
        )
        return allowed & nearer_to_safe(
            *(each.features[:, 0] for each in (pool, self._safe, self._aborted))
        )


def nearer_to_safe(rows: Matrix, safe: Matrix, aborted: Matrix) -> Mask:
    """Return which rows are nearer to a safe row than to an aborted one; much nearer, if close."""
    if not len(aborted):
        return np.ones(len(rows), dtype=bool)
    to_aborted = squared_distances(rows, aborted)
    to_safe = squared_distances(rows, safe).min(axis=1, keepdims=True)
    close = to_aborted < 4 * squared_distances(aborted, safe).min(axis=1)
    return np.asarray((to_aborted > np.where(close, 4, 0.8) * to_safe + 1e-9).all(axis=1))
