"""What the report says of how a study went: its judges, and how to run it again."""

import json
import re
import shlex
from base64 import b64encode
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from hpl_ros.common.builtin_names import LIVE_ROBOTS
from hpl_ros.export.anonymise import Anonymiser, urdf_without_folders
from hpl_ros.robot.task import Task
from hpl_ros.study.archive import Archive
from hpl_ros.study.conclusion import stance_notice
from hpl_ros.study.reliability import OperatorState
from hpl_ros.study.settings import Settings

# A probability nearer to 0.5 than this does not count as a prediction.
PREDICTION_MARGIN = 0.1
_ALWAYS_STATED = ("space", "learner", "judgments", "seed")
# These say only where a study ran.
_NEVER_STATED = ("task", "study", "namespace")


@dataclass
class Consistency:
    """One judge's answers: how many of each, how many checks right, and how many as predicted."""

    name: str
    state: OperatorState
    notice: str
    answers: Counter[str] = field(default_factory=Counter)
    checks: Counter[bool] = field(default_factory=Counter)
    predicted: Counter[bool] = field(default_factory=Counter)


def consistencies(archive: Archive, public: Anonymiser) -> list[Consistency]:
    judges = {
        name: Consistency(public.operator(name), state, stance_notice(public.operator(name), state))
        for name, state in archive.reliability.operators.items()
    }
    for judgment in archive.history.judgments:
        judge, pair = judges[judgment.operator], judgment.pair
        counted = judge.state.weigh(pair, judgment.meant).feedback
        judge.answers[judgment.answer] += 1
        if pair.kind == "check" and judgment.meant.choice:
            judge.checks[judgment.meant.choice == pair.first] += 1
        elif counted.choice and abs(pair.chance(counted.choice) - 0.5) >= PREDICTION_MARGIN:
            judge.predicted[(pair.chance(counted.choice) > 0.5) != counted.worst] += 1
    return list(judges.values())


def command_line(task_file: str, settings: dict[str, Any]) -> str:
    """Return the command that starts this study again."""
    defaults = {field.alias: field.default for field in Settings.__fields__.values()}
    by_oracle = settings["judge"] == "oracle"
    headless = by_oracle and settings["robot"] not in LIVE_ROBOTS
    defaults["judge"] = "oracle" if headless else "panel"
    keys = [
        key
        for key in defaults
        if key not in _NEVER_STATED and settings.get(key) not in (defaults[key], None)
    ]
    words = [
        f"{key}:={settings[key]}"
        for key in dict.fromkeys([*_ALWAYS_STATED, *keys])
        if settings[key] is not None
    ]
    return shlex.join(["hpl", "tune" if headless else "launch", task_file, *words])


def task_files(task: Task) -> dict[str, str]:
    """Return the task and its URDF as they were, by file name, in base 64."""
    stem = _stem(task)
    spec, files = task.spec.plain(), {}
    if task.urdf:
        spec["robot"] |= {"urdf": f"{stem}.urdf", "arguments": {}}
        files[f"{stem}.urdf"] = urdf_without_folders(task.urdf)
    # JSON is YAML, and is written a hundred times as fast.
    text = json.dumps(spec, indent=2 if task.urdf else None, ensure_ascii=False)
    files = {task_file_name(task): text} | files
    return {name: b64encode(text.encode()).decode() for name, text in files.items()}


def task_file_name(task: Task) -> str:
    return f"{_stem(task)}.yaml"


def _stem(task: Task) -> str:
    """A browser would change any other character of a download's name."""
    return re.sub(r"\W+", "_", task.name)
