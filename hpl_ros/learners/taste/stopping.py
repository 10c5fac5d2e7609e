"""The stopping rule: suggest stopping once the expected regret is below a threshold."""

import numpy as np

from hpl_ros.common.arrays import Mask, Matrix
from hpl_ros.learners.taste.acquisition import regrets

# The threshold is interpolated between these points, and is 0 before the first. It rises, because
# early estimates are too hopeful and each later answer removes less regret.
DECISIVE_ANSWERS = (18, 24, 50)
REGRET_THRESHOLDS = (0.05, 0.095, 0.11)
# Below this fall in log cost the threshold shrinks too, since a weak preference is learnt slowly.
CLEAR_IMPROVEMENT = 0.3
RECENT_PERFORMANCES = 20  # the window over which the search's progress is measured
MAX_FUTURE_PROGRESS = 0.2  # in regret


def remaining_regret(costs: Matrix, best: int, known_earlier: Mask) -> float:
    """Return the expected regret of row `best`, from 0 to 1, for log costs (candidates, tastes).

    Regret is measured among the candidates found so far. If the search has improved on the rows
    that were `known_earlier`, twice that progress is assumed to be still to come.
    """
    regret = regrets(costs).mean(axis=1)
    progress = max(regret[known_earlier].min() - regret[best], 0)
    return min(1.0, float(regret[best] + min(2 * progress, MAX_FUTURE_PROGRESS)))


def regret_threshold(decisive_answers: int, improvement: float) -> float:
    """Return the regret below which stopping is suggested.

    Args:
        decisive_answers: how many answers had a winner.
        improvement: the expected fall in log cost from the start to the best candidate.
    """
    threshold = np.interp(decisive_answers, DECISIVE_ANSWERS, REGRET_THRESHOLDS, left=0)
    return float(threshold * min(improvement / CLEAR_IMPROVEMENT, 1))
