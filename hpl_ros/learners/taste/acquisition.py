"""Which candidate to recommend, and which to ask about.

`costs` are log costs, (candidates, tastes), for equally likely tastes. Row 0 is the start.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hpl_ros.common.arrays import Indices, Mask, Matrix, Vector, as_float32
from hpl_ros.learners.taste.predictor import squared_distances

SHORTLIST_SIZE = 20
SHORTLIST_BEST_ON_AVERAGE = 4
MIN_CONFIDENCE = 0.8  # the probability of beating the start that a recommendation needs
# Added to each possible improvement, so that a taste with little to improve has little regret.
IMPROVEMENT_OFFSET = 0.15
MAX_REGRET = 2.0
RELIABILITY = 0.9  # of the coming answer
LOGIT_VARIANCE = 0.7  # of the judge's error in a gap, in squared noise scales
FOREGONE_DECAY = (
    0.4  # how fast a pair's worth falls with its expected gap, squared and standardised
)


def possible_improvements(costs: Matrix) -> Vector:
    """Return (tastes,): the largest fall in log cost from the start, plus an offset."""
    return np.asarray(costs[0] - costs.min(axis=0) + IMPROVEMENT_OFFSET)


def regrets(costs: Matrix) -> Matrix:
    """Return (candidates, tastes): (cost - least cost) / possible improvement."""
    return np.asarray(
        np.minimum((costs - costs.min(axis=0)) / possible_improvements(costs), MAX_REGRET)
    )


def recommend(costs: Matrix, start_is_allowed: bool) -> int:
    """Return the row of least expected regret, among those that very likely beat the start."""
    eligible: Mask = np.mean(costs < costs[0], axis=1) >= MIN_CONFIDENCE * start_is_allowed
    eligible[0] = start_is_allowed
    return int(np.argmin(np.where(eligible, regrets(costs).mean(axis=1), np.inf)))


def shortlist(costs: Matrix, start_is_allowed: bool, random: np.random.Generator) -> Indices:
    """Return the rows that are best on average, or for some likely taste."""
    ranked = np.argsort(regrets(costs).mean(axis=1))
    minimisers = random.permutation(costs.argmin(axis=0))
    rows = distinct(np.concatenate([ranked[:SHORTLIST_BEST_ON_AVERAGE], minimisers, ranked]))
    return rows[(rows > 0) | start_is_allowed][:SHORTLIST_SIZE]


def informative(
    shown_costs: Matrix,
    points: Matrix,
    contenders: Matrix,
    noise_scale: Callable[[Vector], Matrix],
    pairs: int,
) -> Indices:
    """Return the rows of the pairs that would best tell the contenders apart, however poor.

    The contenders are often too alike to be told apart directly. A pair that differs in the same
    way, but by more, gives a clearer answer. If its gap g in log cost has mean m and variance v,
    the judge's noise included, an answer moves a contender's expected regret r by a mean square of
    about cov(r, g)^2 / v * exp(-0.4 m^2 / v). That is quick to compute for every pair.

    Args:
        shown_costs, points: each candidate's log costs and coordinates in the scenario shown.
        contenders: (contenders, tastes) regrets.
    """
    mean, points = shown_costs.mean(axis=1, keepdims=True), as_float32(points)
    deviations = (shown_costs - mean) / shown_costs.shape[1] ** 0.5
    covariances = deviations @ (contenders - contenders.mean(axis=0)).T
    near, far = LOGIT_VARIANCE * np.median(noise_scale(np.array([0.0, 1.0])), axis=1) ** 2
    variance = squared_distances(deviations, deviations) + near
    variance += (far - near) * squared_distances(points, points)
    worth = squared_distances(covariances, covariances) / variance
    worth *= np.exp(-FOREGONE_DECAY * (mean - mean.T) ** 2 / variance)
    rows: list[int] = []
    for _ in range(pairs):
        rows += divmod(int(worth.argmax()), len(worth))
        worth[rows[-2:]] = worth[:, rows[-2:]] = 0
    return np.array(rows, dtype=int)


@dataclass(frozen=True, eq=False)
class Acquisition:
    """Chooses the sides of a question from m candidates.

    value = exploration * information - expected regret of the judge's choice - penalties

    The second term is the expected utility of the best option (qEUBO), for a noisy judge.
    Information is how far the answer would shift the contenders' expected regrets (RMS).

    Attributes:
        regret: (m, tastes), over all the scenarios.
        contenders: (contenders, tastes) the regrets of those that may be the best.
        shown_costs: (m, tastes) log costs in the one scenario that the question shows.
        distance, penalty: (m, m) between two candidates, and for showing them together.
        noise_scale: maps (questions,) distances to (questions, tastes).
    """

    regret: Matrix
    contenders: Matrix
    shown_costs: Matrix
    distance: Matrix
    penalty: Matrix
    noise_scale: Callable[[Vector], Matrix]
    exploration: float

    def best(self, choices: int, required: list[Mask]) -> Indices:
        """Return the sides. For each mask of `required`, one of them is a candidate in it.

        If they cannot all be met, the earlier masks come first.
        It takes the best pair, adds the best side at a time, and then reconsiders the pair.
        """
        size = len(self.regret)
        pairs = np.transpose(np.triu_indices(size, int(size > 1)))
        sides = self._best_of(pairs, required)
        for replaced in [0] * (choices - 2) + [1] * 2 * (choices > 2):
            kept = np.tile(sides[replaced:], (size, 1))
            sides = self._best_of(np.column_stack([kept, np.arange(size)]), required)
        return sides

    def _best_of(self, questions: Indices, required: list[Mask]) -> Indices:
        for mask in required:
            met = mask[questions].any(axis=1)
            questions = questions[met] if met.any() else questions
        return np.asarray(questions[self._value(questions).argmax()])

    def _value(self, questions: Indices) -> Vector:
        count, tastes = questions.shape[1], self.regret.shape[1]
        one, other = (questions[:, side] for side in np.triu_indices(count, 1))
        scale = self.noise_scale(np.sqrt(np.mean(self.distance[one, other] ** 2, axis=1)))
        costs = self.shown_costs[questions]
        odds = np.exp((costs.min(axis=1, keepdims=True) - costs) * (2 / scale[:, None]))
        chances = odds * (RELIABILITY / odds.sum(axis=1, keepdims=True)) + (1 - RELIABILITY) / count
        choice_regret = np.einsum("qst,qst->q", chances, self.regret[questions]) / tastes
        moved = (chances.reshape(-1, tastes) @ self._centred.T / tastes) ** 2
        shift = np.sum(moved.mean(axis=1).reshape(-1, count) / chances.mean(axis=2), axis=1)
        penalty = self.penalty[one, other].sum(axis=1)
        return np.asarray(self.exploration * np.sqrt(shift) - choice_regret - penalty)

    @cached_property
    def _centred(self) -> Matrix:
        centred = self.contenders - self.contenders.mean(axis=0)
        return np.asarray(centred - centred.mean(axis=1, keepdims=True))


def worth_running(costs: Matrix, performed: Mask, count: int) -> list[int]:
    """Return rows to perform unjudged, greedily, by their joint expected improvement (qEI)."""
    regret, rows = regrets(costs), []
    least = regret[performed].min(axis=0, initial=MAX_REGRET)
    open_rows = ~performed
    for _ in range(min(count, int(open_rows.sum()))):
        left = np.minimum(regret, least).mean(axis=1) + 1e-3 * regret.mean(axis=1)
        rows.append(int(np.argmin(np.where(open_rows, left, np.inf))))
        least, open_rows[rows[-1]] = np.minimum(least, regret[rows[-1]]), False
    return rows


def distinct(rows: Indices) -> Indices:
    """Return the first of each value, in order."""
    return rows[np.sort(np.unique(rows, return_index=True)[1])]
