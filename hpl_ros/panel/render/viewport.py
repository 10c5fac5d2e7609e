"""One side's window on the scene, or every side's when they are overlaid."""

from dataclasses import dataclass, field

import numpy as np
from PyQt5.QtCore import QPoint, QRectF, Qt, pyqtSignal
from PyQt5.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PyQt5.QtWidgets import QWidget

from hpl_ros.judging.scene import DrawnRun
from hpl_ros.panel.render.orbit_camera import OrbitCamera
from hpl_ros.panel.render.renderer import Renderer, RunsBySide
from hpl_ros.panel.widgets.theme import ALERT, CARD, CENTRED, SIDES, TEXT, WINDOW, pen
from hpl_ros.robot.spec.task import PushSpec

# A push is often over in a few frames, so its arrow stays for at least this many seconds.
PUSH_SHOWN = 0.5
LEAST_EARLY_END = 0.1  # seconds by which a run must be shorter than another, to be called so
RADIANS_A_PIXEL = 0.008
NAMES: tuple[str, ...] = ("A", "B", "C", "D")
RECORDED = "Recording of an earlier run"


@dataclass
class ViewState:
    """All that the views share.

    Attributes:
        runs: the recorded performances.
        live: performances that are still going on, which are drawn at their latest sample.
        recorded: the sides that are marked as recordings of earlier runs.
        waiting_for: if not empty, why there is nothing to judge.
    """

    camera: OrbitCamera = field(default_factory=OrbitCamera)
    renderer: Renderer | None = None
    runs: RunsBySide = field(default_factory=dict)
    live: RunsBySide = field(default_factory=dict)
    names: tuple[str, ...] = NAMES
    recorded: set[int] = field(default_factory=set)
    pushes: list[PushSpec] = field(default_factory=list)
    time: float = 0.0
    magnification: int = 1
    waiting_for: str = ""


class View(QWidget):
    """Drag to orbit, and scroll to zoom."""

    orbited = pyqtSignal()
    painted = pyqtSignal()

    def __init__(self, state: ViewState, sides: tuple[int, ...]) -> None:
        super().__init__()
        self._state, self.sides = state, sides
        self._dragged = QPoint()
        self.setMinimumSize(150, 110)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    def captions(self) -> list[str]:
        """Return what the operator must know in order to read this view rightly."""
        state, (runs, time) = self._state, self._visible_runs()
        lines, replaying = [], not any(side in state.live for side in self.sides)
        if runs and replaying and state.magnification > 1:
            lines.append(f"Error magnified {state.magnification} times")
        for side, drawn in runs.items() if replaying else ():
            name = state.names[side]
            if side in state.recorded:
                lines.append(f"{name}: {RECORDED.lower()}" if len(runs) > 1 else RECORDED)
            if drawn.run.aborted:
                lines.append(f"{name} was aborted at {drawn.end:.1f} s: {drawn.run.aborted}")
            elif time > drawn.end + LEAST_EARLY_END:
                lines.append(f"{name} ended at {drawn.end:.1f} s")
        return lines + [
            f"Push: {np.linalg.norm(push.force):.2g} N" if push.force else "Push"
            for push in self._pushes(time)
        ]

    def paintEvent(self, event: QPaintEvent | None) -> None:
        state, (runs, time) = self._state, self._visible_runs()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(CARD))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            if state.renderer and runs:
                size = self.width(), self.height()
                state.renderer.paint(painter, size, runs, time, self._pushes(time))
            left = self._paint_names(painter)
            if captions := self.captions():
                self._paint_captions(painter, "\n".join(captions), left)
            if state.waiting_for and not any(side in state.live for side in self.sides):
                painter.fillRect(self.rect(), pen(CARD, alpha=215).color())
                painter.setPen(pen(TEXT))
                room = self.rect().adjusted(12, 0, -12, 0)
                painter.drawText(room, CENTRED | Qt.TextFlag.TextWordWrap, state.waiting_for)
        self.painted.emit()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event:
            self._dragged = event.pos()

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event:
            moved, self._dragged = event.pos() - self._dragged, event.pos()
            self._state.camera.orbit(-RADIANS_A_PIXEL * moved.x(), RADIANS_A_PIXEL * moved.y())
            self.orbited.emit()

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if event:
            self._state.camera.zoom(1.001 ** event.angleDelta().y())
            self.orbited.emit()

    def _visible_runs(self) -> tuple[dict[int, DrawnRun], float]:
        state = self._state
        if live := {side: state.live[side] for side in self.sides if side in state.live}:
            return live, max(drawn.end for drawn in live.values())
        return {side: state.runs[side] for side in self.sides if side in state.runs}, state.time

    def _pushes(self, time: float) -> list[PushSpec]:
        return [p for p in self._state.pushes if 0 <= time - p.at < max(p.over, PUSH_SHOWN)]

    def _paint_captions(self, painter: QPainter, text: str, left: int) -> None:
        room = QRectF(left + 6, 12, self.width() - left - 12, self.height())
        wrapped = Qt.TextFlag.TextWordWrap
        box = painter.boundingRect(room, wrapped, text)
        painter.fillRect(box.adjusted(-4, -2, 4, 2), pen(WINDOW, alpha=220).color())
        painter.setPen(pen(ALERT))
        painter.drawText(room, wrapped, text)

    def _paint_names(self, painter: QPainter) -> int:
        """Return where the badges end, in pixels from the left."""
        font = QFont(self.font())
        font.setPixelSize(19)
        font.setBold(True)
        painter.setFont(font)
        left = 10
        for side in self.sides:
            name = self._state.names[side]
            badge = QRectF(left, 10, painter.fontMetrics().horizontalAdvance(name) + 20, 32)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(SIDES[side]))
            painter.drawRoundedRect(badge, 6, 6)
            painter.setPen(pen(WINDOW))
            painter.drawText(badge, CENTRED, name)
            left += int(badge.width()) + 6
        painter.setFont(self.font())
        return left
