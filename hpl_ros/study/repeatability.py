"""Whether a live robot's A and B differ by more than its repeats of one controller do."""

from itertools import combinations

import numpy as np

from hpl_ros.common.arrays import rms
from hpl_ros.performance import Performance
from hpl_ros.study.archive import Archive
from hpl_ros.study.storage.events import Candidate, ShownPair

ALIKE_RATIO = 1.5  # two more repeats would exceed the median difference half of the time
RECENT_REPEATS = 5


def alike(archive: Archive, pair: ShownPair) -> bool:
    """Return whether the sides differ by little more than repeats of one controller have."""
    latest: dict[tuple[bytes, str], Candidate] = {}
    repeats = []
    for seen in archive.history.robot.recordings:
        if earlier := latest.get((seen.x.tobytes(), seen.scenario)):
            repeats.append((earlier, seen))
        latest[seen.x.tobytes(), seen.scenario] = seen
    if not repeats or pair.kind == "check" or any(side.aborted for side in pair.candidates):
        return False
    typical = np.median(
        [_rms_difference(*map(archive.recall, two)) for two in repeats[-RECENT_REPEATS:]]
    )
    couples = combinations(archive.performances(pair), 2)
    return bool(max(_rms_difference(*two) for two in couples) <= ALIKE_RATIO * typical)


def _rms_difference(one: Performance, other: Performance) -> float:
    """Return the RMS difference between their outputs, for as long as both lasted."""
    shared = min(len(one.time), len(other.time))
    return rms((one.state[:shared] - other.state[:shared])[:, one.signals.outputs])
