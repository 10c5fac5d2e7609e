"""Predicts the features of candidates from the preview; with no preview, from the vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hpl_ros.common.arrays import Array, Indices, Mask, Matrix, Vector
from hpl_ros.learners.protocol import Predictor, Search
from hpl_ros.learners.taste.features import Features
from hpl_ros.performance import Performance
from hpl_ros.trial import NOMINAL

PROBE_STEP = 0.006  # in radii; large enough to see past friction and sampling
# With no preview, G is this times the identity.
METRIC_WITHOUT_PREVIEW = 4.0


@dataclass(frozen=True, eq=False)
class Pool:
    """Candidates and what is predicted of them. A slack is negative where its constraint fails.

    Attributes:
        xs: (n, d).
        features: (n, scenarios, features).
        required: (n, scenarios, requirements) slacks that measured performances can correct.
        slack: (n, constraints) the other slacks.
    """

    xs: Matrix
    features: Array
    required: Array
    slack: Matrix

    def __len__(self) -> int:
        return len(self.xs)

    def __getitem__(self, rows: Indices | Mask | slice) -> "Pool":
        return Pool(*(part[rows] for part in vars(self).values()))

    def __add__(self, other: "Pool") -> "Pool":
        return Pool(
            *map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def constraints(self, margin: float) -> Matrix:
        """Return (n, constraints): every slack, with this margin taken off the requirements'."""
        required = self.required.reshape(len(self), np.prod(self.required.shape[1:]))
        return np.hstack([self.slack, required - margin])


@dataclass(frozen=True, eq=False)
class Jacobian:
    """Forward differences about one candidate.

    Attributes:
        probes: the candidate, and then a probe along each coordinate.
        steps: (d,) how far each probe went, in radii.
        metric: (d, d) G, such that a step s in radii changes the motion by a share sqrt(s'G s).
    """

    probes: Pool
    steps: Vector
    metric: Matrix


@dataclass(frozen=True, eq=False)
class Previews:
    """Candidates, each one's performance in every scenario, and their slacks."""

    xs: Matrix
    runs: list[list[Performance]]
    slack: Matrix

    def __getitem__(self, rows: Indices) -> "Previews":
        return Previews(self.xs[rows], [self.runs[i] for i in rows], self.slack[rows])

    def __add__(self, other: "Previews") -> "Previews":
        xs, slack = np.vstack([self.xs, other.xs]), np.vstack([self.slack, other.slack])
        return Previews(xs, self.runs + other.runs, slack)


class PlainPredictor:
    """The `Predictor` of a search that has only a `preview` or a `feasible`, or neither."""

    scenarios = shown = (NOMINAL,)
    weights = np.ones(1)
    slow = False

    def __init__(self, search: Search) -> None:
        self._search = search

    def floors(self, xs: Matrix) -> Matrix:
        allowed = (
            self._search.allows(xs) if self._search.feasible and len(xs) else np.ones(len(xs), bool)
        )
        return np.where(allowed, 1.0, -1.0)[:, None]

    def predict(self, xs: Matrix) -> tuple[list[list[Performance] | None], Matrix]:
        slack, preview = self.floors(xs), self._search.preview
        predicted: list[list[Performance] | None] = [[] if ok else None for ok in slack[:, 0] > 0]
        rows = np.flatnonzero(slack[:, 0] > 0)
        for row, run in zip(rows, preview(xs[rows]), strict=True) if preview and len(rows) else ():
            finished = run is not None and not run.aborted and np.isfinite(run.state[-1]).all()
            predicted[row] = [run] if run and finished else None
        return predicted, slack

    def requirements(self, runs: Sequence[Performance]) -> Matrix:
        given = self._search.requirements
        if given is None:
            return np.empty((len(runs), 0))
        return given(runs)

    def thin(self, run: Performance) -> Performance:
        return run


@dataclass(frozen=True, eq=False)
class FeaturePredictor:
    """With no `features`, a candidate's features are its normalised vector."""

    search: Search
    features: Features | None = None

    @cached_property
    def model(self) -> Predictor:
        return self.search.predictor or PlainPredictor(self.search)

    @cached_property
    def unit(self) -> Vector:
        """Return one radius along each coordinate, in proportion to any bounds."""
        width = self.search.high - self.search.low
        width = width if np.isfinite(width).all() else np.ones_like(width)
        return np.asarray(self.search.radius * width / np.sqrt(np.mean(width**2)))

    def normalise(self, xs: Matrix) -> Matrix:
        """Return each candidate's step from the start, in radii."""
        return np.asarray((xs - self.search.start) / self.unit)

    def predict(self, xs: Matrix) -> Pool:
        """Return the candidates that are stable and finish. Their slacks may be negative."""
        return self.pool(self.preview(xs)[1])

    def preview(self, xs: Matrix) -> tuple[Indices, Previews]:
        """Return the rows that are in bounds, are stable and finish, and their previews."""
        inside = np.flatnonzero((self.search.clip(xs) == xs).all(axis=1))
        predicted, slack = self.model.predict(xs[inside])
        done = np.flatnonzero([runs is not None for runs in predicted])
        runs = [each for each in predicted if each is not None]
        return inside[done], Previews(xs[inside[done]], runs, slack[done])

    def pool(self, previews: Previews) -> Pool:
        count, scenarios = len(previews.xs), len(self.model.scenarios)
        if self.features is None:
            features = self.normalise(previews.xs)[:, None]
            return Pool(previews.xs, features, np.empty((count, 1, 0)), previews.slack)
        by_scenario = [[runs[s] for runs in previews.runs] for s in range(scenarios)]
        required = np.stack([self.model.requirements(runs) for runs in by_scenario], axis=1)
        return Pool(previews.xs, self.features.in_scenarios(by_scenario), required, previews.slack)

    def jacobians(self, centres: Matrix, random: np.random.Generator) -> list[Jacobian | None]:
        """Return the Jacobian at each centre, or None if the preview refuses that centre."""
        size = self.search.dimension
        moves = PROBE_STEP * self.unit * random.choice([-1, 1], centres.shape)
        moves *= np.where(self.search.clip(centres + moves) == centres + moves, 1, -1)
        xs = self.search.clip(centres[:, None] + np.eye(size + 1, size, -1) * moves[:, None])
        steps = moves / self.unit
        if self.features is None:
            metric, slack = METRIC_WITHOUT_PREVIEW * np.eye(size), np.ones((size + 1, 1))
            probes = [self.pool(Previews(x, [], slack)) for x in xs]
            return [Jacobian(each, step, metric) for each, step in zip(probes, steps, strict=True)]
        rows, previews = self.preview(xs.reshape(-1, size))
        pool, place = self.pool(previews), {row: i for i, row in enumerate(rows.tolist())}
        jacobians: list[Jacobian | None] = []
        for centre, step in zip(range(0, xs.size // size, size + 1), steps, strict=True):
            if centre not in place:
                jacobians.append(None)
                continue
            # The centre stands in for a refused probe, so that derivative is zero.
            own = np.array([place.get(i, place[centre]) for i in range(centre, centre + size + 1)])
            change = self.features.metric_set.changes(previews[own].runs, self.model.weights)
            change = change[1:] / step[:, None]
            jacobians.append(Jacobian(pool[own], step, change @ change.T))
        return jacobians


def squared_distances(a: Matrix, b: Matrix) -> Matrix:
    """Return squared Euclidean distances, (rows of a, rows of b)."""
    squares: Matrix = np.sum(a**2, axis=1)[:, None] + np.sum(b**2, axis=1) - 2 * a @ b.T
    return np.maximum(squares, 0)
