"""Where a manoeuvre wants the joints to be, and how a timing changes when they get there."""

from itertools import pairwise
from typing import Protocol

import numpy as np
from numpy.polynomial import polynomial

from hpl_ros.common.arrays import Array, Vector
from hpl_ros.errors import InvalidInput
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.robot.recording.positions import recorded_positions
from hpl_ros.robot.spec.task import ManoeuvreSpec, RecordingSpec, per_joint

# duration_N multiplies the time that move N takes. blend starts each smooth move earlier, by that
# share of the shorter of it and the one before. jerk picks the profile, from -1 to 1.
Timing = dict[str, float]

CLOSEST_WAYPOINTS = 1e-6  # seconds; the spline divides by powers of each interval


def _with_derivatives(shape: list[int]) -> Array:
    return np.array([np.pad(polynomial.polyder(shape, order), (0, order)) for order in range(3)])


# From 0 to 1 in unit time, with 3, 2 or 1 derivatives that vanish at both ends. The middle one has
# the least squared jerk. Each is a row of coefficients, then its two derivatives'.
_SEPTIC = _with_derivatives([0, 0, 0, 0, 35, -84, 70, -20])
_QUINTIC = _with_derivatives([0, 0, 0, 10, -15, 6, 0, 0])
_CUBIC = _with_derivatives([0, 0, 3, -2, 0, 0, 0, 0])


class ReferenceTrajectory(Protocol):
    """Attributes: `start`, the first positions; `timings`, the keys of a timing that it uses."""

    start: Vector
    timings: list[str]

    def end(self, timing: Timing) -> float:
        """Return when the reference comes to rest."""

    def sample(self, time: Vector, timing: Timing) -> Array:
        """Return (3, T, joints): positions, velocities and accelerations."""


def make_reference(body: RobotModel, spec: ManoeuvreSpec, key: str) -> ReferenceTrajectory:
    """Return the reference of a manoeuvre. `key` is its name in the task file, for errors."""
    start = per_joint(spec.start, body.joints, f"{key}.start", 0)
    if spec.recording:
        return _recorded(body, spec.recording, start, spec.duration, f"{key}.recording")
    if spec.waypoints:
        return _through_waypoints(body, spec, start, f"{key}.waypoints")
    return Moves(body, spec, start, f"{key}.moves")


class Moves:
    """Steps and rest-to-rest moves. They add up, so those that overlap blend."""

    def __init__(self, body: RobotModel, spec: ManoeuvreSpec, start: Vector, key: str) -> None:
        self.start, self._moves = start, spec.moves
        targets = [start]
        for number, move in enumerate(spec.moves):
            if number and move.at < spec.moves[number - 1].at:
                raise InvalidInput(f"{key}.{number} starts before the move above it. Swap them.")
            targets.append(per_joint(move.to, body.joints, f"{key}.{number}.to", targets[-1]))
        self._changes = np.diff(targets, axis=0)
        smooth = [number for number, move in enumerate(spec.moves, 1) if move.over]
        self.timings = [f"duration_{number}" for number in smooth]
        self.timings += ["blend"] * (1 in np.diff(smooth)) + ["jerk"] * bool(smooth)

    def end(self, timing: Timing) -> float:
        return max((at + over for at, over in self._schedule(timing)), default=0.0)

    def sample(self, time: Vector, timing: Timing) -> Array:
        jerk = timing.get("jerk", 0.0)
        profile = _QUINTIC + abs(jerk) * ((_CUBIC if jerk > 0 else _SEPTIC) - _QUINTIC)
        path = np.zeros((3, len(time), len(self.start)))
        arrivals = np.zeros((len(time) + 1, len(self.start)))
        arrivals[0] = self.start
        for (at, over), change in zip(self._schedule(timing), self._changes, strict=True):
            first, last = np.searchsorted(time, [at - 1e-9, at + over - 1e-9])
            arrivals[last] += change
            if over:
                powers = polynomial.polyvander((time[first:last] - at) / over, 7)
                progress = profile / [[1], [over], [over**2]] @ powers.T
                path[:, first:last] += progress[:, :, None] * change
        path[0] += np.cumsum(arrivals[:-1], axis=0)
        return path

    def _schedule(self, timing: Timing) -> list[tuple[float, float]]:
        """Return each move's start and length. Pauses keep their length, but for blending."""
        schedule = []
        shift = at = over = 0.0
        for number, move in enumerate(self._moves, 1):
            before, over = over, move.over * timing.get(f"duration_{number}", 1.0)
            shift -= timing.get("blend", 0.0) * min(before, over)
            at = max(at, move.at + shift)
            schedule.append((at, over))
            shift += over - move.over
        return schedule


class Curve:
    """A motion sampled evenly from time 0, as (3, T, joints). It holds its last position."""

    def __init__(self, time: Vector, path: Array) -> None:
        from scipy.interpolate import make_interp_spline

        self.start, self.timings = path[0, 0], ["duration_1"]
        self._end = float(time[-1])
        self._between = make_interp_spline(time, path, k=1, axis=1)

    def end(self, timing: Timing) -> float:
        return self._end * timing.get("duration_1", 1.0)

    def sample(self, time: Vector, timing: Timing) -> Array:
        stretch = timing.get("duration_1", 1.0)
        path: Array = self._between(np.minimum(time / stretch, self._end))
        path[1:, time > self.end(timing)] = 0
        path /= stretch ** np.arange(3.0)[:, None, None]
        return path


def _through_waypoints(body: RobotModel, spec: ManoeuvreSpec, start: Vector, key: str) -> Curve:
    """The quintic spline from rest to rest, which passes through them with the least jerk."""
    from scipy.interpolate import make_interp_spline

    positions = [start]
    for number, point in enumerate(spec.waypoints):
        positions.append(per_joint(point.to, body.joints, f"{key}.{number}.to", positions[-1]))
    times = np.array([0, *(point.at for point in spec.waypoints)])
    time = _even(times, body.dt, key)
    if np.diff(times).min() < CLOSEST_WAYPOINTS:
        raise InvalidInput(f"{key} has two times within a microsecond. Move them apart.")
    rest = [(1, 0 * start), (2, 0 * start)]
    spline = make_interp_spline(times, positions, k=5, bc_type=(rest, rest))
    return Curve(time, np.array([spline(time, order) for order in range(3)]))


def _recorded(
    body: RobotModel, spec: RecordingSpec, start: Vector, duration: float, key: str
) -> Curve:
    """Differences magnify a recording's noise, so they are taken after a Gaussian filter."""
    from scipy.interpolate import PchipInterpolator
    from scipy.ndimage import gaussian_filter1d

    times, positions = recorded_positions(body, spec, start, key)
    if times[-1] > duration + body.dt / 2:
        raise InvalidInput(
            f"{key} lasts {times[-1]:g} s, which is more than the duration of {duration:g} s. "
            "Lengthen the duration or, if its times are not seconds, set its time_unit."
        )
    time = _even(times, body.dt, key)
    position = PchipInterpolator(times, positions)(time)
    if spec.smoothing:
        position = gaussian_filter1d(position, spec.smoothing / time[1], axis=0, mode="nearest")
    velocity = np.gradient(position, time[1], axis=0)
    return Curve(time, np.array([position, velocity, np.gradient(velocity, time[1], axis=0)]))


def _even(times: Vector, dt: float, key: str) -> Vector:
    """Return times about a period apart, from 0 to the last of these."""
    for late, early in pairwise(times):
        if early <= late:
            raise InvalidInput(f"{key} has the time {early:g} after {late:g}. Times must rise.")
    return np.linspace(0, times[-1], max(round(times[-1] / dt), 2) + 1)
