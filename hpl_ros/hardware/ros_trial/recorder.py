"""Recording fields of topics through a run, and watching them against the task's limits."""

import math
from collections.abc import Callable
from dataclasses import astuple
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Matrix
from hpl_ros.common.message_fields import EntryAbsent, read_number, stamp_of
from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.faults import Fault, LimitBreach, RunFailure
from hpl_ros.hardware.ros_trial.config import PLAN_COLUMNS, RosTrialConfig
from hpl_ros.hardware.ros_trial.plan import PlannedPath, PlanTracker
from hpl_ros.hardware.ros_trial.recording import HeardRun


class TopicRecorder:
    """Give it every message. Call `watch` before a reset, `begin` before a run, and then `end`.

    `now` is always by the steady clock, which decides what is stale.

    Args:
        clock: returns the robot's time in seconds, by which a run is recorded.

    Attributes:
        latest: the last finite value of each column.
        plan: the latest, in the frame of the robot's position.
        run: what has been heard since `begin`. `watch` empties it.
    """

    def __init__(self, config: RosTrialConfig, clock: Callable[[], float]) -> None:
        self._config, self._clock = config, clock
        self.latest: dict[str, float] = {}
        self._heard: dict[str, tuple[float, float]] = {}  # by column: when, and with which stamp
        self._unreadable: dict[str, str] = {}
        self.run, self._ticked = HeardRun(config), (0.0, -math.inf)
        self._watching = self._recording = self._plan_is_final = False
        self._fault: Fault | None = None
        self._frame, self.plan, plan = "", config.plan, config.spec.plan
        self._plan_is_current = bool(config.plan) and not config.relative
        self._tracker: PlanTracker | None = None
        self._limits = {
            each.name: (config.columns[each.name], *each.limits)
            for each in config.signals.outputs
            if each.limits
        }
        if plan:
            self._limits["the distance from the plan"] = ("plan:offset", -plan.within, plan.within)
        self._within: set[str] = set()

    @property
    def elapsed(self) -> float:
        return self._clock() - self.run.began if self._recording else 0.0

    def hear(self, topic: str, message: Any, now: float) -> None:
        stamp, config = stamp_of(message), self._config
        for column, field in config.fields[topic].items():
            try:
                value = read_number(message, field)
            except InvalidInput as error:
                if not (isinstance(error, EntryAbsent) and column in self.latest):
                    self._unreadable[column] = f"{column}: {error}".strip()
                continue
            self._unreadable.pop(column, None)
            if not math.isfinite(value):
                if self._recording and column in config.measured:
                    self._fault = self._fault or RunFailure(f"{column} was {value}")
            # A dead driver's relay may repeat its last message.
            elif not stamp or stamp != self._heard.get(column, (0, 0))[1]:
                self._heard[column] = now, stamp
                self._take(column, value, stamp)
        if config.spec.plan and config.position[1] in config.fields[topic]:
            self._frame = message.header.frame_id if stamp and topic != "/tf" else ""
            self._locate()
        if self._watching:
            self._check_limits()

    def hear_plan(self, points: Matrix, frame: str) -> None:
        """Take a plan. A run keeps its first, since a later one would begin where the robot is."""
        if not self._plan_is_final and np.isfinite(points).all() and np.diff(points, axis=0).any():
            self.plan, self._tracker = PlannedPath(points, frame), None
            self._plan_is_current, self._plan_is_final = True, self._recording

    def doubt(self, now: float) -> str | None:
        """Return why what is heard cannot be relied on, if so."""
        stale, clock = self._config.stale, self._clock()
        if clock != self._ticked[0]:
            self._ticked = clock, now
        if now - self._ticked[1] > stale:
            return "the time on /clock does not advance"
        for problem in self._unreadable.values():
            return problem
        for column in self._config.measured:
            if now - self._heard.get(column, (-math.inf, 0))[0] > stale:
                return f"no new value of {column} came for {stale:g} s"
        frames = [self._frame.lstrip("/"), self.plan.frame.lstrip("/") if self.plan else ""]
        if all(frames) and frames[0] != frames[1]:
            return (
                f"the position is in the frame '{frames[0]}', but the plan is in '{frames[1]}'. "
                "Record a position in the plan's frame"
            )
        return None

    def watch(self) -> None:
        """Watch the limits. A reset may begin outside one, which counts once it is inside."""
        self._watching, self._fault, self._within = True, None, set()
        self.run = HeardRun(self._config)

    def begin(self) -> None:
        """Begin to record. Raise Fault if the robot is not where a run may begin."""
        config, self._tracker = self._config, None
        if config.plan and config.relative:
            pose = (self.latest[column] for column in [*config.position, config.heading[0]])
            self.plan, self._plan_is_current = config.plan.placed(*pose), True
            self._plan_is_final = True
        self._locate()
        if outside := self._outside():
            raise Fault(f"before the run, {next(iter(outside.values()))}")
        if config.plan and config.spec.plan:
            along = config.plan.lengths[-1] - self.latest["plan:remaining"]
            if along > config.spec.plan.within:
                raise Fault(f"before the run, the robot was {along:.3g} m along its plan")
        self._watching = self._recording = True
        self.run, self._within = (
            HeardRun(config, self._clock(), dict(self.latest)),
            set(self._limits),
        )

    def check(self, now: float) -> None:
        """Raise the Fault that ends a reset or a run, if there is one."""
        if self._watching and self._fault:
            raise self._fault
        if self._recording and (doubt := self.doubt(now)):
            raise RunFailure(doubt)
        if self.elapsed < 0:
            raise RunFailure("the time went backwards")

    def end(self) -> None:
        self.run.plan = self.plan
        # The next run may get a plan of its own, so this one must not abort it meanwhile.
        self._plan_is_current &= not self._plan_is_final
        self._watching = self._recording = self._plan_is_final = False

    def values(self) -> tuple[list[float], list[float]]:
        """Return the latest outputs, and their references."""
        outputs, latest = self._config.signals.outputs, self.latest
        sources = [each.reference or 0.0 for each in outputs]
        return (
            [latest.get(self._config.columns[each.name], 0.0) for each in outputs],
            [latest.get(each, 0.0) if isinstance(each, str) else each for each in sources],
        )

    def _take(self, column: str, value: float, stamp: float) -> None:
        if column.endswith((".yaw", ".roll")) and self._recording and column in self.latest:
            value += math.tau * round((self.latest[column] - value) / math.tau)
        self.latest[column] = value
        if self._recording:
            self.run.rows.setdefault(column, []).append((self._clock(), stamp, value))

    def _locate(self) -> None:
        position = [self.latest[each] for each in self._config.position if each in self.latest]
        if self.plan and self._plan_is_current and len(position) == 2:
            # A reset may move the robot to any part of the plan.
            if not (self._tracker and self._recording):
                self._tracker = PlanTracker(self.plan)
            self.latest.update(
                zip(PLAN_COLUMNS, astuple(self._tracker.nearest(*position)), strict=True)
            )
        else:
            for column in PLAN_COLUMNS:
                self.latest.pop(column, None)

    def _outside(self) -> dict[str, str]:
        return {
            name: f"{name} was {self.latest[column]:.3g}, outside [{low:g}, {high:g}]"
            for name, (column, low, high) in self._limits.items()
            if not low <= self.latest.get(column, low) <= high
        }

    def _check_limits(self) -> None:
        outside = self._outside()
        # The way back to the start need not keep to the plan.
        watched = (
            name for name, (column, *_) in self._limits.items() if column not in PLAN_COLUMNS
        )
        self._within.update(name for name in watched if name not in outside)
        for name in sorted(self._within.intersection(outside)):
            self._fault = self._fault or LimitBreach(outside[name])
