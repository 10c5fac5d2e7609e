"""The check before arming. It sends nothing that changes a node."""

import time
from typing import Any

from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.faults import RunFailure
from hpl_ros.hardware.findings import Finding, errors
from hpl_ros.hardware.ros_trial.config import RosTrialConfig
from hpl_ros.hardware.ros_trial.link import GraphLink, spin_until
from hpl_ros.hardware.ros_trial.recorder import TopicRecorder
from hpl_ros.hardware.ros_trial.step_limit import is_within_reach
from hpl_ros.hardware.ros_trial.steps import DISCOVERY_TIMEOUT


def not_ready(config: RosTrialConfig, link: GraphLink, recorder: TopicRecorder) -> list[str]:
    """Return what stands in the way of a run at this moment."""
    found = link.missing(config.steps, list(config.nodes))
    actions = [step.cancel for step in config.stop if step.cancel]
    found += [f"{name} has a goal from something else" for name in actions if link.has_goal(name)]
    return found + list(filter(None, [recorder.doubt(time.monotonic())]))


def check_nodes(config: RosTrialConfig, link: GraphLink, recorder: TopicRecorder) -> list[Finding]:
    """Return what is wrong with the graph and with the nodes' parameters, or that nothing is."""
    try:
        if not spin_until(link, lambda: not not_ready(config, link, recorder), DISCOVERY_TIMEOUT):
            return errors([_sentence(each) for each in not_ready(config, link, recorder)])
        found = [each for node in config.nodes for each in _check_node(config, link, node)]
    except (InvalidInput, RunFailure) as error:
        return errors([_sentence(str(error))])
    return found or [Finding("ok", "The nodes have the task's parameters, and all else answers.")]


def _check_node(config: RosTrialConfig, link: GraphLink, node: str) -> list[Finding]:
    space, found = config.task.space, []
    starts = space.values(space.start).values
    # One at a time, since rclcpp gives none if it lacks one.
    names = [*config.nodes[node], "use_sim_time"]
    own = {key: value for name in names for key, value in link.read(node, [name]).items()}
    if own.get("use_sim_time", False) != config.spec.use_sim_time:
        setting = f"use_sim_time: {str(not config.spec.use_sim_time).lower()}"
        found += errors([f"{node} has {setting}. Say the same under 'trial.ros'."])
    for name, start in space.by_node(starts)[node].items():
        if name not in own:
            found += errors([f"{node} has no parameter '{name}'. See `ros2 param list {node}`."])
        elif _ros_type(own[name]) != _ros_type(start):
            found += errors([_wrong_type(f"'{name}' of {node}", own[name], start)])
    if found:
        return found
    present, expected = dict(starts), space.by_node(starts)[node]
    for key, entry in space.entries.items():
        if entry.node == node:
            value = own[entry.base_name]
            present[key] = value[entry.index] if entry.array else value
    for name, values in space.by_node(present)[node].items():
        if values != own[name]:
            found += errors([f"'{name}' of {node} is {own[name]}. Give that as its 'array'."])
    if found or all(own[name] == value for name, value in expected.items()):
        return found
    differences = ", ".join(f"{k} = {v:g}" for k, v in present.items() if v != starts[k])
    text = f"{node} has {differences}, which is not the task's start."
    in_range = all(e.range[0] <= present[k] <= e.range[1] for k, e in space.entries.items())
    near = in_range and is_within_reach(space, config.reach, space.named(present), [])
    if near or config.simulated:
        return [Finding("warning", text)]
    return errors([f"{text} The first run would be too large a step, so make them agree."])


def _ros_type(value: Any) -> str:
    if isinstance(value, list):
        return f"an array of {len(value)}, each {_ros_type(value[0])}" if value else "empty"
    return {float: "a double", int: "an integer", bool: "a bool"}.get(type(value), "text")


def _wrong_type(subject: str, own: Any, start: Any) -> str:
    advice = {
        ("an integer", "a double"): "Add 'integer: true' to it.",
        ("a double", "an integer"): "Remove its 'integer'.",
    }.get((_ros_type(own), _ros_type(start)), "`hpl init --node` drafts those that can be tuned.")
    return f"{subject} is {_ros_type(own)}, but the task makes it {_ros_type(start)}. {advice}"


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:] + "." * (not text.endswith((".", "?")))
