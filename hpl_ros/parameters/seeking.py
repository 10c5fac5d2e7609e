"""Finding values that meet the requirements, near the start. It costs no judgment.

A slack is negative where its requirement is missed, and a row of slacks belongs to each vector.
"""

from collections.abc import Callable

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.common.cma_es import minimise
from hpl_ros.requirements import SEEK_SLACK

NEARNESS = 0.02  # the cost of moving one parameter through its whole range
POPULATION = 24
GENERATIONS = 40
SPREAD = 0.15  # share of each range

CANDIDATES = 512
STEP_RANGE = (0.02, 0.4)  # Euclidean, in ranges, from the best run so far
LENGTH_SCALE = 0.4
NOISE = 0.01  # variance, as a share of the prior's
OPTIMISM = 1.0  # standard deviations
SLACK_RANGE = (-4.0, 1.0)  # an abort must not swamp the regression


def seek_on_preview(
    slack_of: Callable[[Matrix], Matrix],
    x: Vector,
    bounds: tuple[Vector, Vector],
    rng: np.random.Generator,
) -> Vector:
    """Minimise the misses by CMA-ES."""
    return minimise(
        lambda xs: _costs(xs, slack_of(xs)), x, SPREAD, bounds, rng, POPULATION, GENERATIONS
    )


def seek_from_runs(
    xs: Matrix, slack: Matrix, bounds: tuple[Vector, Vector], rng: np.random.Generator
) -> Vector:
    """Return the step from the best run whose optimistic misses are least.

    Each slack is regressed on the vectors by a Gaussian process with a squared-exponential kernel.
    """
    best = np.minimum(slack, 0).sum(axis=1).argmax()
    steps = rng.standard_normal((CANDIDATES, xs.shape[1]))
    steps *= rng.uniform(*STEP_RANGE, (CANDIDATES, 1)) / np.linalg.norm(
        steps, axis=1, keepdims=True
    )
    candidates, slack = np.clip(xs[best] + steps, *bounds), np.clip(slack, *SLACK_RANGE)

    def kernel(rows: Matrix) -> Matrix:
        return np.asarray(
            np.exp(-np.sum((rows[:, None] - xs) ** 2, axis=2) / (2 * LENGTH_SCALE**2))
        )

    between = kernel(candidates)
    weights = np.linalg.solve(kernel(xs) + NOISE * np.eye(len(xs)), between.T).T
    mean = slack.mean(axis=0) + weights @ (slack - slack.mean(axis=0))
    deviation = np.sqrt(np.maximum(1 - np.sum(weights * between, axis=1, keepdims=True), 0))
    hoped = mean + OPTIMISM * deviation * np.maximum(slack.std(axis=0), SEEK_SLACK)
    return np.asarray(candidates[_costs(candidates, hoped).argmin()])


def _costs(xs: Matrix, slack: Matrix) -> Vector:
    misses = np.maximum(SEEK_SLACK - slack, 0).sum(axis=1)
    return np.asarray(misses + NEARNESS * np.sum(xs**2, axis=1))
