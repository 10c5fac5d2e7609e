"""A recording in a CSV file: columns under a header, or the lines of `ros2 topic echo --csv`."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from math import pi
from pathlib import Path
from unicodedata import normalize

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.common.csv_files import Row, is_number, read_rows, same_width, to_numbers
from hpl_ros.errors import InvalidInput, choices
from hpl_ros.robot.recording.samples import SUFFIXES, JointSample, Recording, from_joint_states
from hpl_ros.robot.spec.task import LONGEST_MANOEUVRE, RecordingSpec

# What a header may call the time, the best first.
TIME_NAMES = ("time", "t", "timestamp", "time_stamp", "stamp", "seconds", "secs", "sec")
SECONDS = {"s": 1, "sec": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9}
# What a position in each unit is multiplied by.
POSITION_UNITS = {
    **dict.fromkeys(("rad", "radian", "radians", "m"), 1.0),
    **dict.fromkeys(("deg", "degree", "degrees", "°"), pi / 180),
    "mm": 1e-3,
    "cm": 1e-2,
}
QUANTITIES = {"pos": "position", "angle": "position", "vel": "velocity", "torque": "effort"}
# Unix time, in seconds, from the year 2001 to 2096.
EPOCH = (1e9, 4e9)


def read_csv(path: Path, joints: Sequence[str], spec: RecordingSpec) -> Recording:
    """Return the columns that belong to these joints. All others are left out."""
    rows = read_rows(path)
    if messages := list(_echoed(rows, path)):
        return from_joint_states(messages, joints)
    header, data = _header_and_data(rows, spec.columns, path)
    found = _columns(header, joints, spec.topic, path)
    data = same_width(data, max(i for i, cell in enumerate(header, 1) if cell), path)
    picked = [row._replace(cells=[row.cells[i] for i, _ in found.values()]) for row in data]
    columns = dict(zip(found, np.array(to_numbers(picked, path, gaps=True)).T, strict=True))
    units = {name: unit for name, (_, unit) in found.items()}
    for row in np.flatnonzero(np.isnan(columns["time"])):
        raise InvalidInput(f"{path}, line {data[row].line}: there is no time. Remove the line.")
    columns["time"] = _seconds(columns["time"], spec.time_unit or units["time"], path)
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


def _header_and_data(rows: list[Row], given: list[str], path: Path) -> tuple[list[str], list[Row]]:
    """Return the columns' names, and the rows of numbers. A row of units joins the names."""
    labels = [i for i, row in enumerate(rows) if row.comment or not any(map(is_number, row.cells))]
    headers = [i for i in labels if len(rows[i].cells) > 1 and _time_column(rows[i].cells)]
    if not headers and not given:
        raise InvalidInput(
            f"{path} has no header that names 'time' and the joints. Add one, or list the columns' "
            "names in recording.columns."
        )
    numeric = (
        i for i, row in enumerate(rows) if not row.comment and any(map(is_number, row.cells))
    )
    first = next((i for i in numeric if given or i > headers[0]), None)
    if first is None:
        raise InvalidInput(f"{path} has no rows of numbers.")
    data = [row for row in rows[first:] if not row.comment]
    if given:
        return given, data
    last = max(i for i in headers if i < first)
    # 'sec' in a row of units would pass for the time's name.
    if last - 1 in headers and _plain(rows[last].cells[0].strip("()[]")) in SECONDS:
        last -= 1
    names, below = rows[last].cells, rows[last + 1].cells
    if last + 1 < first and not rows[last + 1].comment:
        units = [cell.strip("()[]-") for cell in below] + [""] * len(names)
        return [_with_unit(n, unit, path) for n, unit in zip(names, units, strict=False)], data
    # A spreadsheet that joins several files repeats their header.
    return names, [row for row in data if row.cells != names]


def _with_unit(cell: str, unit: str, path: Path) -> str:
    """Join a column's name to the unit below it. The name may give that unit too."""
    own, known = _name_and_unit(cell)[1], SECONDS | POSITION_UNITS
    if not (own and unit):
        return f"{cell} ({unit})" if unit else cell
    if known.get(own) != known.get(_plain(unit)):
        raise InvalidInput(f"{path}: '{cell}' has the unit '{unit}' below it. Keep only one.")
    return cell


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", normalize("NFKC", name).casefold()).strip("_")


def _name_and_unit(cell: str) -> tuple[str, str]:
    """Split 'Elbow (deg)', 'elbow [deg]' or 'elbow_deg'."""
    if found := re.fullmatch(r"(.*?)\s*[(\[]([^\d()\[\]]*)[)\]]", normalize("NFKC", cell)):
        return _plain(found[1]), _plain(found[2])
    name, _, unit = _plain(cell).rpartition("_")
    return (name, unit) if name and unit in SECONDS | POSITION_UNITS else (_plain(cell), "")


def _time_column(header: list[str]) -> tuple[int, str] | None:
    """Return the time's place and unit."""
    named = {
        i: _name_and_unit(cell) for i, cell in enumerate(header) if cell and not is_number(cell)
    }
    for wanted in TIME_NAMES:
        for place, (name, unit) in named.items():
            if name == wanted:
                return place, unit
    return None


def _columns(
    header: list[str], joints: Sequence[str], topic: str | None, path: Path
) -> dict[str, tuple[int, str]]:
    """Return the place and the unit of the time, and of each of the joints' columns."""
    if not (time := _time_column(header)):
        raise InvalidInput(f"{path}: recording.columns must name one column 'time'.")
    spellings = _spellings(joints)
    candidates: dict[str, list[tuple[int, str]]] = {}
    unknown = []
    for place, cell in enumerate(header):
        name, unit = _name_and_unit(cell)
        if place == time[0] or (
            topic and not name.lstrip("/").startswith(_plain(topic.strip("/")))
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
    absent = {_plain(joint): joint for joint in joints if joint not in candidates}
    for cell in unknown:
        for near in get_close_matches(_name_and_unit(cell)[0], absent, n=1, cutoff=0.8):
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
        f"{_plain(joint)}{mark}{word}": joint + SUFFIXES[quantity]
        for joint in joints
        for word, quantity in words.items()
        for mark in "_/."
    }
    return spellings | {_plain(joint): joint for joint in joints}


def _seconds(stamps: Vector, unit: str, path: Path) -> Vector:
    """Convert stamps. With no unit they are seconds, unless their size leaves no doubt."""
    if unit and unit not in SECONDS:
        raise InvalidInput(f"{path}: its time is in '{unit}'. {choices(unit, SECONDS)}")
    scale = SECONDS.get(unit, 1)
    if not unit and np.ptp(stamps) > LONGEST_MANOEUVRE:
        dated = (s for s in SECONDS.values() if EPOCH[0] < stamps[0] * s < EPOCH[1])
        too_long = np.ptp(stamps) * SECONDS["us"] > LONGEST_MANOEUVRE
        scale = SECONDS["ns"] if too_long else next(dated, 1)
    return stamps if scale == 1 else (stamps - stamps[0]) * scale
