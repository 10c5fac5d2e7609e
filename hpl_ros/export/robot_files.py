"""A robot's gains, as the files that other programs take."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hpl_ros.errors import InvalidInput
from hpl_ros.export.c_header import write_header
from hpl_ros.export.gains_file import GainsFile, linear_form
from hpl_ros.export.result import EvaluatedController, task_of
from hpl_ros.export.ros2_control import joint_gains, write_joint_gains, write_joint_rollback
from hpl_ros.performance import Performance

STARTING_GAINS = "The gains that the study started from."


class RobotFiles:
    """Implements `ResultFiles`."""

    formats: Mapping[str, Sequence[str]] = {
        "yaml": ["gains.yaml"],
        "rollback": ["rollback.yaml"],
        "ros2_control": ["ros2_control.yaml", "ros2_control_rollback.yaml"],
        "numpy": ["gains.npz"],
        "header": ["gains.h"],
    }

    def __init__(self, start: EvaluatedController, best: EvaluatedController, verdict: str) -> None:
        self._archive, self._task = start.archive, task_of(start.archive)
        self._start = GainsFile.of(self._task, start.trial, start.name, STARTING_GAINS)
        self._best = GainsFile.of(self._task, best.trial, best.name, verdict)

    def refusal(self, name: str) -> str | None:
        try:
            for file in (self._best, self._start) if name == "ros2_control" else ():
                joint_gains(self._task.body, file)
        except InvalidInput as error:
            return str(error)
        return None

    def write(self, name: str, paths: list[Path]) -> None:
        best, start = self._best, self._start
        match name:
            case "yaml":
                best.write_yaml(paths[0])
            case "rollback":
                start.write_yaml(paths[0])
            case "ros2_control":
                write_joint_gains(paths[0], self._archive, best)
                write_joint_rollback(paths[1], self._archive, start)
            case "numpy":
                best.write_numpy(paths[0], linear_form(self._task, best.controller.gains))
            case "header":
                write_header(paths[0], best, start)

    def topics(self, run: Performance) -> dict[str, tuple[Any, ...]]:
        body = self._task.body
        joints, none = len(body.joints), np.empty((len(run.time), 0))
        return {
            "joint_states": (body.joints, run.state[:, :joints], run.state[:, joints:], none),
            "reference": (body.joints, run.reference[:, :joints], run.reference[:, joints:], none),
            "command": (body.actuators, none, none, run.effort),
        }
