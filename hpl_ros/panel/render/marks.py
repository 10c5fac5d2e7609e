"""The small marks that the views and the plots are made of. Points are in pixels."""

import numpy as np
from PyQt5.QtCore import QPointF, QRectF, Qt
from PyQt5.QtGui import QColor, QPainter

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.panel.render.polygons import polygon
from hpl_ros.panel.widgets.theme import ALERT, CARD, TEXT, pen


def ring(painter: QPainter, point: Vector, radius: float) -> None:
    painter.setPen(pen(TEXT, 1.5))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawEllipse(QPointF(*point), radius, radius)


def dot(painter: QPainter, point: Vector, colour: str, radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawEllipse(QPointF(*point), radius, radius)


def caption(painter: QPainter, room: QRectF, text: str) -> None:
    """Write at the right of a rectangle, on a ground that keeps lines from crossing the text."""
    right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
    box = painter.boundingRect(room, right, text)
    painter.fillRect(box.adjusted(-2, 0, 2, 0), pen(CARD, alpha=200).color())
    painter.drawText(room, right, text)


def trail(painter: QPainter, points: Matrix, colour: str) -> None:
    """Hairlines side by side, since Qt takes many times longer over one wide line."""
    line, hairline = polygon(points), pen(colour)
    hairline.setCosmetic(True)
    painter.setPen(hairline)
    for shift in ((-0.4, -0.4), (0.4, -0.4), (0.4, 0.4), (-0.4, 0.4)):
        painter.drawPolyline(line.translated(*shift))


def turned(
    painter: QPainter, outline: Matrix, point: Vector, direction: Vector, colour: str
) -> None:
    """Fill an outline at a point, with its x axis turned to a direction."""
    x, y = direction / max(float(np.linalg.norm(direction)), 1e-12)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawPolygon(polygon(point + outline @ np.array([[x, y], [-y, x]])))


def arrow(painter: QPainter, point: Vector, direction: Vector) -> None:
    outline = np.array([[10, 0], [26, 9], [26, 3], [62, 3], [62, -3], [26, -3], [26, -9]])
    turned(painter, outline, point, -direction, ALERT)
