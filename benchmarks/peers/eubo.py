"""BoTorch's PairwiseGP and EUBO, set up as in its tutorial `preference_bo`."""

import numpy as np
import torch
from botorch.acquisition.analytic import PosteriorMean
from botorch.acquisition.preference import AnalyticExpectedUtilityOfBestOption
from botorch.optim import optimize_acqf
from peer import Peer
from preferences import fitted, seed_globally

RESTARTS = 3
RAW_SAMPLES = 512


class Eubo(Peer):
    """The first pair is the start against a random point.

    Args:
        recommend: "shown" for the finished candidate with the highest posterior mean, or "mean"
            for the maximum of that mean over the box.
    """

    def __init__(self, search, reach=np.inf, recommend="shown"):
        super().__init__(search, reach)
        seed_globally(search.seed)
        self._recommend = recommend
        self._box = torch.tensor(np.array([self.low, self.high]))
        self._points, self._fell, self._comparisons = [search.start], [], []
        self._model = self._kernel = None

    def propose(self):
        start, region = self.search.start, self._region()
        if self._model is None:
            point = region[0] + torch.rand(len(start)) * (region[1] - region[0])
            return start, self.pulled(point.numpy(), start)
        acquisition = AnalyticExpectedUtilityOfBestOption(pref_model=self._model)
        pair, _ = optimize_acqf(
            acquisition, region, q=2, num_restarts=RESTARTS, raw_samples=RAW_SAMPLES
        )
        leader = self._leader()
        return [self.pulled(x, leader) for x in pair.numpy()]

    def observe(self, x, performance):
        if performance.aborted:
            self._fell.append(self._index(x))
        super().observe(x, performance)

    def learn(self, pair, side):
        both = [self._index(pair.a), self._index(pair.b)]
        found = [both[::side]] if side else []
        # Whatever falls is also worse than the start, which does not.
        found += [[0, index] for index in both if index in self._fell]
        self._comparisons += [[won, lost] for won, lost in found if won != lost]
        if self._comparisons:
            self._model = fitted(self._points, self._comparisons, self._box, self._kernel)

    def best(self):
        if self._model is None:
            return self.search.start
        leader = self._leader()
        if self._recommend == "shown":
            return leader
        # A forked generator, so that taking the regret does not change the pairs that follow.
        with torch.random.fork_rng():
            x, _ = optimize_acqf(PosteriorMean(self._model), self._box, 1, RESTARTS, RAW_SAMPLES)
        return self.pulled(x[0].numpy(), leader)

    def _region(self):
        """Return the corners of the box in which the next pair is sought."""
        return self._box

    def _leader(self):
        if self._model is None:
            return self.search.start
        with torch.no_grad():
            means = self._model.posterior(torch.tensor(np.array(self._points))).mean.ravel()
        means[self._fell] = -np.inf
        return self._points[means.argmax()]

    def _index(self, x):
        for index, point in enumerate(self._points):
            if np.array_equal(point, x):
                return index
        self._points.append(x)
        return len(self._points) - 1
