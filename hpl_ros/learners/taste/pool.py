"""Safe candidates and their predicted features, and how to find better ones."""

from dataclasses import dataclass

import numpy as np

from hpl_ros.arrays import Array, Mask, Matrix
from hpl_ros.errors import InvalidInput
from hpl_ros.learners.protocol import Search
from hpl_ros.learners.taste.belief import Belief
from hpl_ros.learners.taste.features import Features
from hpl_ros.performance import Performance
from hpl_ros.seeds import stream

SAMPLE, SAMPLE_BATCH, SAMPLE_ROUNDS = 256, 128, 12


@dataclass(frozen=True, eq=False)
class Pool:
    """Candidates, (n, d), and their features."""

    xs: Matrix
    features: Matrix

    def __len__(self) -> int:
        return len(self.xs)

    def __getitem__(self, rows: Array | Mask | slice) -> "Pool":
        return Pool(self.xs[rows], self.features[rows])

    def __add__(self, other: "Pool") -> "Pool":
        return Pool(np.vstack([self.xs, other.xs]), np.vstack([self.features, other.features]))


class World:
    """What is known before any answer: a sample of safe candidates, and the prior over tastes.

    Attributes:
        features: measures performances, or None if there is no preview.
        sample: safe candidates all about the start.
        start: the start alone, or a stand-in for its features if the preview refuses it.
    """

    def __init__(self, search: Search) -> None:
        self.search = search
        width = search.high - search.low
        shape = width / np.sqrt(np.mean(width**2)) if np.isfinite(width).all() else 1.0
        self.unit = search.radius * shape * np.ones(search.dimension)
        xs, runs = self._explore()
        if search.preview is None:
            self.features = None
            self.sample = Pool(xs, self.place(xs))
            self.prior = Belief.over_vector(search.dimension, search.seed)
        else:
            self.features = Features(runs)
            self.sample = Pool(xs, self.features.sample)
            self.prior = Belief.over_motion(self.features, search.seed)
        self.start = Pool(search.start[None], self.sample.features[:1])

    def place(self, xs: Matrix) -> Matrix:
        """Return each candidate's step from the start, in radii."""
        return (xs - self.search.start) / self.unit

    def predict(self, xs: Matrix) -> Pool:
        """Return those of the candidates that are safe."""
        xs, runs = self._screen(xs)
        return Pool(xs, self.place(xs) if self.features is None else self.features(runs))

    def _screen(self, xs: Matrix) -> tuple[Matrix, list[Performance]]:
        search = self.search
        xs = xs[(search.clip(xs) == xs).all(axis=1)]
        if search.feasible is not None and len(xs):
            xs = xs[search.allows(xs)]
        if search.preview is None or not len(xs):
            return xs, []
        runs = search.preview(xs)
        safe = {i: run for i, run in enumerate(runs) if run is not None and not run.aborted}
        return xs[list(safe)], list(safe.values())

    def _explore(self) -> tuple[Matrix, list[Performance]]:
        """Spread out from the start, by steps that shrink when few of them are safe."""
        search = self.search
        random = stream(search.seed, "taste sample")
        xs, runs = self._screen(search.start[None])
        reach = 1.0
        for _ in range(SAMPLE_ROUNDS):
            steps = random.standard_normal((SAMPLE_BATCH, search.dimension)) / search.dimension**0.5
            steps *= reach * random.uniform(0.3, 1.3, (SAMPLE_BATCH, 1)) * self.unit
            parents = random.choice(xs, SAMPLE_BATCH) if len(xs) and reach < 1 else search.start
            found, found_runs = self._screen(search.clip(parents + steps))
            xs, runs = np.vstack([xs, found]), runs + found_runs
            if len(xs) >= SAMPLE:
                break
            if len(found) < 0.4 * SAMPLE_BATCH:
                reach *= 0.6 if len(found) else 0.25
        if not len(xs):
            raise InvalidInput("The start is not allowed, nor anything near it. Give a safe start.")
        return xs, runs


def squared_distances(a: Matrix, b: Matrix) -> Matrix:
    squares: Matrix = np.sum(a**2, axis=1)[:, None] + np.sum(b**2, axis=1) - 2 * a @ b.T
    return np.maximum(squares, 0)
