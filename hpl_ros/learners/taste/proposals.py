"""New candidates worth a preview."""

import numpy as np

from hpl_ros.arrays import Matrix
from hpl_ros.learners.taste.belief import Tastes
from hpl_ros.learners.taste.pool import Pool, World


def propose(world: World, pool: Pool, tastes: Tastes, random: np.random.Generator) -> Matrix:
    count = 96
    costs = tastes.log_cost(pool.features)
    costs = np.column_stack([costs, np.tile(costs.mean(axis=1)[:, None], 16)])
    ranked = np.argsort(costs, axis=0)[:, random.integers(costs.shape[1], size=count)]
    others = np.take_along_axis(ranked, random.integers(min(30, len(pool)), size=(2, count)), 0)
    steps = random.standard_normal((count, pool.xs.shape[1])) / pool.xs.shape[1] ** 0.5
    steps = 0.3 * steps * world.unit + 0.6 * (pool.xs[others[0]] - pool.xs[others[1]])
    return world.search.clip(pool.xs[ranked[0]] + steps * random.uniform(0.2, 1, (count, 1)))
