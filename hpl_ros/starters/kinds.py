"""What differs between the kinds of task when a study is started. Nodes and commands ask this."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from hpl_ros.common.files import find_task, read_yaml
from hpl_ros.judges.oracle import Oracle
from hpl_ros.performance import Performance
from hpl_ros.problem import PerformedTask, Problem, Runner
from hpl_ros.robot.task_file import has_no_model
from hpl_ros.starters.parameter_starter import ParameterStarter
from hpl_ros.starters.play import Player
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
        """Return the problem to tune. For a new study, that may perform the start."""

    def runner(self, settings: Settings) -> AbstractContextManager[Runner]:
        """Return what performs the trials of a study that is not live."""

    def oracle(self, settings: Settings, start: Callable[[], Performance]) -> Oracle:
        """Return the settings' oracle. `start` gives the study's own performance of the start."""

    def player(self, settings: Settings) -> Player:
        """Return the trials that perform the file of gains:=."""

    def file_seed(self, path: Path) -> int:
        """Check a file for gains:=, and return its seed, or 0."""

    def nodes(self, settings: Settings) -> list[str]:
        """Return the modules in `hpl_ros.nodes` that perform the trials."""

    def arming_details(self) -> dict[str, Any]:
        """Return what the journal keeps of the task at each arming."""


def starter_of(settings: Settings) -> Starter:
    """Read the settings' task file. Its keys tell its kind."""
    named = has_no_model(read_yaml(find_task(settings.task)))
    return ParameterStarter(settings) if named else RobotStarter(settings)
