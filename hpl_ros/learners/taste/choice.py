"""Which candidate to recommend, and which pair to ask about."""

import numpy as np

from hpl_ros.arrays import Array, Matrix, Vector

SHORTLIST, CONFIDENCE, SMALL_GAIN = 48, 0.8, 0.15


def regrets(costs: Matrix) -> Matrix:
    """Return the share of each taste's gain that each candidate leaves; row 0 is the start."""
    least = costs.min(axis=0)
    shares: Matrix = (costs - least) / (costs[0] - least + SMALL_GAIN)
    return np.minimum(shares, 2)


def recommend(costs: Matrix) -> int:
    """Return the row of least expected regret, among those that very likely beat the start."""
    trusted = np.mean(costs < costs[0], axis=1) >= CONFIDENCE
    trusted[0] = True
    return int(np.argmin(np.where(trusted, regrets(costs).mean(axis=1), np.inf)))


def shortlist(costs: Matrix, random: np.random.Generator) -> Array:
    """Return the rows that are best on average, or for some likely taste."""
    mean = regrets(costs).mean(axis=1)
    rows = np.append(np.argsort(mean)[:4], random.permutation(costs.argmin(axis=0)))
    rows = np.append(rows, np.argsort(mean))
    return rows[np.sort(np.unique(rows, return_index=True)[1])][:SHORTLIST]


def worth(costs: Matrix, blur: Vector, rows: Array, a: Array, b: Array) -> Vector:
    """Return how much an answer about each pair of rows would say of the best candidates."""
    regret = regrets(costs)[rows]
    regret -= regret.mean(axis=0)
    regret -= regret.mean(axis=1, keepdims=True)
    scaled = costs / blur
    answer = 0.9 * np.tanh(scaled[a] - scaled[b])
    shift = answer @ regret.T / len(blur)
    value: Vector = np.mean(shift**2, axis=1) / (1 - answer.mean(axis=1) ** 2)
    return value
