"""What differs between the kinds of task when a study is started. Nodes and commands ask this."""

from typing import Any, Protocol

from hpl_ros.common.files import find_task, read_yaml
from hpl_ros.problem import PerformedTask, Problem
from hpl_ros.starters.parameter_starter import ParameterStarter
from hpl_ros.starters.robot_starter import RobotStarter
from hpl_ros.study.settings import Settings


class Starter(Protocol):
    """A task file, read for one run. Making one performs nothing."""

    @property
    def task(self) -> PerformedTask: ...

    def defaults(self) -> dict[str, Any]:
        """Return the settings that the task decides, unless they are given."""

    def is_task_of(self, record: dict[str, Any]) -> bool:
        """Tell whether a study with this record of its problem was made with this task."""

    def check(self, settings: Settings) -> Problem:
        """Refuse settings that do not suit the task. Return its problem, performing nothing."""

    def problem(self, settings: Settings) -> Problem:
        """Return the problem to tune."""

    def nodes(self, settings: Settings) -> list[str]:
        """Return the modules in `hpl_ros.nodes` that perform the trials."""

    def arming_details(self) -> dict[str, Any]:
        """Return what the journal keeps of the task at each arming."""


def starter_of(settings: Settings) -> Starter:
    """Read the settings' task file. Its keys tell its kind."""
    data = read_yaml(find_task(settings.task))
    named = isinstance(data, dict) and "robot" not in data and {"parameters", "trial"} & data.keys()
    return ParameterStarter(settings) if named else RobotStarter(settings)
