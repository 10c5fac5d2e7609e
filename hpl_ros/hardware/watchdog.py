"""The watchdog's logic. Each arming has a fresh name, which every heartbeat repeats."""

from collections.abc import Callable

from hpl_ros.hardware.interlocks import Heartbeat

# Given the time, sends whatever is due, and returns whether the safe action is complete.
SafeStep = Callable[[float], bool]


class Watchdog:
    """Once it has tripped on an arming, it never confirms that one again.

    Args:
        timeout: how long it waits for the performer's heartbeat, in seconds.
        begin: begins the safe action, at a time.

    Attributes:
        arming: the one that it watches, or "".
        tripped: why it took the safe action, until that is complete.
    """

    def __init__(self, timeout: float, begin: Callable[[float], SafeStep]) -> None:
        self._begin = begin
        self.arming = self.tripped = ""
        self._performer = Heartbeat(timeout)
        self._watched: set[str] = set()
        self._action: SafeStep | None = None

    @property
    def heartbeat(self) -> str:
        """The arming that it confirms, or ""."""
        return "" if self.tripped else self.arming

    def watch(self, arming: str, now: float) -> bool:
        """Take on a new arming, if it is free and hears its heartbeat. Return whether it has."""
        if self.arming or arming in self._watched or not self._performer.confirms(arming, now):
            return False
        self.arming = arming
        self._watched.add(arming)
        return True

    def hear(self, arming: str, now: float) -> None:
        """Take the heartbeat of any performer of this robot."""
        if arming == self.arming or not self.arming:
            self._performer.hear(arming, now)
        elif arming and arming not in self._watched:
            self.tripped = self.tripped or "a second performer is armed"

    def release(self, arming: str) -> None:
        """Take the performer's report that it has left the robot safe."""
        if arming == self.arming and not self.tripped:
            self.arming = ""

    def step(self, now: float) -> str | None:
        """Do what is due. On completing the safe action, return why it was needed."""
        if self.arming and not self._performer.confirms(self.arming, now):
            self.tripped = self.tripped or "the performer died or stalled"
        if not self.tripped:
            return None
        self._action = self._action or self._begin(now)
        if not self._action(now):
            return None
        reason, self.arming, self.tripped, self._action = self.tripped, "", "", None
        return reason
