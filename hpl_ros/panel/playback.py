"""The one clock that the sides, the plots and anything else play by."""

import time

from PyQt5.QtCore import QObject, Qt, QTimer, pyqtSignal

FRAME_MILLISECONDS = 16
# The last pose stays for this many seconds, so that the eye can tell where the loop starts.
END_PAUSE = 0.5
SPEEDS = (1.0, 0.5, 0.25)


class Playback(QObject):
    """Loops over a performance's time. `moved` gives each new time, in seconds from the start."""

    moved = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__()
        self.duration, self.speed, self.playing = 0.0, 1.0, False
        self._time = self._ticked = 0.0
        self._timer = QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def time(self) -> float:
        return min(self._time, self.duration)

    def start(self, duration: float, at: float = 0) -> None:
        self.duration = duration
        self.seek(at)
        self.play(True)

    def play(self, playing: bool) -> None:
        self.playing, self._ticked = playing, time.monotonic()
        if playing:
            self._timer.start(FRAME_MILLISECONDS)
        else:
            self._timer.stop()

    def seek(self, seconds: float) -> None:
        self._time = min(max(seconds, 0), self.duration)
        self.moved.emit(self.time)

    def scrub(self, seconds: float) -> None:
        """Stop at this time."""
        self.play(False)
        self.seek(seconds)

    def next_speed(self) -> None:
        self.speed = SPEEDS[(SPEEDS.index(self.speed) + 1) % len(SPEEDS)]

    def _tick(self) -> None:
        before, self._ticked = self._ticked, time.monotonic()
        self._time += (self._ticked - before) * self.speed
        if self._time > self.duration + END_PAUSE * self.speed:
            self._time = 0
        self.moved.emit(self.time)
