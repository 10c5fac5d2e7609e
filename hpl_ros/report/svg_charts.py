"""The geometry of the report's charts. A template draws it as SVG, so nothing slow is imported."""

from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from hpl_ros.common.arrays import Array, Matrix, Vector, round_number
from hpl_ros.performance import Performance
from hpl_ros.robot.margins import Pole
from hpl_ros.robot.model.limits import finite
from hpl_ros.signals import Signal

# Both axes run from 0 to this, in whole numbers, which are short to write.
SPAN = 1000
BUCKETS = 150
MOST_CHARTS = 8
PATH_POINTS = 400
PATH_ASPECT = 2.4  # as in report.css
CLOSE_TRACKING = 0.2  # the largest error, as a share of the travel


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def around(cls, values: Array) -> "Axis":
        low, high = float(values.min()), float(values.max())
        margin = max(0.06 * (high - low), 1e-6 * max(abs(low), 1))
        return cls(low - margin, high + margin)

    def place(self, values: Array) -> list[int]:
        share = (values - self.low) / (self.high - self.low)
        return list(map(int, np.rint(SPAN * share).tolist()))

    @property
    def ticks(self) -> list[tuple[int, str]]:
        """Up to seven round numbers, each as its place and its label."""
        step = round_number((self.high - self.low) / 6.001)
        first, last = ceil(self.low / step), floor(self.high / step + 1e-9)
        values: Vector = step * np.arange(first, last + 1, dtype=float)
        return list(zip(self.place(values), (f"{value:g}" for value in values), strict=True))


@dataclass(frozen=True)
class Chart:
    """`lines` are a CSS class and its points, and `bands` the two ends of each push."""

    title: str
    unit: str
    x_ticks: list[tuple[int, str]]
    y_ticks: list[tuple[int, str]]
    lines: list[tuple[str, list[tuple[int, int]]]]
    bands: list[list[int]]


def robot_charts(
    start: Performance, best: Performance, duration: float, pushes: Matrix
) -> dict[str, list[Chart]]:
    """Return charts of position, error and effort, for the joints and actuators that do most."""
    outputs, errors, efforts = _signal_charts(start, best, duration, pushes, MOST_CHARTS)
    charts = {"Position": outputs, "Error": errors, "Effort": efforts}
    # Where the robot tracks closely, the two positions lie on top of each other.
    travel = np.ptp(finite(start.state[:, start.signals.outputs]), axis=0).max()
    close = np.abs(finite(start.output_error)).max() < CLOSE_TRACKING * travel
    return {"Error": errors} | charts if close else charts


def named_charts(start: Performance, best: Performance) -> dict[str, list[Chart]]:
    """Return charts of every signal that a task names. The runs may differ in length."""
    duration = float(max(start.time[-1], best.time[-1])) or 1.0
    outputs, errors, efforts = _signal_charts(start, best, duration, np.empty((0, 2)), None)
    return {"Signals": outputs + efforts, "Errors": errors}


def path_chart(start: Performance, best: Performance, x: str, y: str) -> Chart:
    """Return two outputs as a path on the plane, with their references as the plan.

    A step is as long across as up, in a picture that is `PATH_ASPECT` times as wide as it is high.
    """
    names = [each.name for each in start.signals.state]
    columns = [names.index(x), names.index(y)]
    plans = [run.reference[:, columns] for run in (start, best)]
    # The run that came further along the plan shows more of it.
    plan = max(plans, key=lambda points: np.linalg.norm(np.diff(points, axis=0), axis=1).sum())
    paths = {"target": plan, "start": start.state[:, columns], "best": best.state[:, columns]}
    drawn = {
        style: points[np.linspace(0, len(points) - 1, min(len(points), PATH_POINTS)).astype(int)]
        for style, points in paths.items()
        if style != "target" or plan.any()
    }
    every, shape = np.vstack(list(drawn.values())), np.array([PATH_ASPECT, 1])
    centre = (every.min(axis=0) + every.max(axis=0)) / 2
    half = 0.55 * shape * ((np.ptp(every, axis=0) / shape).max() or 1)
    across, up = (Axis(low, high) for low, high in zip(centre - half, centre + half, strict=True))
    lines = [
        (style, list(zip(across.place(points[:, 0]), up.place(points[:, 1]), strict=True)))
        for style, points in drawn.items()
    ]
    unit = start.signals.state[columns[0]].unit
    return Chart(f"Path: {y} against {x}", unit, across.ticks, up.ticks, lines, [])


def _signal_charts(
    start: Performance, best: Performance, duration: float, pushes: Matrix, most: int | None
) -> tuple[list[Chart], list[Chart], list[Chart]]:
    """Return charts of the outputs, of their errors and of the efforts: the `most` busiest."""
    signals = start.signals
    time = Axis(0, duration)

    def chart(signal: Signal, column: int, lines: list[tuple[str, Vector, Matrix]]) -> Chart:
        thin = [(style, *_thinned(t, finite(table[:, column]))) for style, t, table in lines]
        axis = Axis.around(np.concatenate([values for _, _, values in thin]))
        placed = [(s, list(zip(time.place(t), axis.place(y), strict=True))) for s, t, y in thin]
        bands = list(map(time.place, pushes))
        return Chart(signal.name, signal.unit, time.ticks, axis.ticks, placed, bands)

    def both(name: str) -> list[tuple[str, Vector, Matrix]]:
        runs = {"start": start, "best": best}
        return [(style, run.time, getattr(run, name)) for style, run in runs.items()]

    targets = [("target", best.time, best.reference)]
    if not np.array_equal(start.reference, best.reference):
        targets.append(("target", start.time, start.reference))
    outputs = np.arange(len(signals.state))[signals.outputs][_busiest(start.output_error, most)]
    return (
        [chart(signals.state[i], i, targets + both("state")) for i in outputs],
        [chart(signals.state[i], i, both("error")) for i in outputs],
        [chart(signals.effort[i], i, both("effort")) for i in _busiest(start.effort, most)],
    )


def pole_chart(start: list[Pole], best: list[Pole]) -> Chart:
    """Return damping against the logarithm of frequency, on which slow and fast poles both show."""

    def decades(poles: list[Pole]) -> Vector:
        return np.log10([max(pole.frequency, 1e-4) for pole in poles])

    every = np.append(decades(start + best), 0)
    powers = np.arange(floor(every.min()), floor(every.max()) + 2.0)
    x = Axis(powers[0], powers[-1])
    y = Axis.around(np.array([0, 1, *(pole.damping for pole in start + best)]))
    points = [
        (style, x.place(decades(poles)), y.place(np.array([pole.damping for pole in poles])))
        for style, poles in (("start", start), ("best", best))
    ]
    return Chart(
        "Damping ratio against natural frequency",
        "Hz",
        list(zip(x.place(powers), (f"{10**power:g}" for power in powers), strict=True)),
        y.ticks,
        [(style, list(zip(xs, ys, strict=True))) for style, xs, ys in points],
        [],
    )


def _busiest(signal: Matrix, most: int | None) -> list[int]:
    return sorted(np.argsort(-finite(signal).std(axis=0))[:most].tolist())


def _thinned(time: Vector, values: Vector) -> tuple[Vector, Vector]:
    """Keep the least and the greatest of each bucket, so that no peak or chatter is lost."""
    width = ceil(len(values) / BUCKETS)
    buckets = np.pad(values, (0, -len(values) % width), "edge").reshape(-1, width)
    firsts = width * np.arange(len(buckets))
    ends = [0, len(values) - 1]
    kept = np.unique(np.r_[ends, firsts + buckets.argmin(axis=1), firsts + buckets.argmax(axis=1)])
    return time[kept], values[kept]
