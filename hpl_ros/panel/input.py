"""Keys and gamepad buttons, and what they do."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf

from PyQt5.QtCore import Qt
from PyQt5.QtGui import QKeyEvent, QKeySequence

# In the order of the joy package's game_controller_node, which is the same for every pad.
PAD_BUTTONS = "A B X Y Back Guide Start LS RS LB RB Up Down Left Right".split()  # noqa: SIM905
# That node gives the triggers as the axes after the sticks': 0 at rest, and -1 when pulled.
PAD_TRIGGERS = ("LT", "RT")
TRIGGER_PULLED = -0.6
TRIGGER_RELEASED = -0.3
PAD_SHIFT = "LB"
DEAD_ZONE = 0.3  # share of a stick's travel
LONGEST_STICK_STEP = 0.1  # seconds


@dataclass(frozen=True)
class Action:
    """Something that an operator can do.

    Attributes:
        keys: as Qt writes them, between spaces: "U Ctrl+Z".
        pad: likewise, each one of PAD_BUTTONS or PAD_TRIGGERS, perhaps after "LB+".
        repeats: whether holding the key does it again.
    """

    text: str
    keys: str
    pad: str
    run: Callable[[], object]
    repeats: bool = False


class Controls:
    """Turns key presses and Joy messages into actions.

    Args:
        steer: takes how far the four stick axes have moved things, in seconds at full tilt.
    """

    def __init__(self, steer: Callable[[float, float, float, float], object]) -> None:
        self.actions: list[Action] = []
        self._steer = steer
        self._down: set[str] = set()
        self._heard = -inf

    def on_key(self, event: QKeyEvent) -> None:
        modifiers = event.modifiers()
        name = QKeySequence(event.key()).toString()
        # Some layouts need Shift to type a sign, so it counts only for keys that type nothing.
        if modifiers & Qt.KeyboardModifier.ShiftModifier and len(name) > 1:
            name = f"Shift+{name}"
        if modifiers & Qt.KeyboardModifier.ControlModifier:
            name = f"Ctrl+{name}"
        if modifiers & (Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.MetaModifier):
            return
        for action in self.actions:
            if name in action.keys.split() and (action.repeats or not event.isAutoRepeat()):
                action.run()

    def on_joy(self, buttons: Sequence[int], axes: Sequence[float]) -> None:
        """A pad sends its whole state many times a second, so only a new press counts."""
        before = self._down
        self._down = {name for name, down in zip(PAD_BUTTONS, buttons, strict=False) if down}
        for name, axis in zip(PAD_TRIGGERS, axes[4:], strict=False):
            if axis < (TRIGGER_RELEASED if name in before else TRIGGER_PULLED):
                self._down.add(name)
        shift = f"{PAD_SHIFT}+" if PAD_SHIFT in self._down else ""
        pressed = {shift + name for name in self._down - before}
        for action in self.actions:
            if pressed.intersection(action.pad.split()):
                action.run()
        earlier, self._heard = self._heard, time.monotonic()
        seconds = min(self._heard - earlier, LONGEST_STICK_STEP)
        sticks = [seconds * axis if DEAD_ZONE < abs(axis) <= 1 else 0 for axis in axes[:4]]
        if len(sticks) == 4 and any(sticks):
            self._steer(*sticks)
