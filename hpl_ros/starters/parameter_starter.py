"""Starting a study of a task with no model."""

from typing import Any

from hpl_ros.errors import InvalidInput
from hpl_ros.parameters.problem import ParameterProblem
from hpl_ros.parameters.task import KIND, ParameterTask
from hpl_ros.starters.trials import TRIALS
from hpl_ros.study.settings import Settings


class ParameterStarter:
    """Implements `Starter`. What differs between the kinds of trial is in `TRIALS`."""

    def __init__(self, settings: Settings) -> None:
        self.task = ParameterTask.load(settings.task)
        assert self.task.trial is not None
        self._trial = TRIALS[self.task.trial.kind](self.task, self.task.trial)

    def defaults(self) -> dict[str, Any]:
        return {"robot": self._trial.robots[0]}

    def is_task_of(self, record: dict[str, Any]) -> bool:
        return bool(record["kind"] == KIND and record["task"]["digest"] == self.task.digest)

    def check(self, settings: Settings) -> ParameterProblem:
        if settings.space:
            raise InvalidInput("This task names its own parameters. Leave out space:=.")
        if settings.robot not in self._trial.robots:
            raise InvalidInput(
                f"This task's trial says what is run, so leave out robot:={settings.robot}."
            )
        return ParameterProblem(self.task)

    def problem(self, settings: Settings) -> ParameterProblem:
        return self._trial.problem(settings)

    def nodes(self, settings: Settings) -> list[str]:
        return self._trial.nodes(settings)

    def arming_details(self) -> dict[str, Any]:
        return {}
