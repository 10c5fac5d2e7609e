"""What every simulated controller does, and the simplest one."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.errors import InvalidInput

if TYPE_CHECKING:
    from hpl_ros.hardware.mock.robot import MockRobot


class MockController(ABC):
    """The controller at the robot's end of a route.

    Attributes:
        parameters: its ROS parameters, which it reads as it runs.
        active: its lifecycle state. An inactive one ignores commands, and commands no effort.
    """

    def __init__(self, robot: "MockRobot") -> None:
        self.robot, self.config, self.body = robot, robot.config, robot.config.body
        self.active = True
        # The joints are back to front, so that a mistake about their order shows.
        self.parameters: dict[str, Any] = {"joints": self.config.route.motors[::-1]}
        self.parameters["update_rate"] = round(1 / self.body.dt)

    @abstractmethod
    def take(self, command: Any) -> None:
        """Take a value from the command topic."""

    def update(self) -> Any:
        """Run one period, and return a value for the feedback topic, or None."""
        return None

    def reset(self) -> None:  # noqa: B027
        """Start again, since somebody has moved the robot to its start."""


class MockForwardController(MockController):
    """A forward effort controller, which holds its last command for ever."""

    def __init__(self, robot: "MockRobot") -> None:
        super().__init__(robot)
        self.parameters["interface_name"] = "effort"

    def take(self, command: Vector) -> None:
        count = len(self.config.route.motors)
        if command.shape != (count,) or not np.isfinite(command).all():
            raise InvalidInput(f"a command is {count} finite numbers.")
        self.robot.apply_to_motors(command[::-1])
