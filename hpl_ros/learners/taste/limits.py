"""An operator's limits on peaks, as constraints on the features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hpl_ros.common.arrays import Array, Mask, Vector
from hpl_ros.learners.taste import criteria
from hpl_ros.learners.taste.features import Features
from hpl_ros.learners.taste.predictor import Pool
from hpl_ros.peak_limit import PeakLimit

CRITERIA = {
    "error": criteria.PEAK_ERROR,
    "rate": criteria.PEAK_SPEED,
    "effort": criteria.PEAK_EFFORT,
}
FEWEST_WITHIN = 6  # a limit that fewer known candidates keep is approached in steps
APPROACH_ROOM = 0.05  # in the logarithm of a peak


class FeatureLimits:
    """Adds a slack for each limit to a pool's requirements.

    Args:
        offset: what is taken off each measured feature.
        applies: (scenarios,) those that the operator sees.
        known: candidates as they are expected on the real plant.
    """

    def __init__(
        self,
        limits: Sequence[PeakLimit],
        features: Features | None,
        offset: Vector,
        applies: Mask,
        known: Pool,
    ) -> None:
        self._applies = applies
        self._columns: list[int] = []
        self._stated = self._aimed = np.empty(0)
        if features is None or not limits:
            return
        channels, signals = features.metric_set.channels, features.metric_set.signals
        self._columns = [channels[CRITERIA[e.quantity]][e.column(signals)] for e in limits]
        values = np.array([each.most for each in limits], dtype=float)
        self._stated = features.of_metrics(self._columns, values) - offset[self._columns]
        excess = (self._peaks(known.features) - self._stated).max(axis=1)
        nearest = excess[np.argsort(excess.max(axis=1))[:FEWEST_WITHIN]]
        self._aimed = self._stated + np.maximum(nearest.max(axis=0) + APPROACH_ROOM, 0)

    def __call__(self, pool: Pool) -> Pool:
        if not self._columns:
            return pool
        peaks = pool.features[:, :, self._columns]
        slack = np.where(self._applies[:, None], self._aimed - peaks, 1)
        return replace(pool, required=np.concatenate([pool.required, slack], axis=2))

    def missed(self, row: Vector) -> bool:
        """Return whether a performance with these features is beyond any limit."""
        return bool((row[self._columns] > self._aimed).any())

    def _peaks(self, features: Array) -> Array:
        return features[:, self._applies][:, :, self._columns]
