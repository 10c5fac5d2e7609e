"""How likely each answer is, given the log cost of each performance that it is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hpl_ros.common.arrays import Array, Indices, Matrix, Vector, as_float32
from hpl_ros.learners.taste.answer_times import AnswerTimes

MIN_TIE_LIKELIHOOD = 0.15  # a judge sometimes calls a tie, however large the difference
MUCH_BETTER_GAP = 0.35  # in log cost; a judge says "much better" half of the time here
MUCH_BETTER_WIDTH = 0.3
MUCH_BETTER_LAPSE = 0.15
HINT_SHARPNESS = 3  # the power of its gain to which a hint's odds are proportional
LEAST_HINT_GAIN = 0.01  # in log cost


@dataclass(frozen=True, eq=False)
class Choice:
    """One of several rows of features was picked: the first.

    Attributes:
        kind: as the best, as the worst, or none of them since they tied.
        reliability: 2p - 1, where p is the chance that the judge gets a large gap right.
        distance: the RMS distance between the rows.
        much: whether it was called much better.
    """

    rows: Matrix
    kind: Literal["best", "worst", "tie"]
    reliability: float
    distance: float
    much: bool = False


@dataclass(frozen=True, eq=False)
class HintChoice:
    """One of several changes to a performance was asked for.

    Attributes:
        rows: the performance's features, those after the change that was named, and the others.
        habit: the chance that this judge names that change for no reason.
    """

    rows: Matrix
    habit: float


@dataclass(frozen=True, eq=False)
class Testimony:
    """All that one answer says. `pace` is a factor on the judge's noise, from its `seconds`."""

    choices: tuple[Choice, ...]
    hints: tuple[HintChoice, ...] = ()
    pace: float = 1.0
    seconds: float | None = None

    def says_the_same(self, other: "Testimony") -> bool:
        """Compare all but the time."""
        ours, theirs = (
            [value for part in each.choices + each.hints for value in vars(part).values()]
            for each in (self, other)
        )
        return len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs))


class Likelihood:
    """The likelihood of some answers, for many tastes at once. The last one's time is not used.

    A choice among k follows the multinomial logit model with a lapse rate, so no one answer can
    rule a taste out. For log costs c, a noise scale s and a reliability r,

        P(i) = (1 - r) / k + r exp(-2 c_i / s) / sum_j exp(-2 c_j / s).

    For k = 2 this is the Bradley-Terry model. With g_i the fall in log cost from change i, and h
    the share of this judge's hints that come from their cost,

        P(hint i) = (1 - h) habit + h g_i^3 / sum_j g_j^3.

    Attributes:
        rows: (rows, features) every row whose log cost is needed.
        distance: (choices,).
    """

    def __init__(self, answers: Sequence[Testimony]) -> None:
        choices = [choice for answer in answers for choice in answer.choices]
        hints = [hint for answer in answers for hint in answer.hints]
        groups = [each.rows for each in choices] + [each.rows for each in hints]
        self.rows, sizes = np.vstack(groups), [len(rows) for rows in groups]
        firsts = np.cumsum([0, *sizes])
        self._choice_rows, self._is_rival = _padded(firsts[: len(choices) + 1])
        self._hint_rows, self._is_change = _padded(firsts[len(choices) :])
        self.distance = as_float32([each.distance for each in choices])
        paces = [each.pace for each in answers[:-1]] + [1.0]
        pace = np.repeat(paces, [len(answer.choices) for answer in answers])
        signs = np.array([-1 if each.kind == "worst" else 1 for each in choices])
        self._signs, self._pace = as_float32(signs)[:, None, None], as_float32(pace)[:, None]
        self._reliability = as_float32([each.reliability for each in choices])[:, None]
        self._sides = as_float32(sizes[: len(choices)])[:, None]
        self._ties = np.flatnonzero([each.kind == "tie" for each in choices])
        self._much = np.flatnonzero([each.much for each in choices])
        timed = [each for each in answers[:-1] if each.seconds and len(each.choices) == 1]
        self._timed = np.array([choices.index(each.choices[0]) for each in timed], dtype=int)
        self._times = None
        if timed:
            seconds, hinted = zip(*((e.seconds, bool(e.hints)) for e in timed), strict=True)
            self._times = AnswerTimes(np.array(seconds), np.array(hinted))
        self._habit = as_float32([each.habit for each in hints])[:, None]

    def log(self, costs: Matrix, noise_scale: Matrix, hint_share: Vector) -> Vector:
        """Return (tastes,), up to a constant.

        Args:
            costs: (rows, tastes) log costs.
            noise_scale: (choices, tastes).
            hint_share: (tastes,) h.
        """
        total = as_float32(np.zeros(costs.shape[1]))
        if len(self.distance):
            ranked = costs[self._choice_rows]
            gaps = (ranked[:, 1:] - ranked[:, :1]) * self._signs
            total += np.log(self._of_choices(gaps, noise_scale)).sum(axis=0)
            if self._times:
                timed = self._timed
                total += self._times.log_bayes_factor(self._leads(gaps, timed) / noise_scale[timed])
        if len(self._habit):
            ranked = costs[self._hint_rows]
            gains = np.maximum(ranked[:, :1] - ranked[:, 1:], 0) + np.float32(LEAST_HINT_GAIN)
            odds = gains**HINT_SHARPNESS * self._is_change
            named = odds[:, 0] / odds.sum(axis=1)
            total += np.log(1 + hint_share * (named / self._habit - 1)).sum(axis=0)
        return total

    def _leads(self, gaps: Array, choices: Indices) -> Matrix:
        """Return how far the side that was picked is ahead of its nearest rival."""
        return np.asarray(np.where(self._is_rival[choices], gaps[choices], np.inf).min(axis=1))

    def _of_choices(self, gaps: Array, noise_scale: Matrix) -> Matrix:
        scaled = gaps * (-2 / (self._pace * noise_scale))[:, None]
        rivals = np.exp(np.minimum(scaled, 30)) * self._is_rival
        first = 1 / (1 + rivals.sum(axis=1))
        likelihood: Matrix = 1 + self._reliability * (self._sides * first - 1)
        if len(ties := self._ties):
            # From 0 if all sides are equally likely to be chosen, to 1 if one is sure to be.
            sides = self._sides[ties]
            squares = first[ties] ** 2 + np.sum((rivals[ties] * first[ties, None]) ** 2, axis=1)
            clarity = (sides * squares - 1) / (sides - 1)
            likelihood[ties] = 1 - (1 - MIN_TIE_LIKELIHOOD) * self._reliability[ties] * clarity
        if len(much := self._much):
            clear = np.tanh((self._leads(gaps, much) - MUCH_BETTER_GAP) / MUCH_BETTER_WIDTH)
            likelihood[much] *= 1 + (1 - MUCH_BETTER_LAPSE) * clear
        return likelihood


def _padded(firsts: Indices) -> tuple[Indices, Array]:
    """Return each group's rows, padded with its first; and which after the first are its own."""
    sizes = np.diff(firsts)[:, None]
    place = np.arange(sizes.max(initial=1))
    own = place < sizes
    return firsts[:-1, None] + place * own, as_float32(own[:, 1:, None])
