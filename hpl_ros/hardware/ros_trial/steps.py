"""Performing a task's lists of steps, and its stop."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import takewhile

from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.faults import RunFailure
from hpl_ros.hardware.ros_trial.config import RosTrialConfig
from hpl_ros.hardware.ros_trial.link import Ended, GraphLink, spin_until
from hpl_ros.parameters.ros_spec import StepSpec

DISCOVERY_TIMEOUT = 5.0  # seconds; a node that is reconfigured makes its services anew
REPLY_TIMEOUT = 3.0  # seconds, for each step of a stop
LATE_START = 0.1  # seconds within which a message that was sent before a stop may still act


class StepRunner:
    def __init__(self, config: RosTrialConfig, link: GraphLink) -> None:
        self._config, self._link = config, link
        self._sent: dict[int, Ended] | None = None

    def perform(self, steps: Sequence[StepSpec], what: str, guard: Callable[[], object]) -> None:
        """Perform steps in turn. `guard` is called all the while, and ends them by raising."""
        link, timeout, stale = self._link, self._config.timeout, self._config.stale
        spent, last, ticked = 0.0, link.clock(), time.monotonic()
        for step in steps:
            self._reach(step, guard)
            guard()
            ended, until = None if step.wait else link.begin(step), spent + (step.wait or 0)
            while not (ended() if ended else spent >= until):
                link.spin()
                guard()
                # A simulator's reset may set its time back, or hold it for a while.
                if (now := link.clock()) != last:
                    spent, last, ticked = spent + max(now - last, 0), now, time.monotonic()
                if time.monotonic() - ticked > DISCOVERY_TIMEOUT + stale:
                    raise RunFailure("the time on /clock does not advance")
                if spent > timeout:
                    raise RunFailure(f"the {what} did not end within {timeout:g} s")

    def interrupt(self) -> None:
        """Send the stop's steps up to its first wait, all at once. `stop` must follow."""
        if self._sent is None:
            self._sent = {}
            for place, step in enumerate(takewhile(lambda each: not each.wait, self._config.stop)):
                with suppress(RunFailure, InvalidInput):
                    self._sent[place] = self._link.begin(step)

    def stop(self) -> str:
        """Perform the whole stop, whatever fails. Return what did.

        After an interruption this repeats it, in case a start that was on its way came second.
        """
        link, failures = self._link, []
        if self._sent is not None:
            spin_until(link, lambda: False, LATE_START)
            spin_until(link, lambda: not link.in_flight(), REPLY_TIMEOUT / 2)
        earlier, self._sent = self._sent or {}, {}
        for place, step in enumerate(self._config.stop):
            if (failure := self.attempt(step)) and not _succeeded(earlier.get(place)):
                failures.append(failure)
        self._sent = None
        return "; ".join(failures)

    def attempt(self, step: StepSpec, seconds: float = REPLY_TIMEOUT) -> str | None:
        """Perform one step by the steady clock, and return why it failed, if it did."""
        try:
            if step.wait:
                spin_until(self._link, lambda: False, step.wait)
            elif not spin_until(self._link, self._link.begin(step), seconds):
                return f"{step.name} did not answer within {seconds:g} s"
        except (RunFailure, InvalidInput) as failure:
            return str(failure)
        return None

    def _reach(self, step: StepSpec, guard: Callable[[], object]) -> None:
        deadline = time.monotonic() + DISCOVERY_TIMEOUT
        while missing := self._link.missing([step]):
            if time.monotonic() > deadline:
                raise RunFailure(missing[0])
            self._link.spin()
            guard()


def _succeeded(ended: Ended | None) -> bool:
    """A service may refuse to stop what it has just stopped."""
    try:
        return bool(ended and ended())
    except RunFailure:
        return False
