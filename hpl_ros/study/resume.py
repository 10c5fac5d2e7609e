"""Starting a study, or resuming one."""

from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import Any
from uuid import uuid4

from hpl_ros.problem import Problem
from hpl_ros.study.settings import Settings
from hpl_ros.study.storage.events import Configured, Created
from hpl_ros.study.storage.journal import Journal
from hpl_ros.study.store import StudyStore
from hpl_ros.study.study import Study
from hpl_ros.study.warm_start import inherit

LIBRARIES = ("hpl_ros", "numpy", "scipy", "pybullet")


def open_study(settings: Settings, problem: Problem, **learner_options: Any) -> Study:
    """Create or resume a study, in memory if it has no folder. Use it in a `with` block."""
    with ExitStack() as on_error:
        folder = Path(settings.study) if settings.study else None
        journal = on_error.enter_context(Journal(folder, write=True))
        on_error.callback(journal.discard_if_new)
        store = StudyStore(journal, settings, problem)
        if not store.history.settings:
            store.write(_header(settings, problem))
            if settings.earlier:
                inherit(store, settings)
        study = Study(store, settings, learner_options)
        if not study.result or settings.judgments != store.history.settings["judgments"]:
            store.write(Configured(settings.plain()))
        journal.commit()
        on_error.pop_all()
    return study


def _header(settings: Settings, problem: Problem) -> Created:
    start = {"parameters": problem.parameters(problem.start).plain(), "x": problem.start.tolist()}
    versions = {name: version(name) for name in LIBRARIES}
    signals = problem.signals.plain()
    return Created(uuid4().hex, problem.record(), settings.seed, start, signals, versions)
