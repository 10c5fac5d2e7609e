"""Values as standard ROS messages. An ament_python package cannot define messages of its own."""

import re
from array import array
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from sensor_msgs.msg import JointState, Joy
from std_msgs.msg import Float64MultiArray, MultiArrayDimension, String

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.errors import InvalidInput
from hpl_ros.performance import Performance
from hpl_ros.study.messages import Record

R = TypeVar("R", bound=Record)


@dataclass(frozen=True)
class Samples:
    """A performance, under the id of its request or of its side in a pair."""

    id: str
    performance: Performance


@dataclass(frozen=True, eq=False)
class Joints:
    """A JointState. Velocities and efforts may be empty."""

    stamp: Any
    names: list[str]
    position: Vector
    velocity: Vector
    effort: Vector


class TextCodec:
    message = String

    def encode(self, value: str) -> Any:
        return String(data=value)

    def decode(self, message: Any) -> str:
        return str(message.data)


class RecordCodec(Generic[R]):
    message = String

    def __init__(self, kind: type[R]) -> None:
        self._kind = kind

    def encode(self, value: R) -> Any:
        return String(data=value.encode())

    def decode(self, message: Any) -> R:
        return self._kind.decode(message.data)


class GainsCodec:
    message = Float64MultiArray

    def encode(self, value: Matrix) -> Any:
        return _matrix_message(value, "actuators", "states")

    def decode(self, message: Any) -> Matrix:
        return _matrix(message)


class SamplesCodec:
    """A row a sample. The labels say whose they are, and how the columns divide."""

    message = Float64MultiArray

    def encode(self, value: Samples) -> Any:
        run = value.performance
        rows = f"{value.id} aborted: {run.aborted}" if run.aborted else value.id
        states, actuators = run.state.shape[1], run.effort.shape[1]
        columns = f"time state[{states}] reference[{states}] effort[{actuators}]"
        return _matrix_message(run.table(), rows, columns)

    def decode(self, message: Any) -> Samples:
        table = _matrix(message)
        rows, columns = (dimension.label for dimension in message.layout.dim)
        states = re.match(r"time state\[(\d{1,6})\]", columns)
        if not states or table.shape[1] < 1 + 2 * int(states[1]):
            raise InvalidInput(f"{table.shape[1]} columns do not fit the label {columns!r:.80}.")
        name, _, aborted = rows.partition(" aborted: ")
        return Samples(name, Performance.from_table(table, int(states[1]), aborted or None))


class JointsCodec:
    message = JointState

    def encode(self, value: Joints) -> Any:
        message = JointState(name=value.names)
        message.header.stamp = value.stamp
        message.position, message.velocity, message.effort = (
            doubles(part) for part in (value.position, value.velocity, value.effort)
        )
        return message

    def decode(self, message: Any) -> Joints:
        parts = (np.array(part) for part in (message.position, message.velocity, message.effort))
        return Joints(message.header.stamp, list(message.name), *parts)


class JoyCodec:
    """A gamepad's buttons and axes."""

    message = Joy

    def encode(self, value: tuple[list[int], list[float]]) -> Any:
        return Joy(buttons=value[0], axes=value[1])

    def decode(self, message: Any) -> tuple[list[int], list[float]]:
        return list(message.buttons), list(message.axes)


def doubles(values: Matrix) -> "array[float]":
    """Return the one form that a message takes without checking each number in Python."""
    return array("d", np.asarray(values, dtype=float).tobytes())


def _matrix_message(matrix: Matrix, rows: str, columns: str) -> Any:
    message = Float64MultiArray()
    height, width = matrix.shape
    message.layout.dim = [
        MultiArrayDimension(label=rows, size=height, stride=height * width),
        MultiArrayDimension(label=columns, size=width, stride=width),
    ]
    message.data = doubles(matrix)
    return message


def _matrix(message: Any) -> Matrix:
    shape = [dimension.size for dimension in message.layout.dim]
    count = len(message.data)
    if len(shape) != 2 or shape[0] * shape[1] != count or not count:
        raise InvalidInput(f"{count} numbers do not fill a layout of rows and columns {shape}.")
    return np.frombuffer(message.data, dtype=float).reshape(shape)
