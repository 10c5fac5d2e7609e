"""The values of a task with no model, as files: a ROS parameter file, or plain YAML and JSON."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from hpl_ros.common.files import read_bytes, read_yaml
from hpl_ros.common.ros_parameters import ANY_NODE, write_nodes, write_yaml
from hpl_ros.errors import InvalidInput
from hpl_ros.export.result import LOSER_VERDICT, EvaluatedController
from hpl_ros.parameters.problem import parameter_task
from hpl_ros.parameters.space import NamedValues
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.performance import Performance

LOAD_ORDER = "Load it AFTER the node's own parameter file."


class ParameterFiles:
    """Implements `ResultFiles`."""

    formats: Mapping[str, Sequence[str]] = {
        "yaml": ["parameters.yaml"],
        "rollback": ["rollback.yaml"],
        "json": ["parameters.json"],
    }

    def __init__(self, start: EvaluatedController, best: EvaluatedController, verdict: str) -> None:
        self._task, self._verdict = parameter_task(start.archive.problem), verdict
        self._start, self._best, self._history = start, best, start.archive.history

    def refusal(self, name: str) -> None:
        """Every format applies."""

    def write(self, name: str, paths: list[Path]) -> None:
        values = self._best.trial.parameters.values
        if name == "json":
            paths[0].write_text(json.dumps(values, indent=2) + "\n", encoding="utf-8")
        elif name == "yaml":
            comment = f"Parameters from hpl_ros for '{self._task.name}'.\n{self._verdict}"
            self._write_yaml(paths[0], comment, values)
        elif original := self._history.robot.original_parameters:
            comment = "Rollback from hpl_ros: what the nodes had before the study first armed them."
            write_nodes(paths[0], f"{comment}\n{LOAD_ORDER}", original)
        else:
            comment = "Rollback from hpl_ros: the task's starting values."
            self._write_yaml(paths[0], comment, self._start.trial.parameters.values)

    def topics(self, run: Performance) -> dict[str, tuple[Any, ...]]:
        none, signals = np.empty((len(run.time), 0)), self._task.signals
        names = [each.name for each in signals.state]
        topics = {
            "signals": (names, run.state, none, none),
            "reference": (names, run.reference, none, none),
        }
        if signals.effort:
            topics["command"] = (signals.names("effort"), none, none, run.effort)
        return topics

    def _write_yaml(self, path: Path, comment: str, values: dict[str, float]) -> None:
        if "" in (nodes := self._task.space.by_node(values)):
            write_yaml(path, comment, values)
        else:
            write_nodes(path, f"{comment}\n{LOAD_ORDER}", nodes)


def read_values(path: Path, task: ParameterTask) -> tuple[NamedValues, list[str]]:
    """Return the values in an exported file, or in any ROS parameter file, and any warnings."""
    data = read_yaml(path)
    if not isinstance(data, dict):
        raise InvalidInput(f"{path} holds no parameters. Give parameters.yaml from `hpl export`.")
    found = _of_nodes(nodes, task) if (nodes := dict(_nodes(data))) else data
    for name, value in found.items():
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise InvalidInput(f"{path}: '{name}' is {value!r:.40}. Give it a number.")
    try:
        values = task.checked({str(name): value for name, value in found.items()})
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None
    return values, [LOSER_VERDICT] * (LOSER_VERDICT.encode() in read_bytes(path))


def _nodes(data: dict[Any, Any], name: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each node's name and its parameters, whose nested names are joined by dots."""
    for key, value in data.items():
        if isinstance(value, dict) and key == "ros__parameters":
            yield name, dict(_flat(value))
        elif isinstance(value, dict):
            yield from _nodes(value, f"{name}/{str(key).strip('/')}")


def _flat(data: dict[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _of_nodes(nodes: dict[str, dict[str, Any]], task: ParameterTask) -> dict[str, Any]:
    values = {}
    for name, entry in task.space.entries.items():
        own = nodes.get(ANY_NODE, {}) | nodes.get(entry.node or ANY_NODE, {})
        value = own.get(entry.base_name)
        if entry.index is not None and isinstance(value, list):
            value = value[entry.index] if entry.index < len(value) else None
        if value is not None:
            values[name] = value
    return values
