"""The panel's colours and its plain widgets."""

from collections.abc import Callable

from PyQt5.QtCore import QRectF, QSize, Qt
from PyQt5.QtGui import QColor, QPainter, QPaintEvent, QPen
from PyQt5.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QStyle,
    QStyleOptionButton,
    QStyleOptionComboBox,
    QStylePainter,
    QVBoxLayout,
    QWidget,
)

# Okabe and Ito's sky blue and orange, then a mint and a pink. All four stay apart under
# protanopia, deuteranopia and tritanopia.
SIDES = ("#56b4e9", "#e69f00", "#a6edb8", "#e0609e")
SIDE_STYLES = ("a", "b", "c", "d")
WINDOW = "#14171c"
CARD = "#1d2229"
RAISED = "#2b323c"
LINE = "#3b4451"
TEXT = "#eceff3"
FAINT = "#9aa5b3"
DISABLED = "#66707d"
ALERT = "#f0e442"
LIMIT = "#ff7b6b"
CENTRED = Qt.AlignmentFlag.AlignCenter

STYLE = f"""
QWidget {{ color: {TEXT}; font-size: 13px; }}
#window {{ background: {WINDOW}; }}
#title {{ font-size: 20px; font-weight: bold; }}
#heading {{ color: {FAINT}; font-size: 11px; font-weight: bold; }}
#faint {{ color: {FAINT}; }}
#alert {{ color: {ALERT}; }}
#card, QTextBrowser {{ background: {CARD}; border: none; border-radius: 8px; }}
#question {{ background: {RAISED}; border: 1px solid {ALERT}; border-radius: 8px; }}
QPushButton {{ background: {RAISED}; border: none; border-radius: 6px; padding: 6px 10px; }}
QPushButton:hover {{ background: {LINE}; }}
QPushButton:checked {{ background: {TEXT}; }}
#quiet {{ background: none; font-size: 11px; padding: 4px 0; }}
#quiet:hover {{ background: {LINE}; }}
#quiet:checked {{ background: {TEXT}; }}
#a, #b, #c, #d, #answer {{ font-size: 15px; padding: 11px 10px; }}
#a, #b, #c, #d {{ font-weight: bold; }}
#a {{ background: {SIDES[0]}; }}
#b {{ background: {SIDES[1]}; }}
#c {{ background: {SIDES[2]}; }}
#d {{ background: {SIDES[3]}; }}
QPushButton:disabled, #a:disabled, #b:disabled, #c:disabled, #d:disabled {{ background: {CARD}; }}
QProgressBar {{ background: {RAISED}; border: none; border-radius: 3px; max-height: 6px; }}
QProgressBar::chunk {{ background: {TEXT}; border-radius: 3px; }}
QListWidget {{ background: transparent; border: none; outline: none; }}
QListWidget::item {{ padding: 2px 4px; border-radius: 4px; }}
QListWidget::item:hover, QListWidget::item:selected {{ background: {LINE}; }}
QLineEdit {{ background: {RAISED}; border: 1px solid {FAINT}; border-radius: 6px; padding: 6px; }}
QComboBox {{ background: {CARD}; border: none; border-radius: 6px; padding: 4px 8px; }}
QComboBox::drop-down {{ border: none; }}
#raised {{ background: {RAISED}; padding: 6px 8px; min-height: 16px; }}
QComboBox:hover, #raised:hover {{ background: {LINE}; }}
#raised:disabled {{ background: {CARD}; }}
QComboBox QAbstractItemView, QToolTip {{ background: {RAISED}; color: {TEXT}; border: none; }}
QTextBrowser {{ padding: 8px; }}
QScrollBar {{ background: {CARD}; }}
QScrollBar:vertical {{ width: 8px; }}
QScrollBar:horizontal {{ height: 8px; }}
QScrollBar::handle {{ background: {LINE}; border-radius: 4px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
"""


def label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    """Return a label that never takes its text for markup. `style` is a name in STYLE."""
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setObjectName(style)
    widget.setWordWrap(wrap)
    return widget


class Button(QPushButton):
    """Leaves the keyboard to the window. What follows a tab in its text is drawn as its key."""

    def __init__(self, text: str, act: Callable[[], object], style: str = "") -> None:
        super().__init__(text)
        self.setObjectName(style)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.clicked.connect(lambda: act())

    def sizeHint(self) -> QSize:
        width = self.fontMetrics().horizontalAdvance(self.text().replace("\t", ""))
        return QSize(width + (30 if "\t" in self.text() else 12), super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        option, (text, _, key) = QStyleOptionButton(), self.text().partition("\t")
        self.initStyleOption(option)
        light = self.isChecked() or self.objectName() in SIDE_STYLES
        ink = WINDOW if light else FAINT if self.objectName() == "quiet" else TEXT
        with QStylePainter(self) as painter:
            painter.drawControl(QStyle.ControlElement.CE_PushButtonBevel, option)
            painter.setPen(pen(ink if self.isEnabled() else DISABLED))
            _paint_text(painter, QRectF(self.rect()), text, key)


class Menu(QComboBox):
    """Leaves the keyboard to the window. It ends in one small arrow.

    With a `key` it ends in that, and lights up like a checked button past its first entry.
    """

    def __init__(self, style: str = "", key: str = "") -> None:
        super().__init__()
        self._key = key
        self.setObjectName(style)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def showPopup(self) -> None:
        if entries := self.view():
            entries.setMinimumWidth(entries.sizeHintForColumn(0) + 30)
        super().showPopup()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        option, room = QStyleOptionComboBox(), QRectF(self.rect())
        self.initStyleOption(option)
        shortened = Qt.TextElideMode.ElideMiddle
        text = self.fontMetrics().elidedText(self.currentText(), shortened, self.width() - 30)
        with QStylePainter(self) as painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.setPen(pen(TEXT if self.isEnabled() else DISABLED))
            if self._key and self.currentIndex() > 0:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setBrush(QColor(TEXT))
                painter.drawRoundedRect(room.adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.setPen(pen(WINDOW))
            if self._key:
                _paint_text(painter, room, text, self._key)
            elif text:
                text += " ▾" * (self.count() > 1)
                painter.drawText(room.adjusted(8, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, text)


def _paint_text(painter: QPainter, room: QRectF, text: str, key: str) -> None:
    """Centre a text, followed by its key in an outline."""
    metrics = painter.fontMetrics()
    cap = QRectF(0, 0, metrics.horizontalAdvance(key) + 8, metrics.height() + 2)
    cap.moveCenter(room.center())
    cap.translate(metrics.horizontalAdvance(text) / 2 + 3, 0)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.drawText(room.adjusted(0, 0, -(cap.width() + 6) * bool(key), 0), CENTRED, text)
    if key:
        painter.setOpacity(0.65)
        painter.drawText(cap, CENTRED, key)
        painter.setOpacity(0.25)
        painter.drawRoundedRect(cap, 4, 4)


def row(
    *parts: QWidget | QBoxLayout, stretch: tuple[int, ...] = (), spacing: int = 8
) -> QBoxLayout:
    """Lay parts out from left to right. Those at the places in `stretch` share the spare room."""
    return _filled(QHBoxLayout(), parts, stretch, spacing)


def column(
    *parts: QWidget | QBoxLayout, stretch: tuple[int, ...] = (), spacing: int = 8
) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, stretch, spacing)


def boxed(layout: QBoxLayout, style: str = "", margin: int = 0) -> QWidget:
    widget = QWidget()
    widget.setObjectName(style)
    widget.setLayout(layout)
    layout.setContentsMargins(margin, margin, margin, margin)
    return widget


def pen(colour: str, width: float = 1, alpha: int = 255, dashed: bool = False) -> QPen:
    shade = QColor(colour)
    shade.setAlpha(alpha)
    return QPen(shade, width, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)


def _filled(
    layout: QBoxLayout,
    parts: tuple[QWidget | QBoxLayout, ...],
    stretch: tuple[int, ...],
    spacing: int,
) -> QBoxLayout:
    layout.setSpacing(spacing)
    layout.setContentsMargins(0, 0, 0, 0)
    for place, part in enumerate(parts):
        if isinstance(part, QWidget):
            layout.addWidget(part, int(place in stretch))
        else:
            layout.addLayout(part, int(place in stretch))
    return layout
