"""What a view needs of whatever draws in it."""

from typing import Protocol

from PyQt5.QtGui import QPainter

from hpl_ros.judging.scene import DrawnRun
from hpl_ros.robot.spec.task import PushSpec

Size = tuple[int, int]
# A run for each side that is drawn: 0 is A, 1 is B, and so on.
RunsBySide = dict[int, DrawnRun]


class Renderer(Protocol):
    @property
    def extent(self) -> float:
        """How large the prepared view is, in the unit of a tip's error."""

    def prepare(self, runs: list[DrawnRun], scenario: str) -> None:
        """Choose the scales that these runs share."""

    def paint(
        self, painter: QPainter, size: Size, runs: RunsBySide, time: float, pushes: list[PushSpec]
    ) -> None: ...
