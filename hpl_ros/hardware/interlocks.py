"""All that must hold, apart from the robot's state, for an arming to go on."""

from math import inf
from typing import Protocol

from hpl_ros.hardware.faults import Fault

SLOW_HEARTBEAT_TIMEOUT = 2.0  # seconds, for the proposer and for each panel
ARMING_TIMEOUT = 20.0  # seconds for the watchdog and the proposer to confirm an arming
LIFECYCLE_TIMEOUT = 3.0  # seconds; a controller manager reports once a second
QUIET_TIME = 0.5  # seconds; a call to arm that comes so soon after a stop may be older than it


class Timeouts(Protocol):
    """In seconds: for the robot's data, and between the performer and the watchdog."""

    stale: float
    heartbeat_timeout: float


class Heartbeat:
    """Another process's heartbeat, which names the arming that it confirms."""

    def __init__(self, timeout: float) -> None:
        self._timeout, self._arming, self._received = timeout, "", -inf

    def hear(self, arming: str, now: float) -> None:
        self._arming, self._received = arming, now

    def confirms(self, arming: str, now: float) -> bool:
        return self._arming == arming and now - self._received <= self._timeout


class PanelHeartbeats:
    """The heartbeats of the open panels. Somebody relies on the stop key of each."""

    def __init__(self, timeout: float) -> None:
        self._timeout, self._received = timeout, dict[str, float]()

    def hear(self, panel: str, now: float) -> None:
        self._received[panel] = now

    def forget(self, before: float) -> None:
        """Stop waiting for those that have been silent since then."""
        self._received = {name: when for name, when in self._received.items() if when >= before}

    def hung(self, now: float) -> bool:
        return any(now - when > self._timeout for when in self._received.values())


class LifecycleWatch:
    """Whether the controller has stayed active since `since`, by its manager's reports.

    Times are by the robot's clock. With `since` None, there are no reports to rely on.
    """

    def __init__(self, since: float | None = None) -> None:
        self._active_at = inf if since is None else since
        self.left_for = ""

    def hear(self, state: str, stamp: float) -> None:
        if stamp > self._active_at and not self.left_for:
            if state == "active":
                self._active_at = stamp
            else:
                self.left_for = state

    def was_active(self, time: float, waited: float) -> bool | None:
        """Return whether it was still active at a time, or None if that is not yet known."""
        if self._active_at < time and self.left_for:
            return False
        return True if self._active_at >= time or waited > LIFECYCLE_TIMEOUT else None


class Interlocks:
    def __init__(self, config: Timeouts) -> None:
        self.watchdog = Heartbeat(config.heartbeat_timeout)
        self.proposer = Heartbeat(SLOW_HEARTBEAT_TIMEOUT + config.stale)
        self.panels = PanelHeartbeats(SLOW_HEARTBEAT_TIMEOUT + config.stale)
        self.lifecycle = LifecycleWatch()

    def closed(self, arming: str, now: float, asked: float | None) -> bool:
        """Return whether the robot may be driven, or raise the Fault that ends the arming.

        `asked` is when the arming was asked for, or None once the others have confirmed it.
        """
        if self.panels.hung(now):
            raise Fault("a panel has hung or gone, and its stop key with it")
        if state := self.lifecycle.left_for:
            raise Fault(f"the controller has become {state:.40}")
        for name, heartbeat in (("watchdog", self.watchdog), ("proposer", self.proposer)):
            if not heartbeat.confirms(arming, now):
                if asked is None:
                    raise Fault(f"the {name} has ended or withdrawn")
                if now - asked > ARMING_TIMEOUT:
                    raise Fault(f"the {name} did not answer")
                return False
        return True
