"""What a trial needs of the ROS graph. `nodes/ros_trial/graph_link.py` provides it."""

import time
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from hpl_ros.parameters.ros_spec import StepSpec

# Returns whether a step has ended, or raises RunFailure.
Ended = Callable[[], bool]


class GraphLink(Protocol):
    """The methods that wait for a reply go on spinning, and raise RunFailure if they fail."""

    def spin(self) -> None:
        """Handle one message or timer, waiting a few milliseconds for it."""

    def clock(self) -> float:
        """Return the robot's time, in seconds."""

    def missing(self, steps: Sequence[StepSpec], nodes: Sequence[str] = ()) -> list[str]:
        """Say which of these cannot be reached now. Raise InvalidInput if a step is wrong."""

    def begin(self, step: StepSpec) -> Ended:
        """Send what a step sends, without waiting."""

    def has_goal(self, action: str) -> bool:
        """Return whether an action that the stop cancels has a goal that has not ended."""

    def in_flight(self) -> bool:
        """Return whether a call or a goal has been sent and not yet answered."""

    def read(self, node: str, names: list[str]) -> dict[str, Any]:
        """Return those of a node's parameters that it has."""

    def write(self, node: str, values: dict[str, Any]) -> None:
        """Set a node's parameters at once, and read them back."""

    def cycle(self, node: str) -> None:
        """Take a lifecycle node from any state to unconfigured, and then to active."""


def spin_until(link: GraphLink, ready: Callable[[], object], seconds: float) -> bool:
    """Return whether something became so within a time by the steady clock."""
    deadline = time.monotonic() + seconds
    while not (result := ready()) and time.monotonic() < deadline:
        link.spin()
    return bool(result)
