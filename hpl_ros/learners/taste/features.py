"""The numbers by which the models of taste know a candidate."""

from collections.abc import Sequence

import numpy as np

from hpl_ros.arrays import Array, Matrix
from hpl_ros.learners.taste.measures import TINY, Dictionary
from hpl_ros.performance import Performance

# Added before the logarithm, since a measure such as overshoot is often zero.
FLOOR = 0.03
AXES = 10


class Features:
    """Turns performances into rows of features, in units set by a sample of candidates.

    A row holds log(m / usual + FLOOR) for each measure m, and then several views of the path. A
    view is one way of weighing joints against each other. It holds the path's coordinates on the
    sample's principal axes, and last its distance from those axes.

    Attributes:
        count: how many of the features are measures.
        views: how many views follow them, each of AXES + 1 features.
        sample: the features of the sample, whose first row is the start.
    """

    def __init__(self, runs: Sequence[Performance]) -> None:
        self.dictionary = Dictionary(runs[0])
        measures, sketches = self.dictionary(runs)
        self.count = measures.shape[1]
        usual = np.maximum(measures[0], 0.5 * np.median(measures, axis=0))
        self._usual = np.maximum(usual, 0.1 * measures.mean(axis=0)) + TINY
        self._origin = sketches[0]

        joints, states = self.dictionary.joints, runs[0].state.shape[1]
        offsets = sketches - self._origin
        spread = np.sqrt(np.median(np.mean(offsets**2, axis=2), axis=0))
        evenly = 1 / (spread + 1e-3 * spread.max() + TINY)
        channel = np.arange(len(spread))
        weighings = [channel < joints, (channel < joints) * evenly, channel < states, evenly]
        self._views = [_View(offsets, weights) for weights in weighings]
        self.views = len(self._views)
        self.sample = self._scaled(measures, sketches)

    def __call__(self, runs: Sequence[Performance]) -> Matrix:
        return self._scaled(*self.dictionary(runs)) if runs else self.sample[:0]

    def _scaled(self, measures: Matrix, sketches: Array) -> Matrix:
        offsets = sketches - self._origin
        parts = [np.log(measures / self._usual + FLOOR), *(view(offsets) for view in self._views)]
        return np.clip(np.nan_to_num(np.hstack(parts), nan=10.0), -10, 10)


class _View:
    def __init__(self, offsets: Array, weights: Array) -> None:
        self._channels = np.flatnonzero(weights)
        self._weights = weights[self._channels, None].astype(float)
        self._weights /= np.median(np.linalg.norm(self._flat(offsets), axis=1)) + TINY
        flat = self._flat(offsets)
        # A few wild candidates must not choose the axes.
        tamed = flat / np.maximum(np.linalg.norm(flat, axis=1, keepdims=True), 1)
        axes = np.linalg.svd(tamed, full_matrices=False)[2][:AXES]
        self._axes = np.pad(axes, ((0, AXES - len(axes)), (0, 0))).T

    def __call__(self, offsets: Array) -> Matrix:
        flat = self._flat(offsets)
        along = flat @ self._axes
        rest = np.sum(flat**2, axis=1) - np.sum(along**2, axis=1)
        return np.column_stack([along, np.sqrt(np.maximum(rest, 0))])

    def _flat(self, offsets: Array) -> Matrix:
        return (offsets[:, self._channels] * self._weights).reshape(len(offsets), -1)
