"""Scales that leave out the opening spike, and stay put from one question to the next."""

from collections.abc import Iterable

import numpy as np

from hpl_ros.common.arrays import Vector

Range = tuple[float, float]
Series = tuple[Vector, Vector]

OPENING_SHARE = 0.05  # of the duration
# A value that lies this many spans beyond a range is still worth widening the range for.
NEAR = 0.5
HEADROOM = 0.15  # of the span, on each side of a new scale
LEAST_FILL = 0.3  # the share of a scale that the values must take up, for it to be used again
MOST_WIDENING = 2.0  # the factor past which a scale is not widened, but kept for later
LEAST_SPAN = 1e-10  # anything less is round-off
LEAST_RELATIVE_SPAN = 1e-7


def value_range(series: Iterable[Series], stretch: Range, duration: float) -> Range:
    """Return the least and greatest value within a stretch of time, past any opening spike."""
    times, values = (np.concatenate(parts) for parts in zip(*series, strict=True))
    within = (times >= stretch[0]) & (times <= stretch[1])
    opening = OPENING_SHARE * min(duration, stretch[1] - stretch[0])
    past = next(
        rows for rows in (within & (times >= opening), within, times < np.inf) if rows.any()
    )
    spike = values[within] if within.any() else values
    return including((values[past].min(), values[past].max()), (spike.min(), spike.max()))


def including(found: Range, others: Iterable[float], near: float = NEAR) -> Range:
    """Return a range, widened for the other values that are within `near` spans of it."""
    (low, high), reach = found, near * (found[1] - found[0])
    kept = [low, high, *(value for value in others if low - reach <= value <= high + reach)]
    return float(min(kept)), float(max(kept))


def padded(found: Range, share: float = HEADROOM) -> Range:
    # A constant is given room of its own size.
    span = found[1] - found[0] or abs(found[1]) or 1
    margin = share * max(span, LEAST_SPAN, LEAST_RELATIVE_SPAN * abs(found[1]))
    return found[0] - margin, found[1] + margin


class SteadyScale:
    """One quantity's scale. It changes only if the values overflow it, or would be lost in it.

    An unusually wild question gets a scale of its own, and the usual one then comes back.
    """

    def __init__(self) -> None:
        self._used: list[Range] = []

    def holding(self, found: Range) -> Range:
        """Return the tightest earlier scale that suits these values, perhaps a little widened."""
        (low, high), wide = padded(found, 0.01), padded(found)
        options = []
        for old in self._used:
            new = (old[0] if old[0] <= low else wide[0], old[1] if high <= old[1] else wide[1])
            if _span(new) <= min(MOST_WIDENING * _span(old), _span(wide) / LEAST_FILL):
                options.append((_span(new), new, old))
        _, scale, replaced = min(options, default=(0, wide, wide))
        self._used = [*(old for old in self._used if old != replaced), scale]
        return scale


def _span(scale: Range) -> float:
    return scale[1] - scale[0]
