"""What is heard from a robot before it is armed, and what the check makes of it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from hpl_ros.hardware.balancer.imu import ImuSample
from hpl_ros.hardware.joint_states import JointStateSample

MOST_NAMES_LISTED = 20


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "error"]
    text: str


@dataclass(frozen=True)
class RobotStatus:
    """What a moment of listening found.

    Attributes:
        samples: the joint states, oldest first.
        imu: the samples of a balancer's IMU, oldest first.
        parameters: the controller's, by name, as far as it has them.
        listening: whether anything subscribes to its commands.
        commanded: whether anything else sent it a command or a goal, or is armed to.
        brake: whether the brake service is offered.
        lifecycle: each state, such as "active", that a controller manager gave for its name.
        feedback: the latest value on the route's feedback topic, if any came.
        clock_offset: the controller's clock less that of the joint states, in seconds, if known.
        manager_rate: the controller manager's `update_rate` in Hz, or 0 if it is not known.
        publishers: the names of the nodes that publish the joint states.
        sim_time: the time of /clock after the last sample, with `use_sim_time`.
    """

    samples: list[JointStateSample]
    parameters: dict[str, Any]
    listening: bool = True
    commanded: bool = False
    brake: bool = True
    lifecycle: set[str] = field(default_factory=set)
    feedback: Any = None
    clock_offset: float | None = None
    manager_rate: float = 0
    publishers: set[str] = field(default_factory=set)
    sim_time: float | None = None
    imu: list[ImuSample] = field(default_factory=list)


def errors(texts: list[str]) -> list[Finding]:
    return [Finding("error", text) for text in texts]


def listed(names: list[str]) -> str:
    """Return names for a message, cut short if they are many or long."""
    shown = ", ".join(name[:60] for name in names[:MOST_NAMES_LISTED])
    return shown + ", ..." * (len(names) > MOST_NAMES_LISTED)
