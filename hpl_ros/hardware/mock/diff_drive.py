"""The example's differential-drive robot, and the law by which its follower steers."""

import math
from collections import deque

import numpy as np

from hpl_ros.hardware.ros_trial.plan import PlannedPath, PlanTracker

PERIOD = 0.05  # seconds
SUBSTEPS = 5
TRACK = 0.35  # m between the wheels
WHEEL_SPEED_LIMIT = 1.2  # m/s
WHEEL_ACCELERATION_LIMIT = 2.5  # m/s^2
WHEEL_LAG = 0.2  # seconds, the time constant of each wheel's speed loop
DELAY_PERIODS = 2
COMMAND_TIMEOUT_PERIODS = 10  # without a command for so long, the wheels stop
SLIP = 0.01  # the standard deviation of a wheel's speed over the ground, as a share of its own
GOAL_TOLERANCE = 0.05  # m
APPROACH_RATE = 2.0  # 1/s; near the goal, the speed is this times the distance left


class DiffDrive:
    """A unicycle with v = (right + left) / 2 and w = (right - left) / TRACK, on lagging wheels.

    Attributes:
        pose: x and y in m, and the yaw in rad.
        twist: v in m/s, and w in rad/s.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self.reset()

    def reset(self) -> None:
        self.pose, self.twist, self._wheels = (0.0, 0.0, 0.0), (0.0, 0.0), [0.0, 0.0]
        self._command, self._age = (0.0, 0.0), 0
        self._delayed = deque([(0.0, 0.0)] * DELAY_PERIODS)

    def command(self, v: float, w: float) -> None:
        if math.isfinite(v) and math.isfinite(w):
            self._command, self._age = (v, w), 0

    def step(self) -> None:
        """Advance by PERIOD."""
        self._age += 1
        self._delayed.append(self._command if self._age <= COMMAND_TIMEOUT_PERIODS else (0.0, 0.0))
        (v, w), dt, (x, y, yaw) = self._delayed.popleft(), PERIOD / SUBSTEPS, self.pose
        targets = [_clipped(v + side * w * TRACK / 2, WHEEL_SPEED_LIMIT) for side in (-1, 1)]
        grip = (1 + SLIP * self._rng.standard_normal(2)).tolist()
        for _ in range(SUBSTEPS):
            self._wheels = [
                speed + dt * _clipped((target - speed) / WHEEL_LAG, WHEEL_ACCELERATION_LIMIT)
                for speed, target in zip(self._wheels, targets, strict=True)
            ]
            left, right = (speed * share for speed, share in zip(self._wheels, grip, strict=True))
            v, w = (left + right) / 2, (right - left) / TRACK
            x, y, yaw = x + dt * v * math.cos(yaw), y + dt * v * math.sin(yaw), yaw + dt * w
        self.pose, self.twist = (x, y, yaw), (v, w)


class PurePursuit:
    """w = turn_gain v k - turn_damping (measured w - v k), and v = speed / (1 + slowdown |k|).

    k = 2 sin(bearing) / distance is the curvature to a point `lookahead` m along the plan.
    """

    def __init__(self, plan: PlannedPath) -> None:
        self._plan, self._tracker = plan, PlanTracker(plan)

    def command(
        self, pose: tuple[float, float, float], turn_rate: float, parameters: dict[str, float]
    ) -> tuple[float, float] | None:
        """Return v in m/s and w in rad/s, or None at the goal."""
        (x, y, yaw), plan = pose, self._plan
        left = self._tracker.nearest(x, y).remaining
        if left < GOAL_TOLERANCE:
            return None
        beyond = max(parameters["lookahead"] - left, 0)
        ahead = plan.at(plan.lengths[-1] - left + parameters["lookahead"])
        dx = ahead[0] + beyond * math.cos(plan.yaws[-1]) - x
        dy = ahead[1] + beyond * math.sin(plan.yaws[-1]) - y
        curvature = 2 * math.sin(math.atan2(dy, dx) - yaw) / math.hypot(dx, dy)
        v = min(
            parameters["speed"] / (1 + parameters["slowdown"] * abs(curvature)),
            APPROACH_RATE * left,
        )
        wanted = v * curvature
        return v, parameters["turn_gain"] * wanted - parameters["turn_damping"] * (
            turn_rate - wanted
        )


def _clipped(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
