"""From candidates to the trials that perform them, and to the pair that shows them."""

import logging
import time
from collections.abc import Sequence
from statistics import median_low
from typing import Any, TypeVar

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.common.digests import digest
from hpl_ros.common.seeds import stream
from hpl_ros.feedback import SIDES, Side
from hpl_ros.performance import Performance
from hpl_ros.study.storage import events
from hpl_ros.study.storage.events import Candidate, PairKind, ShownPair
from hpl_ros.study.store import StudyStore
from hpl_ros.trial import NOMINAL, Trial

log = logging.getLogger(__name__)

MOST_ABORTS = 4  # in a row; then the judge is shown the pair anyway
LONGEST_BREAK = 1800.0  # seconds; after a longer one, what was performed before is made again

T = TypeVar("T")
Entry = tuple[Vector, Trial[Any]]


class Presenter:
    """Seeds each trial and shuffles each pair by the pair's number, so that a replay is exact.

    Args:
        reuse: for how many questions a recording may stand in for another run.
    """

    def __init__(self, store: StudyStore, seed: int, reuse: int) -> None:
        self._store, self._timeline = store, store.history.timeline
        self._seed, self.reuse = seed, reuse

    @property
    def aborts(self) -> int:
        """How many candidates for the open slot have been aborted."""
        return len(self._timeline.open.failed) - len(self._timeline.open.rejected)

    def trial(
        self, x: Vector, role: str, scenario: str = NOMINAL, later: bool = False
    ) -> Trial[Any]:
        """Return a trial of the open slot or, if `later`, of the one after it."""
        return self._trial(x, role, scenario, later, 0 if later else self.aborts)

    def sides(self, xs: list[Vector], scenario: str, later: bool = False) -> list[Entry]:
        """Return A, B and any others."""
        return [
            (x, self.trial(x, side.upper(), scenario, later))
            for x, side in zip(self._as_shown(xs, later), SIDES, strict=False)
        ]

    def probes(self, later: bool = False) -> list[Entry]:
        """Return the planned candidates that a slot has yet to record."""
        slot = self._timeline.slots.get(self._timeline.number + later)
        planned = (
            list(enumerate(map(np.array, slot.plan or [])))[len(slot.probes) :] if slot else []
        )
        return [(x, self._trial(x, f"probe {i + 1}", NOMINAL, later, 0)) for i, x in planned]

    def recorded(self, kind: PairKind, sides: list[Entry]) -> dict[Side, Candidate]:
        """Return the one side, if any, for which a recent performance stands in."""
        if kind != "ordinary" or not self.reuse or self._timeline.open.retakes:
            return {}
        recent = self._recent()
        for side, (x, trial) in zip(SIDES, sides, strict=False):
            for seen in reversed(recent):
                if (
                    np.array_equal(seen.x, x)
                    and seen.scenario == trial.scenario
                    and not seen.aborted
                ):
                    return {side: seen}
        return {}

    def _recent(self) -> list[Candidate]:
        """Return the performances that are young enough, both in questions and in time.

        A replay needs no clock, since each pair's event says which side was a recording.
        """
        history = self._store.history
        # The zero keeps a break before the first pair from passing for a slow trial.
        oldest = time.time() - LONGEST_BREAK - self.reuse * median_low([0, *history.waits])
        recent = self._timeline.performed(since=self._timeline.number - self.reuse)
        return [seen for seen in recent if history.seen_at[seen.key] >= oldest]

    def gives_up(self, kind: PairKind, fresh: list[Entry], baseline: Vector) -> bool:
        """Record an abort among the sides that were performed, and return whether there was one.

        An abort answers the question by itself, so it costs the operator nothing.
        """
        store = self._store
        for place, (x, trial) in enumerate(fresh):
            if (run := store.known(trial)) is None:
                return False
            dropped = self.aborts < MOST_ABORTS or kind == "closing"
            if run.aborted and dropped and not np.array_equal(x, baseline):
                log.info("A candidate was aborted: %s.", run.aborted)
                # With no model, the sides that finished have something to teach as well.
                for side in fresh[: place if store.problem.simulator is None else 0]:
                    store.write(events.Probed((store.candidate(*side, kept=True),)))
                store.write(events.Observed((store.candidate(x, trial, kept=True),)))
                return True
        return False

    def starts_again(self, fresh: list[Entry]) -> bool:
        """Drop the sides that a live robot performed before a long break, if there are any."""
        worked_at = self._store.history.robot.worked_at
        if worked_at is None or time.time() <= worked_at + LONGEST_BREAK:
            return False
        runs = (self._store.known(trial) for _, trial in fresh)
        if stale := any(run and not run.aborted for run in runs):
            self._store.write(events.Retaken(spoilt=False))
        return stale

    def show(
        self, kind: PairKind, sides: list[Entry], recorded: dict[Side, Candidate], chances: Vector
    ) -> None:
        """Show sides that have all been performed. `chances` are in the learner's order."""
        candidates = [
            recorded.get(side) or self._store.candidate(*entry, kept=kind == "closing")
            for side, entry in zip(SIDES, sides, strict=False)
        ]
        self._write(kind, candidates, self._as_shown(chances.tolist()), [*recorded])

    def show_check(self, good: Performance, bad: Performance, variant: int) -> None:
        sides, journal = [], self._store.journal
        for name, run in (("good", good), ("bad", bad)):
            key = digest([variant, name])
            if journal.performance(key, run.signals) is None:
                journal.store(key, run, kept=False)
            sides.append(Candidate(np.empty(0), key, variant, NOMINAL, None, None))
        self._write("check", self._as_shown(sides), [0.5, 0.5], [])

    def _write(
        self, kind: PairKind, sides: list[Candidate], chances: list[float], recorded: list[Side]
    ) -> None:
        number, study = self._timeline.number, self._store.history.header.id
        name = f"{number}-{digest([study, *(side.key for side in sides)])[:8]}"
        first, each = self._as_shown(SIDES[: len(sides)])[0], chances * (len(sides) > 2)
        pair = ShownPair(name, number, kind, first, chances[0], tuple(sides), each, recorded)
        self._store.write(pair)

    def _as_shown(self, sides: Sequence[T], later: bool = False) -> list[T]:
        """Swap a pair half of the time. A learner that asks about more shuffles them itself."""
        draw = stream(self._seed, "sides", self._timeline.number + later).random()
        return list(sides[::-1] if len(sides) == 2 and draw >= 0.5 else sides)

    def _trial(self, x: Vector, role: str, scenario: str, later: bool, aborts: int) -> Trial[Any]:
        repeats = " again" * (0 if later else self._timeline.open.retakes)
        noise = stream(self._seed, f"noise {role}{repeats}", self._timeline.number + later, aborts)
        return Trial(self._store.problem.parameters(x), int(noise.integers(2**31)), scenario, role)
