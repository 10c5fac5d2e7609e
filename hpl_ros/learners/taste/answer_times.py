"""What the time of an answer says about the taste: a clear choice is made sooner."""

import numpy as np

from hpl_ros.common.arrays import Mask, Matrix, Vector, as_float32

CLEAR_GAP = 3.0  # in noise scales; the time has then fallen most of the way
SLOPE_MEAN, SLOPE_DEVIATION = 0.6, 0.5  # the prior of b
TIME_DEVIATION = 0.3  # the prior of e's standard deviation,
TIME_DEVIATION_WEIGHT = 4  # and how many answers that prior is worth
LONGEST_DEPARTURE = 1.2  # from the median log time, so that one interruption says little


class AnswerTimes:
    """The regression log(seconds) = a - b tanh(|gap| / (3 s)) + e, with b >= 0 and e normal.

    The gap is in log cost, and s is the judge's noise scale. All of a, b and the variance of e are
    unknown, so a judge whose times say nothing is soon found out. An answer with a hint takes
    longer to give, so those have an `a` of their own.

    Args:
        seconds, hinted: (answers,).
    """

    def __init__(self, seconds: Vector, hinted: Mask) -> None:
        groups = as_float32([group for group in (hinted, ~hinted) if group.any()])
        self._groups, self._means = groups.T, groups / groups.sum(axis=1, keepdims=True)
        self._freedom = len(seconds) - len(groups) + TIME_DEVIATION_WEIGHT
        times = np.log(seconds) - np.median(np.log(seconds))
        self._quickness = -self._centred(
            as_float32(times.clip(-LONGEST_DEPARTURE, LONGEST_DEPARTURE))
        )

    def log_bayes_factor(self, gaps: Matrix) -> Vector:
        """Return (tastes,), against b = 0, for gaps (answers, tastes) in noise scales."""
        clarity = self._centred(np.tanh(np.abs(gaps) / CLEAR_GAP))
        ridge = (TIME_DEVIATION / SLOPE_DEVIATION) ** 2
        squares, products = np.sum(clarity**2, axis=0), self._quickness @ clarity
        slope = np.maximum((products + ridge * SLOPE_MEAN) / (squares + ridge), 0)
        total = TIME_DEVIATION_WEIGHT * TIME_DEVIATION**2 + self._quickness @ self._quickness
        left = total - slope * (2 * products - slope * squares) + ridge * (slope - SLOPE_MEAN) ** 2
        return np.asarray((self._freedom * np.log(total / left) - np.log1p(squares / ridge)) / 2)

    def _centred(self, values: Matrix) -> Matrix:
        return np.asarray(values - self._groups @ (self._means @ values))
