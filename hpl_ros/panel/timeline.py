"""The bar that shows the time of the playback, and is clicked or dragged to move it."""

from PyQt5.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt5.QtGui import QColor, QFont, QMouseEvent, QPainter, QPaintEvent
from PyQt5.QtWidgets import QWidget

from hpl_ros.judging.scales import Range
from hpl_ros.panel.widgets.theme import ALERT, CENTRED, FAINT, RAISED, TEXT, WINDOW, pen

HANDLE_RADIUS = 6  # pixels, as are the next two
HEIGHT = 28
BAR_MIDDLE = 19


class TimelineBar(QWidget):
    """It marks the stretch in which the sides differ most, and the moment of a hint."""

    sought = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__()
        self.setFixedHeight(HEIGHT)
        self.setMinimumWidth(60)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.time, self.duration = 0.0, 1.0
        self.stretch: Range | None = None
        self.moment: float | None = None

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if event:
            share = (event.x() - HANDLE_RADIUS) / (self.width() - 2 * HANDLE_RADIUS)
            self.sought.emit(self.duration * min(max(share, 0), 1))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        font = QFont(self.font())
        font.setPixelSize(11)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(WINDOW))
            painter.fillRect(self._bar((0, self.duration)), QColor(RAISED))
            if self.stretch:
                painter.fillRect(bar := self._bar(self.stretch), QColor(FAINT))
                painter.setFont(font)
                painter.setPen(pen(FAINT))
                painter.drawText(QRectF(bar.left(), 0, bar.width(), 13), CENTRED, "differ most")
            if self.moment is not None:
                mark = QRectF(self._x(self.moment) - 1.5, BAR_MIDDLE - 9, 3, 18)
                painter.fillRect(mark, QColor(ALERT))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(TEXT))
            handle = QPointF(self._x(self.time), BAR_MIDDLE)
            painter.drawEllipse(handle, HANDLE_RADIUS, HANDLE_RADIUS)

    def _x(self, time: float) -> float:
        return HANDLE_RADIUS + float(self.width() - 2 * HANDLE_RADIUS) * time / self.duration

    def _bar(self, times: Range) -> QRectF:
        left, right = map(self._x, times)
        return QRectF(left, BAR_MIDDLE - 2, right - left, 4)
