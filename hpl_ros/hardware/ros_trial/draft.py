"""Drafting a task from what a running node and its graph show."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from hpl_ros.common.templating import render
from hpl_ros.hardware.ros_trial.draft_parameters import NodeParameter, drafted_parameters

ODOMETRY = "nav_msgs/msg/Odometry"
PATH = "nav_msgs/msg/Path"
FOLLOW_PATH = "nav2_msgs/action/FollowPath"
JOINT_STATE = "sensor_msgs/msg/JointState"
PID_STATE = "control_msgs/msg/MultiDOFStateStamped"
TRAJECTORY_STATE = "control_msgs/msg/JointTrajectoryControllerState"
# Each with what comes before `linear.x` in it.
TWISTS = {"geometry_msgs/msg/Twist": "", "geometry_msgs/msg/TwistStamped": "twist."}
NUMBERS = ("std_msgs/msg/Float64", "std_msgs/msg/Float32")
PLAIN_SERVICES = ("std_srvs/srv/Trigger", "std_srvs/srv/Empty")
FIRST_PLAN = [[0.0, 0.0], [0.5, 0.0], [1.5, 0.4], [2.5, 0.0], [3.0, 0.0]]
FIRST_DURATION = 10  # seconds
MOST_JOINTS = 8

# Types by name.
Names = dict[str, str]


@dataclass(frozen=True)
class NodeSurvey:
    """What was found of a node. `all_topics` and `all_services` are the whole graph's.

    Attributes:
        joints: the names in a message of each JointState topic that it subscribes to.
    """

    node: str
    parameters: list[NodeParameter]
    publishes: Names = field(default_factory=dict)
    subscribes: Names = field(default_factory=dict)
    services: Names = field(default_factory=dict)
    actions: Names = field(default_factory=dict)
    all_topics: Names = field(default_factory=dict)
    all_services: Names = field(default_factory=dict)
    joints: dict[str, list[str]] = field(default_factory=dict)

    def value(self, name: str) -> Any:
        return next((each.value for each in self.parameters if each.name == name), None)


@dataclass(frozen=True)
class NodeDraft:
    """A task file's text, the parameters that it tunes, and what a person has yet to fill in."""

    text: str
    tuned: list[str]
    gaps: list[str]
    simulation: bool


def draft_node_task(survey: NodeSurvey, patterns: Sequence[str] = ()) -> NodeDraft:
    """`patterns` choose the parameters, as a shell's would. Without any, their names do."""
    sim_time = survey.value("use_sim_time") is True
    simulation = sim_time and "/clock" in survey.all_topics
    tuned, others = drafted_parameters(survey.node, survey.parameters, patterns)
    plan = _plan(survey)
    outputs, efforts = _signals(survey, bool(plan))
    run, stop = _run(survey), _stop(survey)
    resets = _named(survey.all_services, PLAIN_SERVICES, "reset(_simulation|_world)?")
    reset = [{"service": resets[0]}, {"wait": 0.5}] if simulation and resets else []
    gaps = [key for key, got in (("outputs", outputs), ("run", run), ("stop", stop)) if not got]
    text = render(
        "hpl_ros.hardware.ros_trial",
        "task.yaml.j2",
        survey=survey,
        tuned=tuned,
        others=others,
        outputs=outputs,
        efforts=efforts,
        plan=plan,
        is_mobile=bool(outputs) and outputs[0]["name"] == "x" and bool(_odometry(survey)),
        reset=reset,
        run=run,
        stop=stop,
        simulation=simulation,
        sim_time=sim_time,
        lifecycle=f"{survey.node}/change_state" in survey.services,
        services={name: kind for name, kind in survey.services.items() if not _is_standard(kind)},
        flow=_flow,
    )
    return NodeDraft(text, [each.entry["name"] for each in tuned], gaps, simulation)


def _of(names: Names, *kinds: str) -> list[str]:
    return sorted((name for name, kind in names.items() if kind in kinds), key=len)


def _named(names: Names, kinds: Sequence[str], pattern: str) -> list[str]:
    return [name for name in _of(names, *kinds) if re.search(f"[/_]({pattern})$", name)]


def _is_standard(kind: str) -> bool:
    return kind.startswith(("rcl_interfaces/", "lifecycle_msgs/", "type_description_interfaces/"))


def _odometry(survey: NodeSurvey) -> list[str]:
    driving = _of(survey.publishes, *TWISTS)
    return _of(survey.subscribes, ODOMETRY) or _of(survey.all_topics, ODOMETRY) * bool(driving)


def _plan(survey: NodeSurvey) -> dict[str, Any]:
    if not _odometry(survey):
        return {}
    if _of(survey.actions, FOLLOW_PATH):
        return {"points": FIRST_PLAN, "relative": True, "frame": "odom", "within": 0.5}
    paths = _of(survey.subscribes, PATH) or _of(survey.publishes, PATH)
    return {"topic": paths[0], "within": 0.5} if paths else {}


def _signals(survey: NodeSurvey, planned: bool) -> tuple[list[Any], list[Any]]:
    def signal(name: str, column: str, unit: str = "", reference: Any = None) -> dict[str, Any]:
        entry = {"name": name, "unit": unit, "column": column, "reference": reference}
        return {key: value for key, value in entry.items() if value not in ("", None)}

    def number(topic: str, reference: str | None = None) -> dict[str, Any]:
        return signal(topic.strip("/").replace("/", "_"), f"{topic}:data", "", reference)

    outputs, efforts = [], [number(topic) for topic in _of(survey.publishes, *NUMBERS)]
    for topic in _of(survey.publishes, *TWISTS)[:1]:
        twist = f"{topic}:{TWISTS[survey.publishes[topic]]}"
        efforts = [
            signal("speed_command", f"{twist}linear.x", "m/s"),
            signal("turn_command", f"{twist}angular.z", "rad/s"),
        ]
    for topic in _odometry(survey)[:1]:
        for name, part, unit in (
            ("x", "position.x", "m"),
            ("y", "position.y", "m"),
            ("yaw", "orientation.yaw", "rad"),
        ):
            outputs += [signal(name, f"{topic}:pose.pose.{part}", unit, f"plan:{name}" * planned)]
        return outputs, efforts
    for kind, key, measured, wanted, output in (
        (
            PID_STATE,
            "dof_names",
            "dof_states[{}].feedback",
            "dof_states[{}].reference",
            "dof_states[{}].output",
        ),
        (TRAJECTORY_STATE, "joints", "feedback.positions[{}]", "reference.positions[{}]", ""),
    ):
        for topic in _of(survey.publishes, kind)[:1]:
            for name in (survey.value(key) or [])[:MOST_JOINTS]:
                columns = [f"{topic}:{each.format(name)}" for each in (measured, wanted, output)]
                outputs += [signal(name, columns[0], "", columns[1])]
                efforts += [signal(f"{name}_command", columns[2])] * bool(output)
            return outputs, efforts
    for topic, names in list(survey.joints.items())[:1]:
        return [signal(name, f"{topic}:position[{name}]") for name in names[:MOST_JOINTS]], efforts
    wanted_topics = _named(survey.subscribes, NUMBERS, "set_?point|reference|target|goal")
    reference = f"{wanted_topics[0]}:data" if wanted_topics else None
    inputs = [topic for topic in _of(survey.subscribes, *NUMBERS) if topic not in wanted_topics]
    return [number(topic, reference if len(inputs) == 1 else None) for topic in inputs], efforts


def _run(survey: NodeSurvey) -> list[dict[str, Any]]:
    for action in _of(survey.actions, FOLLOW_PATH)[:1] * bool(_odometry(survey)):
        return [{"action": action, "message": {"path": "plan"}}]
    for service in _named(survey.services, PLAIN_SERVICES, "start|run|go|follow")[:1]:
        ends = _named(survey.publishes, ["std_msgs/msg/Bool"], "done|finished|reached|complete")
        return [{"service": service}, {"until": ends[0]} if ends else {"wait": FIRST_DURATION}]
    return []


def _stop(survey: NodeSurvey) -> list[dict[str, Any]]:
    services = _named(survey.services, PLAIN_SERVICES, "stop|halt|cancel|abort")
    steps = [{"cancel": action} for action in survey.actions]
    steps += [{"service": service} for service in services[:1]]
    # Alone, a zero speed would only be overwritten by the node's next command.
    return steps + [{"topic": topic} for topic in _of(survey.publishes, *TWISTS)[:1] * bool(steps)]


def _flow(value: Any) -> str:
    """Return a value as one line of YAML, with quotes only where they are needed."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    bare = isinstance(value, str) and re.fullmatch(r"[A-Za-z/][\w/.]*", value, re.ASCII)
    return value if bare and value.lower() not in ("true", "false", "null") else json.dumps(value)
