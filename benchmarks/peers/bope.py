"""BoTorch's preference exploration (BOPE), set up as in its tutorial `bope`.

The outcome function is the preview, so it needs no experiments. A PairwiseGP learns the utility of
ten measures of the motion, and EUBO chooses each pair. The preview has no gradient, so EUBO and the
posterior mean are maximised over a pool of candidates, which grows by differential evolution.
"""

import numpy as np
import torch
from peer import Peer
from preferences import Preferences
from scipy.stats import norm

from hpl_ros.common.seeds import stream

FIRST_PREVIEWS = 1000
PREVIEWS = 200  # for each later question
FIRST_GENERATIONS = 4
PARENTS = 24
SHORTLIST = 80  # by each of the bounds below; EUBO is maximised over all pairs of these
CONFIDENCE_BOUNDS = (0, 1, 3)  # in standard deviations above the posterior mean
STEPS = (0.03, 1.0)  # of a mutation, in radii
RECENT = 400  # candidates
SHORTENINGS = 2  # of a mutation that breaks a floor, before it is previewed
RATE_INTERVAL = 0.05  # seconds
LEAST_MEASURE = 0.02  # as a share of the start's


def measures(runs):
    """Return (runs, 10) for performances with the same times."""
    time = runs[0].time
    stride = max(1, round(RATE_INTERVAL / (time[1] - time[0])))
    error, speed, effort = (
        np.array([getattr(run, name)[::stride].T for run in runs])
        for name in ("output_error", "rates", "effort")
    )
    effort -= effort.mean(axis=2, keepdims=True)
    peak = np.abs(error).argmax(axis=2)[..., None]
    after_peak = np.arange(error.shape[2]) > peak
    overshoot = np.maximum(-np.sign(np.take_along_axis(error, peak, 2)) * error, 0) * after_peak

    def size(signal):
        return np.sqrt(np.sum(signal**2, axis=1))

    def rms(signal):
        return np.sqrt(np.mean(signal**2, axis=(1, 2)))

    return np.column_stack(
        [
            rms(error),
            size(error) @ time[::stride],
            size(error).max(axis=1),
            rms(overshoot),
            rms(speed),
            size(speed).max(axis=1),
            rms(np.diff(speed)),
            rms(effort),
            size(effort).max(axis=1),
            rms(np.diff(effort)),
        ]
    )


class Bope(Peer):
    """An outcome is the logarithm of each measure over the start's, in one scenario.

    An answer is about the outcomes in the scenario that was shown. A candidate is valued at its
    mean outcome over the scenarios. The result has the highest posterior mean.

    Args:
        random_pairs: how many answers are about random pairs, before EUBO takes over.
        scaled_prior: see `preferences.first_kernel`.
    """

    def __init__(self, search, random_pairs=1, scaled_prior=False):
        super().__init__(search)
        self._random_pairs = random_pairs
        self._rng = stream(search.seed, "bope")
        self._xs = search.start[None]
        self._scale = measures(self.search.predictor.predict(self._xs)[0][0])
        self._outcomes = np.zeros((1, *self._scale.shape))  # (candidates, scenarios, measures)
        self._fell, self._scenario, self._answers = [], 0, 0
        for _ in range(FIRST_GENERATIONS):
            self._grow(self._xs, FIRST_PREVIEWS // FIRST_GENERATIONS)
        box = np.array([self._means().min(axis=0), self._means().max(axis=0)])
        self._utility = Preferences(search.seed, box, scaled_prior)

    def propose(self):
        if self._utility.model is None or self._answers < self._random_pairs:
            return self._xs[self._rng.choice(len(self._xs), 2, replace=False)]
        self._grow(self._xs[self._shortlist(PARENTS // len(CONFIDENCE_BOUNDS))], PREVIEWS)
        rows = self._shortlist(SHORTLIST)
        with torch.no_grad():
            posterior = self._utility.model.posterior(torch.tensor(self._means()[rows]))
        mean, covariance = posterior.mean.numpy().ravel(), posterior.covariance_matrix.numpy()
        # The formula of AnalyticExpectedUtilityOfBestOption, for all pairs from one posterior.
        variance, lead = np.diag(covariance), np.subtract.outer(mean, mean)
        spread = np.sqrt(np.maximum(np.add.outer(variance, variance) - 2 * covariance, 1e-8))
        eubo = mean + lead * norm.cdf(lead / spread) + spread * norm.pdf(lead / spread)
        return self._xs[rows[[*np.unravel_index(eubo.argmax(), eubo.shape)]]]

    def tell(self, pair, answer, performances=None, accuracy=None):
        self._scenario = self.search.predictor.scenarios.index(performances[0].scenario)
        super().tell(pair, answer)

    def observe(self, x, performance):
        if performance.aborted:
            self._fell.append(self._row(x))
        super().observe(x, performance)

    def learn(self, pair, side):
        self._answers += 1
        if side:
            rows = [self._row(pair.a), self._row(pair.b)][::side]
            self._utility.add([self._outcomes[rows, self._scenario]])

    def best(self):
        return self.search.start if self._utility.model is None else self._xs[self._shortlist(1)[0]]

    def _row(self, x):
        return np.linalg.norm(self._xs - x, axis=1).argmin()

    def _means(self):
        return self.search.predictor.weights @ self._outcomes

    def _shortlist(self, count):
        """Return the best rows by each confidence bound. The first has the highest mean."""
        mean, deviation = self._utility.marginals(self._means())
        mean[self._fell] = -np.inf
        ranked = [np.argsort(-mean - bound * deviation)[:count] for bound in CONFIDENCE_BOUNDS]
        return np.array(list(dict.fromkeys(np.concatenate(ranked))))

    def _grow(self, parents, count):
        """Preview this many mutations of the parents, and keep those that meet every constraint.

        A mutation adds noise, and the difference between a parent and a recent candidate.
        """
        search, rng = self.search, self._rng
        base, plus = parents[rng.integers(len(parents), size=(2, count))]
        minus = rng.choice(self._xs[-RECENT:], count)
        sizes = np.exp(rng.uniform(*np.log(STEPS), (count, 1))) * search.radius
        steps = sizes * rng.standard_normal(base.shape) / np.sqrt(search.dimension)
        steps += rng.random((count, 1)) * (plus - minus)
        refused = np.arange(count)
        for _ in range(SHORTENINGS):
            floors = self.search.predictor.floors(search.clip(base + steps)[refused])
            refused = refused[(floors < 0).any(axis=1)]
            if not refused.size:
                break
            steps[refused] *= 0.4
        xs = search.clip(base + steps)
        predicted, slack = self.search.predictor.predict(xs)
        kept = [row for row, runs in enumerate(predicted) if runs and (slack[row] >= 0).all()]
        kept = np.array(kept, dtype=int)[search.allows(xs[kept])] if kept else []
        if len(kept):
            found = [measures(runs) for runs in zip(*(predicted[row] for row in kept), strict=True)]
            ratios = np.maximum(np.stack(found, axis=1) / self._scale, LEAST_MEASURE)
            self._outcomes = np.concatenate([self._outcomes, np.log(ratios)])
            self._xs = np.concatenate([self._xs, xs[kept]])
