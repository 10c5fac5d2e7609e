"""EUBO in a trust region, with a prior on the length scales that is scaled to the dimension."""

from math import ceil

import numpy as np
import torch
from eubo import Eubo
from preferences import first_kernel

LEAST_LENGTH = 0.5**7
MOST_LENGTH = 1.6
SUCCESSES = 3  # in a row, to double the length


class LocalEubo(Eubo):
    """The region follows TuRBO's rule (Eriksson et al., 2019), for batches of two.

    It is centred on the leader, and its sides are in proportion to the length scales. A pair is a
    success if it brings a new leader. There is no restart, which 30 judgments could not afford.

    Args:
        length: the first geometric mean of the sides, as a share of each range.
    """

    def __init__(self, search, length=0.8):
        super().__init__(search)
        self._kernel = first_kernel(self._box, scaled_prior=True)
        self._length, self._successes, self._failures = length, 0, 0
        self._most_failures = ceil(max(4, search.dimension) / 2)

    def learn(self, pair, side):
        known = len(self._points)
        super().learn(pair, side)
        if self._index(self._leader()) >= known:
            self._successes, self._failures = self._successes + 1, 0
        else:
            self._successes, self._failures = 0, self._failures + 1
        if self._successes == SUCCESSES:
            self._length, self._successes = min(2 * self._length, MOST_LENGTH), 0
        if self._failures == self._most_failures:
            self._length, self._failures = max(self._length / 2, LEAST_LENGTH), 0

    def _region(self):
        kernel = self._kernel if self._model is None else self._model.covar_module
        scales = kernel.base_kernel.lengthscale.detach().numpy().ravel()
        sides = self._length * (self.high - self.low) * scales / np.exp(np.log(scales).mean())
        return torch.tensor(self.search.clip(self._leader() + np.outer([-0.5, 0.5], sides)))
