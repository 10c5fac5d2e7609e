"""A stored study, for reading. Opening one builds no learner and runs no code that it names."""

from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.errors import StudyError
from hpl_ros.performance import Performance
from hpl_ros.problem import Problem, load_problem
from hpl_ros.signals import Signals
from hpl_ros.study.recorded_checks import recorded_check
from hpl_ros.study.reliability import Reliability
from hpl_ros.study.storage.events import Candidate, ShownPair
from hpl_ros.study.storage.history import History
from hpl_ros.study.storage.journal import Journal
from hpl_ros.trial import NOMINAL, Parameters, Trial


class Archive:
    """A journal, the history that it amounts to, and the reliability of its operators."""

    def __init__(self, journal: Journal) -> None:
        self.journal, self.history = journal, History()
        try:
            for time, event in journal.events():
                self.history.apply(time, event)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise journal.damaged(f"its journal makes no sense: {error!r}") from None
        self.reliability = Reliability(self.history)

    @staticmethod
    def read(folder: str | Path) -> "Archive":
        """Open a study, which may be running or write-protected. Use it in a `with` block."""
        with ExitStack() as on_error:
            archive = Archive(on_error.enter_context(Journal(Path(folder).expanduser())))
            if not archive.history.settings:
                raise StudyError(f"The study in {folder} stopped before it began. Start it again.")
            on_error.pop_all()
        return archive

    def __enter__(self) -> "Archive":
        return self

    def __exit__(self, *exception: object) -> None:
        self.journal.close()

    @cached_property
    def problem(self) -> Problem:
        """What was tuned. Building it loads the robot, which a status does not need."""
        return load_problem(self.history.header.problem)

    @cached_property
    def signals(self) -> Signals:
        return Signals.from_plain(self.history.header.signals)

    @property
    def best(self) -> dict[str, Any]:
        """The result, or the best so far: each parameter by name, and the learner's vector `x`."""
        if result := self.history.ending.result:
            return result.parameters | {"x": result.x}
        best = self.journal.best() or self.history.header.start
        return dict(best["parameters"], x=best["x"])

    def parameters(self, candidate: Candidate) -> Parameters:
        if candidate.parameters is None:
            return self.problem.parameters(candidate.x)
        return self.problem.from_plain(candidate.parameters)

    def recall(self, candidate: Candidate) -> Performance:
        """Return a candidate's performance, simulating it again if the cache has dropped it."""
        if stored := self.journal.performance(candidate.key, self.signals):
            return self.problem.labelled(stored, candidate.scenario)
        if self.problem.simulator is None:
            raise self.journal.damaged("a performance is missing")
        trial = Trial(self.parameters(candidate), candidate.seed, candidate.scenario)
        run = self.problem.simulator(trial)
        return replace(run, aborted=candidate.aborted or run.aborted)

    def nearest_performed(self, x: Vector) -> Candidate | None:
        """Return the latest of the finished candidates that are nearest to x, or else the start."""
        history = self.history
        finished = [seen for seen in history.timeline.performed() if not seen.aborted]
        seen = filter(None, [*finished[::-1], history.baseline, history.start])
        return min(seen, key=lambda each: np.sum((each.x - x) ** 2), default=None)

    def attention_check(self, variant: int) -> tuple[Performance, Performance] | None:
        """Return a plainly better and a plainly worse performance, if such a pair can be made."""
        seed, start = self.history.header.seed, self.history.start
        if checks := self.problem.attention_checks:
            return checks(seed, variant)
        return recorded_check(self.recall(start), seed, variant) if start else None

    def raw_samples(self, candidate: Candidate) -> Performance | None:
        """Return a live robot's states and commands as they came, at their own uneven times."""
        return self.journal.performance(raw_key(candidate.key), self.signals)

    def performances(self, pair: ShownPair) -> tuple[Performance, ...]:
        """Return what was shown on each side, A first."""
        if pair.kind != "check":
            return tuple(map(self.recall, pair.candidates))
        a, b = (self.journal.performance(side.key, self.signals) for side in pair.candidates)
        if a and b:
            return self.problem.labelled(a, NOMINAL), self.problem.labelled(b, NOMINAL)
        if not (again := self.attention_check(pair.a.seed)):
            raise self.journal.damaged(f"pair {pair.number} cannot be simulated again")
        return again if pair.first == "a" else again[::-1]


def raw_key(key: str) -> str:
    return f"{key} raw"
