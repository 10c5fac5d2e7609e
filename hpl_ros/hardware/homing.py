"""The way home from wherever a robot was stopped, along the paths that the task file gives."""

from itertools import pairwise

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.hardware.config import HardwareConfig

PATH_TOLERANCE = 0.005  # rad or m, by which straight lines may cut a manoeuvre's curves


class HomingPaths:
    """Lines in joint space that end at home: each manoeuvre backwards, and the way back from it.

    Build it outside the control loop, since that takes a few milliseconds.
    """

    def __init__(self, config: HardwareConfig) -> None:
        self._config, home = config, config.home
        self._paths: list[Matrix] = []
        # Somebody has their hands on a robot that is reset manually.
        for scenario in config.scenarios if config.spec.reset == "home" else ():
            plan = config.task.plan(scenario=scenario)
            poses = np.vstack([plan.initial, plan.reference])[:, : len(home)]
            poses = np.where(np.isin(config.body.joints, config.body.actuators), poses, home)
            self._paths += [np.vstack([_corners(poses)[::-1], home])]
            self._paths += [np.vstack([poses[-1], *config.via, home])]

    def refusal(self, state: Vector) -> str | None:
        """Return why control may not begin in this state, or None if it may."""
        config, (position, velocity) = self._config, state.reshape(2, -1)
        position = position + config.free_shift(config.home - position)
        if self.way_home(position) is None:
            i = int(np.argmax(np.abs(position - config.home) > config.capture))
            where = (
                f"{config.body.joints[i]} is not within {config.capture[i]:g} of {config.home[i]:g}"
            )
            return where + ", and the robot is not on the task's path" * bool(self._paths)
        for i in np.flatnonzero(np.abs(velocity) > config.capture_speed).tolist():
            return f"{config.body.joints[i]} is moving faster than {config.capture_speed[i]:g}"
        return config.body.limits.reason(state)

    def way_home(self, position: Vector) -> list[Vector] | None:
        """Return the poses to go through, or None if the robot is near no path.

        They count the turns of endless joints as the task does, which `position` need not.
        """
        config = self._config
        ways = [[config.home]]
        for path in self._paths:
            for number, (start, end) in enumerate(pairwise(path)):
                turned = position + config.free_shift((start + end) / 2 - position)
                ways.append([_nearest(turned[None], start, end)[0], *path[number + 1 :]])
        away = position - np.array([way[0] for way in ways])
        distance = np.abs([each - config.free_shift(each) for each in away]) / config.capture
        furthest = distance.max(axis=1)
        best = 0 if furthest[0] <= 1 else int(furthest.argmin())
        return ways[best] if furthest[best] <= 1 else None


def _nearest(poses: Matrix, start: Vector, end: Vector) -> Matrix:
    """Return the point of a line segment that is nearest to each pose."""
    line = end - start
    share = np.clip((poses - start) @ line / max(float(line @ line), 1e-18), 0, 1)
    return np.asarray(start + share[:, None] * line)


def _corners(poses: Matrix) -> Matrix:
    """Return few poses whose lines stay near all of them, by the Douglas-Peucker method."""
    kept, spans = {0, len(poses) - 1}, [(0, len(poses) - 1)]
    while spans:
        first, last = spans.pop()
        part = poses[first : last + 1]
        errors = np.abs(part - _nearest(part, part[0], part[-1])).max(axis=1)
        if errors.max() > PATH_TOLERANCE:
            kept.add(worst := first + int(errors.argmax()))
            spans += [(first, worst), (worst, last)]
    return poses[sorted(kept)]
