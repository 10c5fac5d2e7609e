"""Where the learner's knowledge of how candidates move comes from: a preview, or measured runs."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from hpl_ros.common.arrays import Array, Matrix, Vector
from hpl_ros.learners.taste.evidence import Evidence
from hpl_ros.learners.taste.features import Features
from hpl_ros.learners.taste.posterior import CostSamples, Posterior
from hpl_ros.learners.taste.predictor import Pool


class Outcomes(Protocol):
    """All that follows from a dataset before the taste is inferred.

    Attributes:
        features: None if nothing is known of the motion.
        prior: over tastes. It is the same object for as long as the features mean the same.
        scenarios, shown, weights: as in `Predictor`.
        start_is_allowed: whether the start has never aborted, and keeps the operator's limits.
        exploration: the weight of what a question teaches, against the regret of its best side.
    """

    features: Features | None
    prior: Posterior
    evidence: Evidence
    scenarios: Sequence[str]
    shown: Sequence[str]
    weights: Vector
    start_is_allowed: bool
    exploration: float

    def candidates(self, posterior: Posterior, random: np.random.Generator) -> Pool:
        """Return the start, and then allowed candidates that are good for the likely tastes."""

    def predict(self, xs: Matrix) -> Pool:
        """Return those that are expected to finish, with their expected features."""

    def log_costs(self, tastes: CostSamples, pool: Pool) -> Array:
        """Return (candidates, scenarios, tastes)."""
