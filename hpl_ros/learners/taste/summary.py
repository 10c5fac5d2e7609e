"""All that follows from the dataset, once the taste is inferred."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hpl_ros.common.arrays import Array, Mask, Matrix, Vector, as_float32
from hpl_ros.learners.taste import acquisition, criteria
from hpl_ros.learners.taste.features import distance
from hpl_ros.learners.taste.outcomes import Outcomes
from hpl_ros.learners.taste.posterior import CostSamples
from hpl_ros.learners.taste.predictor import Pool

CLEAR_FALL = 0.05  # in the mean logarithm of a criterion's metrics

FeaturesAndCosts = tuple[Vector, Vector]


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
        if allowed and not self.outcomes.evidence.ranks_anything:
            return 0
        return acquisition.recommend(self.costs, allowed)

    def improved_labels(self) -> tuple[str, ...]:
        """Return what nearly every likely taste's best candidate improves on the start.

        This needs no agreement on the form of the cost. One label stands for related criteria.
        """
        if not (features := self.outcomes.features) or not self.best:
            return ()
        metrics = self.pool.features[:, 0, : features.metric_count]
        falls = metrics[0] - metrics[self.costs.argmin(axis=0)]

        def is_clear(criterion: criteria.Criterion) -> bool:
            odds = features.minimise_prior * [c is criterion for c in features.metric_set.criteria]
            return bool(
                np.mean(falls @ odds > CLEAR_FALL * odds.sum()) > acquisition.MIN_CONFIDENCE
            )

        found = (next(filter(is_clear, group), None) for group in criteria.RELATED_CRITERIA)
        return tuple(each.minimise_label for each in found if each)

    def among(self, keys: set[bytes]) -> Mask:
        """Return which rows are the vectors with these bytes."""
        return np.array([x.tobytes() in keys for x in self.pool.xs], dtype=bool)

    def chances(self, xs: Matrix, scenario: int) -> Vector:
        """Return each candidate's chance of seeming better than a random one of the others."""
        sides = [self._in_scenario(x, scenario) for x in xs]

        def preference(one: FeaturesAndCosts | None, other: FeaturesAndCosts | None) -> float:
            if one is None or other is None:
                return float(other is None) - float(one is None)
            apart = distance(self.outcomes.features, one[0][None], other[0][None])
            return float(np.mean(np.tanh((other[1] - one[1]) / self.tastes.noise_scale(apart))))

        totals = np.array([sum(preference(one, other) for other in sides) for one in sides])
        return np.asarray(0.5 + totals / (2 * len(sides) - 2))

    def _in_scenario(self, x: Vector, scenario: int) -> FeaturesAndCosts | None:
        rows = np.flatnonzero((self.pool.xs == x).all(axis=1))
        if len(rows):
            return self.pool.features[rows[0], scenario], self.by_scenario[rows[0], scenario]
        if not len(found := self.outcomes.predict(x[None])):
            return None
        return found.features[0, scenario], self.outcomes.log_costs(self.tastes, found)[0, scenario]
