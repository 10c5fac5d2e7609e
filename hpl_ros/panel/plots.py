"""A plot of one signal, which the operator can zoom, scrub and put a limit on."""

from collections import defaultdict

import numpy as np
from PyQt5.QtCore import QEvent, QRectF, Qt, pyqtSignal
from PyQt5.QtGui import (
    QColor,
    QFont,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PyQt5.QtWidgets import QBoxLayout, QWidget

from hpl_ros.judging.difference import clearest_signal, most_required
from hpl_ros.judging.plot_series import PlotSeries
from hpl_ros.judging.requirement_lines import Line
from hpl_ros.judging.scales import Range, SteadyScale, including, padded, value_range
from hpl_ros.judging.scene import DrawnRun
from hpl_ros.panel.render.chart import (
    ABOVE,
    RIGHT,
    RIGHT_ALIGNED,
    Axes,
    PlotContent,
    blank_picture,
    paint_limit,
)
from hpl_ros.panel.widgets.theme import (
    ALERT,
    CARD,
    FAINT,
    TEXT,
    Button,
    Menu,
    boxed,
    column,
    pen,
    row,
)
from hpl_ros.study.messages import LimitRecord

MOST_MARKED_PUSHES = 20
NARROW = 265  # pixels; below this, a button beside the signal's name would cut it short
ZOOM_A_WHEEL_UNIT = 1.002
SHORTEST_ZOOM = 0.01  # of the duration
HEIGHT_FACTORS = (0.01, 100)  # the range by which the values can be zoomed
# A limit is brought into view if it is within this many spans of the curves.
LIMIT_REACH = 0.35


class Plot(QWidget):
    """Drawn once for each question. Only the cursor moves.

    Attributes:
        card: the widget to lay out: this plot under its menu.
        close_up: whether it shows only the stretch in which the sides differ most.
    """

    sought = pyqtSignal(float)
    # A `LimitRecord`, and its unit.
    limited = pyqtSignal(object, str)

    def __init__(self, close_up: bool = False) -> None:
        super().__init__()
        self.close_up = self.opens_close_up = close_up
        self.menu = Menu()
        self.menu.currentIndexChanged.connect(self.reset_zoom)
        self.menu.activated.connect(self._keep_signal)
        self.limit_button = Button("", self._on_limit_button, "quiet")
        self.limit_button.setCheckable(True)
        self._header = row(self.menu, self.limit_button, stretch=(0,), spacing=0)
        self._header.setAlignment(self.limit_button, Qt.AlignmentFlag.AlignRight)
        layout = column(self._header, self, stretch=(1,), spacing=0)
        self.card = boxed(layout, "card", margin=4)
        self.setMinimumHeight(90)
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._signals: list[PlotSeries] = []
        self._runs: list[DrawnRun] = []
        self._limits: list[LimitRecord] = []
        self._scales: dict[str, SteadyScale] = defaultdict(SteadyScale)
        self._chosen, self._time, self._duration, self._height_factor = False, 0.0, 1.0, 1.0
        self._stretch: Range | None = None
        self._zoomed: Range | None = None
        self._offered: float | None = None
        self._picture: QPixmap | None = None
        self._drawing: tuple[PlotContent, Axes] | None = None

    @property
    def signal(self) -> PlotSeries:
        return self._signals[int(self.menu.currentIndex())]

    @property
    def chart(self) -> PlotContent:
        return self._drawn()[0]

    @property
    def axes(self) -> Axes:
        return self._drawn()[1]

    def offer(self, signals: list[PlotSeries]) -> None:
        self._signals, self._runs, self._chosen = signals, [], False
        self._scales.clear()
        self.menu.clear()
        self.menu.addItems([signal.title for signal in signals])
        self.card.setVisible(bool(signals))

    def next_signal(self) -> None:
        self._keep_signal()
        self.menu.setCurrentIndex((self.menu.currentIndex() + 1) % max(self.menu.count(), 1))

    def compare(self, runs: list[DrawnRun], duration: float) -> None:
        """Take a question's runs, and turn to the signal in which they differ most."""
        self._runs, self._duration = runs, duration
        if not self._chosen:
            # A close-up would leave out most of a requirement's lines.
            signals = self._signals if self.opens_close_up else most_required(self._signals, runs)
            self.menu.setCurrentIndex(clearest_signal(signals, runs, self.menu.currentIndex()))

    def mark_stretch(self, stretch: Range | None) -> None:
        self._stretch = stretch
        self.reset_zoom()

    def show_limits(self, limits: list[LimitRecord], may_change: bool) -> None:
        self.limit_button.setEnabled(may_change)
        if limits != self._limits:
            self._limits = limits
            self._redraw()

    def reset_zoom(self) -> None:
        self._zoomed, self._height_factor = None, 1.0
        self.limit_button.setChecked(False)
        self._redraw()

    def move_cursor(self, time: float) -> None:
        if self._picture:
            for x in map(self.axes.x, (self._time, time)):
                self.update(int(x) - 1, 0, 3, self.height())
        self._time = time

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._picture = self._drawing = None
        narrow, to = self.width() < NARROW, QBoxLayout.Direction
        self._header.setDirection(to.TopToBottom if narrow else to.LeftToRight)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        if not (event and self._runs):
            return
        factor, axes = ZOOM_A_WHEEL_UNIT ** -event.angleDelta().y(), self.axes
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._height_factor = float(np.clip(self._height_factor * factor, *HEIGHT_FACTORS))
        else:
            (first, last), pivot = axes.times, axes.time(event.position().x())
            length = np.clip(factor * (last - first) / self._duration, SHORTEST_ZOOM, 1)
            length *= self._duration
            start = pivot - (pivot - first) * length / (last - first)
            start = np.clip(start, 0, self._duration - length)
            self._zoomed = float(start), float(start + length)
        self._redraw()

    def mouseDoubleClickEvent(self, event: QMouseEvent | None) -> None:
        self.close_up = not (self.close_up or self._zoomed or self._height_factor != 1)
        self.reset_zoom()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        if not (event and self._runs):
            return
        if self.limit_button.isChecked():
            self._offered = float(f"{abs(self.axes.value(event.y())):.2g}")
            self.update()
        elif event.buttons():
            self.sought.emit(self.axes.time(event.x()))

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        if self.limit_button.isChecked() and self._offered:
            self._set_limit(self._offered)

    def leaveEvent(self, event: QEvent | None) -> None:
        self._offered = None
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with self._painter(self) as painter:
            if not self._runs:
                return
            axes, picking = self.axes, self.limit_button.isChecked()
            self._picture = self._picture or self._painted_chart()
            painter.drawPixmap(0, 0, self._picture)
            if axes.times[0] <= self._time <= axes.times[1]:
                x, height = int(axes.x(self._time)), int(axes.area.height())
                painter.fillRect(x, ABOVE, 1, height, QColor(TEXT))
            if picking and self._offered:
                paint_limit(painter, axes, self._both_signs(self._offered), f"±{self._offered:g}")
            close = "close-up" if axes.times == self._stretch else ""
            painter.setPen(pen(ALERT if picking else FAINT))
            caption = "click at the limit's height" if picking else close
            painter.drawText(QRectF(0, 0, self.width() - RIGHT, ABOVE), RIGHT_ALIGNED, caption)

    def _painter(self, device: QWidget | QPixmap) -> QPainter:
        painter, font = QPainter(device), QFont(self.font())
        font.setPixelSize(11)
        painter.setFont(font)
        painter.fillRect(self.rect(), QColor(CARD))
        return painter

    def _painted_chart(self) -> QPixmap:
        picture = blank_picture(self.size(), self.devicePixelRatioF())
        with self._painter(picture) as painter:
            self.chart.paint(painter, self.axes, self.devicePixelRatioF())
        return picture

    def _keep_signal(self) -> None:
        """The operator has chosen a signal, which then stays from question to question."""
        self._chosen = True

    def _most(self) -> float | None:
        """Return the operators' limit on the plotted signal, if there is one."""
        own = (each for each in self._limits if (each.quantity, each.signal) == self.signal.peak)
        return next((each.most for each in own), None)

    def _on_limit_button(self) -> None:
        if self._most():
            self._set_limit(None)
        self.update()

    def _set_limit(self, most: float | None) -> None:
        assert self.signal.peak
        quantity, name = self.signal.peak
        self.limit_button.setChecked(False)
        self._offered = None
        if most:
            # Otherwise the next question might show another signal, and so hide the limit.
            self._keep_signal()
        self.limited.emit(LimitRecord(quantity=quantity, signal=name, most=most), self.signal.unit)
        self.update()

    def _both_signs(self, size: float | None) -> list[Line]:
        return [(0, self._duration, size), (0, self._duration, -size)] if size else []

    def _redraw(self) -> None:
        self._picture = self._drawing = None
        self.limit_button.setVisible(bool(self._runs and self.signal.peak))
        most = self._most() if self._runs else None
        self.limit_button.setText(f"Lift limit ±{most:g}" if most else "Never more than…")
        self.update()

    def _drawn(self) -> tuple[PlotContent, Axes]:
        if not self._drawing:
            signal, longest = self.signal, max(self._runs, key=lambda drawn: drawn.end)
            limits = {
                "required": signal.required(longest.run) if signal.required else [],
                "saturation": self._both_signs(signal.saturation),
                "never more": self._both_signs(self._most()),
            }
            # One that lasts throughout would only tint the whole plot.
            pushes = longest.run.pushes[:MOST_MARKED_PUSHES]
            chart = PlotContent(
                [signal.read(drawn) for drawn in self._runs],
                signal.target(longest) if signal.target else None,
                limits,
                [push for push in pushes if push[1] - push[0] < 0.9 * self._duration],
                self._stretch,
            )
            times = self._zoomed or (self.close_up and self._stretch) or (0, self._duration)
            self._drawing = (
                chart,
                Axes((self.width(), self.height()), times, self._scale(chart, times)),
            )
        return self._drawing

    def _scale(self, chart: PlotContent, times: Range) -> Range:
        # A run that blew up would flatten the others.
        whole = [c for c, run in zip(chart.curves, self._runs, strict=True) if not run.run.aborted]
        series = [*(whole or chart.curves), *filter(None, [chart.target])]
        found = value_range(series, times, self._duration)
        lines = [line[2] for lines in chart.limits.values() for line in lines]
        found, kept = including(found, [0, *lines], LIMIT_REACH), self._scales[self.signal.name]
        low, high = kept.holding(found) if times == (0, self._duration) else padded(found)
        pivot = 0 if low < 0 < high else (low + high) / 2
        return pivot + self._height_factor * (low - pivot), pivot + self._height_factor * (
            high - pivot
        )
