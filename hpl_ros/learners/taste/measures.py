"""A dictionary of things that a judge might notice in a performance.

Every measure is an amplitude or a time, and is never negative. Most are taken for each joint or
actuator, and again for groups of them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from hpl_ros.arrays import Array, Mask, Matrix, Vector
from hpl_ros.performance import Performance

SAMPLES, SKETCH, RUNS_AT_ONCE = 240, 40, 32
SETTLING_BANDS = (0.02, 0.05, 0.1, 0.2)
TINY = 1e-12


@dataclass(frozen=True)
class Topic:
    """Something to care about.

    Attributes:
        wish: what wanting less of it is called.
        less: how common that wish is, relative to the other topics.
        aim: how common it is to want a set amount of it.
    """

    name: str
    wish: str
    less: float
    aim: float


ERROR = Topic("error", "small errors", 5, 1)
PEAK_ERROR = Topic("peak error", "low peak error", 1.5, 0.5)
LATE_ERROR = Topic("late error", "no lingering error", 1.5, 0.2)
OVERSHOOT = Topic("overshoot", "little overshoot", 2, 5)
SETTLING = Topic("settling time", "quick settling", 1.5, 1)
RISE = Topic("pace", "a quick response", 0.5, 4)
SPEED = Topic("speed", "calm motion", 1.5, 2)
JERK = Topic("smoothness", "smooth motion", 2, 0.2)
EFFORT = Topic("effort", "low effort", 3, 0.4)
PEAK_EFFORT = Topic("peak effort", "low peak effort", 1.2, 0.3)
EFFORT_RATE = Topic("effort rate", "smooth effort", 2, 0.1)

# A topic, the measure's share of it, and the measure: (runs, variants).
Entry = tuple[Topic, float, Matrix]


class Dictionary:
    """Measures performances like the given one, whatever their length and sample rate.

    Attributes:
        topics: the topic of each measure.
        shares: how much of its topic each measure stands for.
        joints: how many of the state's columns are positions.
    """

    def __init__(self, start: Performance) -> None:
        self.joints = (start.state.shape[1] + 1) // 2
        self._horizon = max(float(start.time[-1] - start.time[0]), TINY)
        travel = np.ptp(start.reference[:, : self.joints], axis=0)
        if not travel.any():
            travel = np.abs(start.error[0, : self.joints])
        self._moved: Mask = travel >= 0.05 * travel.max()
        entries = list(self._entries([start]))
        widths = [values.shape[1] for _, _, values in entries]
        self.topics = [topic for topic, _, values in entries for _ in values.T]
        self.shares = np.concatenate(
            [share * _variant_shares(width) for (_, share, _), width in zip(entries, widths)]
        )

    def __call__(self, runs: Sequence[Performance]) -> tuple[Matrix, Array]:
        """Return the measures, (runs, measures), and sketches, (runs, states + efforts, SKETCH)."""
        measures, sketches = [], []
        for _, group in groupby(runs, key=lambda run: run.time.tobytes()):
            alike = list(group)
            for first in range(0, len(alike), RUNS_AT_ONCE):
                some = alike[first : first + RUNS_AT_ONCE]
                measures.append(np.hstack([values for _, _, values in self._entries(some)]))
                sketches.append(self._sketch(some))
        return np.vstack(measures), np.concatenate(sketches)

    def _sketch(self, runs: Sequence[Performance]) -> Array:
        time = runs[0].time - runs[0].time[0]
        wanted = (np.arange(SKETCH) + 0.5) * self._horizon / SKETCH
        rows = np.rint(np.interp(wanted, time, np.arange(len(time)))).astype(int)
        return np.array([np.vstack([run.state[rows].T, run.effort[rows].T]) for run in runs])

    def _entries(self, runs: Sequence[Performance]) -> Iterator[Entry]:
        joints, time = self.joints, runs[0].time - runs[0].time[0]
        step = max(float(time[-1]), TINY) / max(len(time) - 1, 1)
        stride = max(1, len(time) // SAMPLES)
        time = time[::stride]
        state = np.array([run.state[::stride].T for run in runs])
        reference = np.array([run.reference[::stride].T for run in runs])
        error = state - reference
        yield from self._error_entries(error[:, :joints], time)
        yield from self._step_entries(state[:, :joints], reference[:, :joints], time)

        velocity = np.array([run.state[:, joints:].T for run in runs])
        if velocity.shape[1] < joints:
            velocity = _rate(np.array([run.state[:, :joints].T for run in runs]), step)
        else:
            yield SPEED, 0.3, self._sums(_rms(error[:, joints:]), 2)
        coarse = velocity[..., ::stride]
        yield SPEED, 0.3, self._sums(_rms(coarse), 2)
        yield SPEED, 0.1, self._sums(np.abs(coarse).mean(axis=2), 1)
        yield SPEED, 0.3, self._peaks(coarse)
        acceleration = _rate(velocity, step)
        yield JERK, 0.25, self._sums(_rms(acceleration), 2)
        yield JERK, 0.4, self._sums(_rms(_rate(acceleration, step)), 2)
        acceleration = _rate(coarse, stride * step)
        yield JERK, 0.1, self._peaks(acceleration)
        yield JERK, 0.25, self._sums(_rms(_rate(acceleration, stride * step)), 2)

        effort = np.array([run.effort.T for run in runs])
        size = np.abs(effort)
        yield EFFORT, 0.65, _with_norm(_rms(effort), 2)
        yield EFFORT, 0.2, _with_norm(size.mean(axis=2), 1)
        # Holding a load against gravity can dwarf all that the gains change.
        yield EFFORT, 0.15, _with_norm(_rms(effort - effort.mean(axis=2, keepdims=True)), 2)
        yield PEAK_EFFORT, 1, _with_norm(size.max(axis=2), np.inf)
        rate = _rate(effort, step)
        yield EFFORT_RATE, 0.6, _with_norm(_rms(rate), 2)
        yield EFFORT_RATE, 0.2, _with_norm(np.abs(rate).mean(axis=2), 1)
        yield EFFORT_RATE, 0.2, _with_norm(_rms(_rate(effort[..., ::stride], stride * step)), 2)

    def _error_entries(self, error: Array, time: Vector) -> Iterator[Entry]:
        size, late = np.abs(error), time / self._horizon
        yield ERROR, 0.7, self._sums(_rms(error), 2)
        yield ERROR, 0.3, self._sums(size.mean(axis=2), 1)
        yield LATE_ERROR, 0.5, self._sums(size @ late / len(time), 1)
        yield LATE_ERROR, 0.2, self._sums(_rms(error * np.sqrt(late)), 2)
        yield LATE_ERROR, 0.2, self._sums(_rms(error[..., len(time) // 2 :]), 2)
        yield LATE_ERROR, 0.1, self._sums(_rms(error[..., len(time) * 9 // 10 :]), 2)
        yield PEAK_ERROR, 1, self._peaks(error)
        distance = np.concatenate(
            [np.linalg.norm(size[:, self._moved], axis=1, keepdims=True), size], axis=1
        )
        distance /= distance.max(axis=2, keepdims=True) + TINY
        for band in SETTLING_BANDS:
            outside = distance > band
            yield SETTLING, 0.2, time[-1 - outside[..., ::-1].argmax(axis=2)]
            yield SETTLING, 0.05, time[-1] * outside[:, :1].mean(axis=2)

    def _step_entries(self, position: Array, reference: Array, time: Vector) -> Iterator[Entry]:
        """Overshoot and pace, for the joints that are asked to go somewhere."""
        position, reference = position[:, self._moved], reference[:, self._moved]
        # The way to the reference counts as its first move, which covers a plain recovery.
        change = np.diff(reference, axis=2, prepend=position[..., :1])
        latest = np.maximum.accumulate((change != 0) * np.arange(len(time)), axis=2)
        heading = np.sign(np.take_along_axis(change, latest, axis=2))
        away = reference - position[..., :1]
        furthest = np.take_along_axis(away, np.abs(away).argmax(axis=2)[..., None], axis=2)
        span = np.abs(furthest) + TINY
        travels = change[..., 1:].any(axis=2, keepdims=True)
        past = heading * (position - reference) * ((latest > 0) | ~travels)
        progress = (position - position[..., :1]) * np.sign(furthest) / span
        beyond = np.maximum(progress - 1, 0)
        early = beyond[..., : len(time) * 3 // 5 + 1].max(axis=2)
        yield OVERSHOOT, 0.3, _with_norm(beyond.max(axis=2), np.inf)
        yield OVERSHOOT, 0.25, beyond.max(axis=2).mean(axis=1, keepdims=True)
        yield OVERSHOOT, 0.15, _with_norm(early, 1)
        yield OVERSHOOT, 0.3, _with_norm(np.maximum(past.max(axis=2), 0), np.inf)

        # Time spent short of a level, unlike the sample that crosses it, is smooth in the gains.
        reached = np.maximum.accumulate(progress, axis=2)
        begun = time[(change[..., 1:] != 0).argmax(axis=2)] if len(time) > 1 else 0.0
        short = {
            level: time[-1] * np.clip(0.5 + (level - reached) / 0.04, 0, 1).mean(axis=2)
            for level in (0.1, 0.5, 0.9)
        }
        yield RISE, 0.3, _with_norm(np.maximum(short[0.5] - begun, 0), 1)
        yield RISE, 0.35, _with_norm(np.maximum(short[0.9] - begun, 0), 1)
        yield RISE, 0.35, _with_norm(short[0.9] - short[0.1], 1)

    def _sums(self, each: Matrix, order: float) -> Matrix:
        """Return a norm over all the joints, over the moved and the held ones, and each one."""
        groups = [each]
        if 1 < self._moved.sum() < self.joints:
            groups.append(each[:, self._moved])
        if 1 < (~self._moved).sum():
            groups.append(each[:, ~self._moved])
        return np.column_stack([*(np.linalg.norm(g, order, axis=1) for g in groups), each])

    def _peaks(self, signal: Array) -> Matrix:
        return self._sums(np.abs(signal).max(axis=2), np.inf)


def _variant_shares(width: int) -> Vector:
    """The first variant is the whole robot's, and is the likeliest."""
    shares = np.full(width, 0.6 / width)
    shares[0] += 0.4
    return shares


def _with_norm(each: Matrix, order: float) -> Matrix:
    return np.column_stack([np.linalg.norm(each, order, axis=1), each])


def _rms(signal: Array) -> Matrix:
    rms: Matrix = np.sqrt(np.einsum("rct,rct->rc", signal, signal) / signal.shape[2])
    return rms


def _rate(signal: Array, step: float) -> Array:
    return np.diff(signal, axis=2) / step if signal.shape[2] > 1 else np.zeros_like(signal)
