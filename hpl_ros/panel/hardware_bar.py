"""The panel's part in a live study: arming, stopping, and watching the robot as it performs."""

import time
from collections.abc import Callable
from typing import Literal

import numpy as np
from PyQt5.QtCore import QEvent, QObject, Qt, QTimer
from PyQt5.QtGui import QKeyEvent
from PyQt5.QtWidgets import QApplication, QComboBox, QWidget

from hpl_ros.panel.input import Action
from hpl_ros.panel.render.viewport import NAMES
from hpl_ros.panel.video_view import Films
from hpl_ros.panel.widgets.theme import ALERT, SIDES, TEXT, Button, boxed, label, row
from hpl_ros.panel.window import REFRESH_MILLISECONDS, Window
from hpl_ros.performance import Performance
from hpl_ros.study.messages import Command, Live

PERFORMER_TIMEOUT = 8.0  # seconds
STOP_STYLE = "background: #c0392b; font-weight: bold; padding: 10px 22px;"
ARM_FIRST = "When it is safe for the robot to move, press Arm."
ALIKE = (
    "The sides differ little more than two repeats of one controller do. A tie is a fair answer."
)


class StopKey(QObject):
    """Sees Esc, with any modifier, before the widget that has the keyboard can keep it."""

    def __init__(self, window: Window, stop: Callable[[], object]) -> None:
        super().__init__(window)
        self._stop = stop
        lists = [menu.view() for menu in window.findChildren(QComboBox)]
        for widget in filter(None, [window, window.note, *lists]):
            widget.installEventFilter(self)
        # A context menu is made afresh each time, and so would have no filter.
        for widget in window.findChildren(QWidget):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    def eventFilter(self, target: QObject | None, event: QEvent | None) -> bool:
        if not isinstance(event, QKeyEvent) or event.key() != Qt.Key.Key_Escape:
            return False
        if event.type() != QEvent.Type.KeyPress:
            return False
        self._stop()
        if menu := QApplication.activePopupWidget():
            menu.close()
        return True


class LiveBar:
    """Appears in a window once a live performer is heard.

    Args:
        call: calls the performer's `arm` or `stop`.
        send: delivers a command to the study.
    """

    def __init__(
        self, window: Window, call: Callable[[str], object], send: Callable[[Command], object]
    ) -> None:
        self._window, self._call, self._send = window, call, send
        self._live: Live | None = None
        self._heard, self._tracing = 0.0, ""
        self._trace: list[list[float]] = []
        self.words, self.alike = label(wrap=True), label(ALIKE, "alert")
        self.arm = Button("Arm\tCtrl+A", self._arm, "answer")
        self.repeat = Button("Repeat\tR", lambda: self._perform_again("repeat"))
        self.invalid = Button("Invalid\tX", lambda: self._perform_again("spoilt"))
        stop = Button("STOP\tEsc", self.stop, "answer")
        stop.setStyleSheet(STOP_STYLE)
        stop.setMinimumWidth(150)
        parts = row(self.words, self.repeat, self.invalid, self.arm, stop, stretch=(0,))
        self.bar, self.films = boxed(parts, "card", margin=8), Films(window.pair_view)
        for widget in (self.bar, self.alike):
            window.add_bar(widget)
            widget.hide()
        self._timer = QTimer(window)
        self._timer.timeout.connect(self.refresh)

    def on_live(self, live: Live) -> None:
        if self._live is None:
            self._window.controls.actions[:0] = [
                Action("Stop the robot", "Esc", "Guide LB+Guide", self.stop, repeats=True),
                Action("Arm the robot", "Ctrl+A", "", self._arm),
                Action(
                    "Perform this question again", "R", "", lambda: self._perform_again("repeat")
                ),
                Action(
                    "Invalid run: stop, and repeat", "X", "", lambda: self._perform_again("spoilt")
                ),
            ]
            StopKey(self._window, self.stop)
            self.bar.show()
            self._timer.start(REFRESH_MILLISECONDS)
        self._live, self._heard = live, time.monotonic()
        self._draw(live)
        self.refresh()

    def stop(self) -> None:
        if self._live:
            self._call("stop")

    def refresh(self) -> None:
        live, display = self._live, self._window.pair_view.display
        assert live is not None
        silent = time.monotonic() > self._heard + PERFORMER_TIMEOUT
        words = "No message from the performer." if silent else live.words
        running = live.phase == "performing" and not silent
        colour = SIDES[NAMES.index(live.role)] if running and live.role in NAMES else TEXT
        colour = ALERT if silent or live.phase in ("disarmed", "waiting") else colour
        robot = "Rehearsal" if live.robot == "rehearsal" else "Hardware"
        self.words.setText(f"{robot}  |  {words}" + f", {live.elapsed:.1f} s" * running)
        if (style := f"color: {colour}; font-size: 15px;") != self.words.styleSheet():
            self.words.setStyleSheet(style)
        self.arm.setEnabled(live.phase == "disarmed" and not silent)
        self._window.needed = ARM_FIRST if self.arm.isEnabled() else ""
        self.repeat.setEnabled(bool(self._open_pair()))
        self.invalid.setEnabled(
            bool(self._open_pair()) or self._window.session.study.state == "preparing"
        )
        self.alike.setVisible(bool(display and display[0].alike))
        self.films.show_pair(display[0] if display else None)

    def _arm(self) -> None:
        if self.arm.isEnabled():
            self._call("arm")

    def _open_pair(self) -> str:
        """Return the id of the pair on screen, if it awaits an answer and the robot made it."""
        shown, progress = self._window.session.shown, self._window.session.study.progress
        is_open = shown and progress and shown[0].id == progress.pair
        return shown[0].id if shown and is_open and not shown[0].simulated else ""

    def _perform_again(self, action: Literal["repeat", "spoilt"]) -> None:
        if action == "spoilt":
            self.stop()
        if (self.repeat if action == "repeat" else self.invalid).isEnabled():
            operator = self._window.session.study.operator
            self._send(Command(action=action, pair=self._open_pair(), operator=operator))

    def _draw(self, live: Live) -> None:
        """Draw the current run on its side. A finished A stays while B runs."""
        pair_view = self._window.pair_view
        side, scene = NAMES.index(live.role) if live.role in NAMES else 0, pair_view.scene
        if pair_view.display or live.phase == "disarmed":
            for drawn in list(pair_view.state.live):
                pair_view.show_live(drawn, None)
        elif (
            live.role
            and scene
            and len(live.state) == len(live.reference) == len(scene.signals.state)
        ):
            if live.phase != "performing" or live.performance != self._tracing:
                self._tracing, self._trace = live.performance, []
            self._trace.append([live.elapsed, *live.state, *live.reference])
            table = np.pad(self._trace, [(0, 0), (0, len(scene.signals.effort))])
            name = "Start" if live.role == "repeat" else live.role.title()
            name = "Unjudged" if live.unjudged else name
            pair_view.state.names = NAMES if live.role in NAMES else (name, *NAMES[1:])
            pair_view.state.pushes = scene.pushes(live.scenario)
            so_far = Performance.from_table(table, len(live.state), None)
            pair_view.show_live(side, so_far, live.scenario)
