"""Starting a study whose trial sets the parameters of running nodes."""

from hpl_ros.parameters.problem import ParameterProblem
from hpl_ros.parameters.spec import UNJUDGED_RUNS, TrialSpec
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.study.settings import Settings


class RosTrial:
    """Implements `TrialStarter`. It is live, so nothing happens until it is armed."""

    robots = ("hardware",)

    def __init__(self, task: ParameterTask, trial: TrialSpec) -> None:
        self._task, self._trial = task, trial

    def problem(self, settings: Settings) -> ParameterProblem:
        trial = self._trial
        unjudged = UNJUDGED_RUNS if trial.unjudged_runs is None else trial.unjudged_runs
        simulated = bool(trial.ros and trial.ros.simulation)
        return ParameterProblem(
            self._task, unjudged_runs=unjudged * simulated, costly=trial.costly is not False
        )

    def nodes(self, settings: Settings) -> list[str]:
        return ["ros_trial.performer"]
