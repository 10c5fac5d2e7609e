"""Candidates from the preview, corrected by what was measured."""

from dataclasses import dataclass, field, replace

import numpy as np

from hpl_ros.common.arrays import Array, Mask, Matrix, Vector
from hpl_ros.learners.taste.candidate_search import Objective, improve
from hpl_ros.learners.taste.dataset import Dataset, Shown
from hpl_ros.learners.taste.evidence import evidence
from hpl_ros.learners.taste.initial_design import InitialDesign
from hpl_ros.learners.taste.limits import FeatureLimits
from hpl_ros.learners.taste.posterior import CostSamples, Posterior
from hpl_ros.learners.taste.predictor import FeaturePredictor, Pool
from hpl_ros.learners.taste.preview_correction import PreviewCorrection
from hpl_ros.learners.taste.safe_set import SafeSet

REQUIREMENT_MARGIN = 0.04  # of slack; it grows with each result that misses a requirement
# A model of motion learns from any informative pair; a model of the vector, only from good ones.
EXPLORATION_WITH_FEATURES = 6.0
SEARCH_DRAWS = 96  # tastes that guide the search


@dataclass(frozen=True, eq=False)
class ShownPreviews:
    """Previews of what was shown, keyed by their range of `Dataset.shown`."""

    batches: dict[tuple[int, int], Pool] = field(default_factory=dict)

    def covering(self, dataset: Dataset, predictor: FeaturePredictor) -> "ShownPreviews":
        """Return previews of all that was shown.

        A preview's last digits may depend on its batch. So the batches follow the binary digits of
        the count, and are the same however often this was called along the way.
        """
        batches, end = {}, len(dataset.shown)
        while end:
            span = end & (end - 1), end
            if span in self.batches:
                batches[span] = self.batches[span]
            else:
                xs = np.array([each.x for each in dataset.shown[slice(*span)]])
                batches[span] = predictor.predict(xs)
            end = span[0]
        return ShownPreviews(batches)


class PreviewedOutcomes:
    """Implements `Outcomes` with a preview. With none, a candidate's features are its vector."""

    def __init__(
        self, dataset: Dataset, design: InitialDesign, previews: ShownPreviews, rounds: int
    ) -> None:
        self._predictor, self._sample, self._rounds = design.predictor, design.sample, rounds
        predictor, sample, model = design.predictor, design.sample, design.predictor.model
        self.features, self.prior = predictor.features, design.prior
        self.exploration = EXPLORATION_WITH_FEATURES if self.features else 0.0
        self.scenarios, self.shown, self.weights = model.scenarios, model.shown, model.weights
        start, self._width = predictor.search.start, sample.features.shape[2]
        self._performed = sum(previews.batches.values(), sample[:0])
        self._known = sample[:1] + self._performed
        self._place = {start.tobytes(): 0}
        self._place |= {x.tobytes(): i for i, x in enumerate(self._known.xs) if i}

        aborted = [each for each in dataset.shown if each.aborted]
        failed = {each.key for each in aborted}
        # What an earlier study showed has not been performed here.
        carried = {side for each in dataset.carried for side in each.sides}
        performed = (each for each in dataset.shown if each not in carried)
        safe = sample[:1] + self._pool([each for each in performed if each.key not in failed])
        aborted_xs = _rows([each.x for each in aborted], len(start))
        self._safe_set = SafeSet(predictor, safe, self._pool(aborted), aborted_xs)

        both = [s for s in dataset.shown if s.measured is not None and s.key in self._place]
        measured = self._learn_correction(both)
        applies = np.isin(self.scenarios, self.shown)
        known = self._correction(sample + self._performed) if dataset.limits else sample
        self._limits = FeatureLimits(dataset.limits, self.features, self._offset, applies, known)
        self._missed = {
            each.key
            for each, row in zip(both, measured, strict=True)
            if (row[self._width :] < 0).any() or self._limits.missed(row - self._offset)
        }
        judged = {side for each in dataset.judgments for side in each.sides}
        # The first is the start, which may be beyond a limit without having been rejected.
        rejections = sum(each.key in self._missed and each not in judged for each in both[1:])
        self._margin = REQUIREMENT_MARGIN * (1 + rejections)
        self.start_is_allowed = (
            np.array_equal(sample.xs[0], start)
            and start.tobytes() not in failed
            and not self._limits.missed(known.features[0, 0])
        )

        def start_in(scenario: int) -> Vector:
            starts = (s for s in both[:1] if s.key == start.tobytes() and s.scenario == scenario)
            row = next(map(self._features_of, starts), None)
            return sample.features[0, scenario] if row is None else row

        self.evidence = evidence(dataset, self.features, self._features_of, start_in)

    def candidates(self, posterior: Posterior, random: np.random.Generator) -> Pool:
        pool = replace(self._sample[:1], xs=self._predictor.search.start[None])
        pool += self._allowed(self._sample + self._performed)
        tastes = posterior.draw(SEARCH_DRAWS, random)
        objective = Objective(tastes, self.weights, self._corrected, self._margin)
        for _ in range(self._rounds):
            pool += self._allowed(improve(self._predictor, pool, objective, random))
        return self._corrected(pool[np.sort(np.unique(pool.xs, axis=0, return_index=True)[1])])

    def predict(self, xs: Matrix) -> Pool:
        return self._corrected(self._predictor.predict(xs))

    def log_costs(self, tastes: CostSamples, pool: Pool) -> Array:
        return tastes.in_scenarios(pool.features)

    def _corrected(self, pool: Pool) -> Pool:
        return self._limits(self._correction(pool))

    def _allowed(self, pool: Pool) -> Pool:
        """Return those of an uncorrected pool that are safe, and meet every constraint."""
        allowed: Mask = self._safe_set.allows(pool)
        allowed &= (self._corrected(pool).constraints(self._margin) >= 0).all(axis=1)
        return pool[allowed & np.array([x.tobytes() not in self._missed for x in pool.xs], bool)]

    def _learn_correction(self, both: list[Shown]) -> Matrix:
        """Fit the correction to the runs that were previewed too, and return what they measured."""
        width = self._width
        columns = width + self._sample.required.shape[2]
        expected = _rows([*map(self._predicted, both)], columns)
        measured = _rows([each.measured for each in both], columns)
        # Sensor noise and the sample rate can multiply a control cost, such as jerk, many times.
        # Dividing by the first such factor keeps the start's near 1, as the priors expect.
        self._offset, self._paths = np.zeros(columns), slice(width, width)
        if self.features:
            self._paths = slice(self.features.metric_count, width)
            costs = np.flatnonzero(self.features.is_control_cost)
            self._offset[costs] = (measured - expected)[:1, costs].sum(axis=0)
        residuals = measured - self._offset - expected
        elsewhere = np.array([each.scenario > 0 for each in both], dtype=bool)
        nominal = residuals[~elsewhere, self._paths]
        residuals[elsewhere, self._paths] = nominal.sum(axis=0) / max(len(nominal), 1)
        self._correction = PreviewCorrection(expected[:, :width], residuals)
        return measured

    def _features_of(self, shown: Shown) -> Vector | None:
        """An answer is about what was measured, whatever is learnt of the preview afterwards."""
        row = self._predicted(shown) if shown.key in self._place else None
        if shown.measured is None or (row is None and shown.scenario):
            return None if row is None else row[: self._width]
        features = shown.measured - self._offset
        if row is not None and shown.scenario:
            features[self._paths] = row[self._paths]
        return np.asarray(features[: self._width])

    def _predicted(self, shown: Shown) -> Vector:
        at = self._place[shown.key], shown.scenario
        return np.append(self._known.features[at], self._known.required[at])

    def _pool(self, shown: list[Shown]) -> Pool:
        places = [self._place[each.key] for each in shown if each.key in self._place]
        return self._known[np.array(places, dtype=int)]


def _rows(rows: list[Vector] | list[Vector | None], width: int) -> Matrix:
    return np.array(rows, dtype=float).reshape(len(rows), width)
