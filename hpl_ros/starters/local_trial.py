"""Starting a study whose trial is a function or a command on this machine."""

from hpl_ros.parameters.problem import ParameterProblem
from hpl_ros.parameters.spec import UNJUDGED_RUNS, TrialSpec
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.study.settings import Settings


class LocalTrial:
    """Implements `TrialStarter`."""

    robots = ("sim",)

    def __init__(self, task: ParameterTask, trial: TrialSpec) -> None:
        self._task, self._trial = task, trial

    def problem(self, settings: Settings) -> ParameterProblem:
        return ParameterProblem(self._task, unjudged_runs=UNJUDGED_RUNS)

    def nodes(self, settings: Settings) -> list[str]:
        return ["local_performer"]
