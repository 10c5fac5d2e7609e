"""One signal of every side, on the same axes."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, floor

import numpy as np
from PyQt5.QtCore import QLineF, QRect, QRectF, QSize, Qt
from PyQt5.QtGui import QPainter, QPixmap, QRegion

from hpl_ros.common.arrays import Matrix, Vector, round_number
from hpl_ros.judging.requirement_lines import Line
from hpl_ros.judging.scales import Range, Series
from hpl_ros.panel.render import marks
from hpl_ros.panel.render.polygons import polygon
from hpl_ros.panel.widgets.theme import ALERT, CENTRED, FAINT, LIMIT, LINE, SIDES, TEXT, pen

LEFT = 44  # pixels, as are all of these
DIGIT = 7
RIGHT = 10
ABOVE = 16
BELOW = 18
TIME_TICK_GAP = 44
VALUE_TICK_GAP = 22
STRIPE = 6
# Qt is slow over a line that goes far outside the picture.
FARTHEST = 2000
RIGHT_ALIGNED = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class Axes:
    """Maps seconds and values to the pixels of a widget of this size, and back."""

    size: tuple[int, int]
    times: Range
    values: Range

    @cached_property
    def value_ticks(self) -> dict[float, str]:
        ticks = _ticks(self.values, (self.size[1] - ABOVE - BELOW) / VALUE_TICK_GAP)
        return {value: f"{value:.9g}" for value in ticks}

    @cached_property
    def area(self) -> QRectF:
        left = max([LEFT, *(DIGIT * len(text) + 4 for text in self.value_ticks.values())])
        return QRectF(left, ABOVE, self.size[0] - left - RIGHT, self.size[1] - ABOVE - BELOW)

    def x(self, time: float) -> float:
        return float(self.points(np.array([time]), np.zeros(1))[0, 0])

    def y(self, value: float) -> float:
        return float(self.points(np.zeros(1), np.array([value]))[0, 1])

    def time(self, x: float) -> float:
        return float(np.interp(x, (self.area.left(), self.area.right()), self.times))

    def value(self, y: float) -> float:
        return float(np.interp(y, (self.area.top(), self.area.bottom()), self.values[::-1]))

    def points(self, times: Vector, values: Vector) -> Matrix:
        area, (first, last), (low, high) = self.area, self.times, self.values
        x = area.left() + area.width() * (times - first) / (last - first)
        y = area.bottom() - area.height() * (values - low) / (high - low)
        return np.column_stack([x, np.clip(y, -FARTHEST, FARTHEST)])


@dataclass(frozen=True)
class PlotContent:
    """What a plot shows.

    Attributes:
        curves: one a side.
        limits: the lines that should not be crossed, by what each set of them is called.
        stretch: where the sides differ most.
    """

    curves: list[Series]
    target: Series | None
    limits: dict[str, list[Line]]
    pushes: list[Range]
    stretch: Range | None

    def paint(self, painter: QPainter, axes: Axes, pixel_ratio: float) -> None:
        area = axes.area
        bands = [(self.stretch, TEXT, 14)] if self.stretch and self.stretch != axes.times else []
        for (start, end), colour, alpha in bands + [(push, ALERT, 45) for push in self.pushes]:
            band = QRectF(axes.x(start), area.top(), axes.x(end) - axes.x(start), area.height())
            painter.fillRect(band & area, pen(colour, alpha=alpha).color())
        _paint_ticks(painter, axes)
        self._paint_peaks(painter, axes)
        painter.setClipRect(area)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if self.target:
            painter.setPen(pen(FAINT, dashed=True))
            painter.drawPolyline(polygon(_thinned(axes, self.target)))
        sides = zip(self.curves, SIDES, strict=False)
        layers = [_layer(axes, curve, colour, pixel_ratio) for curve, colour in sides]
        # The sides take turns on top, so that lines which coincide show as stripes.
        for turn in range(len(layers)):
            painter.setClipRegion(_stripes(area.toRect(), turn, len(layers)))
            for layer in layers[turn:] + layers[:turn]:
                painter.drawPixmap(0, 0, layer)
        painter.setClipRect(area)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        for name, lines in self.limits.items():
            paint_limit(painter, axes, lines, name)

    def _paint_peaks(self, painter: QPainter, axes: Axes) -> None:
        """Give the peak of each side that leaves the scale."""
        left, (low, high) = axes.area.left(), axes.values
        for (times, values), colour in zip(self.curves, SIDES, strict=False):
            values = values[(times >= axes.times[0]) & (times <= axes.times[1])]
            if (beyond := values[(values < low) | (values > high)]).size:
                peak = beyond[np.abs(beyond).argmax()]
                text = f"{'▲' if peak > high else '▼'}{peak:.3g}"
                painter.setPen(pen(colour))
                painter.drawText(int(left), ABOVE - 4, text)
                left += painter.fontMetrics().horizontalAdvance(text) + 8


def paint_limit(painter: QPainter, axes: Axes, lines: list[Line], name: str) -> None:
    """Draw the lines, and name the highest that is in view."""
    low, high = axes.values
    seen = [line for line in lines if low < line[2] < high and axes.times[0] < line[1]]
    seen = [line for line in seen if line[0] < axes.times[1]]
    painter.setPen(pen(LIMIT, dashed=True))
    for start, end, value in seen:
        left, right = max(axes.x(start), axes.area.left()), min(axes.x(end), axes.area.right())
        painter.drawLine(QLineF(left, axes.y(value), right, axes.y(value)))
    if seen:
        _, end, value = max(seen, key=lambda line: line[2])
        right, y = min(axes.x(end), axes.area.right()), axes.y(value)
        top = y - 15 if y - 15 > ABOVE else y
        marks.caption(painter, QRectF(0, top, right - 2, 14), name)


def _paint_ticks(painter: QPainter, axes: Axes) -> None:
    area = axes.area
    for value, text in axes.value_ticks.items():
        y = round(axes.y(value))
        painter.setPen(pen(LINE, alpha=110) if value else pen(FAINT, alpha=130))
        painter.drawLine(QLineF(area.left(), y, area.right(), y))
        painter.setPen(pen(FAINT))
        painter.drawText(QRectF(0, y - 8, area.left() - 4, 16), RIGHT_ALIGNED, text)
    for time in _ticks(axes.times, area.width() / TIME_TICK_GAP):
        below = QRectF(0, area.bottom() + 2, 2 * TIME_TICK_GAP, BELOW - 2)
        text = f"{time:.5g} s"
        half = painter.fontMetrics().horizontalAdvance(text) / 2
        below.translate(min(axes.x(time), axes.size[0] - half) - TIME_TICK_GAP, 0)
        painter.drawText(below, CENTRED, text)


def _ticks(span: Range, most: float) -> list[float]:
    step = round_number((span[1] - span[0]) / max(most, 2))
    return [step * count for count in range(ceil(span[0] / step), floor(span[1] / step) + 1)]


def _thinned(axes: Axes, series: Series) -> Matrix:
    """Return the points in view, with no more than the lowest and highest at each pixel."""
    first, last = np.searchsorted(series[0], axes.times)
    points = axes.points(*(part[max(first - 1, 0) : last + 1] for part in series))
    if len(points) <= 2 * axes.area.width():
        return points
    x, starts = np.unique(np.round(points[:, 0]), return_index=True)
    ends = [extreme.reduceat(points[:, 1], starts) for extreme in (np.minimum, np.maximum)]
    return np.column_stack([x.repeat(2), np.column_stack(ends).ravel()])


def blank_picture(size: QSize, pixel_ratio: float) -> QPixmap:
    picture = QPixmap(size * pixel_ratio)
    picture.setDevicePixelRatio(pixel_ratio)
    picture.fill(Qt.GlobalColor.transparent)
    return picture


def _layer(axes: Axes, curve: Series, colour: str, pixel_ratio: float) -> QPixmap:
    layer = blank_picture(QSize(*axes.size), pixel_ratio)
    with QPainter(layer) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        marks.trail(painter, _thinned(axes, curve), colour)
    return layer


def _stripes(area: QRect, side: int, sides: int) -> QRegion:
    region = QRegion()
    for left in range(area.left() + STRIPE * side, area.right(), STRIPE * sides):
        region += QRect(left, area.top(), STRIPE, area.height()) & area
    return region
