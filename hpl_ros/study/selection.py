"""Which vector a study tunes from, and which it puts forward as its result."""

from collections.abc import Callable, Iterator

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.study.reliability import Reliability, WeightedAnswer
from hpl_ros.study.storage.events import Candidate
from hpl_ros.study.storage.timeline import Slot

MOST_ATTEMPTS = 5  # to meet the requirements in simulation
MOST_LIVE_ATTEMPTS = 12  # a live robot gets there in small steps
LEAST_PROGRESS = 0.02  # the share of the shortfall that two attempts must remove
LEARNER_NOMINATIONS = 8  # then the operator's own recent choices are tried
MOST_NOMINATIONS = 16


def chosen_baseline(
    attempts: list[Candidate],
    shortfall: Callable[[Candidate], float],
    live: bool,
    blind: int | None,
) -> Candidate | None:
    """Return the attempt that is nearest to the requirements, or None if another is worthwhile.

    `blind` is `Tuning.blind_attempts`.
    """
    left = [shortfall(each) for each in attempts]
    if blind is not None:
        return attempts[int(np.argmin(left))] if min(left) <= 0 or len(left) > blind else None
    stalled = len(left) > 3 and min(left[-2:]) > (1 - LEAST_PROGRESS) * min(left[:-2])
    spent = len(left) > (MOST_LIVE_ATTEMPTS if live else MOST_ATTEMPTS)
    return attempts[int(np.argmin(left))] if min(left) <= 0 or stalled or spent else None


def nominee(
    best: Vector, slot: Slot, reliability: Reliability, barred: list[Vector]
) -> Vector | None:
    """Return the next vector to validate: the learner's best, or else one that a judge chose.

    It is none of `barred`. None means that nothing is left to try.
    """
    failed = [seen.x for seen in slot.failed]
    if len(failed) >= MOST_NOMINATIONS:
        return None
    candidates = [best] * (len(failed) < LEARNER_NOMINATIONS) + [*_choices(reliability)]
    failed += barred
    return next((x for x in candidates if not any(np.array_equal(x, y) for y in failed)), None)


def _choices(reliability: Reliability) -> Iterator[Vector]:
    """Yield the side that was preferred in each recent pair, the latest first."""
    for item in reliability.evidence[: -2 * MOST_NOMINATIONS : -1]:
        if isinstance(item, WeightedAnswer) and item.feedback.choice and not item.feedback.worst:
            yield item.pair.side(item.feedback.choice).x
