"""The linear reward-inaction (LRI) learning automaton."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from hpl_ros.errors import InvalidInput


class RewardInaction:
    """Learns which of r actions is rewarded most often. An unrewarded action changes nothing.

    Attributes:
        probabilities: P, the chance of drawing each action; usually 1 / r each at first.
        retention: theta, in (0, 1). Nearer 1 is slower and safer.
    """

    def __init__(self, probabilities: Sequence[float], retention: float) -> None:
        if not 0 < retention < 1:
            raise InvalidInput(f"retention must be above 0 and below 1, not {retention}.")
        if not (abs(sum(probabilities) - 1) < 1e-9 and min(probabilities) >= 0):
            raise InvalidInput("An automaton's probabilities must be 0 or more, and sum to 1.")
        self.probabilities = list(probabilities)
        self.retention = retention

    def draw(self, random: np.random.Generator) -> int:
        """Return an action, drawn from P."""
        # Generator.choice takes ten times as long, and a search draws thousands of times.
        level = random.random()
        return sum(total <= level for total in accumulate(self.probabilities[:-1]))

    def reward(self, action: int) -> None:
        """P[j] <- theta P[j] for every other action j, and this action takes what they lose."""
        self.probabilities = [self.retention * chance for chance in self.probabilities]
        self.probabilities[action] += 1 - self.retention
