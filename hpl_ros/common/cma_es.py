"""The covariance matrix adaptation evolution strategy, by ask and tell."""

from collections.abc import Callable

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector

# The covariance learns this many times faster than is usual, which suits a short search.
SHAPE_RATE = 3.5


class CmaEs:
    """Active CMA-ES, with the symbols of Hansen's tutorial (arXiv:1604.00772) in the comments.

    The worse half of a generation, refused candidates first, narrows the covariance. That is what
    lets it slide along the edge of what is allowed, where many optima lie.
    """

    def __init__(self, mean: Vector, spread: float, population: int) -> None:
        self._mean, self._step, self._population = mean, spread, population
        self._root: Matrix = np.eye(len(mean))  # C = root root'
        self._step_path: Vector = np.zeros(len(mean))  # p_sigma
        self._shape_path: Vector = np.zeros(len(mean))  # p_c, whitened when it is used
        weights = np.log((population + 1) / 2 / np.arange(1, population + 1))
        self._good, self._bad = (w / w.sum() for w in np.maximum([weights, -weights], 0))

    def draw(self, rng: np.random.Generator) -> Matrix:
        normal = rng.standard_normal((self._population, len(self._mean)))
        return np.asarray(self._mean + self._step * normal @ self._root.T)

    def update(self, xs: Matrix, costs: Vector) -> None:
        n, order = len(self._mean), np.argsort(costs)
        if np.isfinite(costs).sum() < self._population // 8:
            self._step *= 0.6
            return
        good = self._good * np.isfinite(costs[order])
        good /= good.sum()
        count = 1 / np.sum(good**2)  # mu_eff
        normal = np.linalg.solve(self._root, (xs[order] - self._mean).T).T / self._step
        move = good @ normal
        self._mean = self._mean + self._step * self._root @ move

        def followed(path: Vector, rate: float, step: Vector) -> Vector:
            return np.asarray((1 - rate) * path + np.sqrt(rate * (2 - rate) * count) * step)

        step_rate = (count + 2) / (n + count + 5)  # c_sigma
        self._step_path = followed(self._step_path, step_rate, move)
        self._shape_path = followed(self._shape_path, 4 / (n + 4), self._root @ move)
        path = np.linalg.solve(self._root, self._shape_path)
        weights = good - self._bad
        change = SHAPE_RATE * 2 * count / ((n + 2) ** 2 + count) * (normal.T * weights) @ normal
        change += SHAPE_RATE * 2 / ((n + 1.3) ** 2 + count) * (np.outer(path, path) - np.eye(n))
        # Through the exponential, so that negative weights cannot make a variance negative.
        values, axes = np.linalg.eigh(change)
        self._root = self._root @ (axes * np.exp(np.clip(values, -1, 1) / 2)) @ axes.T
        excess = np.linalg.norm(self._step_path) / np.sqrt(n - 0.5) - 1
        self._step *= float(np.exp(min(step_rate / (1 + step_rate) * excess, 0.5)))


def minimise(
    costs_of: Callable[[Matrix], Vector],
    start: Vector,
    spread: float,
    bounds: tuple[Vector, Vector],
    rng: np.random.Generator,
    population: int,
    generations: int,
) -> Vector:
    """Return the best point that was tried within the bounds. A refused row costs infinity."""
    strategy, best = CmaEs(start, spread, population), (costs_of(start[None])[0], start)
    for _ in range(generations):
        drawn = strategy.draw(rng)
        xs = np.clip(drawn, *bounds)
        costs = costs_of(xs)
        strategy.update(drawn, costs + 0.01 * np.sum((drawn - xs) ** 2, axis=1))
        if costs.min() < best[0]:
            best = costs.min(), xs[costs.argmin()]
    return best[1]
