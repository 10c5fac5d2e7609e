"""Translating the messages that only a robot takes or gives."""

import time
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from action_msgs.msg import GoalStatus, GoalStatusArray
from builtin_interfaces.msg import Duration, Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CompressedImage, Imu, JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from hpl_ros.common.arrays import Vector
from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.balancer.imu import ImuSample
from hpl_ros.hardware.joint_states import JointStateSample
from hpl_ros.hardware.link import ControllerState, LifecycleReport, StampedTrajectory, Waypoints
from hpl_ros.nodes.comm.codecs import doubles
from hpl_ros.nodes.comm.topics import Codec

NANO = 1_000_000_000


class NumbersCodec:
    message = Float64MultiArray

    def encode(self, value: Vector) -> Any:
        return Float64MultiArray(data=doubles(value))

    def decode(self, message: Any) -> Vector:
        return np.array(message.data)


class JointStateCodec:
    message = JointState

    def encode(self, value: JointStateSample) -> Any:
        message = JointState(name=list(value.names))
        message.header.stamp = _time(Time, value.stamp)
        message.position = doubles(np.asarray(value.position))
        message.velocity = doubles(np.asarray(value.velocity))
        return message

    def decode(self, message: Any) -> JointStateSample:
        stamp = _seconds(message.header.stamp)
        return JointStateSample(
            time.monotonic(), stamp, message.name, message.position, message.velocity
        )


class ImuCodec:
    """A part is absent if the first entry of its covariance is -1."""

    message = Imu
    PARTS = (("orientation", "xyzw"), ("angular_velocity", "xyz"), ("linear_acceleration", "xyz"))

    def encode(self, value: ImuSample) -> Any:
        message = Imu()
        message.header.stamp, message.header.frame_id = _time(Time, value.stamp), value.frame
        parts = value.orientation, value.angular_velocity, value.acceleration
        for (name, axes), part in zip(self.PARTS, parts, strict=True):
            if part is None:
                getattr(message, f"{name}_covariance")[0] = -1
            else:
                for axis, entry in zip(axes, part.tolist(), strict=True):
                    setattr(getattr(message, name), axis, entry)
        return message

    def decode(self, message: Any) -> ImuSample:
        parts = (
            None
            if getattr(message, f"{name}_covariance")[0] == -1
            else np.array([getattr(getattr(message, name), axis) for axis in axes])
            for name, axes in self.PARTS
        )
        header = message.header
        return ImuSample(time.monotonic(), _seconds(header.stamp), header.frame_id, *parts)


class TrajectoryCodec:
    """It remembers the points that it has encoded, so that only the stamp is new the next time."""

    message = JointTrajectory

    def __init__(self, joints: list[str]) -> None:
        self._joints, self._points = joints, lru_cache(maxsize=8)(self._encode_points)

    def encode(self, value: StampedTrajectory) -> Any:
        message = JointTrajectory(joint_names=self._joints, points=self._points(value.points))
        message.header.stamp = _time(Time, value.start)
        return message

    def _encode_points(self, value: Waypoints) -> list[Any]:
        points, joints = [], len(self._joints)
        for at, state in zip(value.time.tolist(), value.states, strict=True):
            point = JointTrajectoryPoint(time_from_start=_time(Duration, at))
            point.positions, point.velocities = doubles(state[:joints]), doubles(state[joints:])
            points.append(point)
        return points

    def decode(self, message: Any) -> StampedTrajectory:
        """Refuse whatever a joint_trajectory_controller would."""
        names, points = list(message.joint_names), message.points
        sizes = {len(part) for point in points for part in (point.positions, point.velocities)}
        if sorted(names) != sorted(self._joints) or sizes != {len(names)}:
            raise InvalidInput("each point needs a position and a velocity for every joint.")
        at = np.array([_seconds(point.time_from_start) for point in points])
        states = np.array([[point.positions, point.velocities] for point in points])
        if (np.diff(at) <= 0).any() or states[-1, 1].any() or not np.isfinite(states).all():
            raise InvalidInput("times must rise, values be finite, and the last point be at rest.")
        places = [names.index(name) for name in self._joints]
        waypoints = Waypoints(at, states[:, :, places].reshape(len(at), -1))
        return StampedTrajectory(_seconds(message.header.stamp), waypoints)


class ControllerStateCodec:
    def __init__(self, joints: list[str]) -> None:
        self._joints = joints
        self.message = import_module("control_msgs.msg").JointTrajectoryControllerState

    def encode(self, value: ControllerState) -> Any:
        message = self.message(joint_names=self._joints)
        message.header.stamp = _time(Time, value.stamp)
        message.reference.positions = doubles(value.reference)
        if value.effort is not None:
            message.output.effort = doubles(value.effort)
        if hasattr(message, "speed_scaling_factor"):
            message.speed_scaling_factor = value.speed_scaling
        return message

    def decode(self, message: Any) -> ControllerState:
        names, reference = list(message.joint_names), np.array(message.reference.positions)
        if len(reference) != len(names) or not set(self._joints) <= set(names):
            raise InvalidInput("it has no reference for some of the task's joints.")
        places, output = [names.index(name) for name in self._joints], message.output.effort
        known = len(output) == len(names) and np.isfinite(output).all()
        effort = np.array(output)[places] if known else None
        # Older controllers have no such field, or leave it at 0.
        scaling = getattr(message, "speed_scaling_factor", 0.0) or 1.0
        return ControllerState(_seconds(message.header.stamp), reference[places], effort, scaling)


class GoalsCodec:
    """Whether an action server has a goal that has not ended."""

    message = GoalStatusArray
    RUNNING = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_CANCELING)

    def encode(self, value: bool) -> Any:
        status = GoalStatus.STATUS_EXECUTING if value else GoalStatus.STATUS_SUCCEEDED
        return GoalStatusArray(status_list=[GoalStatus(status=status)])

    def decode(self, message: Any) -> bool:
        return any(goal.status in self.RUNNING for goal in message.status_list)


class LifecycleCodec:
    """The diagnostics in which a manager, from Jazzy on, gives its controllers' states."""

    message = DiagnosticArray
    TITLE = "Controllers Activity"
    SUFFIX = ".state"

    def encode(self, value: LifecycleReport) -> Any:
        values = [KeyValue(key=name + self.SUFFIX, value=v) for name, v in value.states.items()]
        status = DiagnosticStatus(name=f"controller_manager: {self.TITLE}", values=values)
        message = DiagnosticArray(status=[status])
        message.header.stamp = _time(Time, value.stamp)
        return message

    def decode(self, message: Any) -> LifecycleReport:
        states = {
            entry.key.removesuffix(self.SUFFIX): entry.value
            for status in message.status
            if status.name.endswith(self.TITLE)
            for entry in status.values
        }
        return LifecycleReport(_seconds(message.header.stamp), states)


class ClockCodec:
    message = Clock

    def encode(self, value: float) -> Any:
        return Clock(clock=_time(Time, value))

    def decode(self, message: Any) -> float:
        return _seconds(message.clock)


class PictureCodec:
    message = CompressedImage

    def encode(self, value: bytes) -> Any:
        return CompressedImage(data=value)

    def decode(self, message: Any) -> bytes:
        return bytes(message.data)


def codec_for(kind: type, joints: list[str]) -> Codec[Any] | None:
    """Return the codec for a route's type of value, or None if its package is not installed."""
    if kind is ControllerState:
        # A ROS install has control_msgs, but there is no wheel of it.
        return ControllerStateCodec(joints) if find_spec("control_msgs") else None
    return TrajectoryCodec(joints) if kind is StampedTrajectory else NumbersCodec()


def _time(kind: Any, seconds: float) -> Any:
    whole, nanoseconds = divmod(round(seconds * NANO), NANO)
    return kind(sec=whole, nanosec=nanoseconds)


def _seconds(stamp: Any) -> float:
    return float(stamp.sec + stamp.nanosec / NANO)
