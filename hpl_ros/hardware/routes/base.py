"""What a route must provide, with the defaults for one that is sent something every period."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.hardware.findings import Finding, RobotStatus, errors
from hpl_ros.hardware.joint_states import JointStateMonitor, StateEstimate
from hpl_ros.hardware.link import Link, Setpoint, Waypoints
from hpl_ros.hardware.mock.controller import MockController

if TYPE_CHECKING:
    from hpl_ros.hardware.config import HardwareConfig

STOPPING_TIME = 0.2  # seconds


@dataclass(frozen=True, eq=False)
class Takeover:
    """How to take control without a jump in effort.

    Attributes:
        pose: (joints,) the first reference.
        gains: the K that acts until then.
        blend: the seconds over which that may change to the starting gains.
        integral: (actuators,) the robot's integral terms, as well as they are known.
    """

    pose: Vector
    gains: Matrix
    blend: float
    integral: Vector


class Route(ABC):
    """One way to command a robot. It sends nothing unless it is told to, and never waits.

    Attributes:
        safe_actions: those that the task may choose.
        command_topic, feedback_topic: a name under the controller's, and the type of its values.
        goal_topic: the status topic of an action through which others may command the controller.
        mock: plays the robot's controller in a rehearsal.
        monitor_class: makes the model's state from the robot's messages.
        motors: the joints that the controller drives, by the driver's names.
        streams: whether a command is sent every period. Only then can a manoeuvre have steps,
            offsets and pushes, and only then does hpl_ros limit the effort.
        commands_effort: whether the efforts come from the task's control law.
        managed: whether a controller manager reports the controller's lifecycle.
        following: (joints,) the largest position error.
        wanted_gains, confirmed_gains: a K that must be set through `gain_parameters`, and the
            latest that was. That takes a service call, so another thread does it.
    """

    safe_actions: ClassVar[tuple[str, ...]]
    command_topic: ClassVar[tuple[str, type]]
    feedback_topic: ClassVar[tuple[str, type] | None] = None
    goal_topic: ClassVar[str | None] = None
    mock: ClassVar[type[MockController]]
    monitor_class: ClassVar[type[JointStateMonitor]] = JointStateMonitor
    streams = True
    commands_effort = True
    managed = True

    def __init__(self, config: "HardwareConfig") -> None:
        self.config, self.body, self.following = config, config.body, config.following
        self.motors = config.body.actuators
        self.wanted_gains: Matrix | None = None
        self.confirmed_gains: Matrix | None = None

    def connected(self, monitor: JointStateMonitor, link: Link) -> "Route":
        """Return a new route of this kind, which can command a robot."""
        route = type(self)(self.config)
        route.monitor, route.link = monitor, link
        route.begin("0", self.motors, [])
        return route

    monitor: JointStateMonitor
    link: Link

    @property
    def latest(self) -> StateEstimate:
        assert self.monitor.latest is not None, "nothing is armed before the state has come"
        return self.monitor.latest

    # What the route allows.

    def mistakes(self) -> dict[str, object]:
        """Return messages about the task file, each with whether it applies."""
        spec, actions = self.config.spec, " or ".join(self.safe_actions)
        message = f"On the {spec.route} route, hardware.safe_action must be {actions}."
        return {message: spec.safe_action not in self.safe_actions}

    def require_space(self, space: str) -> None:  # noqa: B027
        """Raise InvalidInput if this route cannot tune a space."""

    def unsendable(self, gains: Matrix) -> str | None:
        """Return why the robot cannot be given this K, or None if it can."""
        return None

    # The check before arming.

    def read_sensors(self, status: RobotStatus) -> tuple[RobotStatus, list[Finding]]:
        """Return the status with samples of the model's joints, and what was found on the way."""
        return status, []

    @abstractmethod
    def parameter_groups(self) -> list[list[str]]:
        """Return the controller's parameters to read. One unknown name empties a group's reply."""

    @abstractmethod
    def check(self, status: RobotStatus) -> list[Finding]:
        """Return what is wrong with the controller."""

    def _require(self, status: RobotStatus, wanted: dict[str, Any]) -> list[Finding]:
        return errors(
            [
                f"The controller's {name} is {actual}, but the task needs {value}."
                for name, value in wanted.items()
                if (actual := status.parameters.get(name)) != value
            ]
        )

    def _require_joints(self, status: RobotStatus, others_allowed: bool = False) -> list[Finding]:
        joints, actuators = status.parameters["joints"], self.motors
        names = [str(name) for name in joints] if isinstance(joints, list) else []
        if sorted(n for n in names if n in actuators or not others_allowed) == sorted(actuators):
            return []
        return errors([f"The controller drives {joints}, but the task drives {actuators}."])

    # Gains that are the controller's parameters.

    @property
    def gain_parameters(self) -> list[str]:
        """The parameters that tuning changes, and that must be restored."""
        return []

    def gain_values(self, gains: Matrix) -> list[float]:
        """Return the value of each of `gain_parameters` for a K."""
        return []

    def parting_gains(self, original: list[float]) -> list[float]:
        """Return the values to leave the controller with, given its own."""
        return original

    def clamps_to_close(self, status: RobotStatus, original: list[float]) -> list[str]:
        """Return the parameters that must pass through 0 to empty the integrals, on restoring."""
        return []

    # While armed.

    def begin(self, arming: str, order: list[str], original: list[float]) -> None:
        """Get ready for an arming. `order` is the controller's joints, and `original` its gains."""
        self.wanted_gains = self.confirmed_gains = None

    def configure(self, status: RobotStatus) -> None:  # noqa: B027
        """Take what the check found. Only the performer calls this, after `begin`."""

    def hear(self, feedback: Any) -> None:  # noqa: B027
        """Take a value from the feedback topic."""

    @property
    def has_feedback(self) -> bool:
        """Whether `drive` would notice at once that the controller has stopped."""
        return False

    def waiting_for(self, refusal: str | None) -> str | None:
        """Return why control may not begin yet, given any refusal of the pose. May raise Fault."""
        return refusal

    def take_over(self, pose: Vector) -> Takeover:
        """Return how to begin, with the robot at this pose."""
        gains = self.config.task.start_gains
        return Takeover(pose, gains, self.config.spec.blend, np.zeros(len(gains)))

    def prepare(self, path: Waypoints) -> None:  # noqa: B027
        """Do now, outside the control loop, whatever would make `follow` slow."""

    def follow(self, path: Waypoints) -> float:
        """Announce the coming reference, and return when it begins, by the robot's clock."""
        return self.latest.time

    def reference(self, planned: Vector) -> Vector:
        """Return the reference that the robot has at the time of the latest state."""
        return planned

    @abstractmethod
    def drive(self, setpoint: Setpoint) -> Vector:
        """Act for one period, and return the efforts as well as they are known. May raise Fault."""

    def has(self, gains: Matrix) -> bool:
        """Return whether the robot is known to be using these gains, having been given them."""
        return True

    @abstractmethod
    def halt(self, now: float, elapsed: float, displaced: bool) -> bool:
        """Send the safe action, and return whether what was sent may be held for ever.

        Args:
            elapsed: seconds since the first call for this stop.
            displaced: whether the robot is known to be away from its reference.
        """
