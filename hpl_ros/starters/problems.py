"""The task, the problem, the runner and the oracle that a study's settings name."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from hpl_ros.common.plugins import is_plugin
from hpl_ros.errors import StudyError
from hpl_ros.hardware.config import HardwareConfig
from hpl_ros.hardware.gain_step_limit import within_reach
from hpl_ros.judges.costs import make_taste
from hpl_ros.judges.oracle import Oracle
from hpl_ros.performance import Performance
from hpl_ros.problem import Runner
from hpl_ros.robot.control.parameters import ControllerParams
from hpl_ros.robot.problem import RobotProblem
from hpl_ros.robot.runner import simulate_trial
from hpl_ros.robot.spaces import make_space
from hpl_ros.robot.task import Task
from hpl_ros.study.archive import Archive
from hpl_ros.study.settings import Settings
from hpl_ros.study.storage.events import Created
from hpl_ros.study.storage.journal import Journal


def stored_problem(settings: Settings) -> dict[str, Any]:
    """Return the record of the problem of a study that has begun, or else nothing."""
    header = None
    # A study that cannot be read is reported by whatever opens it.
    with suppress(StudyError):
        if settings.study:
            with Journal(Path(settings.study).expanduser()) as journal:
                _, header = next(journal.events(), (0, None))
    return header.problem if isinstance(header, Created) else {}


def task_of_file(settings: Settings) -> Task:
    """Return the task file's task. A study that has begun keeps the model that it began with."""
    stored = stored_problem(settings)
    return Task.load(settings.task, stored["task"] if stored.get("kind") == "robot" else None)


def load_hardware_config(settings: Settings) -> HardwareConfig:
    return HardwareConfig(task_of_file(settings), rehearsal=settings.robot != "hardware")


def load_task(settings: Settings) -> Task:
    """Return the task as the settings' robot will perform it."""
    return load_hardware_config(settings).task if settings.live else task_of_file(settings)


def make_problem(task: Task, settings: Settings) -> RobotProblem:
    space = make_space(task, settings.space)
    if settings.live:
        return RobotProblem(space, "live", partial(within_reach, space))
    return RobotProblem(space, "plugin" if is_plugin(settings.robot) else "sim")


def make_runner(task: Task, settings: Settings) -> Runner:
    """Return what performs a simulated study: PyBullet, or the user's own simulator."""
    robot = task.with_simulator(settings.robot) if is_plugin(settings.robot) else task
    return partial(simulate_trial, robot)


def make_oracle(task: Task, settings: Settings) -> Oracle:
    return oracle_for(task.perform(task.start_gains), settings)


def oracle_for(baseline: Performance, settings: Settings) -> Oracle:
    """Return the settings' oracle, once it has shown that it can put a cost on the start."""
    cost = make_taste(settings.oracle, baseline, settings.seed)
    if not baseline.aborted:
        cost(baseline)
    return Oracle(cost, settings, settings.seed)


def robot_record(folder: str | None) -> tuple[list[ControllerParams], list[float]]:
    """Return the controllers that have worked on a study's robot, and its own latest gains."""
    if folder is None:
        return [], []
    with Archive.read(folder) as archive:
        log = archive.history.robot
    return [ControllerParams.from_plain(each) for each in log.worked], log.original_gains
