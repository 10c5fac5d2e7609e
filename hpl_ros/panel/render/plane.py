"""The view of a mobile robot from above, with its plan."""

from functools import lru_cache

import numpy as np
from PyQt5.QtCore import QLineF, QRectF, Qt
from PyQt5.QtGui import QPainter

from hpl_ros.common.arrays import Array, round_number
from hpl_ros.judging.parameter_scene import directions
from hpl_ros.judging.scales import SteadyScale
from hpl_ros.judging.scene import DrawnRun
from hpl_ros.panel.render import marks
from hpl_ros.panel.render.orbit_camera import OrbitCamera
from hpl_ros.panel.render.polygons import polygon
from hpl_ros.panel.render.renderer import RunsBySide, Size
from hpl_ros.panel.widgets.theme import FAINT, LINE, SIDES, TEXT, pen
from hpl_ros.robot.spec.task import PushSpec

TOP = 30  # pixels, as are the next four
EDGE = 12
SMALLEST_SQUARE = 28
FARTHEST = 50_000
ROBOT = np.array([[11, 0], [-8, 7], [-4, 0], [-8, -7]])
# An error much beyond this share of the view makes a path hard to recognise.
EXTENT_SHARE = 0.4
UPWARDS = np.array([1, -1])


class Plane:
    """x is to the right and y is up, at one scale. When zoomed in, it follows the robot."""

    def __init__(self, unit: str, camera: OrbitCamera) -> None:
        self._unit, self._camera = unit, camera
        self._scales = SteadyScale(), SteadyScale()
        self._headings = lru_cache(len(SIDES))(lambda drawn: directions(drawn.trail))
        self.extent = 1.0

    def prepare(self, runs: list[DrawnRun], scenario: str) -> None:
        whole = [drawn for drawn in runs if not drawn.run.aborted] or runs
        points = np.vstack([part for drawn in whole for part in (drawn.trail, drawn.path)])
        found = zip(self._scales, points.min(axis=0), points.max(axis=0), strict=True)
        ranges = np.array([scale.holding((low, high)) for scale, low, high in found])
        self._centre, self._spans = ranges.mean(axis=1), np.ptp(ranges, axis=1)
        self.extent = EXTENT_SHARE * float(np.linalg.norm(np.ptp(whole[0].path, axis=0))) or 1.0

    def paint(
        self, painter: QPainter, size: Size, runs: RunsBySide, time: float, pushes: list[PushSpec]
    ) -> None:
        room, zoom = np.subtract(size, (0, TOP)), self._camera.zoom_factor
        scale, first = (
            zoom * float(np.min((room - 2 * EDGE) / self._spans)),
            next(iter(runs.values())),
        )
        robot = first.trail[first.passed(time) - 1]
        centre = robot + (self._centre - robot) / max(zoom, 1) ** 2

        def seen(points: Array) -> Array:
            pixels: Array = room / 2 + (0, TOP) + scale * (points - centre) * UPWARDS
            return np.clip(pixels, -FARTHEST, FARTHEST)

        self._paint_grid(painter, size, seen(np.zeros(2)), scale)
        longest = max(runs.values(), key=lambda drawn: drawn.end)
        painter.setPen(pen(TEXT, alpha=170, dashed=True))
        painter.drawPolyline(polygon(seen(longest.path)))
        marks.ring(painter, seen(longest.path[-1]), 9)
        for side, drawn in runs.items():
            points, passed = seen(drawn.trail), drawn.passed(time)
            painter.setPen(pen(SIDES[side], alpha=110))
            painter.drawPolyline(polygon(points))
            marks.trail(painter, points[:passed], SIDES[side])
            marks.dot(painter, seen(drawn.path[passed - 1]), TEXT, 2.5)
            heading = self._headings(drawn)[passed - 1] * UPWARDS
            marks.turned(painter, ROBOT, points[passed - 1], heading, SIDES[side])

    def _paint_grid(self, painter: QPainter, size: Size, origin: Array, scale: float) -> None:
        step, (width, height) = round_number(SMALLEST_SQUARE / scale), size
        xs, ys = (
            np.arange(start % (step * scale), end, step * scale).tolist()
            for start, end in zip(origin, size, strict=True)
        )
        painter.setPen(pen(LINE, alpha=90))
        painter.drawLines(
            [QLineF(x, 0, x, height) for x in xs] + [QLineF(0, y, width, y) for y in ys]
        )
        painter.setPen(pen(FAINT))
        legend = f"dashed: the plan; a square: {step:g} {self._unit}"
        painter.drawText(
            QRectF(0, height - 22, width - 10, 20), Qt.AlignmentFlag.AlignRight, legend
        )
