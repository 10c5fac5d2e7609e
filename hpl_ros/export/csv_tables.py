"""A study's judgments and notes, as CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from hpl_ros.export.anonymise import Anonymiser
from hpl_ros.export.result import kind_of, space_of
from hpl_ros.feedback import SIDES
from hpl_ros.study.archive import Archive
from hpl_ros.study.storage.events import Candidate
from hpl_ros.study.storage.timeline import Judgment

# Past this, the two vectors would be most of a very large file.
MOST_LISTED_KNOBS = 100
_FORMULA_STARTS = tuple("=+-@")
_COLUMNS = (
    "pair time kind operator simulated answer reversed_by_operator taken counted_as "
    "better_side winner_side"
)


def write_judgments(path: Path, archive: Archive) -> None:
    """Write each answer that stands, as it was given and as it was counted."""
    public, judgments = Anonymiser(archive), archive.history.judgments
    labels, numbers = _knobs(archive)
    labels = labels if len(labels) <= MOST_LISTED_KNOBS else []
    sides = SIDES[: max((len(each.pair.candidates) for each in judgments), default=2)]

    def row(judgment: Judgment) -> list[object]:
        pair, state = judgment.pair, archive.reliability.operators[judgment.operator]
        counted, given = state.weigh(pair, judgment.meant).feedback, judgment.feedback
        shown = [*pair.candidates, None, None][: len(sides)]
        knobs = [numbers(each) if each and each.x.size else [""] * len(labels) for each in shown]
        return [
            pair.number,
            timestamp(judgment.time),
            pair.kind,
            public.operator(judgment.operator),
            int(judgment.simulated),
            judgment.answer,
            int(judgment.swapped),
            state.stance,
            f"{counted.answer} is worst" if counted.worst else counted.answer,
            pair.first if pair.kind == "check" else "",
            pair.first if pair.kind == "closing" else "",
            *(public.message((each and each.aborted) or "") for each in shown),
            *(number for side in knobs for number in side[: len(labels)]),
            given.strength or "",
            "; ".join(map(str, given.hints)),
            "" if given.seconds is None else given.seconds,
        ]

    names = _COLUMNS.split() + [f"{side}_aborted" for side in sides]
    names += [f"{side}.{label}" for side in sides for label in labels]
    _write(path, [*names, "strength", "hints", "seconds"], map(row, judgments))


def _knobs(archive: Archive) -> tuple[list[str], Callable[[Candidate], list[Any]]]:
    """Return the names of a candidate's numbers, and what gives them: its values or vector."""
    if kind_of(archive) == "robot":
        return space_of(archive).labels, lambda candidate: list(candidate.x.tolist())
    names = list(archive.history.header.start["parameters"]["parameters"])
    return names, lambda each: [archive.parameters(each).plain()["parameters"][n] for n in names]


def write_notes(path: Path, archive: Archive) -> None:
    notes, name = archive.history.notes, Anonymiser(archive).operator
    rows = ([note.pair, timestamp(time), name(note.operator), note.text] for time, note in notes)
    _write(path, ["pair", "time", "operator", "text"], rows)


def timestamp(seconds: float) -> str:
    """Return a time in UTC, as ISO 8601."""
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat(timespec="seconds")


def _write(path: Path, names: list[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        # All text is quoted, since a spreadsheet may also split cells at a semicolon or a tab.
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(map(_as_text, names))
        writer.writerows(map(_as_text, row) for row in rows)


def _as_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would evaluate."""
    if not isinstance(cell, str):
        return cell
    text = cell.replace("\0", "\ufffd")
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
