"""Where the sides of a question differ most, and how much the views should magnify.

Both depend on the samples alone, so neither can tell an attention check from another question.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.judging.plot_series import PlotSeries
from hpl_ros.judging.scales import Range, value_range
from hpl_ros.judging.scene import DrawnRun

COMPARED_TIMES = 240
STRETCH_SHARE = 1 / 3  # of the duration
# A plot keeps its signal unless the sides differ this many times as much in another.
SWITCH_FACTOR = 1.5
MAGNIFICATIONS = (1, 3, 10)
LARGEST_MAGNIFIED_ERROR = 0.25  # of the size of what a view shows


def clearest_signal(menu: Sequence[PlotSeries], runs: Sequence[DrawnRun], present: int) -> int:
    """Return the place of the signal in which the sides differ most, or else `present`.

    The RMS difference is divided by the widest range of any signal of that unit, so that the
    noise of an axis at rest counts for little.
    """
    duration = max(drawn.end for drawn in runs)
    offered = {place: each for place, each in enumerate(menu) if each.opens}
    widest: dict[str, float] = {}
    scores = np.zeros(len(menu))
    for each in offered.values():
        low, high = value_range(map(each.read, runs), (0, duration), duration)
        widest[each.unit] = max(widest.get(each.unit, 1e-12), high - low)
    for place, each in offered.items():
        scores[place] = np.sqrt(np.mean(_difference(each, runs) ** 2)) / widest[each.unit]
    scores[present] *= SWITCH_FACTOR
    return int(scores.argmax()) if scores.any() else present


def most_required(menu: Sequence[PlotSeries], runs: Sequence[DrawnRun]) -> list[PlotSeries]:
    """Return the menu, in which only the signals with the most requirement lines may open."""
    longest = max(runs, key=lambda drawn: drawn.end).run
    counts = [len(each.required(longest)) if each.required else 0 for each in menu]
    return [
        replace(each, opens=each.opens and count == max(counts))
        for each, count in zip(menu, counts, strict=True)
    ]


def clearest_stretch(signal: PlotSeries, runs: Sequence[DrawnRun]) -> Range | None:
    """Return the seconds between which the sides differ most, or None if they never differ."""
    times, count = _times(runs), round(STRETCH_SHARE * COMPARED_TIMES)
    # A tapered window puts a brief difference in the middle of the stretch.
    weights = np.hanning(count + 2)[1:-1] ** 0.5
    sums = np.convolve(_difference(signal, runs) ** 2, weights, "same")
    if not sums.any() or times[-1] <= 0:
        return None
    first = int(np.clip(sums.argmax() - count // 2, 0, COMPARED_TIMES - count))
    return float(times[first]), float(times[first + count - 1])


def magnification(runs: Sequence[DrawnRun], size: float) -> int:
    """Return the most that errors can be magnified, in a view of something of this size.

    It goes by the side with the least error. The worse side of a check would otherwise switch
    the magnification off, and so give the check away.
    """
    error = min(_relative_error(drawn, size) for drawn in runs)
    fitting = (each for each in MAGNIFICATIONS if 0 < each * error <= LARGEST_MAGNIFIED_ERROR)
    return max(fitting, default=1)


def _relative_error(drawn: DrawnRun, size: float) -> float:
    if drawn.tip_error.size:
        return float(np.linalg.norm(drawn.tip_error, axis=1).max()) / size
    travel = np.ptp(np.vstack([drawn.pose, drawn.target]), axis=0)
    return float((np.abs(drawn.pose - drawn.target) / np.maximum(travel, 1e-12)).max(initial=0))


def _times(runs: Sequence[DrawnRun]) -> Vector:
    return np.linspace(0, max(drawn.end for drawn in runs), COMPARED_TIMES)


def _difference(signal: PlotSeries, runs: Sequence[DrawnRun]) -> Vector:
    """Return the gap between the highest and the lowest side that is still running."""
    times = _times(runs)
    values: Matrix = np.array([np.interp(times, *signal.read(run), right=np.nan) for run in runs])
    return np.asarray(np.nan_to_num(np.fmax.reduce(values) - np.fmin.reduce(values)))
