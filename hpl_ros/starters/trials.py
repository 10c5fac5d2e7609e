"""What differs between the kinds of trial of a task with no model."""

from collections.abc import Callable, Sequence
from typing import Protocol

from hpl_ros.parameters.problem import ParameterProblem
from hpl_ros.parameters.spec import TrialKind, TrialSpec
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.starters.local_trial import LocalTrial
from hpl_ros.starters.ros_trial import RosTrial
from hpl_ros.study.settings import Settings


class TrialStarter(Protocol):
    @property
    def robots(self) -> Sequence[str]:
        """The values that robot:= may have, the default first."""

    def problem(self, settings: Settings) -> ParameterProblem: ...

    def nodes(self, settings: Settings) -> list[str]:
        """Return the modules in `hpl_ros.nodes` that perform the trials."""


TRIALS: dict[TrialKind, Callable[[ParameterTask, TrialSpec], TrialStarter]] = {
    "python": LocalTrial,
    "command": LocalTrial,
    "ros": RosTrial,
}
