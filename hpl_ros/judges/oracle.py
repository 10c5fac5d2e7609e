"""A simulated judge."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.common.seeds import stream
from hpl_ros.feedback import HINT_KINDS, SIDES, Answer, Feedback, Hint
from hpl_ros.judges.costs import Cost
from hpl_ros.judges.hints import true_hint
from hpl_ros.judges.noise_model import JudgeNoise
from hpl_ros.judges.perception import visible_difference
from hpl_ros.performance import Performance

WRONG_HINTS = 0.2  # the share of hints that name another change than the best
MUCH_BETTER = 1.5  # the ratio of the next cost to the least
# The time of an answer, in seconds, falls from the first to the second as the gap grows.
SLOW_ANSWER, QUICK_ANSWER = 7.0, 2.0
CLEAR_GAP = 0.2  # in log cost; the time has then fallen most of the way
TIME_SPREAD = 0.35  # the standard deviation of its logarithm


@dataclass(frozen=True)
class Oracle:
    """Answers by a cost, with human noise. An answer depends on the seed and the pair alone.

    Attributes:
        timed: whether it says how long a person might have taken, which is longer for a close call.
    """

    cost: Cost
    noise: JudgeNoise
    seed: int
    timed: bool = False
    wrong_hints: float = WRONG_HINTS

    def judge(self, number: int, *runs: Performance) -> Answer:
        """Answer the question with this number."""
        return self._choose(number, runs)[0]

    def feedback(self, number: int, *runs: Performance) -> Feedback:
        """Answer the question with this number, with any hint."""
        answer, costs = self._choose(number, runs)
        rng, (least, second) = stream(self.seed, "oracle's remarks", number), np.sort(costs)[:2]
        hint_draw, wrong_draw, time_draw = rng.random(), rng.random(), rng.normal()
        gap = float(np.log(second / least)) if 0 < least < np.inf else 0.0
        seconds = QUICK_ANSWER + (SLOW_ANSWER - QUICK_ANSWER) * np.exp(-gap / CLEAR_GAP)
        took = float(seconds * np.exp(TIME_SPREAD * time_draw)) if self.timed else None
        chosen = runs[SIDES.index(answer) if answer in SIDES else int(costs.argmin())]
        if hint_draw >= self.noise.hints or answer == "skip" or chosen.aborted:
            return Feedback(answer, seconds=took)
        hint = true_hint(self.cost, chosen, self.seed)
        if hint and wrong_draw < self.wrong_hints:
            others = [kind for kind in HINT_KINDS if kind != hint.kind]
            hint = Hint(others[rng.integers(len(others))])
        much = answer in SIDES and gap > np.log(MUCH_BETTER)
        return Feedback(answer, "much" if much else None, (hint,) if hint else (), took)

    def _choose(self, number: int, runs: tuple[Performance, ...]) -> tuple[Answer, Vector]:
        """Return the answer, and each side's cost as it seemed."""
        noise, rng, count = self.noise, stream(self.seed, "oracle", number), len(runs)
        skip_draw, tie_draw, bias_draw, accuracy_draw = rng.random(4)
        costs = np.array(
            [
                np.inf if run.aborted else self.cost(run) * (1 + noise.noise * rng.normal())
                for run in runs
            ]
        )
        # Sides that look alike seem to cost the same, and the choice between them is a guess.
        for one, other in combinations(range(count), 2) if noise.sight else ():
            if visible_difference(runs[one], runs[other]) < noise.sight:
                costs[other] = costs[one]
        ranked = np.lexsort((rng.random(count), costs))
        least, most = costs[ranked[[0, -1]]]
        if skip_draw < noise.skips:
            return "skip", costs
        if least == np.inf:
            return "both_bad", costs
        if tie_draw < noise.ties or most - least <= noise.jnd * min(abs(least), abs(most)):
            return "tie", costs
        if bias_draw < abs(noise.bias):
            return "a" if noise.bias > 0 else "b", costs
        # With chance |2p - 1| it picks the best, or the worst if p < 0.5; otherwise any side.
        reliability = 2 * noise.accuracy_at(number) - 1
        rank = (accuracy_draw - max(reliability, 0)) / max(1 - abs(reliability), 1e-12) * count
        return SIDES[ranked[int(np.clip(rank, 0, count - 1))]], costs
