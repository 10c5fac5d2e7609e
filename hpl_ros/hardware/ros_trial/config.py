"""A task's `trial.ros` section, with its columns resolved and its defaults filled in."""

import re

from hpl_ros.errors import InvalidInput, choices
from hpl_ros.hardware.ros_trial.plan import PlannedPath
from hpl_ros.parameters.columns import wanted_columns
from hpl_ros.parameters.ros_spec import RosTrialSpec, StepSpec
from hpl_ros.parameters.task import ParameterTask

ROBOT_REACH = 0.15  # of each parameter's range, so that seven steps cross it
SIMULATION_REACH = 0.5
DEFAULT_TIMEOUT = 60.0  # seconds
SHORTEST_HEARTBEAT_TIMEOUT = 1.0  # seconds
PLAN_COLUMNS = ("plan:x", "plan:y", "plan:yaw", "plan:offset", "plan:remaining")
_TOPIC_COLUMN = re.compile(r"((?:/[A-Za-z_]\w*)+):(.+)", re.ASCII)


class RosTrialConfig:
    """Args:
        rehearsal: false if a real robot may move, whatever the task says.

    Attributes:
        fields: by topic, the field of each column that is recorded from it.
        measured: the columns of the outputs. Their topics must not fall silent in a run.
        position: the columns of x and y on the plane, if there is a plan.
        heading: the columns whose reference is the plan's direction.
        plan: the one that the task's own points give.
        nodes: the names of the tuned ROS parameters, by node.
        stop: the task's stop, after a cancel of each action that it starts and does not cancel.
        steps: every step.
    """

    def __init__(self, task: ParameterTask, rehearsal: bool) -> None:
        if not (task.trial and task.trial.ros and task.spec.signals):
            raise InvalidInput(f"The task {task.name} has no 'ros' trial.")
        self.task, self.signals = task, task.spec.signals
        stated = "timeout" in task.trial.__fields_set__
        self.timeout = task.trial.timeout if stated else DEFAULT_TIMEOUT
        self.spec: RosTrialSpec = task.trial.ros
        spec = self.spec
        self.simulated = spec.simulation and rehearsal
        self.reach = spec.reach or (SIMULATION_REACH if self.simulated else ROBOT_REACH)
        self.stale = spec.stale
        self.heartbeat_timeout = max(2 * spec.stale, SHORTEST_HEARTBEAT_TIMEOUT)
        start = task.space.by_node(task.space.values(task.space.start).values)
        self.nodes = {node: list(values) for node, values in start.items()}
        if "" in self.nodes:
            raise InvalidInput("Say whose parameters these are, as in 'node: /controller_server'.")

        self.reset = [] if isinstance(spec.reset, str) else spec.reset
        moving = [*self.reset, *spec.run]
        left = {step.action for step in moving} - {None, *(step.cancel for step in spec.stop)}
        self.stop = [StepSpec(cancel=name) for name in sorted(map(str, left))] + spec.stop
        self.reconfigure = spec.reconfigure if isinstance(spec.reconfigure, list) else []
        self.steps = [*self.reconfigure, *moving, *self.stop]
        for key, steps in (("reset", self.reset), ("run", spec.run)):
            if sum(step.wait or 0 for step in steps) >= self.timeout:
                raise InvalidInput(f"The {key} waits for longer than trial.timeout. Raise that.")

        self.columns = {each.name: each.column or each.name for each in self.signals.outputs}
        self.measured = [each for each in self.columns.values() if each not in PLAN_COLUMNS]
        self.position = [self.columns[task.path.x], self.columns[task.path.y]] if task.path else []
        if spec.plan and not (self.position and set(self.position) <= set(self.measured)):
            raise InvalidInput(
                "A plan needs the robot's position. Record it as two outputs, and name them, as "
                "in 'path: {x: x, y: y}'."
            )
        plan, outputs = spec.plan, self.signals.outputs
        self.heading = [self.columns[each.name] for each in outputs if each.reference == "plan:yaw"]
        self.plan = PlannedPath.through(plan.points, plan.frame) if plan and plan.points else None
        self.relative = bool(plan and plan.relative)
        if self.relative and not (self.heading and self.heading[0] in self.measured):
            raise InvalidInput(
                "A relative plan needs the robot's heading. Record it as an output with "
                "'reference: plan:yaw'."
            )
        self.fields: dict[str, dict[str, str]] = {}
        for column in wanted_columns(self.signals)[0]:
            self._add(column)

    def _add(self, column: str) -> None:
        if found := _TOPIC_COLUMN.fullmatch(column):
            self.fields.setdefault(found[1], {})[column] = found[2]
        elif not column.startswith("plan:"):
            raise InvalidInput(
                f"signals: '{column}' does not say where it is recorded. Write TOPIC:FIELD, as in "
                "'column: /odom:twist.twist.linear.x'."
            )
        elif column not in PLAN_COLUMNS:
            raise InvalidInput(f"signals: there is no '{column}'. {choices(column, PLAN_COLUMNS)}")
        elif not self.spec.plan:
            raise InvalidInput(f"signals: '{column}' needs a plan. Add 'plan' under 'trial.ros'.")
