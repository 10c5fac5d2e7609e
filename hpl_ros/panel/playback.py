"""The one clock that the sides, the plots and anything else play by."""

import time

from PyQt5.QtCore import QObject, Qt, QTimer, pyqtSignal

from hpl_ros.common.arrays import round_number

FRAME_MILLISECONDS = 16
# The last pose stays for this many seconds, so that the eye can tell where the loop starts.
END_PAUSE = 0.5
SLOW_MOTIONS = (1, 2, 4)
# A performance that would take longer than this, such as an oven's, is played faster.
LONGEST_PLAYING = 60.0  # seconds


class Playback(QObject):
    """Loops over a performance's time. `moved` gives each new time, in seconds from the start."""

    moved = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__()
        self.duration, self.slow_motion, self.playing = 0.0, 1, False
        self._time = self._ticked = 0.0
        self._timer = QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)

    @property
    def time(self) -> float:
        return min(self._time, self.duration)

    @property
    def speed(self) -> float:
        """Seconds of the performance in one of the clock."""
        return round_number(max(self.duration / LONGEST_PLAYING, 1)) / self.slow_motion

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
        place = SLOW_MOTIONS.index(self.slow_motion)
        self.slow_motion = SLOW_MOTIONS[(place + 1) % len(SLOW_MOTIONS)]

    def _tick(self) -> None:
        before, self._ticked = self._ticked, time.monotonic()
        self._time += (self._ticked - before) * self.speed
        if self._time > self.duration + END_PAUSE * self.speed:
            self._time = 0
        self.moved.emit(self.time)
