"""Checking a starter's settings, and completing them from the study if it exists already."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from hpl_ros.common.files import find_task
from hpl_ros.common.plugins import is_plugin
from hpl_ros.errors import InvalidInput, StudyError
from hpl_ros.judges.noise_model import JudgeNoise
from hpl_ros.problem import Problem
from hpl_ros.starters.kinds import Starter, starter_of
from hpl_ros.study.archive import Archive
from hpl_ros.study.settings import Settings
from hpl_ros.study.storage.events import Configured
from hpl_ros.study.storage.history import History
from hpl_ros.study.storage.journal import FILE_NAME, Journal
from hpl_ros.study.warm_start import vector_map

# A resumed study keeps these unless told otherwise. Which robot moves is never assumed.
CARRIED = (
    "seed",
    "space",
    "learner",
    "judgments",
    "choices",
    "reuse",
    "oracle",
    *JudgeNoise.__fields__,
)
FIXED = ("seed", "space")
FRESH = "or start a new study in another folder"


def resolve(given: Mapping[str, Any], judge: str = "panel") -> tuple[Settings, Problem]:
    """Return complete settings and their problem. `judge` is the starter's default."""
    settings, starter = complete(given, judge)
    return settings, starter.problem(settings)


def complete(given: Mapping[str, Any], judge: str = "panel") -> tuple[Settings, Starter]:
    """Return complete settings and their task, having performed nothing."""
    settings = Settings.parse({"judge": judge} | dict(given), "settings")
    path, starter = find_task(settings.task), starter_of(settings)
    settings = settings.copy(
        update={k: v for k, v in starter.defaults().items() if not given.get(k)}
    )
    folder = _path(settings.study) if settings.study else _new_folder(starter.task.name)
    resuming = (folder / FILE_NAME).exists()
    if resuming:
        settings = _resumed(settings, given, starter, folder)
    elif folder.exists() and not folder.is_dir():
        raise InvalidInput(f"study:={settings.study} is a file. Give a folder.")
    paths = {
        key: str(_path(file)) for key in ("earlier", "gains") if (file := getattr(settings, key))
    }
    settings = settings.copy(update={"task": str(path), "study": str(folder)} | paths)
    problem = starter.check(settings)
    if settings.earlier and not resuming:
        with Archive.read(settings.earlier) as earlier:
            vector_map(earlier, problem, settings)
    return settings, starter


def resolve_play(given: Mapping[str, str]) -> tuple[Settings, Starter]:
    """Return complete settings for gains:=FILE, with the file's seed unless one is given."""
    settings = Settings.parse(dict(given), "settings")
    if settings.study or settings.earlier:
        raise InvalidInput("gains:=FILE keeps no study. Leave out study:= and from:=.")
    starter, path = starter_of(settings), _path(given["gains"])
    found = starter.defaults() | {"seed": starter.file_seed(path), "space": None}
    paths = {"task": str(find_task(settings.task)), "gains": str(path)}
    return settings.copy(update={k: v for k, v in found.items() if k not in given} | paths), starter


def _resumed(
    settings: Settings, given: Mapping[str, Any], starter: Starter, folder: Path
) -> Settings:
    with Journal(folder) as journal:
        if next(journal.events(), None) is None:
            return settings
        history = Archive(journal).history
        if not history.settings:
            raise journal.damaged("its journal has no settings")
        first = next(each for _, each in journal.events() if isinstance(each, Configured))
    stored, subject = history.settings, f"The study in {folder}"
    if settings.earlier and not first.settings["from"]:
        raise StudyError(f"{subject} has begun without from:=. Leave that out to resume, {FRESH}.")
    if not starter.is_task_of(history.header.problem):
        raise StudyError(
            f"{subject} was made with a different task or URDF from {settings.task}. "
            f"Put the task back as it was, {FRESH}, where from:={folder} may reuse the answers."
        )
    for key in FIXED:
        if key in given and getattr(settings, key) != stored[key]:
            raise StudyError(f"{subject} has {key}:={stored[key]}. Keep that, {FRESH}.")
    if _kind_of_robot(settings.robot) != _kind_of_robot(stored["robot"]):
        raise StudyError(
            f"{subject} was run with robot:={stored['robot']}. Give that, {FRESH} "
            f"with from:={folder}."
        )
    carried = {key: stored[key] for key in CARRIED if key in stored and key not in given}
    for key in ("learner", "oracle"):
        if is_plugin(carried.get(key, "")):
            if key == "learner" or settings.judge == "oracle":
                raise StudyError(
                    f"{subject} used {key}:={stored[key]}. Code is never run because "
                    f"a study names it, so give {key}:= again."
                )
            del carried[key]
    defaults = {"judge": settings.judge} | starter.defaults()
    settings = Settings.parse(defaults | carried | dict(given), "settings")
    count = history.timeline.count
    if settings.judgments < min(count, stored["judgments"]):
        raise StudyError(
            f"{subject} has {count} judgments already, and judgments:= is its total budget. "
            f"Give {count} to end it now, or more to go on."
        )
    if "judge" not in given:
        _require_same_kind_of_judge(settings, history, subject)
    return settings


def _require_same_kind_of_judge(settings: Settings, history: History, subject: str) -> None:
    """Refuse to add an oracle's answers to a person's, or a person's to an oracle's."""
    simulated = settings.judge == "oracle"
    goes_on = not history.ending.result or settings.judgments > history.settings["judgments"]
    if goes_on and any(judgment.simulated != simulated for judgment in history.judgments):
        theirs, ours, starter = (
            ("a person", "an oracle", "hpl launch")
            if simulated
            else ("an oracle", "a person", "hpl tune")
        )
        raise StudyError(
            f"{subject} was judged by {theirs}, and this would add the answers of {ours}. "
            f"Go on with `{starter}`, or add judge:={settings.judge} to mix the two."
        )


def _kind_of_robot(robot: str) -> str:
    return "plugin" if is_plugin(robot) else robot


def _new_folder(task: str) -> Path:
    return _path(f"studies/{task}-{datetime.now():%Y%m%d-%H%M%S}-{uuid4().hex[:4]}")


def _path(name: str) -> Path:
    return Path(name).expanduser().absolute()
