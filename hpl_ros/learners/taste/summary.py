"""All that follows from the dataset, once the taste is inferred."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hpl_ros.common.arrays import Array, Mask, Matrix, Vector, as_float32
from hpl_ros.learners.taste import acquisition
from hpl_ros.learners.taste.outcomes import Outcomes
from hpl_ros.learners.taste.posterior import CostSamples
from hpl_ros.learners.taste.predictor import Pool


@dataclass(frozen=True, eq=False)
class PosteriorSummary:
    """Candidates and their costs for equally likely tastes. Row 0 is the start.

    Attributes:
        by_scenario: (candidates, scenarios, tastes) log costs.
    """

    outcomes: Outcomes
    pool: Pool
    tastes: CostSamples
    by_scenario: Array

    @cached_property
    def costs(self) -> Matrix:
        """(candidates, tastes) log costs, as a mean over the scenarios."""
        return np.asarray(as_float32(self.outcomes.weights) @ self.by_scenario)

    @cached_property
    def regret(self) -> Matrix:
        return acquisition.regrets(self.costs)

    @cached_property
    def best(self) -> int:
        """The row to recommend."""
        allowed = self.outcomes.start_is_allowed
        if allowed and not self.outcomes.evidence.decisive:
            return 0
        return acquisition.recommend(self.costs, allowed)

    def among(self, keys: set[bytes]) -> Mask:
        """Return which rows are the vectors with these bytes."""
        return np.array([x.tobytes() in keys for x in self.pool.xs], dtype=bool)

    def shown_costs(self, x: Vector, scenario: int) -> Vector:
        """Return (tastes,) any candidate's log cost in one scenario; infinite if it is unsafe."""
        costs = self.by_scenario[(self.pool.xs == x).all(axis=1)]
        if not len(costs) and len(found := self.outcomes.predict(x[None])):
            costs = self.outcomes.log_costs(self.tastes, found)
        return costs[0, scenario] if len(costs) else np.full(len(self.tastes), np.inf)
