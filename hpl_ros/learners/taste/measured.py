"""With no preview: candidates from a regression of the performances that were measured."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace

import numpy as np

from hpl_ros.common.arrays import Array, Mask, Matrix, Vector, as_float32
from hpl_ros.common.seeds import stream
from hpl_ros.learners.protocol import Search
from hpl_ros.learners.taste import criteria
from hpl_ros.learners.taste.acquisition import distinct, regrets
from hpl_ros.learners.taste.cost_models import log_uniform
from hpl_ros.learners.taste.dataset import Dataset, Shown
from hpl_ros.learners.taste.evidence import evidence
from hpl_ros.learners.taste.features import MAX_FEATURE, PROJECTIONS, Features
from hpl_ros.learners.taste.limits import FeatureLimits
from hpl_ros.learners.taste.posterior import CostSamples, Posterior
from hpl_ros.learners.taste.predictor import FeaturePredictor, Pool, squared_distances
from hpl_ros.learners.taste.safe_set import nearer_to_safe
from hpl_ros.learners.taste.surrogate import Surrogate
from hpl_ros.performance import Performance

MOST_SAMPLES = 2000  # of a stored run
MOST_SCALING_RUNS = 65  # the features' units are set again each time that the runs double, to here
MOST_FITTED_RUNS = 300  # the latest
SETPOINT_REACH = 1.8  # a set point may be this factor beyond what has been measured
PRIOR_CHANGE = 0.6  # in the logarithm of a group of related metrics, over one length scale
MOST_CHANGE = 4.0  # of a feature; a larger one is mostly that of a metric that starts near zero
MOTION_DRAWS = 8  # functions drawn from the regression; the tastes are shared out among them
SEARCH_DRAWS = 128  # tastes that guide the search
STEPS_PER_ROUND = 160
STEP_RANGE = (0.04, 0.6)  # in radii
MOST_CENTRES = 12
TRUST_RADIUS = 0.5  # in radii, from the nearest run that finished
ABORT_SHRINK = 0.8  # on that, for each recent abort
RECENT_RUNS = 20
# With this many standard deviations added, no peak may exceed the largest so far by this factor.
PEAK_CAUTION = 1.0
MAX_PEAK_GROWTH = 1.6
ABORTED_GROWTH_SHRINK = 0.3  # on the logarithm of that factor, for each abort
PEAK_CRITERIA = (criteria.PEAK_ERROR, criteria.PEAK_SPEED, criteria.RINGING)
EXPLORATION = 0.7  # low, since a question's runs also teach the motion, which matters near the best
REQUIREMENT_CAUTION = 0.5  # standard deviations of slack


def compacted(run: Performance) -> Performance:
    """Return a performance that is small enough to keep."""
    rows = slice(None, None, -(-len(run.time) // MOST_SAMPLES))
    parts = {
        name: getattr(run, name)[rows].copy() for name in ("time", "state", "reference", "effort")
    }
    return replace(run, **parts)


@dataclass(frozen=True, eq=False)
class MeasuredScale:
    """Features whose units come from the first `count` runs, and the prior over them."""

    first: tuple[Shown, ...]
    features: Features
    prior: Posterior
    _rows: dict[Shown, Vector] = field(default_factory=dict)

    @classmethod
    def of(cls, dataset: Dataset, search: Search, last: "MeasuredScale | None") -> "MeasuredScale":
        runs = _comparable(dataset)
        count = min(2 ** int(np.log2(len(runs) - 1)) + 1 if len(runs) > 1 else 1, MOST_SCALING_RUNS)
        if last and last.first == tuple(runs[:count]):
            return last
        features = Features([each.run for each in runs[:count] if each.run])
        prior = Posterior.over_motion(features, search.seed, SETPOINT_REACH)
        return cls(tuple(runs[:count]), features, prior)

    def row(self, shown: Shown, search: Search) -> Vector:
        """Return a run's features, and then its requirements' slacks."""
        if shown not in self._rows:
            assert shown.run is not None
            slack = search.requirements([shown.run]) if search.requirements else np.empty(0)
            self._rows[shown] = np.append(self.features([shown.run]), np.clip(slack, -2, 2))
        return self._rows[shown]


class MeasuredOutcomes:
    """Implements `Outcomes`. It asks only about the scenario of the first run."""

    def __init__(self, dataset: Dataset, search: Search, scale: MeasuredScale, rounds: int) -> None:
        self._search, self._rounds, self._units = search, rounds, FeaturePredictor(search)
        self._scale, self.prior, self.exploration = scale, scale.prior, EXPLORATION
        self.features: Features | None = scale.features
        runs, features = _comparable(dataset), scale.features
        assert runs[0].run is not None
        self.scenarios: Sequence[str] = [runs[0].run.scenario]
        self.shown: Sequence[str] = self.scenarios
        self.weights, self._width = np.ones(1), features.sample.shape[1]
        self._origin = scale.row(runs[0], search)
        runs = runs[:1] + runs[1:][-MOST_FITTED_RUNS:]
        self._xs = np.array([each.x for each in runs])
        rows = np.array([scale.row(each, search) for each in runs])
        self._points = self._units.normalise(self._xs)
        self._surrogate = Surrogate(
            self._points,
            (rows - self._origin).clip(-MOST_CHANGE, MOST_CHANGE),
            *self._priors(rows.shape[1]),
        )
        self._draws = stream(search.seed, "motion draws", len(dataset.shown))

        aborted = [each.x for each in dataset.shown if each.aborted]
        self._aborted = self._units.normalise(np.reshape(aborted, (-1, search.dimension)))
        recent_aborts = sum(each.aborted for each in dataset.shown[-RECENT_RUNS:])
        self._trust_radius = TRUST_RADIUS * ABORT_SHRINK**recent_aborts
        channels = features.metric_set.channels
        self._peaks = [column for each in PEAK_CRITERIA for column in channels[each]]
        growth = np.log(MAX_PEAK_GROWTH) * ABORTED_GROWTH_SHRINK ** len(aborted)
        self._ceiling = rows[:, self._peaks].max(axis=0, initial=0) + growth
        known = Pool(self._xs, rows[:, None, : self._width], rows[:, None, :0], rows[:, :0])
        self._limits = FeatureLimits(dataset.limits, features, 0 * rows[0], np.ones(1, bool), known)
        self._missed = {
            each.key
            for each, row in zip(runs, rows, strict=True)
            if (row[self._width :] < 0).any() or self._limits.missed(row)
        } | {each.key for each in dataset.shown if each.aborted}
        self.start_is_allowed = search.start.tobytes() not in self._missed
        start = self._origin[: self._width]
        self.evidence = evidence(dataset, features, self._features_of, lambda _: start)

    def candidates(self, posterior: Posterior, random: np.random.Generator) -> Pool:
        tastes = posterior.draw(SEARCH_DRAWS, random)
        kept = [x for x in self._xs if x.tobytes() not in self._missed]
        pool = self.predict(np.array([self._search.start, *kept]))
        costs = self.log_costs(tastes, pool)[:, 0]
        for _ in range(self._rounds + 1):
            ranked = np.argsort(regrets(costs).mean(axis=1))
            centres = distinct(np.append(ranked[:2], random.permutation(costs.argmin(axis=0))))
            found = self._allowed(self._steps(pool.xs[centres[:MOST_CENTRES]], random))
            if len(found):
                pool, costs = pool + found, np.vstack([costs, self.log_costs(tastes, found)[:, 0]])
        return pool[np.sort(np.unique(pool.xs, axis=0, return_index=True)[1])]

    def predict(self, xs: Matrix) -> Pool:
        rows = (self._origin + self._surrogate.mean(self._units.normalise(xs)))[:, None]
        features, required = np.split(rows, [self._width], axis=2)
        return self._limits(Pool(xs, features, required, np.empty((len(xs), 0))))

    def log_costs(self, tastes: CostSamples, pool: Pool) -> Array:
        """Each taste is paired with one draw of how the candidates move."""
        points = self._units.normalise(pool.xs)
        errors = self._surrogate.errors(points, MOTION_DRAWS, deepcopy(self._draws))
        drawn = as_float32(
            (pool.features + errors[..., : self._width]).clip(-MAX_FEATURE, MAX_FEATURE)
        )
        shares = tastes.shared_out(MOTION_DRAWS)
        costs = np.empty((len(pool), 1, len(tastes)), np.float32)
        for draw, share in enumerate(shares):
            costs[:, 0, draw::MOTION_DRAWS] = share.log_cost(drawn[:, draw])
        return np.asarray(costs)

    def _steps(self, centres: Matrix, random: np.random.Generator) -> Matrix:
        """Return random steps from the centres, longer where the motion changes slowly."""
        shape = STEPS_PER_ROUND, self._search.dimension
        steps = random.standard_normal(shape) * np.sqrt(self._surrogate.lengths)
        pick = random.random(shape)
        steps *= pick <= np.maximum(
            random.uniform(0.2, 1.5, (shape[0], 1)), pick.min(axis=1)[:, None]
        )
        lengths = log_uniform(np.sqrt(random.random((shape[0], 1))), *STEP_RANGE)
        steps *= lengths / np.linalg.norm(steps, axis=1, keepdims=True)
        return self._search.clip(random.choice(centres, shape[0]) + steps * self._units.unit)

    def _allowed(self, xs: Matrix) -> Pool:
        """Return those that are near a finished run, and should keep every constraint."""
        points = self._units.normalise(xs)
        nearest = squared_distances(points, self._points).min(axis=1)
        allowed: Mask = nearest <= self._trust_radius**2
        allowed &= nearer_to_safe(points, self._points, self._aborted)
        pool, spread = self.predict(xs), self._surrogate.deviation(points)
        peaks = (pool.features[:, 0] + PEAK_CAUTION * spread[:, : self._width])[:, self._peaks]
        allowed &= (peaks <= self._ceiling).all(axis=1)
        slack = pool.required[:, 0].copy()
        slack[:, : spread.shape[1] - self._width] -= REQUIREMENT_CAUTION * spread[:, self._width :]
        worst = slack.min(axis=1, initial=0)
        # Where few are expected to keep them, those that come nearest are tried.
        allowed &= worst >= np.quantile(worst[allowed] if allowed.any() else 0, 0.9)
        if allowed.any():
            allowed[allowed] = self._search.allows(xs[allowed])
        return pool[allowed]

    def _features_of(self, shown: Shown) -> Vector | None:
        if shown.run is None:
            return np.asarray(self.predict(shown.x[None]).features[0, 0])
        return self._scale.row(shown, self._search)[: self._width]

    def _priors(self, columns: int) -> tuple[Vector, Matrix]:
        """Return how much each column matters, and how the columns change together."""
        features = self._scale.features
        count, of = features.metric_count, features.metric_set.criteria
        weights = np.full(columns, 0.1)
        weights[:count] = np.sqrt(features.minimise_prior)
        weights[count : self._width] = 0.1 / PROJECTIONS
        axes = np.zeros((len(criteria.RELATED_CRITERIA), columns))
        axes[:, :count] = [[each in group for each in of] for group in criteria.RELATED_CRITERIA]
        return weights, PRIOR_CHANGE * axes


def _comparable(dataset: Dataset) -> list[Shown]:
    """Return what finished in the scenario of the first run. A recording counts once."""
    runs = [(each, each.run) for each in dataset.shown if each.run]
    once = {
        (each.key, run.state[-1].tobytes()): each
        for each, run in runs[::-1]
        if run.scenario == runs[0][1].scenario
    }
    kept = set(once.values())
    return [each for each, _ in runs if each in kept]
