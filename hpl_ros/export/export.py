"""A study's result, in the forms that other programs take."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from hpl_ros.errors import InvalidInput, choices
from hpl_ros.export.atomic_write import staged
from hpl_ros.export.csv_tables import write_judgments, write_notes
from hpl_ros.export.parameter_files import ParameterFiles
from hpl_ros.export.result import (
    LOSER,
    LOSER_VERDICT,
    EvaluatedController,
    kind_of,
    loser_of,
    start_and_best,
    verdict,
)
from hpl_ros.export.robot_files import RobotFiles
from hpl_ros.performance import Performance
from hpl_ros.study.archive import Archive

# The formats that every study has.
RECORD_FORMATS = {"csv": ["judgments.csv", "notes.csv"], "mcap": ["performances"]}


class ResultFiles(Protocol):
    """The formats of one kind of problem."""

    @property
    def formats(self) -> Mapping[str, Sequence[str]]:
        """The files of each format. The first holds the result."""

    def refusal(self, name: str) -> str | None:
        """Return why a format cannot hold this result, if so."""

    def write(self, name: str, paths: list[Path]) -> None: ...

    def topics(self, run: Performance) -> dict[str, tuple[Any, ...]]:
        """Return a bag's topics: names, then positions, velocities and efforts, a row a sample."""


FILES: dict[str, Callable[[EvaluatedController, EvaluatedController, str], ResultFiles]] = {
    "robot": RobotFiles,
    "parameters": ParameterFiles,
}


@dataclass(frozen=True)
class Exported:
    """The paths of each format that was written, and the reason for each that was not."""

    verdict: str
    written: dict[str, list[Path]] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)


def export(
    archive: Archive,
    folder: Path,
    formats: Sequence[str] = (),
    force: bool = False,
    every_performance: bool = False,
    loser: bool = False,
) -> Exported:
    """Write the named formats, or all that apply. If one fails, none is written.

    With `loser`, write the winner that was dropped, in place of the result.
    """
    done = Exported(LOSER_VERDICT if loser else verdict(archive))
    start, best = start_and_best(archive)
    result = FILES[kind_of(archive)](start, loser_of(archive) if loser else best, done.verdict)
    files = _loser_formats(result.formats) if loser else {**result.formats, **RECORD_FORMATS}
    for name in formats:
        if name not in files:
            which = " for a loser" if loser else " for this study"
            raise InvalidInput(f"There is no format '{name}'{which}. {choices(name, files)}")
    for name in formats or files:
        unperformed = name == "mcap" and not (start.recorded or archive.problem.simulator)
        if reason := "Nothing has been performed yet." if unperformed else result.refusal(name):
            if formats:
                raise InvalidInput(reason)
            done.skipped[name] = reason
    with staged(archive, folder, force) as stage:
        for name in files:
            if name in (formats or files) and name not in done.skipped:
                paths = [stage / file for file in files[name]]
                _write(name, paths, archive, result, every_performance)
                done.written[name] = [folder / file for file in files[name]]
    return done


def _loser_formats(formats: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
    """A loser's files have names of their own, so none can replace the result's or pass for it."""
    return {
        name: [f"{LOSER}_{first}", *rest]
        for name, (first, *rest) in formats.items()
        if name != "rollback"
    }


def _write(
    name: str, paths: list[Path], archive: Archive, result: ResultFiles, every: bool
) -> None:
    if name == "csv":
        write_judgments(paths[0], archive)
        write_notes(paths[1], archive)
    elif name == "mcap":
        # rosbags is slow to import.
        from hpl_ros.export.rosbag import write_bag

        write_bag(paths[0], archive, result.topics, every)
    else:
        result.write(name, paths)
