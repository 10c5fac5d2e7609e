"""The header, the units and the time of a CSV file of samples."""

import re
from math import pi
from pathlib import Path
from unicodedata import normalize

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.common.csv_files import Row, is_number
from hpl_ros.errors import InvalidInput, choices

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
# Unix time, in seconds, from the year 2001 to 2096.
EPOCH = (1e9, 4e9)


def header_and_data(
    rows: list[Row], given: list[str], path: Path, missing: str
) -> tuple[list[str], list[Row]]:
    """Return the columns' names, and the rows of numbers. A row of units joins the names.

    `given` replaces the header, and `missing` is what to advise if there is neither.
    """
    labels = [i for i, row in enumerate(rows) if row.comment or not any(map(is_number, row.cells))]
    headers = [i for i in labels if len(rows[i].cells) > 1 and time_column(rows[i].cells)]
    if not headers and not given:
        raise InvalidInput(f"{path} has no header that names 'time' and {missing}.")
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
    if last - 1 in headers and plain_name(rows[last].cells[0].strip("()[]")) in SECONDS:
        last -= 1
    names, below = rows[last].cells, rows[last + 1].cells
    if last + 1 < first and not rows[last + 1].comment:
        units = [cell.strip("()[]-") for cell in below] + [""] * len(names)
        return [_with_unit(n, unit, path) for n, unit in zip(names, units, strict=False)], data
    # A spreadsheet that joins several files repeats their header.
    return names, [row for row in data if row.cells != names]


def _with_unit(cell: str, unit: str, path: Path) -> str:
    """Join a column's name to the unit below it. The name may give that unit too."""
    own, known = name_and_unit(cell)[1], SECONDS | POSITION_UNITS
    if not (own and unit):
        return f"{cell} ({unit})" if unit else cell
    if known.get(own) != known.get(plain_name(unit)):
        raise InvalidInput(f"{path}: '{cell}' has the unit '{unit}' below it. Keep only one.")
    return cell


def plain_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", normalize("NFKC", name).casefold()).strip("_")


def name_and_unit(cell: str) -> tuple[str, str]:
    """Split 'Elbow (deg)', 'elbow [deg]' or 'elbow_deg'."""
    if found := re.fullmatch(r"(.*?)\s*[(\[]([^\d()\[\]]*)[)\]]", normalize("NFKC", cell)):
        return plain_name(found[1]), plain_name(found[2])
    name, _, unit = plain_name(cell).rpartition("_")
    return (name, unit) if name and unit in SECONDS | POSITION_UNITS else (plain_name(cell), "")


def time_column(header: list[str]) -> tuple[int, str] | None:
    """Return the time's place and unit."""
    named = {
        i: name_and_unit(cell) for i, cell in enumerate(header) if cell and not is_number(cell)
    }
    for wanted in TIME_NAMES:
        for place, (name, unit) in named.items():
            if name == wanted:
                return place, unit
    return None


def in_seconds(stamps: Vector, unit: str, path: Path, longest: float) -> Vector:
    """Convert stamps. With no unit they are seconds, unless their size leaves no doubt.

    No recording lasts more than `longest` seconds.
    """
    if unit and unit not in SECONDS:
        raise InvalidInput(f"{path}: its time is in '{unit}'. {choices(unit, SECONDS)}")
    scale = SECONDS.get(unit, 1)
    if not unit and np.ptp(stamps) > longest:
        dated = (s for s in SECONDS.values() if EPOCH[0] < stamps[0] * s < EPOCH[1])
        too_long = np.ptp(stamps) * SECONDS["us"] > longest
        scale = SECONDS["ns"] if too_long else next(dated, 1)
    return stamps if scale == 1 else (stamps - stamps[0]) * scale
