"""The camera's recording of each side, played in step with the view beside it."""

from bisect import bisect_right

from PyQt5.QtCore import QRect, Qt
from PyQt5.QtGui import QColor, QPainter, QPaintEvent, QPixmap
from PyQt5.QtWidgets import QWidget

from hpl_ros.panel.pair_view import PairView
from hpl_ros.panel.widgets.theme import CARD, SIDES, pen
from hpl_ros.study.messages import PairRecord
from hpl_ros.study.storage.camera_frames import Film, load_film


class FilmScreen(QWidget):
    """One side's film, in a frame of that side's colour."""

    def __init__(self, colour: str) -> None:
        super().__init__()
        self._colour = colour
        self.film: Film = []
        self.picture = QPixmap()
        self._frame = -1
        self.setMinimumSize(120, 80)
        self.hide()

    def load(self, film: Film) -> None:
        self.film, self.picture, self._frame = film, QPixmap(), -1
        self.update()

    def seek(self, time: float) -> None:
        frame = max(bisect_right(self.film, time, key=lambda picture: picture[0]) - 1, 0)
        if self.film and frame != self._frame:
            self._frame, picture = frame, QPixmap()
            if picture.loadFromData(self.film[frame][1]):
                self.picture = picture
                self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        place = QRect()
        place.setSize(self.picture.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
        place.moveCenter(self.rect().center())
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(CARD))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawPixmap(place, self.picture)
            painter.setPen(pen(self._colour, 2))
            painter.drawRect(place.adjusted(1, 1, -1, -1))


class Films:
    """The screens are hidden unless the question has a film."""

    def __init__(self, pair_view: PairView) -> None:
        self._playback = pair_view.playback
        self._pair: PairRecord | None = None
        self.screens = [FilmScreen(colour) for colour in SIDES]
        for side, screen in enumerate(self.screens):
            pair_view.add_beside(side, screen)
            self._playback.moved.connect(screen.seek)

    def show_pair(self, pair: PairRecord | None) -> None:
        """Call it often, since a film may be written just after its question is shown."""
        if pair is not self._pair:
            self._pair = pair
            for screen in self.screens:
                screen.load([])
        for screen, side in zip(self.screens, pair.sides if pair else (), strict=False):
            assert pair is not None
            # A check may be made from a recording, whose film would give it away.
            if not screen.film and (side.recorded or not pair.simulated):
                screen.load(load_film(pair.study, side.performance))
                screen.seek(self._playback.time)
        for screen in self.screens:
            screen.setVisible(any(each.film for each in self.screens))
