"""The scene for each kind of task."""

from collections.abc import Callable
from typing import Any

from hpl_ros.judging.parameter_scene import ParameterScene
from hpl_ros.judging.robot_scene import RobotScene
from hpl_ros.judging.scene import Scene
from hpl_ros.parameters.task import KIND

SCENES: dict[str | None, Callable[[dict[str, Any]], Scene]] = {KIND: ParameterScene}


def make_scene(record: dict[str, Any]) -> Scene:
    """Return the scene of a task's `record()`. That of a task with a model names no kind."""
    return SCENES.get(record.get("kind"), RobotScene)(record)
