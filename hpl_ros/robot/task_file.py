"""Reading a task file, and every file that it names."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from hpl_ros.common.csv_files import read_matrix, refuse_decimal_comma_column
from hpl_ros.common.files import read_yaml
from hpl_ros.errors import InvalidInput
from hpl_ros.robot.model.matrix_plant import require_positions_first
from hpl_ros.robot.model.robot_model import RobotModel, free_joints
from hpl_ros.robot.model.urdf_extensions import single_positions
from hpl_ros.robot.model.urdf_file import read_urdf
from hpl_ros.robot.model.urdf_rewrite import locked_at, with_inertials
from hpl_ros.robot.model.urdf_wheels import rolling
from hpl_ros.robot.recording.positions import require_unambiguous
from hpl_ros.robot.recording.read import with_table
from hpl_ros.robot.spec.task import RecordingSpec, RobotSpec, Section, TaskSpec

# The keys whose value is a matrix, or the name of a file that holds one.
MATRICES = (("robot", "a"), ("robot", "b"), ("robot", "c"), ("gains", "k"))


def has_no_model(data: Any) -> bool:
    """Tell from a task file's keys whether it names parameters in place of a robot."""
    keys = data.keys() if isinstance(data, dict) else ()
    return "robot" not in keys and ("parameters" in keys or "trial" in keys)


def read_task(path: Path, stored: dict[str, Any] | None = None) -> tuple[TaskSpec, str | None]:
    """Return a task's content, with tables in place of their files' names, and its URDF's text.

    `stored` is the task's record in a study that is being resumed. That study keeps the limits
    and the model with which it began, and what is only ambiguous is not refused.
    """
    data, strict = read_yaml(path), stored is None
    if has_no_model(data):
        raise InvalidInput(f"{path} is a task with no model. This needs one with a 'robot'.")
    with errors_in(path):
        _read_matrices(data, path, strict)
    spec = TaskSpec.parse(data, str(path))
    with errors_in(path):
        robot, urdf = _read_robot(spec.robot, path, stored)
        joints = [joint.name for joint in free_joints(urdf, robot)]
        spec = _with_recordings(spec.copy(update={"robot": robot}), joints, path)
    compensates = bool(urdf and spec.hardware and spec.hardware.gravity == "robot")
    inferred = spec.inferred.plain() | {"gravity_compensation": compensates}
    if stored:
        inferred = stored["spec"].get("inferred", {})
    # Parsed again, so that nothing is accepted here that a study's record would be refused for.
    spec = TaskSpec.parse(spec.plain() | {"inferred": inferred}, str(path))
    if strict:
        with errors_in(path):
            _require_unambiguous(spec, urdf)
    return spec, urdf


@contextmanager
def errors_in(path: Path) -> Iterator[None]:
    """Say which file a mistake is in. Arithmetic that overflows is one."""
    try:
        with np.errstate(all="raise", under="ignore"):
            yield
    except (ArithmeticError, np.linalg.LinAlgError):
        raise InvalidInput(
            f"{path}: some number is too large or too small to compute with. "
            "Check that its units are SI, and that the rate is high enough for the plant."
        ) from None
    except InvalidInput as error:
        raise InvalidInput(f"{path}: {error}") from None


def _beside(task: Path, name: str) -> Path:
    try:
        return (task.parent / Path(name).expanduser()).resolve()
    except (RuntimeError, ValueError):
        raise InvalidInput(f"{name!r} is not a usable path. Check it.") from None


def _read_matrices(data: Any, task: Path, strict: bool) -> None:
    """Put rows in place of each matrix's file. A flat list is the column of B, or else a row."""
    for section, key in MATRICES:
        part = data.get(section) if isinstance(data, dict) else None
        if not isinstance(part, dict) or not (rows := part.get(key)):
            continue
        if isinstance(rows, str):
            file = _beside(task, rows)
            rows = read_matrix(file)
            # Only B may have any number of columns, so only there could the mistake go unseen.
            if strict and key == "b" and len(rows) > 1:
                refuse_decimal_comma_column(file)
        elif isinstance(rows, list) and not any(isinstance(row, list) for row in rows):
            rows = [rows]
        if key == "b" and _length(rows) == 1 and _length(rows[0]) == _length(part.get("a")) > 1:
            rows = [[entry] for entry in rows[0]]
        part[key] = rows


def _length(value: Any) -> int:
    return len(value) if isinstance(value, list) else 0


def _read_robot(
    robot: RobotSpec, task: Path, stored: dict[str, Any] | None
) -> tuple[RobotSpec, str | None]:
    if not robot.urdf:
        return robot, None
    file = _beside(task, robot.urdf)
    urdf = with_inertials(read_urdf(file, robot.arguments, bool(robot.wheels)), robot.inertials)
    if isinstance(robot.locked, dict):
        urdf = locked_at(urdf, robot.locked)
    if robot.wheels and robot.wheel_radius:
        urdf = rolling(urdf, robot.wheels, robot.wheel_radius, robot.locked)
    given = robot.__fields_set__
    robot = robot.copy(update={"urdf": str(file), "locked": list(robot.locked)})
    limited = robot.copy(update={"urdf_limits": "all"})
    began_without = stored and stored["spec"]["robot"].get("urdf_limits") != "all"
    if "urdf_limits" in given or began_without:
        return robot, urdf
    # Where there are no further limits, the task stays the same as it was for 0.1.1.
    return robot if free_joints(urdf, limited) == free_joints(urdf, robot) else limited, urdf


def _with_recordings(part: Any, joints: list[str], task: Path) -> Any:
    """Return a part of a task, with a table in place of the file of every recording within it."""
    if isinstance(part, RecordingSpec):
        return with_table(part, _beside(task, part.file), joints) if part.file else part
    if isinstance(part, Section):
        return part.copy(update={key: _with_recordings(value, joints, task) for key, value in part})
    if isinstance(part, list) and part and isinstance(part[0], Section):
        return [_with_recordings(each, joints, task) for each in part]
    return part


def _require_unambiguous(spec: TaskSpec, urdf: str | None) -> None:
    body = RobotModel(spec, urdf)
    require_positions_first(spec.robot)
    for name, manoeuvre in spec.manoeuvres().items():
        if manoeuvre.recording:
            key = "the recording" if manoeuvre is spec.manoeuvre else f"the {name} recording"
            require_unambiguous(body, manoeuvre.recording, key)
    for name, position in single_positions(body.urdf).items() if body.urdf else ():
        # A range of 0 to 0 may also mean that none was entered, so it is only warned of.
        if position and name in body.joints and name not in spec.limits.position:
            raise InvalidInput(
                f"the URDF's <limit> holds '{name}' at {position:g}, since lower = upper. "
                f"Write robot.locked: {{{name}: {position:g}}}, or give it limits.position."
            )
