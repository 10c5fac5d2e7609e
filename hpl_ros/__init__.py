"""Tune a robot's controller from an operator's preferences."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hpl_ros.errors import HplError
    from hpl_ros.learners import Pair, make_learner
    from hpl_ros.performance import Performance
    from hpl_ros.robot.task import Task

__all__ = ["HplError", "Pair", "Performance", "Task", "make_learner"]

# Imported on first use, so that `hpl --help` is instant and a learner needs no simulator.
_HOMES = {
    "HplError": "errors",
    "Pair": "learners",
    "Performance": "performance",
    "Task": "robot.task",
    "make_learner": "learners",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hpl_ros' has no attribute '{name}'")
    return getattr(import_module(f"hpl_ros.{_HOMES[name]}"), name)
