"""A mobile robot's plan, and where the robot is along it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from hpl_ros.common.arrays import Matrix, Vector

SPACING = 0.05  # m between the poses of a plan that is made from points; a costmap's usual cell
MOST_POSES = 20_000
SEARCH_WINDOW = 0.5  # m along the plan, either way from where the robot last was


def turned(points: Matrix, angle: float) -> Matrix:
    """Return (N, 2) points, turned anticlockwise about the origin."""
    cos, sin = np.cos(angle), np.sin(angle)
    return np.asarray(points @ np.array([[cos, sin], [-sin, cos]]))


@dataclass(frozen=True)
class PlanPoint:
    """The point of a plan that is nearest to a robot.

    Attributes:
        yaw: the plan's direction there, in rad.
        offset: the robot's distance from it in m, positive to the left.
        remaining: the length of the plan beyond it, in m.
    """

    x: float
    y: float
    yaw: float
    offset: float
    remaining: float


class PlannedPath:
    """A polyline, in a frame.

    Attributes:
        points: (N, 2) in m, no two neighbours alike.
        lengths: (N,) the distance to each along the line.
        yaws: (N,) the direction from each to the next.
    """

    def __init__(self, points: ArrayLike, frame: str = "") -> None:
        """There must be two different points."""
        given = np.asarray(points, dtype=float)
        self.points: Matrix = given[np.append(True, np.diff(given, axis=0).any(axis=1))]
        self.frame, self.legs = frame, np.diff(self.points, axis=0)
        self.lengths: Vector = np.append(0, np.cumsum(np.linalg.norm(self.legs, axis=1)))
        yaws = np.unwrap(np.arctan2(self.legs[:, 1], self.legs[:, 0]))
        self.yaws: Vector = np.append(yaws, yaws[-1])

    @classmethod
    def through(cls, points: ArrayLike, frame: str = "") -> "PlannedPath":
        """Return the natural cubic spline through points, with poses about SPACING apart."""
        knots = cls(points)
        spline = CubicSpline(knots.lengths, knots.points, bc_type="natural")
        count = min(int(knots.lengths[-1] / SPACING) + 2, MOST_POSES)
        return cls(spline(np.linspace(0, knots.lengths[-1], count)), frame)

    def placed(self, x: float, y: float, yaw: float) -> "PlannedPath":
        """Return this path, turned by `yaw` about its origin, and moved to (x, y)."""
        return PlannedPath(turned(self.points, yaw) + np.array([x, y]), self.frame)

    def at(self, length: float) -> Vector:
        """Return the point at a distance along the line, or its nearer end."""
        return np.array([np.interp(length, self.lengths, column) for column in self.points.T])


class PlanTracker:
    """Finds the nearest point for each position of a run in turn.

    It looks only near the last one, so a plan may cross itself or end where it began.
    """

    def __init__(self, plan: PlannedPath) -> None:
        self.plan = plan
        self._last: tuple[Vector, float] | None = None

    def nearest(self, x: float, y: float) -> PlanPoint:
        plan, here = self.plan, np.array([x, y])
        sizes, from_start = np.diff(plan.lengths), here - plan.points[:-1]
        shares = np.clip((from_start * plan.legs).sum(axis=1) / sizes**2, 0, 1)
        gaps = from_start - shares[:, None] * plan.legs
        distances, along = np.linalg.norm(gaps, axis=1), plan.lengths[:-1] + shares * sizes
        if self._last is None:
            earliest = np.argmax(distances <= distances.min() + SEARCH_WINDOW / 2)
            self._last = here, along[earliest]
        window = SEARCH_WINDOW + 2 * np.linalg.norm(here - self._last[0])
        near = (plan.lengths[1:] >= self._last[1] - window) & (
            plan.lengths[:-1] <= self._last[1] + window
        )
        i = np.argmin(np.where(near, distances, np.inf))
        self._last = here, along[i]
        left = plan.legs[i, 0] * gaps[i, 1] - plan.legs[i, 1] * gaps[i, 0]
        offset = np.copysign(distances[i], left)
        values = (*(here - gaps[i]), plan.yaws[i], offset, plan.lengths[-1] - along[i])
        return PlanPoint(*map(float, values))
