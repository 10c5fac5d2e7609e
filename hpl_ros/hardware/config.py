"""A task's `hardware` section, with every name resolved and every number checked."""

from math import expm1

import numpy as np

from hpl_ros.common.arrays import Mask, Vector
from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.balancer.geometry import BalancerGeometry
from hpl_ros.hardware.findings import listed
from hpl_ros.hardware.routes import Route, route_class
from hpl_ros.robot.spec.hardware import ImuSpec
from hpl_ros.robot.spec.task import CLOSING, ManoeuvreSpec, PerJoint, PushSpec, per_joint
from hpl_ros.robot.task import Task
from hpl_ros.trial import NOMINAL

FULL_SWING = 0.02  # seconds for a command to go from zero to its limit, by default
NEGLIGIBLE_LOAD = 1e-3  # share of an actuator's limit


class HardwareConfig:
    """A task as it is performed live. Limits have an entry for each joint or each actuator.

    Attributes:
        task: the task, less whatever a real robot cannot or may not be made to do.
        route: the rules of `hardware.route`. It is not connected to a robot.
        balancer: how the wheels and the IMU relate to the model, if the robot is one.
        home: (joints,) the pose in which the robot waits, which is the manoeuvre's start.
        has_velocity: (joints,) whose velocities the joint states must give.
        velocity_smoothing: the filter's factor for the velocities that supervise and stop a robot.
        stale: the longest wait for the state, in seconds.
        strict_stale: the same, without a rehearsal's slack.
        heartbeat_timeout: the longest that the performer and the watchdog wait for each other.
        loaded: the actuators that must work against gravity.
    """

    def __init__(self, task: Task, rehearsal: bool) -> None:
        if task.spec.hardware is None or not task.urdf:
            raise InvalidInput(
                f"To run live, the task '{task.name}' needs a robot.urdf and a 'hardware' section. "
                "docs/hardware.md shows how to write one."
            )
        _require_supervisable(task)
        self.spec = spec = task.spec.hardware
        self.rehearsal, route = rehearsal, route_class(spec, bool(task.spec.robot.wheels))
        self.task = task = _performable(task, offsets=route.streams, pushes=spec.pushes)
        self.body = body = task.body
        self.balancer = BalancerGeometry(task) if task.spec.robot.wheels else None
        self.home = task.manoeuvre.trajectory.start
        joints, structure = len(body.joints), task.structure
        measured = np.isin(np.arange(joints, 2 * joints), structure.measured)
        self.has_velocity: Mask = measured & (not body.sensors.differenced)
        self.velocity_smoothing = -expm1(-structure.bandwidth * body.dt) or body.sensors.smoothing

        def each(key: str, value: PerJoint, default: float = np.nan) -> Vector:
            return per_joint(value, body.joints, f"hardware.{key}", default, "positive")

        self.capture = each("capture", spec.capture, 0.05)
        self.capture_speed = each("capture_speed", spec.capture_speed, 0.2)
        self.near = each("settle.near", spec.settle.near, 0.05)
        self.still = each("settle.still", spec.settle.still, 0.005)
        self.following = each("following", spec.following, 0.2)
        self.homing_speed = per_joint(
            spec.homing.speed, body.actuators, "hardware.homing.speed", sign="positive"
        )
        self.via = [
            per_joint(pose, body.joints, f"hardware.homing.via.{number}", self.home)
            for number, pose in enumerate(spec.homing.via)
        ]
        default_rate = body.limits.effort / FULL_SWING
        self.effort_rate = per_joint(
            spec.effort_rate, body.actuators, "hardware.effort_rate", default_rate, "positive"
        )
        self.strict_stale = stale_time(task)
        slack = rehearsal * spec.rehearsal.slack
        self.stale = self.strict_stale + slack
        self.heartbeat_timeout = 2 * self.strict_stale + slack
        poses = task.plan().reference[:: max(1, len(task.plan().time) // 20), : len(body.joints)]
        load = np.abs([self.gravity_torque(pose) for pose in poses]).max(axis=0)
        heavy = load > NEGLIGIBLE_LOAD * body.limits.effort
        self.loaded = [name for name, yes in zip(body.actuators, heavy, strict=True) if yes]
        self.route: Route = route(self)
        for message, made in (self._mistakes() | self.route.mistakes()).items():
            if made:
                raise InvalidInput(f"The task '{task.name}': {message}")

    @property
    def scenarios(self) -> list[str]:
        """Those that may be performed live: what the task file spells out for this robot."""
        return [name for name, each in self.task.scenarios.items() if not each.changes_plant]

    @property
    def fully_actuated(self) -> bool:
        return len(self.body.driven) == len(self.body.joints)

    def gravity_torque(self, position: Vector) -> Vector:
        """Return the commands that would hold the model up in this pose."""
        effort = self.body.dynamics.inverse_dynamics(self.body.at_rest(position), 0 * position)
        return self.body.commands(effort)

    def holding_command(self, position: Vector) -> Vector:
        """Return the feed-forward at rest: the gravity torque with `gravity: hpl`, or else zero."""
        most = self.body.limits.effort
        if self.spec.gravity != "hpl":
            return np.zeros(len(most))
        return np.clip(self.gravity_torque(position), -most, most)

    def free_shift(self, difference: Vector) -> Vector:
        """Return the part of a difference of poses that is only a matter of counting.

        That is the whole turns of an endless joint, and all of a balancer's travel and yaw.
        """
        joints, limits = len(difference), self.body.limits
        endless = self.body.continuous & np.isinf(limits.low) & np.isinf(limits.high)
        shift: Vector = 2 * np.pi * np.rint(difference / (2 * np.pi)) * endless[:joints]
        if self.balancer:
            places = [self.balancer.travel, self.balancer.yaw]
            shift[places] = difference[places]
        return shift

    def require_space(self, space: str) -> None:
        self.route.require_space(space)

    def _mistakes(self) -> dict[str, object]:
        spec, body, feedforward = self.spec, self.body, self.task.spec.gains.feedforward
        fastest = body.limits.high[len(body.joints) :][body.driven]
        real = not self.rehearsal
        return {
            "Every actuator needs a limit. Add limits.effort.": np.isinf(body.limits.effort).any(),
            "hardware.homing.speed is above a limit of velocity. Lower it.": (
                self.homing_speed > fastest
            ).any(),
            "hardware.homing.via has a pose beyond the limits. Move it.": any(
                body.limits.reason(body.at_rest(pose)) for pose in self.via
            ),
            f"hardware.stale must be at least two periods, {2 * body.dt:.3g} s.": (
                self.stale < 2 * body.dt
            ),
            "'gravity: nobody' goes with 'gains.feedforward: none', and no other does, or the "
            "model would not be the robot. Change one.": self.loaded
            and (spec.gravity == "nobody") != (feedforward == "none"),
            f"'safe_action: {spec.safe_action}' needs every joint to be actuated. Use zero.": (
                spec.safe_action in ("damp", "hold") and not self.fully_actuated
            ),
            "hardware.imu is for a two-wheeled balancer. Remove it.": (
                not self.balancer and spec.imu != ImuSpec()
            ),
            "robot:=hardware needs hardware.controller, such as /effort_controller. Go through "
            "the checklist in docs/hardware.md first, or try robot:=rehearsal.": (
                real and not spec.controller
            ),
        }


def stale_time(task: Task) -> float:
    """Return `hardware.stale` or its default, in seconds."""
    return (task.spec.hardware and task.spec.hardware.stale) or max(0.03, 3 * task.body.dt)


def _require_supervisable(task: Task) -> None:
    """Limits, homing and settling all need each joint's position."""
    body, advice = task.body, "or tune it in simulation and export the result"
    if unseen := [name for i, name in enumerate(body.joints) if i not in task.structure.measured]:
        raise InvalidInput(
            f"The task '{task.name}' does not measure {listed(unseen)}, so nothing could stop a "
            f"live robot at its limits. Add each joint's position to sensors.measured, {advice}."
        )
    if free := [body.joints[i] for i in body.ignorable]:
        raise InvalidInput(
            f"The task '{task.name}' has no gain on the position of {listed(free)}, so a live "
            f"robot could not go back to its start. Give that position a gain, {advice}."
        )


def _performable(task: Task, offsets: bool, pushes: bool) -> Task:
    """Keep only the offsets and pushes that actuators can make, so that previews stay true."""
    body = task.body

    def commanded(push: PushSpec, scenario: str) -> PushSpec:
        if push.link and push.force:
            pose = task.plan(scenario=scenario).reference[int(push.at / body.dt)]
            effort = np.array(push.force) @ body.dynamics.jacobian(pose, push.link, "link")
        else:
            effort = per_joint(push.effort or 0.0, body.joints, "effort", 0)
        return PushSpec(at=push.at, over=push.over, effort=actuated(effort))

    def actuated(values: Vector) -> dict[str, float]:
        return dict(zip(body.actuators, values[body.driven].tolist(), strict=True))

    def performable(spec: ManoeuvreSpec | None, scenario: str) -> ManoeuvreSpec | None:
        if spec is None:
            return None
        offset = actuated(per_joint(spec.offset, body.joints, "offset", 0)) if offsets else {}
        made = [commanded(push, scenario) for push in spec.pushes if pushes]
        return spec.copy(update={"offset": offset, "pushes": made})

    changes = {
        "manoeuvre": performable(task.spec.manoeuvre, NOMINAL),
        "closing_manoeuvre": performable(task.spec.closing_manoeuvre, CLOSING),
        "scenarios": [
            each.copy(update={"manoeuvre": performable(each.manoeuvre, each.name)})
            for each in task.spec.scenarios
        ],
    }
    return Task(task.name, task.spec.copy(update=changes), task.urdf)
