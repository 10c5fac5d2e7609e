"""Joint states as they really come: in any order, from several publishers, late or not at all."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.hardware.freeze_detector import FreezeDetector
from hpl_ros.hardware.velocity_estimator import VelocityEstimator

if TYPE_CHECKING:
    from hpl_ros.hardware.config import HardwareConfig

CLOSEST_SAMPLES = 0.75  # periods; a robot may publish faster, and closer samples are skipped
LONGEST_PAUSE = 2.0  # seconds of real time for which a simulator's clock may stand still


@dataclass(frozen=True, eq=False)
class JointStateSample:
    """One JointState. `stamp` is by the robot's clock and `received` by ours, both in seconds."""

    received: float
    stamp: float
    names: Sequence[str]
    position: Sequence[float]
    velocity: Sequence[float]


@dataclass(frozen=True, eq=False)
class StateEstimate:
    """The whole state, all finite, at a time by the robot's clock.

    Attributes:
        state: (states,) with filtered velocities. A continuous joint's angle never jumps by a turn.
        measured: (states,) the same, with the velocities as they came, or zero if none came.
        reported: (joints,) the positions as the driver gave them.
    """

    time: float
    state: Vector
    measured: Vector
    reported: Vector

    @property
    def position(self) -> Vector:
        return self.state[: len(self.reported)]

    @property
    def velocity(self) -> Vector:
        return self.state[len(self.reported) :]


class JointStateMonitor:
    """Gathers samples into `latest`, and says when that cannot be trusted.

    Args:
        sim_clock: gives the time of /clock, with `use_sim_time`. Ages are then measured by it.
    """

    def __init__(
        self, config: "HardwareConfig", sim_clock: Callable[[], float] | None = None
    ) -> None:
        self.latest: StateEstimate | None = None
        self.freeze = FreezeDetector(config)
        self._config, self._sim_clock = config, sim_clock
        joints = len(config.home)
        self._raw = np.zeros((2, joints))
        # When each joint last came and, in the last column, the whole state: (received, stamp).
        self._times = np.full((2, joints + 1), -inf)
        self._shift = np.zeros(2 * joints)
        self._fault = (-inf, "")
        self._filter = VelocityEstimator(config)

    def take(self, sample: JointStateSample) -> None:
        now, body = sample.received, self._config.body
        # A gap is a fault even if this sample ends it before anyone has asked.
        if self.latest and (late := self._late(now)):
            self._fault = now, late
        theirs = [i for i, name in enumerate(sample.names) if name in body.joints]
        if not theirs:
            return
        ours = [body.joints.index(sample.names[i]) for i in theirs]
        parts = [sample.position] + [sample.velocity] * bool(self._config.has_velocity[ours].any())
        if any(len(part) != len(sample.names) for part in parts):
            self._fault = now, "the state came without its positions or velocities"
            return
        values = np.array(parts)[:, theirs]
        values[1:, ~self._config.has_velocity[ours]] = 0
        if not np.isfinite(values).all():
            name = sample.names[theirs[np.isfinite(values).all(axis=0).argmin()]]
            self._fault = now, f"the state of {name} was not a number"
            return
        self._raw[: len(parts), ours] = values
        self._times[:, ours] = [[now], [sample.stamp]]
        # The first joint's publisher keeps the time.
        if 0 in ours and self._times[0, :-1].min() > -inf:
            self._advance(sample)

    def doubt(self, now: float) -> str | None:
        """Return why the state is not to be trusted, or None if it is."""
        when, fault = self._fault
        if problem := fault if now - when <= self._config.stale else self._late(now):
            return problem
        if self.freeze.frozen.any():
            joint = self.freeze.frozen.argmax()
            name = self._config.body.joints[joint]
            if self._times[1, joint] < self._times[1, -1] - self._config.body.dt:
                return f"no new state of {name} came"
            return f"the state of {name} is frozen, or the joint is blocked"
        return None

    def robot_time(self, now: float) -> float:
        """Return the best estimate of the robot's clock, even if no state is coming."""
        received, stamp = self._times[:, -1].tolist()
        return float(max(self._sim_clock(), stamp) if self._sim_clock else stamp + now - received)

    def count_from(self, pose: Vector) -> None:
        """Add `config.free_shift` to the positions from now on, to bring them nearest to a pose."""
        assert self.latest is not None
        shift = self._config.body.at_rest(self._config.free_shift(pose - self.latest.position))
        if shift.any():
            self._shift = self._shift + shift
            state, measured = self.latest.state + shift, self.latest.measured + shift
            self.latest = replace(self.latest, state=state, measured=measured)

    def _advance(self, sample: JointStateSample) -> None:
        body, last = self._config.body, self.latest
        elapsed = sample.stamp - last.time if last else body.dt
        if 0 <= elapsed < CLOSEST_SAMPLES * body.dt:
            return
        if not 0 < elapsed <= self._config.stale:
            self._fault = sample.received, f"the state's time jumped by {1000 * elapsed:.0f} ms"
            self._filter, elapsed = VelocityEstimator(self._config), body.dt
        measured, reported = self._raw.copy(), self._raw[0].copy()
        if last and (angles := body.continuous[: len(reported)]).any():
            before = last.position - self._shift[: len(reported)]
            measured[0] += 2 * np.pi * np.rint((before - reported) / (2 * np.pi)) * angles
        state = self._filter(measured.ravel(), elapsed)
        self.freeze.update(measured, state, elapsed)
        shift = self._shift
        self.latest = StateEstimate(sample.stamp, state + shift, measured.ravel() + shift, reported)
        self._times[:, -1] = sample.received, sample.stamp

    def _late(self, now: float) -> str | None:
        ages, stale = now - self._times[0], self._config.stale
        if self._sim_clock:
            if ages.min() > LONGEST_PAUSE + stale:
                return f"no new state came for {LONGEST_PAUSE:g} s; is the simulator paused?"
            ages = max(self._sim_clock(), self._times[1].max()) - self._times[1]
        if ages.max() <= stale:
            return None
        some = ages[:-1].min() <= stale < ages[:-1].max()
        whose = f" of {self._config.body.joints[ages[:-1].argmax()]}" if some else ""
        return f"no new state{whose} came for {1000 * stale:.0f} ms"
