"""Starting a study whose trial sets the parameters of running nodes."""

from functools import partial
from pathlib import Path

from hpl_ros.hardware.ros_trial.config import RosTrialConfig
from hpl_ros.hardware.ros_trial.step_limit import limited_step
from hpl_ros.parameters.problem import ParameterProblem
from hpl_ros.parameters.space import NamedValues
from hpl_ros.parameters.spec import UNJUDGED_RUNS, TrialSpec
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.study.archive import Archive
from hpl_ros.study.settings import Settings
from hpl_ros.study.storage.journal import FILE_NAME


class RosTrial:
    """Implements `TrialStarter`. It is live, so nothing happens until it is armed.

    A simulation is a rehearsal, and so is looked for only on this computer.
    """

    def __init__(self, task: ParameterTask, trial: TrialSpec) -> None:
        self._task, self._trial = task, trial
        config = RosTrialConfig(task, rehearsal=True)
        self._camera = config.spec.camera
        self.robots = ("rehearsal", "hardware") if config.simulated else ("hardware",)

    def config(self, settings: Settings) -> RosTrialConfig:
        return RosTrialConfig(self._task, rehearsal=settings.robot != "hardware")

    def problem(self, settings: Settings) -> ParameterProblem:
        trial, config = self._trial, self.config(settings)
        unjudged = UNJUDGED_RUNS if trial.unjudged_runs is None else trial.unjudged_runs
        return ParameterProblem(
            self._task,
            unjudged_runs=unjudged * config.simulated,
            costly=trial.costly is not False,
            safety=partial(limited_step, self._task.space, config.reach),
        )

    def nodes(self, settings: Settings) -> list[str]:
        names = ["performer", "watchdog"] + ["camera"] * bool(self._camera and settings.study)
        return [f"ros_trial.{name}" for name in names]


def load_ros_config(settings: Settings) -> RosTrialConfig:
    return RosTrialConfig(ParameterTask.load(settings.task), settings.robot != "hardware")


def worked_values(config: RosTrialConfig, settings: Settings) -> list[NamedValues]:
    """Return the values of each run that the study's robot has finished. It may not have begun."""
    if settings.study is None or not Path(settings.study, FILE_NAME).exists():
        return []
    with Archive.read(settings.study) as study:
        return [config.task.space.named(each["parameters"]) for each in study.history.robot.worked]
