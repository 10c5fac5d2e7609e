"""Time-response metrics that a judge might notice: error norms, overshoot, settling, effort.

Every metric is an amplitude or a time, and is never negative. Signals are arrays of
(runs, outputs or actuators, samples).
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, groupby

import numpy as np

from hpl_ros.common.arrays import Array, Indices, Matrix, Vector, as_float32
from hpl_ros.learners.taste import criteria
from hpl_ros.learners.taste.criteria import Criterion
from hpl_ros.performance import Performance

METRIC_SAMPLES = 180  # a longer run is decimated to about this many
PATH_SAMPLES = 60
RUNS_PER_BATCH = 64
SETTLING_BANDS = (0.02, 0.05, 0.1, 0.2)
TINY = 1e-12
WHOLE_ROBOT = "(all)"

# One metric for the whole robot, for the moved and the held joints, and for each joint.
Variants = tuple[Matrix, Matrix, Matrix]
VARIANT_SHARES = np.array([0.5, 0.35, 0.15])
# A metric's criterion, its share of that criterion's prior weight, and its values.
Entry = tuple[Criterion, float, Variants]


class MetricSet:
    """Measures performances like the given one, whatever their length and sample rate.

    Attributes:
        criteria, shares: each metric's criterion, and its share of that criterion's prior weight.
        channels: for each criterion, the columns of its first metric, joint by joint.
        names: each metric's formula and subject, which mean the same on any robot.
        parts: for each metric of several joints, the columns of those joints' own.

    Args:
        timed: whether performances differ in length, so that their duration is a metric.
    """

    def __init__(self, start: Performance, timed: bool = False) -> None:
        self.signals, self._timed = start.signals, timed
        self._outputs, self._rates = start.signals.outputs, start.signals.rates
        self._horizon = max(float(start.time[-1] - start.time[0]), TINY)
        travel = np.ptp(start.reference[:, self._outputs], axis=0)
        if not travel.any():
            travel = np.abs(start.error[0, self._outputs])
        self._moved = travel >= 0.05 * travel.max()
        self.criteria: list[Criterion] = []
        self.channels: dict[Criterion, range] = {}
        self.names: list[tuple[str, str]] = []
        self.parts: dict[int, Indices] = {}
        shares: list[float] = []
        formulas = Counter[Criterion]()
        for criterion, share, variants in self._entries([start]):
            widths = [values.shape[1] for values in variants]
            parts = np.repeat(VARIANT_SHARES / np.maximum(widths, 1), widths)
            parts[0] += 1 - parts.sum()
            shares.extend(share * parts)
            formulas[criterion] += 1
            self._name(f"{criterion.minimise_label} {formulas[criterion]}", criterion, widths)
            self.criteria += [criterion] * len(parts)
            self.channels.setdefault(criterion, range(len(shares) - widths[2], len(shares)))
        self.shares = np.array(shares)

    def measure(self, runs: Sequence[Performance]) -> Matrix:
        """Return (runs, metrics)."""
        rows = []
        for _, group in groupby(runs, key=lambda run: run.time.tobytes()):
            alike = list(group)
            for first in range(0, len(alike), RUNS_PER_BATCH):
                entries = self._entries(alike[first : first + RUNS_PER_BATCH])
                rows.append(np.hstack([part for *_, variants in entries for part in variants]))
        return np.vstack(rows).astype(float)

    def paths(self, runs: Sequence[Performance]) -> Array:
        """Return the resampled paths, (runs, PATH_SAMPLES, states)."""
        return np.array([run.state[self._rows(run, PATH_SAMPLES)] for run in runs])

    def changes(self, runs: Sequence[Sequence[Performance]], weights: Vector) -> Matrix:
        """Return each candidate less the first, as a row whose norm is a relative change.

        Each candidate has a run in every scenario. Sizes are those of the first scenario.
        """
        parts, size = [], None
        for scenario in np.flatnonzero(weights).tolist():
            sampled = [
                (each[scenario], self._rows(each[scenario], METRIC_SAMPLES)) for each in runs
            ]
            error = as_float32([run.state[at] - run.reference[at] for run, at in sampled])
            effort = as_float32([run.effort[at] for run, at in sampled])
            rate = np.diff(effort, axis=1, prepend=effort[:, :1])
            signals = np.concatenate([error, effort - effort[0].mean(axis=0), rate], axis=2)
            if size is None:
                size = np.linalg.norm(signals[0], axis=0)
                size = (size + 1e-3 * np.median(size) + TINY) * len(size) ** 0.5
            change = (signals - signals[0]) * as_float32(weights[scenario] ** 0.5 / size)
            parts.append(change.reshape(len(runs), -1))
        return np.hstack(parts).astype(float)

    def _name(self, formula: str, criterion: Criterion, widths: list[int]) -> None:
        """Add the names and the parts of one formula's variants."""
        joints = self.signals.names("effort" if criterion in criteria.EFFORTS else "output")
        if widths[2] != len(joints):
            joints = list(compress(joints, self._moved))[: widths[2]]
        first = len(self.names)
        own = first + 1 + widths[1] + np.arange(len(joints))
        self.parts[first] = own
        if widths[1]:
            self.parts |= {first + 1: own[self._moved], first + 2: own[~self._moved]}
        subjects = [WHOLE_ROBOT, *("(moved)", "(held)")[: widths[1]], *joints]
        self.names += [(formula, subject) for subject in subjects]

    def _rows(self, run: Performance, count: int) -> Indices:
        """Return evenly timed rows, over as long as the start took."""
        wanted = run.time[0] + (np.arange(count) + 0.5) * self._horizon / count
        return np.asarray(np.searchsorted(run.time[:-1], wanted))

    def _entries(self, runs: Sequence[Performance]) -> Iterator[Entry]:
        outputs, time = self._outputs, runs[0].time - runs[0].time[0]
        step = max(float(time[-1]), TINY) / max(len(time) - 1, 1)
        stride = max(1, len(time) // METRIC_SAMPLES)
        time = as_float32(time[::stride])
        full_rate = as_float32([run.state.T for run in runs])
        state = np.ascontiguousarray(full_rate[..., ::stride])
        reference = as_float32([run.reference[::stride].T for run in runs])
        error = state - reference
        yield from self._errors(error[:, outputs], time)
        moved = np.arange(state.shape[1])[outputs][self._moved]
        yield from _step_response(state[:, moved], reference[:, moved], time)
        velocity, rate_error = full_rate[:, self._rates], error[:, self._rates]
        if velocity.shape[1] != len(self._moved):
            velocity, rate_error = (
                _rate(full_rate[:, outputs], step),
                _rate(error[:, outputs], stride * step),
            )
        yield from self._motion(velocity, rate_error, step, stride)
        if self.signals.effort:
            yield from _efforts(as_float32([run.effort.T for run in runs]), step, stride)
        if self._timed:
            yield criteria.DURATION, 1, _total_first(np.full((len(runs), 1), np.ptp(runs[0].time)))

    def _errors(self, error: Array, time: Vector) -> Iterator[Entry]:
        size, late = np.abs(error), time / self._horizon
        yield criteria.ERROR, 0.55, self._norms(_rms(error), 2)
        yield criteria.ERROR, 0.25, self._norms(size.mean(axis=2), 1)
        yield criteria.ERROR, 0.15, self._norms(np.sqrt(size).mean(axis=2) ** 2, 1)
        for third in np.array_split(error, min(3, len(time)), axis=2)[:2]:
            yield criteria.ERROR, 0.08, self._norms(_rms(third), 2)
        yield criteria.LATE_ERROR, 0.5, self._norms(size @ late / len(time), 1)
        yield criteria.LATE_ERROR, 0.2, self._norms(_rms(error * np.sqrt(late)), 2)
        yield criteria.LATE_ERROR, 0.2, self._norms(_rms(error[..., len(time) // 2 :]), 2)
        yield criteria.LATE_ERROR, 0.1, self._norms(_rms(_tail(error)), 2)
        yield criteria.PEAK_ERROR, 1, self._peaks(error)

        peak = size.argmax(axis=2)[..., None]
        rebound = -np.sign(np.take_along_axis(error, peak, axis=2)) * error
        rebound = np.maximum(rebound, 0) * (np.arange(len(time)) > peak)
        yield criteria.OVERSHOOT, 0.1, self._peaks(rebound)
        yield criteria.OVERSHOOT, 0.1, self._norms(_rms(rebound), 2)

        together = np.linalg.norm(size[:, self._moved], axis=1, keepdims=True)
        distance = np.concatenate([together, size], axis=1)
        distance /= distance.max(axis=2, keepdims=True) + TINY
        envelope = np.maximum.accumulate(distance[..., ::-1], axis=2)
        for band in SETTLING_BANDS:
            yield (
                criteria.SETTLING,
                0.2,
                _total_first(time[-1] * _share_above(envelope, band, band / 5)),
            )
            yield (
                criteria.SETTLING,
                0.05,
                _total_first(time[-1] * _share_above(distance[:, :1], band, band / 5)),
            )

    def _motion(
        self, velocity: Array, rate_error: Array, step: float, stride: int
    ) -> Iterator[Entry]:
        coarse = np.ascontiguousarray(velocity[..., ::stride])
        yield criteria.SPEED, 0.4, self._norms(_rms(rate_error), 2)
        yield criteria.SPEED, 0.4, self._norms(_rms(coarse), 2)
        yield criteria.SPEED, 0.2, self._norms(np.abs(coarse).mean(axis=2), 1)
        yield criteria.PEAK_SPEED, 1, self._peaks(coarse)
        # Offset, so that a ratio of two of these stays moderate when both runs come to rest.
        yield (
            criteria.RINGING,
            1,
            _norms(0.3 + _rms(_tail(rate_error)) / (_rms(rate_error) + TINY), np.inf),
        )
        acceleration = _rate(velocity, step)
        yield criteria.JERK, 0.25, self._norms(_rms(acceleration), 2)
        yield criteria.JERK, 0.4, self._norms(_rms(_rate(acceleration, step)), 2)
        acceleration = _rate(coarse, stride * step)
        yield criteria.JERK, 0.1, self._peaks(acceleration)
        yield criteria.JERK, 0.25, self._norms(_rms(_rate(acceleration, stride * step)), 2)

    def _norms(self, each: Matrix, order: float) -> Variants:
        if self._moved.all():
            return _norms(each, order)
        groups = [_norm(each[:, part], order) for part in (self._moved, ~self._moved)]
        return _norm(each, order), np.hstack(groups), each

    def _peaks(self, signal: Array) -> Variants:
        return self._norms(np.abs(signal).max(axis=2), np.inf)


def _step_response(position: Array, reference: Array, time: Vector) -> Iterator[Entry]:
    """Overshoot and rise time, of the outputs whose reference moves."""
    # The way to the reference counts as its first move, which covers a plain recovery.
    change = np.diff(reference, axis=2, prepend=position[..., :1])
    moves = change != 0
    latest = np.maximum.accumulate(moves * np.arange(len(time)), axis=2)
    direction = np.sign(np.take_along_axis(change, latest, axis=2))
    counts = (latest > 0) | (latest[..., -1:] == 0)
    overshoot = np.maximum(direction * (position - reference) * counts, 0)
    yield criteria.OVERSHOOT, 0.15, _norms(overshoot.max(axis=2), np.inf)
    yield criteria.OVERSHOOT, 0.1, _norms(_rms(overshoot), 2)

    away = reference - position[..., :1]
    span = np.take_along_axis(away, np.abs(away).argmax(axis=2)[..., None], axis=2)
    along, square = (position - position[..., :1]) * span, span**2 + TINY
    # First as if the joints made one move together.
    together = along.sum(axis=1, keepdims=True) / square.sum(axis=1, keepdims=True)
    reached = np.maximum.accumulate(np.concatenate([together, along / square], axis=1), axis=2)
    beyond = np.maximum(reached[..., -1] - 1, 0)
    yield criteria.OVERSHOOT, 0.15, _total_first(beyond)
    yield criteria.OVERSHOOT, 0.15, _total_first(_norm(beyond[:, 1:], np.inf))
    yield criteria.OVERSHOOT, 0.15, _total_first(_norm(beyond[:, 1:], 1))
    yield criteria.OVERSHOOT, 0.1, _total_first(np.maximum(reached[..., len(time) * 3 // 5] - 1, 0))

    step_time = time[(latest > 0).any(axis=1).argmax(axis=1)][:, None]
    time_to = {
        part: time[-1] * (1 - _share_above(reached, part, 0.02)) for part in (0.1, 0.5, 0.7, 0.9)
    }
    for share, part in ((0.2, 0.5), (0.2, 0.7), (0.3, 0.9)):
        yield criteria.RISE, share, _total_first(np.maximum(time_to[part] - step_time, 0))
    yield criteria.RISE, 0.3, _total_first(np.maximum(time_to[0.9] - time_to[0.1], 0))


def _efforts(effort: Array, step: float, stride: int) -> Iterator[Entry]:
    size, rate = np.abs(effort), _rate(effort, step)
    # Holding a load against gravity can dwarf all that the gains change.
    yield criteria.EFFORT, 0.3, _norms(_rms(effort - effort.mean(axis=2, keepdims=True)), 2)
    yield criteria.EFFORT, 0.5, _norms(_rms(effort), 2)
    yield criteria.EFFORT, 0.2, _norms(size.mean(axis=2), 1)
    yield criteria.PEAK_EFFORT, 1, _norms(size.max(axis=2), np.inf)
    yield criteria.EFFORT_RATE, 0.6, _norms(_rms(rate), 2)
    yield criteria.EFFORT_RATE, 0.2, _norms(np.abs(rate).mean(axis=2), 1)
    yield criteria.EFFORT_RATE, 0.2, _norms(_rms(_rate(effort[..., ::stride], stride * step)), 2)


def _norms(each: Matrix, order: float) -> Variants:
    return _norm(each, order), each[:, :0], each


def _total_first(columns: Matrix) -> Variants:
    """The first column is already the whole robot's."""
    return columns[:, :1], columns[:, :0], columns[:, 1:]


def _norm(each: Matrix, order: float) -> Matrix:
    norm: Matrix = each.max(axis=1) if order == np.inf else (each**order).sum(axis=1) ** (1 / order)
    return norm[:, None]


def _share_above(signal: Array, level: float, width: float) -> Matrix:
    """Return the share of samples above a level, softened over +-width to be continuous."""
    near = np.minimum(np.maximum(signal - (level - width), 0), 2 * width)
    share: Matrix = np.einsum("rct->rc", near) / (2 * width * signal.shape[2])
    return share


def _rms(signal: Array) -> Matrix:
    rms: Matrix = np.sqrt(np.einsum("rct,rct->rc", signal, signal) / signal.shape[2])
    return rms


def _tail(signal: Array) -> Array:
    return signal[..., signal.shape[2] * 9 // 10 :]


def _rate(signal: Array, step: float) -> Array:
    return np.diff(signal, axis=2) / step if signal.shape[2] > 1 else np.zeros_like(signal)
