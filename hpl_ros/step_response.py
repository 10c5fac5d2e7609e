"""Step-response metrics, move by move: overshoot, settling time and final error.

A move is a stretch in which one output's reference keeps going one way: a step, a smooth move,
or the way to a turning point. An initial offset is a step at time 0. A move is watched until the
next move of any output starts from rest, or a push begins or ends.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hpl_ros.common.arrays import Array, Indices, Mask, Matrix, Vector
from hpl_ros.performance import Performance

SETTLING_BAND = 0.02  # share of the move, either side of its target
SMALLEST_MOVE = 0.02  # share of the largest move in the same unit; less is ripple or noise
FINAL_SHARE = 0.1  # of the samples, over which the final error is taken
ROUNDING = 1e-12  # a reference that changes by less than this share of its size is at rest
TIME_DECIMALS = 9  # durations are rounded, so that 35 samples of 0.02 s are not more than 0.7 s


@dataclass(frozen=True, eq=False)
class StepResponse:
    """Each attribute is (..., outputs), the worst of an output's moves, and 0 if it has none.

    Attributes:
        overshoot: how far the output went past a target, as a share of that move.
        overshoot_distance: the same, in the output's unit.
        settling_time: seconds from the reference's arrival until the error stays in the band.
        settled: False if any move was still outside the band when its watch ended. That move
            counts with the time that it had, so `settling_time` is a lower bound.
        final_error: the RMS error over the last tenth of the samples, in the output's unit.
    """

    overshoot: Array
    overshoot_distance: Array
    settling_time: Array
    settled: Mask
    final_error: Array


@dataclass(frozen=True)
class _Move:
    """`size` has the move's sign. The reference changes in the samples `first` to `arrival`."""

    output: int
    size: float
    first: int
    arrival: int


class MoveWindows:
    """The moves of one performance's reference, and the samples in which each is watched.

    They also serve any other performance with the same reference, first state and pushes.
    """

    def __init__(self, run: Performance) -> None:
        self._time, outputs = run.time, run.signals.outputs
        units = np.array([signal.unit for signal in run.signals.state])[outputs]
        error = np.nan_to_num(run.output_error, posinf=0, neginf=0)
        self._reference = _unwrapped(run, units == "rad")
        # A live robot never starts exactly on its reference.
        is_offset = np.abs(error[:1]) > SMALLEST_MOVE * np.abs(error).max(axis=0, initial=0)
        path = np.vstack([self._reference[:1] + error[:1] * is_offset, self._reference])
        moves = _large([move for i, r in enumerate(path.T) for move in _moves(i, r)], units)

        samples = len(run.time)
        turns = {(move.output, move.arrival + 1) for move in moves}
        departures = np.unique([m.first for m in moves if (m.output, m.first) not in turns])
        pushes = np.sort(np.searchsorted(run.time, np.ravel(run.pushes) - 1e-9))
        self._windows: list[tuple[_Move, int, int]] = []
        for move, following in pairwise([*moves, _Move(-1, 0, samples, samples)]):
            end = min(_next(departures, move.arrival, samples), _next(pushes, move.first, samples))
            rest_end = end
            if following.output == move.output:
                # At a turning point the output peaks late, while the reference is on its way back.
                end, rest_end = min(end, following.arrival), min(end, following.first)
            self._windows.append((move, end, rest_end))

    def response(self, error: Array) -> StepResponse:
        """Measure `Performance.output_error`, or a stack of them: (..., T, outputs).

        T may be short, as after an abort. An error that is not a number is never in the band.
        """
        samples, shape = error.shape[-2], (*error.shape[:-2], error.shape[-1])
        share, distance, settling = np.zeros((3, *shape))
        settled = np.ones(shape, bool)
        with np.errstate(over="ignore", invalid="ignore"):
            for move, end, rest_end in self._windows:
                i, own = move.output, error[..., move.output]
                past = self._past_target(move, own, min(end, samples))
                distance[..., i] = np.maximum(distance[..., i], past)
                share[..., i] = np.maximum(share[..., i], past / abs(move.size))
                if min(rest_end, samples) - move.arrival > 1:
                    seconds, inside = self._settling(move, own[..., move.arrival : rest_end])
                    settling[..., i] = np.maximum(settling[..., i], seconds)
                    settled[..., i] &= inside
            tail = error[..., -1 - int(FINAL_SHARE * samples) :, :]
            final = np.sqrt(np.sum(tail**2, axis=-2) / max(tail.shape[-2], 1))
        return StepResponse(share, distance, settling, settled, final)

    def lateness(self, error: Array, output: int, deadline: float) -> tuple[Array, Array]:
        """Return two continuous measures of settling by a deadline, each the worst of the moves.

        With E(t) the largest |error| from t on, over the band, they are log E(deadline) and the
        integral of clip(log E, 0, 1) dt after it. The first is positive just if the deadline is
        missed. Unlike the settling time, neither jumps when a ripple touches the band.
        """
        excess, seconds = np.full(error.shape[:-2], -np.inf), np.zeros(error.shape[:-2])
        for move, _, rest_end in self._windows:
            size = np.abs(error[..., move.arrival : rest_end, output])
            if move.output == output and size.shape[-1] > 1:
                time = self._since_arrival(move)[: size.shape[-1]]
                due = np.searchsorted(time, deadline, side="right") - 1
                peaks = np.maximum.accumulate(size[..., due:][..., ::-1], axis=-1)
                with np.errstate(divide="ignore", over="ignore"):
                    envelope = np.log(peaks / (SETTLING_BAND * abs(move.size)))
                excess = np.maximum(excess, envelope[..., -1])
                seconds = np.maximum(seconds, envelope.clip(0, 1).sum(-1) * time[1])
        return excess, seconds

    def _past_target(self, move: _Move, error: Array, end: int) -> Array:
        """Return max(0, s (y - target)) over the samples before `end`, where s is the direction."""
        direction, watched = np.sign(move.size), slice(move.first, end)
        wanted = direction * self._reference[move.first : max(end, move.arrival + 1), move.output]
        still_to_go = (wanted.max() - wanted)[: max(end - move.first, 0)]
        return np.asarray((direction * error[..., watched] - still_to_go).max(axis=-1, initial=0))

    def _settling(self, move: _Move, error: Array) -> tuple[Array, Mask]:
        """Return when the error entered the band for good, and whether it did."""
        outside = ~(np.abs(error) <= SETTLING_BAND * abs(move.size))
        count = outside.shape[-1]
        entered = np.where(outside.any(axis=-1), count - outside[..., ::-1].argmax(axis=-1), 0)
        return self._since_arrival(move)[np.minimum(entered, count - 1)], ~outside[..., -1]

    def _since_arrival(self, move: _Move) -> Vector:
        time = self._time[move.arrival :]
        return np.asarray(np.round(time - time[0], TIME_DECIMALS))


def step_response(run: Performance) -> StepResponse:
    """Return the step-response metrics of one performance, each as (outputs,)."""
    return MoveWindows(run).response(run.output_error)


def _unwrapped(run: Performance, is_angle: Mask) -> Matrix:
    """Return the outputs' reference, less the whole turns by which it follows a wrapped angle."""
    outputs = run.signals.outputs
    angles = np.nan_to_num(run.state[:, outputs], posinf=0, neginf=0) * is_angle
    reference = np.nan_to_num(run.reference[:, outputs], posinf=0, neginf=0)
    of_state, of_reference = (
        np.rint(np.diff(each / (2 * np.pi), axis=0, prepend=each[:1] / (2 * np.pi)))
        for each in (angles, reference)
    )
    turns = np.cumsum(np.where(of_state == of_reference, of_state, 0), axis=0)
    return np.asarray(reference - 2 * np.pi * turns)


def _moves(output: int, path: Vector) -> list[_Move]:
    """Split (T + 1,) positions, the initial one and then the reference, into one-way stretches."""
    change = np.diff(path)
    direction = np.sign(change) * (np.abs(change) > ROUNDING * np.abs(path).max(initial=0))
    edges = np.flatnonzero(np.diff(direction, prepend=0, append=0)).tolist()
    return [
        _Move(output, float(path[after] - path[first]), first, after - 1)
        for first, after in pairwise(edges)
        if direction[first]
    ]


def _large(moves: list[_Move], units: Array) -> list[_Move]:
    """Drop ripple and noise. An output with no unit is compared only with itself."""
    groups = [str(units[move.output]) or move.output for move in moves]
    largest: dict[str | int, float] = {}
    for group, move in zip(groups, moves, strict=True):
        largest[group] = max(largest.get(group, 0.0), abs(move.size))
    return [
        move
        for group, move in zip(groups, moves, strict=True)
        if abs(move.size) >= SMALLEST_MOVE * largest[group]
    ]


def _next(events: Indices, sample: int, default: int) -> int:
    """Return the first of these sorted samples that comes after `sample`."""
    later = events[np.searchsorted(events, sample, side="right") :]
    return int(later[0]) if later.size else default
