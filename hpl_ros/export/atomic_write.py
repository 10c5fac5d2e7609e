"""Putting finished files in place, without destroying anything of the user's.

A study lists the digest of each file that it has written, and the result that the file shows. Only
a listed file is replaced or moved, so anyone else's file, or an edited one, is safe.
"""

import logging
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from hpl_ros.common.digests import digest
from hpl_ros.errors import InvalidInput, StudyError
from hpl_ros.study.archive import Archive
from hpl_ros.study.storage.journal import FILE_NAME

WRITTEN_LIST = ".written"
OUTDATED_FOLDER = "outdated"
# The files that a newer result makes wrong. A rollback stays right.
RESULT_FILES = (
    "gains.yaml",
    "gains.npz",
    "gains.h",
    "ros2_control.yaml",
    "loser_gains.yaml",
    "loser_gains.npz",
    "loser_gains.h",
    "loser_ros2_control.yaml",
    "parameters.yaml",
    "parameters.json",
    "loser_parameters.yaml",
    "loser_parameters.json",
    "judgments.csv",
    "notes.csv",
    "performances/metadata.yaml",
    "performances/performances.mcap",
    "report.html",
)

logger = logging.getLogger(__name__)


@contextmanager
def staged(archive: Archive, folder: Path, force: bool = False) -> Iterator[Path]:
    """Yield an empty folder. Once all is written there and none of it clashes, it moves."""
    if folder.exists() and not folder.is_dir():
        raise InvalidInput(f"{folder} is a file. Give --output a folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(prefix=".hpl-", dir=folder)
    except OSError as error:
        raise InvalidInput(
            f"Cannot write in {folder}: {error.strerror}. Give another place with --output."
        ) from None
    with scratch as name:
        stage = Path(name)
        yield stage
        files = (path for path in sorted(stage.rglob("*")) if path.is_file())
        moves = {path: folder / path.relative_to(stage) for path in files}
        digests, written = {_file_digest(path) for path in moves}, _written(archive)
        for target in moves.values():
            _require_free(target, None if force else written.keys() | digests)
        result = _result_digest(archive)
        # A study that is read-only can still be exported. A second time may then need --force.
        with suppress(OSError), (archive.journal.folder / WRITTEN_LIST).open("a") as file:
            file.writelines(f"{each} {result}\n" for each in digests if written.get(each) != result)
        for source, target in moves.items():
            target.parent.mkdir(exist_ok=True)
            source.replace(target)
    move_outdated(archive, folder, list(moves.values()))
    if not folder.samefile(archive.journal.folder):
        move_outdated(archive, archive.journal.folder)


@contextmanager
def tidied_if_unfinished(archive: Archive) -> Iterator[None]:
    """Run a study in this. If it stops short, no file of an earlier result stays beside it."""
    try:
        yield
    finally:
        # A failure here must not hide why the study stopped.
        with suppress(OSError, StudyError):
            if not archive.history.ending.result:
                move_outdated(archive, archive.journal.folder)


def move_outdated(archive: Archive, folder: Path, fresh: Collection[Path] = ()) -> None:
    """Move the study's files of an earlier result from a folder into `outdated/DATE` below it."""
    written, result = _written(archive), _result_digest(archive)
    changed = max([archive.history.ending.time, *(each.time for each in archive.history.judgments)])

    def is_outdated(path: Path) -> bool:
        shown = written.get(_file_digest(path), result)
        # Release 0.1.1 did not list a file's result.
        return shown != result if shown else path.stat().st_mtime < changed

    found = (path for name in RESULT_FILES if (path := folder / name) not in fresh)
    paths = [
        path for path in found if os.access(path, os.R_OK) and path.is_file() and is_outdated(path)
    ]
    if not paths:
        return
    date = datetime.fromtimestamp(max(path.stat().st_mtime for path in paths))
    destination = folder / OUTDATED_FOLDER / f"{date:%Y-%m-%d_%H%M%S}"
    names = [path.relative_to(folder) for path in paths]
    try:
        for name in names:
            # This also removes the bag's folder once it is empty.
            os.renames(folder / name, destination / name)
        outcome = f"moved to {destination}"
    except OSError as error:
        outcome = f"still in {folder} ({error.strerror})"
    logger.warning("Files of an earlier result are %s: %s.", outcome, ", ".join(map(str, names)))


def _written(archive: Archive) -> dict[str, str]:
    """Return the digest of the result that each written file shows, by the file's digest."""
    path = archive.journal.folder / WRITTEN_LIST
    lines = path.read_text(errors="replace").splitlines() if path.is_file() else []
    return {file: result for file, _, result in (line.partition(" ") for line in lines)}


def _result_digest(archive: Archive) -> str:
    result = archive.history.ending.result
    return digest([archive.best["x"], result and result.verdict, archive.history.timeline.count])


def _require_free(target: Path, replaceable: set[str] | None) -> None:
    blocked = target.parent if target.parent.is_file() else target
    if target.name == FILE_NAME or (blocked.exists() and not target.is_file()):
        raise InvalidInput(f"{blocked} is in the way. Move it, or give another --output.")
    if replaceable is not None and target.exists() and _file_digest(target) not in replaceable:
        raise InvalidInput(
            f"{target} is not this study's, or has been edited, so nothing was written. "
            "Move it, give another --output, or replace it with --force."
        )


def _file_digest(path: Path) -> str:
    content = sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            content.update(block)
    return content.hexdigest()
