"""The view of a plant whose shape is unknown."""

import numpy as np
from PyQt5.QtCore import QLineF, QRectF, Qt
from PyQt5.QtGui import QPainter

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.judging.scales import SteadyScale
from hpl_ros.judging.scene import DrawnRun, Scene
from hpl_ros.panel.render import marks
from hpl_ros.panel.render.renderer import RunsBySide, Size
from hpl_ros.panel.widgets.theme import FAINT, LINE, SIDES, pen
from hpl_ros.robot.spec.task import PushSpec

TOP = 60  # pixels, as are the next three
MARGIN = 20
PITCH = 34
OVERLAID_PITCH = 7


class Gauges:
    """A rail for each position, with its target."""

    extent = 1.0

    def __init__(self, scene: Scene) -> None:
        self._columns = scene.positions
        self._signals = [scene.signals.state[i] for i in self._columns]
        self._scales = [SteadyScale() for _ in self._signals]

    def prepare(self, runs: list[DrawnRun], scenario: str) -> None:
        whole = [drawn for drawn in runs if not drawn.run.aborted] or runs
        values = np.vstack([part for drawn in whole for part in (drawn.pose, drawn.target)])
        found = zip(self._scales, values.min(axis=0), values.max(axis=0), strict=True)
        self._low, self._high = np.transpose([scale.holding((a, b)) for scale, a, b in found])

    def paint(
        self, painter: QPainter, size: Size, runs: RunsBySide, time: float, pushes: list[PushSpec]
    ) -> None:
        length, room = size[0] - 2 * MARGIN, size[1] - TOP - MARGIN
        count = max(1, min(len(self._signals), room // PITCH))
        heights = TOP + room * (np.arange(count) + 0.6) / count

        def seen(values: Vector) -> Matrix:
            share = np.clip((values - self._low) / (self._high - self._low), 0, 1)
            return np.column_stack([MARGIN + length * share[:count], heights])

        first = next(iter(runs.values()))
        values = first.run.state[first.row(time), self._columns]
        for signal, value, y in zip(self._signals, values, heights, strict=False):
            painter.setPen(pen(LINE, 3))
            painter.drawLine(QLineF(MARGIN, y, MARGIN + length, y))
            painter.setPen(pen(FAINT))
            above = QRectF(MARGIN, y - 24, length, 18)
            painter.drawText(above, Qt.AlignmentFlag.AlignLeft, signal.name)
            if len(runs) == 1:
                painter.drawText(above, Qt.AlignmentFlag.AlignRight, f"{value:.3g} {signal.unit}")
        if more := len(self._signals) - count:
            painter.drawText(MARGIN, size[1] - 6, f"The plots have the other {more}.")
        for place, (side, drawn) in enumerate(runs.items()):
            row, shift = drawn.row(time), OVERLAID_PITCH * (place - (len(runs) - 1) / 2)
            points = seen(drawn.pose[row]) + np.array([0, shift])
            targets = seen(drawn.target[row])
            for point, target in zip(points, targets, strict=True):
                marks.dot(painter, point, SIDES[side], 7)
                marks.trail(painter, np.array([[target[0], point[1]], point]), SIDES[side])
                marks.ring(painter, target, 9)
