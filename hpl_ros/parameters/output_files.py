"""Reading what a command recorded: a CSV file, or a bag."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from hpl_ros.common.bags import is_bag, opened_bag
from hpl_ros.common.csv_files import read_rows, same_width, to_numbers
from hpl_ros.common.csv_series import (
    POSITION_UNITS,
    header_and_data,
    in_seconds,
    name_and_unit,
    plain_name,
    time_column,
)
from hpl_ros.common.message_fields import EntryAbsent, read_number
from hpl_ros.errors import InvalidInput, choices
from hpl_ros.parameters.columns import Series, from_series, wanted_columns
from hpl_ros.parameters.spec import SignalsSpec
from hpl_ros.parameters.task import ParameterTask
from hpl_ros.performance import Performance

ABORTED = "aborted"  # an optional column; any value but 0 aborts the run
LONGEST_RUN = 100_000  # seconds; stamps that span more are in a smaller unit
# An output has stopped if it is silent for this share of the run, and for this many of its periods.
SILENT_SHARE = 0.1
SILENT_PERIODS = 5
_NOT_FINITE = re.compile(r"[-+]?(nan(\(\w*\))?|inf(inity)?)", re.I)
_ANGLES = ("rad", "deg", "°")


def read_output(path: Path, task: ParameterTask) -> Performance:
    signals = task.spec.signals
    assert signals is not None
    columns = _from_bag(path, signals) if is_bag(path) else _from_csv(path, signals)
    gave_up = ABORTED in columns and columns[ABORTED][1].any()
    reason = "the command said so" if gave_up else _stopped_output(columns, signals)
    return from_series(columns, task, reason)


def _stopped_output(columns: dict[str, Series], signals: SignalsSpec) -> str | None:
    """pandas writes NaN as an empty cell, so a run that diverged may look like one that stopped."""
    last = max(time.max() for time, _ in columns.values())
    for output in signals.outputs:
        time = columns[output.column or output.name][0]
        span = np.ptp(time)
        if last - time.max() > max(SILENT_SHARE, SILENT_PERIODS / len(time)) * span:
            return f"{output.name} has no values after {span:.3g} s"
    return None


def _from_csv(path: Path, signals: SignalsSpec) -> dict[str, Series]:
    """An empty cell is a gap. NaN and infinity are values, which abort the run."""
    header, data = header_and_data(read_rows(path), [], path, "the signals. Add one")
    found = time_column(header)
    assert found is not None  # a header is a line that has one
    needed, optional = wanted_columns(signals)
    places = {name: _place(name, header, path) for name in [*needed, *optional, ABORTED]}
    for name in needed:
        if places[name] is None:
            raise InvalidInput(f"{path} has no column '{name}'. {choices(name, header)}")
    data = same_width(data, max(i for i, cell in enumerate(header, 1) if cell), path)
    picked = [found[0], *(place for place in places.values() if place is not None)]
    cells = np.array([[row.cells[i] for i in picked] for row in data])
    diverged = np.array([[bool(_NOT_FINITE.fullmatch(cell)) for cell in row] for row in cells])
    texts = np.where(diverged, "", cells).tolist()
    rows = [row._replace(cells=text) for row, text in zip(data, texts, strict=True)]
    table = np.array(to_numbers(rows, path, gaps=True))
    for row in np.flatnonzero(np.isnan(table[:, 0])):
        raise InvalidInput(f"{path}, line {data[row].line}: there is no time.")
    time, units = in_seconds(table[:, 0], found[1], path, LONGEST_RUN), _units(signals)
    if np.ptp(time) > LONGEST_RUN:
        raise InvalidInput(f"{path} spans {np.ptp(time):.3g} s. Give its time a unit: 'time (ns)'.")
    columns = {}
    for i, name in enumerate((name for name in places if places[name] is not None), 1):
        if not (filled := cells[:, i] != "").any() and name == ABORTED:
            continue
        if not filled.any():
            raise InvalidInput(f"{path} has no numbers in the column '{name}'.")
        factor = _factor(name_and_unit(header[picked[i]])[1], units.get(name, ""))
        columns[name] = time[filled], factor * table[filled, i]
    return columns


def _place(name: str, header: list[str], path: Path) -> int | None:
    """Find a column by its exact name, or else whatever its case, its spaces and its unit."""
    spellings = [(plain_name(cell), name_and_unit(cell)[0]) for cell in header]
    places = [i for i, cell in enumerate(header) if cell == name] or [
        i for i, each in enumerate(spellings) if plain_name(name) in each
    ]
    if len(places) > 1:
        raise InvalidInput(f"{path} has several columns for '{name}'. Keep one.")
    return places[0] if places else None


def _units(signals: SignalsSpec) -> dict[str, str]:
    """Return the task's unit for each column that it may read."""
    units = {each.column or each.name: each.unit for each in [*signals.outputs, *signals.efforts]}
    for each in signals.outputs:
        column = each.reference if isinstance(each.reference, str) else f"{each.name}_reference"
        units.setdefault(column, each.unit)
    return units


def _factor(written: str, wanted: str) -> float:
    """Return the factor from a header's unit to the task's, for lengths, angles and rates."""
    old, new = (unit.removesuffix("/s") for unit in (written, wanted))
    if {old, new} <= POSITION_UNITS.keys() and old.startswith(_ANGLES) == new.startswith(_ANGLES):
        return POSITION_UNITS[old] / POSITION_UNITS[new]
    return 1.0


def _from_bag(path: Path, signals: SignalsSpec) -> dict[str, Series]:
    """Each sample has the time at which it was recorded, since not every message has a stamp."""
    needed = wanted_columns(signals)[0]
    samples: dict[str, list[tuple[float, float]]] = {name: [] for name in needed}
    with opened_bag(path) as bag:
        topics = sorted({each.topic for each in bag.connections})
        fields = {name: _topic_and_field(name, topics, path) for name in needed}
        wanted = [each for each in bag.connections if each.topic in dict(fields.values())]
        for connection, received, data in bag.messages(wanted):
            message = bag.deserialize(data, connection.msgtype)
            for name, (topic, field) in fields.items():
                if topic == connection.topic:
                    with suppress(EntryAbsent):
                        value = read_number(message, field)
                        samples[name].append(((received - bag.start_time) / 1e9, value))
    for name in (name for name in needed if not samples[name]):
        raise InvalidInput(f"{path} has no message with {name}.")
    return {name: (np.array(rows)[:, 0], np.array(rows)[:, 1]) for name, rows in samples.items()}


def _topic_and_field(column: str, topics: list[str], path: Path) -> tuple[str, str]:
    topic, _, field = column.partition(":")
    topic = f"/{topic.lstrip('/')}"
    if topic not in topics or not field:
        raise InvalidInput(
            f"{path} is a bag with no field '{column}'. Give each signal a 'column' of a topic "
            f"and a field, such as /odom:twist.twist.linear.x. {choices(topic, topics)}"
        )
    return topic, field
