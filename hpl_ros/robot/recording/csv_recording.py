"""A recording in a CSV file: columns under a header, or the lines of `ros2 topic echo --csv`."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from hpl_ros.common.csv_files import Row, is_number, read_rows, same_width, to_numbers
from hpl_ros.common.csv_series import (
    POSITION_UNITS,
    header_and_data,
    in_seconds,
    name_and_unit,
    plain_name,
    time_column,
)
from hpl_ros.errors import InvalidInput, choices
from hpl_ros.robot.recording.samples import SUFFIXES, JointSample, Recording, from_joint_states
from hpl_ros.robot.spec.task import LONGEST_MANOEUVRE, RecordingSpec

NO_HEADER = "the joints. Add one, or list the columns' names in recording.columns"
QUANTITIES = {"pos": "position", "angle": "position", "vel": "velocity", "torque": "effort"}


def read_csv(path: Path, joints: Sequence[str], spec: RecordingSpec) -> Recording:
    """Return the columns that belong to these joints. All others are left out."""
    rows = read_rows(path)
    if messages := list(_echoed(rows, path)):
        return from_joint_states(messages, joints)
    header, data = header_and_data(rows, spec.columns, path, NO_HEADER)
    found = _columns(header, joints, spec.topic, path)
    data = same_width(data, max(i for i, cell in enumerate(header, 1) if cell), path)
    picked = [row._replace(cells=[row.cells[i] for i, _ in found.values()]) for row in data]
    columns = dict(zip(found, np.array(to_numbers(picked, path, gaps=True)).T, strict=True))
    units = {name: unit for name, (_, unit) in found.items()}
    for row in np.flatnonzero(np.isnan(columns["time"])):
        raise InvalidInput(f"{path}, line {data[row].line}: there is no time. Remove the line.")
    columns["time"] = in_seconds(
        columns["time"], spec.time_unit or units["time"], path, LONGEST_MANOEUVRE
    )
    for name in units:
        unit = units[name].removesuffix("/s")
        if name in joints and unit and unit not in POSITION_UNITS:
            raise InvalidInput(f"{path}: '{name}' is in '{unit}'. {choices(unit, POSITION_UNITS)}")
        columns[name] = columns[name] * POSITION_UNITS.get(unit, 1.0)
    return Recording(columns, any(units.get(joint) for joint in joints))


def _echoed(rows: list[Row], path: Path) -> Iterator[JointSample]:
    """A JointState is echoed as sec, nanosec, frame_id, the names, and then all the numbers."""
    for row in rows:
        cells = row.cells
        if len(cells) < 5 or not (cells[0].isdecimal() and cells[1].isdecimal()):
            continue
        count = next((i for i, cell in enumerate(cells[3:]) if _is_value(cell)), 0)
        if not count or is_number(cells[2]):
            return
        (values,) = to_numbers([row._replace(cells=cells[3 + count :])], path, gaps=True)
        # Ctrl-C may cut the last line short.
        if len(values) % count == 0:
            parts = [values[first : first + count] for first in range(0, len(values), count)]
            yield JointSample(int(cells[0]) * 10**9 + int(cells[1]), cells[3 : 3 + count], parts)


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in ("", "nan")


def _columns(
    header: list[str], joints: Sequence[str], topic: str | None, path: Path
) -> dict[str, tuple[int, str]]:
    """Return the place and the unit of the time, and of each of the joints' columns."""
    if not (time := time_column(header)):
        raise InvalidInput(f"{path}: recording.columns must name one column 'time'.")
    spellings = _spellings(joints)
    candidates: dict[str, list[tuple[int, str]]] = {}
    unknown = []
    for place, cell in enumerate(header):
        name, unit = name_and_unit(cell)
        if place == time[0] or (
            topic and not name.lstrip("/").startswith(plain_name(topic.strip("/")))
        ):
            continue
        # PlotJuggler writes /TOPIC/JOINT/position, and a joint's name may have slashes too.
        tails = [name.split("/", cuts)[-1] for cuts in range(name.count("/") + 1)]
        if cell in joints:
            candidates.setdefault(cell, []).append((place, ""))
        elif known := next((spellings[tail] for tail in tails if tail in spellings), None):
            candidates.setdefault(known, []).append((place, unit))
        else:
            unknown.append(cell)
    absent = {plain_name(joint): joint for joint in joints if joint not in candidates}
    for cell in unknown:
        for near in get_close_matches(name_and_unit(cell)[0], absent, n=1, cutoff=0.8):
            raise InvalidInput(
                f"{path} has a column '{cell}', and none for the joint '{absent[near]}'. "
                "Correct its name, or remove it."
            )
    for name, places in candidates.items():
        if len(places) > 1:
            raise InvalidInput(
                f"{path} has several columns for '{name}': "
                f"{', '.join(header[i] for i, _ in places)}. Keep one, or set recording.topic."
            )
    found = {name: places[0] for name, places in candidates.items()} | {"time": time}
    return dict(sorted(found.items(), key=lambda item: item[1]))


def _spellings(joints: Sequence[str]) -> dict[str, str]:
    """Return each way to write a column's name, such as elbow/position, with the name it means."""
    words = {quantity: quantity for quantity in SUFFIXES} | QUANTITIES
    spellings = {
        f"{plain_name(joint)}{mark}{word}": joint + SUFFIXES[quantity]
        for joint in joints
        for word, quantity in words.items()
        for mark in "_/."
    }
    return spellings | {plain_name(joint): joint for joint in joints}
