"""Starting a study of a robot with a model."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from hpl_ros.common.plugins import is_plugin
from hpl_ros.export.gains_file import gains_for
from hpl_ros.export.result import LOSER
from hpl_ros.hardware.gain_step_limit import approach
from hpl_ros.judges.oracle import Oracle
from hpl_ros.performance import Performance
from hpl_ros.problem import Runner
from hpl_ros.robot.control.parameters import ControllerParams
from hpl_ros.robot.metrics import metrics
from hpl_ros.robot.problem import RobotProblem
from hpl_ros.robot.task import task_digest
from hpl_ros.starters.exportability import export_warning
from hpl_ros.starters.play import Player
from hpl_ros.starters.problems import (
    load_hardware_config,
    load_task,
    make_oracle,
    make_problem,
    make_runner,
)
from hpl_ros.study.settings import Settings


class RobotStarter:
    """Implements `Starter`."""

    def __init__(self, settings: Settings) -> None:
        self.task = load_task(settings)
        self._problems: dict[Settings, RobotProblem] = {}

    def defaults(self) -> dict[str, Any]:
        return {"space": self.task.spec.gains.space}

    def is_task_of(self, record: dict[str, Any]) -> bool:
        return record["kind"] == "robot" and task_digest(record["task"]) == self.task.digest

    def check(self, settings: Settings) -> RobotProblem:
        problem = self.problem(settings)
        if warning := export_warning(problem.space):
            logging.getLogger(__name__).warning("warning: %s", warning)
        return problem

    def problem(self, settings: Settings) -> RobotProblem:
        if settings not in self._problems:
            self._problems[settings] = make_problem(self.task, settings)
        return self._problems[settings]

    def runner(self, settings: Settings) -> AbstractContextManager[Runner]:
        return nullcontext(make_runner(self.task, settings))

    def oracle(self, settings: Settings, start: Callable[[], Performance]) -> Oracle:
        return make_oracle(self.task, settings)

    def player(self, settings: Settings) -> Player:
        task, hardware = self.task, self.task.spec.hardware
        file, warnings = gains_for(task, Path(str(settings.gains)))
        warnings += [file.verdict] * (file.role == LOSER)
        steps = [file.controller]
        if settings.live and hardware:
            steps = approach(task, ControllerParams(task.start_gains), steps[0], hardware.reach)
        player = Player(task, settings, steps, warnings, partial(metrics, task.body))
        player.introduction += [
            f"To stay within hardware.reach, that takes {len(steps)} performances."
        ] * settings.live
        return player

    def file_seed(self, path: Path) -> int:
        return gains_for(self.task, path)[0].seed

    def nodes(self, settings: Settings) -> list[str]:
        if not settings.gains and settings.judge == "oracle" and is_plugin(settings.oracle):
            make_oracle(self.task, settings)
        if not settings.live:
            return ["performer"]
        config = load_hardware_config(settings)
        if settings.space and not settings.gains:
            config.require_space(settings.space)
        names = ["performer", "watchdog"] + ["sim_robot"] * config.rehearsal
        names += ["camera"] * bool(config.spec.camera and settings.study)
        return [f"hardware.{name}" for name in names]

    def arming_details(self) -> dict[str, Any]:
        hardware = self.task.spec.hardware
        return hardware.plain() if hardware else {}
