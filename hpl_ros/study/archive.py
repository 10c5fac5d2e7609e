"""A stored study, for reading. Opening one builds no learner and runs no code that it names."""

from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hpl_ros.errors import StudyError
from hpl_ros.performance import Performance
from hpl_ros.robot.spaces import Controller, Space, make_space
from hpl_ros.robot.task import Task
from hpl_ros.study.checks import check_pair
from hpl_ros.study.history import Candidate, History, ShownPair
from hpl_ros.study.journal import Journal
from hpl_ros.study.jury import Jury
from hpl_ros.study.trial import Trial, simulate_trial


class Archive:
    """A journal with all that follows from it: the history, the jury and each performance."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.history = History(journal)
        self.jury = Jury(self.history)

    @classmethod
    def read(cls, folder: str | Path) -> "Archive":
        """Open a study, which may be running. Use it in a `with` block."""
        with ExitStack() as on_error:
            archive = cls(on_error.enter_context(Journal(Path(folder).expanduser())))
            if not archive.history.settings:
                raise StudyError(f"The study in {folder} stopped before it began. Start it again.")
            on_error.pop_all()
        return archive

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, *exception: object) -> None:
        self.journal.close()

    @cached_property
    def task(self) -> Task:
        return Task.from_record(self.history.header["task"])

    @cached_property
    def space(self) -> Space:
        return make_space(self.task, self.history.header["space"])

    @property
    def best(self) -> dict[str, Any]:
        """The result, or the best so far: `gains`, `timing` and the learner's vector `x`."""
        start: dict[str, Any] = self.history.header["start"]
        return self.history.result or self.journal.best() or start

    def controller(self, candidate: Candidate) -> Controller:
        if candidate.controller is None:
            return self.space.controller(candidate.x)
        return stored_controller(candidate.controller)

    def recall(self, candidate: Candidate, closing: bool = False) -> Performance:
        """Return a candidate's performance, simulating it again if the cache has dropped it."""
        return self.journal.performance(candidate.key) or simulate_trial(
            self.task, Trial(self.controller(candidate), candidate.seed, closing)
        )

    def performances(self, pair: ShownPair) -> tuple[Performance, Performance]:
        """Return what was shown on side A and on side B."""
        if pair.kind != "check":
            return self.recall(pair.a, pair.kind == "closing"), self.recall(
                pair.b, pair.kind == "closing"
            )
        a, b = self.journal.performance(pair.a.key), self.journal.performance(pair.b.key)
        if a and b:
            return a, b
        again = check_pair(self.task, self.history.header["seed"], pair.a.seed)
        if again is None:
            raise self.journal.damaged(f"pair {pair.number} cannot be simulated again")
        return again if pair.first == "a" else again[::-1]


def stored_controller(data: dict[str, Any]) -> Controller:
    return Controller(np.array(data["gains"], dtype=float), data["timing"])


def controller_data(controller: Controller) -> dict[str, Any]:
    return {"gains": controller.gains.tolist(), "timing": controller.timing}
