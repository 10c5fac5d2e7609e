"""The tuning loop. A driver performs the trials that it asks for, and brings it the answers."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, TypeVar

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.common.digests import digest
from hpl_ros.common.seeds import stream
from hpl_ros.errors import HplError
from hpl_ros.feedback import SIDES, Feedback, Side, answers_to
from hpl_ros.learners import Question
from hpl_ros.learners.factory import watches_performances
from hpl_ros.learners.pair_adapter import for_questions
from hpl_ros.performance import Performance
from hpl_ros.problem import Failure, Tuning
from hpl_ros.study.conclusion import closing_outcomes, conclusion
from hpl_ros.study.limits import limit_miss
from hpl_ros.study.reliability import OperatorState
from hpl_ros.study.replay import LearnerReplay, LearnerState
from hpl_ros.study.selection import chosen_baseline, nominee
from hpl_ros.study.settings import Settings
from hpl_ros.study.storage import events
from hpl_ros.study.storage.events import Candidate, Concluded, PairKind, ShownPair
from hpl_ros.study.storage.timeline import Slot
from hpl_ros.study.store import StudyStore
from hpl_ros.trial import NOMINAL, Trial

log = logging.getLogger(__name__)

MOST_ABORTS = 4  # in a row; then the judge is shown the pair anyway, or the start is kept
SHORTEST_CHECKED_STUDY = 6  # a shorter one spends every judgment on learning

FIRST_PLAN_FACTOR = 3  # this many questions' unjudged runs come before the first
STRICT_NOMINATIONS = 4  # after these, it is enough to be nearer to a limit than the baseline is

T = TypeVar("T")
Entry = tuple[Vector, Trial[Any]]


class Study:
    """A study that is being run. Build one with `open_study`.

    All of its state is in the store, so it behaves the same whether or not it was interrupted.
    Call `advance` until it returns None; then there is either a `pair` to judge or a `result`.
    Give performances and answers to the `store`. Nothing is durable until `save`.
    """

    def __init__(
        self, store: StudyStore, settings: Settings, learner_options: dict[str, Any]
    ) -> None:
        self.store, self.settings, self._learner_options = store, settings, learner_options
        self.problem, self.history = store.problem, store.history
        self._timeline, self._reliability = store.history.timeline, store.reliability
        self._other_sides: list[Entry] = []
        self._tuning_from = cache(lambda seen: self.problem.tuning(seen.x, store.recall(seen)))

    def __enter__(self) -> "Study":
        return self

    def __exit__(self, *exception: object) -> None:
        timeline, history = self._timeline, self.history
        used = timeline.count or timeline.revision or history.notes or history.robot.changes
        if isinstance(exception[1], HplError) and not used:
            self.store.journal.discard_if_new()
        self.store.journal.close()

    @property
    def pair(self) -> ShownPair | None:
        """The pair that awaits an answer."""
        return None if self.result else self._timeline.open.pair

    @property
    def result(self) -> Concluded | None:
        return self.history.ending.result

    @property
    def learner_state(self) -> LearnerState:
        return self._replay.state

    def advance(self) -> Trial[Any] | None:
        """Go as far as possible, and return the trial whose performance is needed to go on."""
        trial, self._other_sides = None, []
        while not (self.result or self.pair or trial):
            trial = self._step()
        return trial

    def extend(self, judgments: int, message: str = "") -> None:
        """Allow this many more judgments than have been made."""
        self.settings = self.settings.copy(update={"judgments": self._timeline.count + judgments})
        self.store.write(events.Configured(self.settings.plain(), extended=True, message=message))
        vars(self).pop("_replay", None)

    def save(self) -> None:
        """Make everything so far durable."""
        if self.pair:
            x = self.recommendation()
            self.store.journal.set_best(self.problem.parameters(x).plain(), x)
        self.store.journal.commit()

    def recommendation(self) -> Vector:
        """Return the best vector so far."""
        if winner := self.history.ending.winner:
            return winner.x
        if self._reliability.all_set_aside:
            return self._baseline.x
        return self._made_safe(self.learner_state.best)

    def upcoming(self) -> list[Trial[Any]]:
        """Return the question's other sides, and the unjudged trials that follow any answer.

        A driver may perform them at once, in any order, and while the operator watches.
        """
        number = self._timeline.number + bool(self.pair)
        slot = self._timeline.slots.get(number)
        planned = [] if self.result or slot is None else self._probes(slot, number)
        return [
            trial for _, trial in self._other_sides + planned if self.store.known(trial) is None
        ]

    def look_ahead(self, considered: Feedback | None = None) -> Iterator[Trial[Any] | None]:
        """While a pair is open, prepare the next for the likely answers, a short step at a time.

        Perform each trial that this yields. It changes no result, and may be abandoned at any step.
        `considered` has the hints and the strength that the answer is expected to have.
        """
        pair, latest = self.pair, self.history.judgments[-1:]
        if pair is None or pair.kind == "closing":
            return
        yield from self.upcoming()
        if self.problem.costly or self.problem.unjudged_runs:
            return
        judge = self._reliability.operators[latest[0].operator] if latest else OperatorState()
        check = self.store.attention_check
        if judge.trust.wants_check:
            check(judge.variant_after(erred=False) if pair.kind == "check" else judge.variant)
            yield None
        number, count = pair.number + 1, len(pair.candidates)
        ending = self.settings.judgments - self._timeline.count - 1 <= self._reserve()
        answers = [*sorted(SIDES[:count], key=pair.chance, reverse=True), *answers_to(0)]
        for answer in answers if pair.kind == "ordinary" else [None]:
            state = self.learner_state
            if answer:
                feedback = replace(considered or Feedback(answer), answer=answer)
                state = self._replay.precompute(judge.weigh(pair, feedback))
            best = self._made_safe(state.best)
            if not ending:
                _ = state.chances, state.outlook
                xs = [*map(self._made_safe, state.question.xs)]
                entries = self._sides(xs, number, 0, self._scenario(state.question, number))
            elif self._tuning.failure(best) is None:
                yield self._trial(best, number, 0, "winner")
                entries = self._sides([best, self._baseline.x], number, 0, self.problem.closing)
            else:
                continue
            yield from (trial for _, trial in entries if self.store.known(trial) is None)
        # Any answer may call for a check.
        for variant in {judge.variant, judge.variant_after(erred=pair.kind == "check")}:
            check(variant)
            yield None

    def _step(self) -> Trial[Any] | None:
        """Write the next event, or return the trial that it waits for."""
        ending, start = self.history.ending, self.problem.start
        due = self._reliability.due_for_check
        checked = self.settings.judgments >= SHORTEST_CHECKED_STUDY
        left = self.settings.judgments - self._timeline.count
        stopping = ending.requests or left <= self._reserve()
        if self.settings.live and not self.history.robot.recordings:
            # The start is performed twice, to show how much the robot varies by itself.
            return self._observe(start, "repeat", events.Repeated)
        if self.history.start is None:
            return self._observe(start, "start")
        if self.problem.has_requirements and self.history.baseline is None:
            return self._seek_baseline()
        slot, number = self._timeline.open, self._timeline.number
        if self.problem.unjudged_runs and number == 1 and slot.plan is None:
            self._plan(number, FIRST_PLAN_FACTOR * self.problem.unjudged_runs)
        for planned, trial in [] if ending.requests else self._probes(slot, number):
            if self.store.known(trial) is None:
                return trial
            self.store.write(events.Probed((self.store.candidate(planned, trial, kept=True),)))
        if ending.winner:
            outcomes = closing_outcomes(self.history, self._reliability)
            # A rematch is an extra question, so the budget never crowds it out.
            if ending.requests < 2 and (outcomes == ["lost"] or (left > 0 and not outcomes)):
                xs = [ending.winner.x, self._baseline.x]
                return self._propose("closing", xs, self.problem.closing)
        elif stopping and (x := self._nominee()) is not None:
            return self._validate_nominee(x)
        if ending.winner or ending.requests or left <= 0:
            self._conclude()
        elif checked and due and (runs := self.store.attention_check(due.variant)):
            self._show_check(*runs, variant=due.variant)
        else:
            asked = self.learner_state.question
            xs = [*map(self._made_safe, asked.xs)]
            return self._propose("ordinary", xs, self._scenario(asked, number))
        return None

    @property
    def _baseline(self) -> Candidate:
        """What the study tunes from, and what a winner must beat."""
        baseline = self.history.baseline or self.history.start
        assert baseline is not None
        return baseline

    @property
    def _tuning(self) -> Tuning:
        return self._tuning_from(self._baseline)

    def _seek_baseline(self) -> Trial[Any] | None:
        """Take one step towards parameters that meet the requirements. It costs no judgment."""
        attempts = [self._baseline, *self.history.attempts]

        def shortfall(seen: Candidate) -> float:
            return self._tuning_from(seen).shortfall

        blind = self._tuning.blind_attempts
        if chosen := chosen_baseline(attempts, shortfall, self.settings.live, blind):
            self.store.write(events.Sought((chosen,), chosen=True))
            return None
        latest = next((seen for seen in attempts[::-1] if not seen.aborted), attempts[0])
        runs = [(seen.x, self.store.recall(seen)) for seen in attempts]
        x = self._made_safe(self._tuning_from(latest).seek(runs))
        return self._observe(x, f"attempt {len(attempts)}", events.Sought)

    def _nominee(self) -> Vector | None:
        """Return the next candidate for the result, or None to keep the baseline."""
        if self._reliability.all_set_aside:
            return None
        x = nominee(self.recommendation(), self._timeline.open, self._reliability)
        return None if x is None or np.array_equal(x, self._baseline.x) else x

    def _validate_nominee(self, x: Vector) -> Trial[Any] | None:
        """Validate a candidate in simulation, then perform it. If it passes, it is the winner."""
        trial = self._trial(x, self._timeline.number, self._aborts(), "winner")
        failure, run = self._tuning.failure(x), self.store.known(trial)
        if not failure and run and not run.aborted and (reason := self._miss(run)):
            failure = Failure(trial, run, reason)
        if failure is None:
            return self._observe(x, "winner")
        log.info("A candidate for the result was rejected: %s.", failure.reason)
        self.store.reject(x, failure)
        return None

    def _miss(self, run: Performance) -> str | None:
        """Return which requirements, or which of the operators' limits, a performance misses."""
        lenient = len(self._timeline.open.rejected) >= STRICT_NOMINATIONS
        baseline = self.store.recall(self._baseline) if lenient else None
        return self._tuning.miss(run) or limit_miss(self._timeline.limits.values(), run, baseline)

    def _scenario(self, asked: Question, number: int) -> str:
        """Return the learner's choice of scenario, or else the next in turn."""
        shown = self.problem.shown
        return asked.scenario if asked.scenario in shown else shown[(number - 1) % len(shown)]

    def _reserve(self) -> int:
        """Return the most judgments left at which another pair would crowd out the closing one.

        If several operators answer each pair, some may also have yet to answer the last.
        """
        if self.settings.judgments < SHORTEST_CHECKED_STUDY:
            return 0
        recent = range(max(1, self._timeline.number - 3), self._timeline.number)
        answers = [len(self._timeline.slots[number].judgments) for number in recent] or [1]
        operators = max(1, *answers)
        return 2 * operators - 1 + operators - answers[-1]

    def _made_safe(self, x: Vector) -> Vector:
        if self.problem.safety is None:
            return x
        # The open slot's pairs were dropped for a repeat, which must be of the same candidates.
        recordings, dropped = self.history.robot.recordings, self._timeline.open.dropped
        worked = [(one.x, self.store.parameters(one)) for one in recordings if one not in dropped]
        return self.problem.safety(x, worked, self._aborts())

    def _observe(
        self,
        x: Vector,
        role: str,
        event: type[events.Observed | events.Repeated | events.Sought] = events.Observed,
    ) -> Trial[Any] | None:
        trial = self._trial(x, self._timeline.number, self._aborts(), role)
        if self.store.known(trial) is None:
            return trial
        self.store.write(event((self.store.candidate(x, trial, kept=True),)))
        return None

    def _plan(self, number: int, count: int) -> None:
        xs = [self._made_safe(x).tolist() for x in self.learner_state.learner.probes(count)]
        self.store.write(events.Planned(number, xs))

    def _probes(self, slot: Slot, number: int) -> list[Entry]:
        """Return the planned candidates that a slot has yet to record."""
        xs = list(enumerate(map(np.array, slot.plan or [])))[len(slot.probes) :]
        return [(x, self._trial(x, number, 0, f"probe {place + 1}")) for place, x in xs]

    def _propose(self, kind: PairKind, xs: list[Vector], scenario: str) -> Trial[Any] | None:
        aborts, number = self._aborts(), self._timeline.number
        sides: list[Candidate | Entry] = []
        recorded: list[Side] = []
        entries = self._sides(xs, number, aborts, scenario)
        for side, (x, trial) in zip(SIDES, entries, strict=False):
            if kind == "ordinary" and not recorded and (seen := self._recording(x, scenario)):
                sides.append(seen)
                recorded.append(side)
                continue
            performance = self.store.known(trial)
            if performance is None:
                later = entries[len(sides) + 1 :]
                reusing = kind == "ordinary" and not recorded
                self._other_sides = [
                    each for each in later if not (reusing and self._recording(each[0], scenario))
                ]
                return trial
            # An abort answers the question by itself, so it costs the operator nothing.
            if (
                performance.aborted
                and not np.array_equal(x, self._baseline.x)
                and (aborts < MOST_ABORTS or kind == "closing")
            ):
                log.info("A candidate was aborted: %s.", performance.aborted)
                # With no model, the sides that finished have something to teach as well.
                for side_run in sides if self.problem.simulator is None else ():
                    if not isinstance(side_run, Candidate):
                        self.store.write(
                            events.Probed((self.store.candidate(*side_run, kept=True),))
                        )
                self.store.write(events.Observed((self.store.candidate(x, trial, kept=True),)))
                return None
            sides.append((x, trial))
        chances = np.full(len(xs), 0.5)
        if kind == "ordinary":
            if np.array_equal(xs, self.learner_state.question.xs):
                chances = self.learner_state.chances
            if self.problem.unjudged_runs:
                self._plan(number + 1, self.problem.unjudged_runs)
        kept = kind == "closing"
        candidates = [
            each if isinstance(each, Candidate) else self.store.candidate(*each, kept=kept)
            for each in sides
        ]
        self._show(kind, candidates, self._as_shown(chances.tolist(), number), recorded)
        return None

    def _recording(self, x: Vector, scenario: str) -> Candidate | None:
        """Return a recent performance of this vector, if one may stand in for another run."""
        if not self._reuses or self._timeline.open.retakes:
            return None
        recent = self._timeline.performed(since=self._timeline.number - self.settings.reuse)
        alike = (seen for seen in recent[::-1] if seen.scenario == scenario and not seen.aborted)
        return next((seen for seen in alike if np.array_equal(seen.x, x)), None)

    @property
    def _reuses(self) -> bool:
        return self.problem.costly and self.settings.reuse > 0

    def _show_check(self, good: Performance, bad: Performance, variant: int) -> None:
        sides, journal = [], self.store.journal
        for name, run in (("good", good), ("bad", bad)):
            key = digest([variant, name])
            if journal.performance(key, run.signals) is None:
                journal.store(key, run, kept=False)
            sides.append(Candidate(np.empty(0), key, variant, NOMINAL, None, None))
        self._show("check", self._as_shown(sides, self._timeline.number), [0.5, 0.5], [])

    def _show(
        self, kind: PairKind, sides: list[Candidate], chances: list[float], recorded: list[Side]
    ) -> None:
        number = self._timeline.number
        name = f"{number}-{digest([self.history.header.id, *(side.key for side in sides)])[:8]}"
        first, each = self._as_shown(SIDES[: len(sides)], number)[0], chances * (len(sides) > 2)
        self.store.write(
            ShownPair(name, number, kind, first, chances[0], tuple(sides), each, recorded)
        )

    def _conclude(self) -> None:
        self.store.write(conclusion(self.store, self._baseline, self._tuning))

    def _sides(self, xs: list[Vector], number: int, aborts: int, scenario: str) -> list[Entry]:
        """Return A, B and any others."""
        return [
            (x, self._trial(x, number, aborts, role, scenario))
            for x, role in zip(self._as_shown(xs, number), "ABCD", strict=False)
        ]

    def _as_shown(self, sides: Sequence[T], number: int) -> list[T]:
        """Swap a pair half of the time. A learner that asks about more shuffles them itself."""
        swapped = len(sides) == 2 and stream(self.settings.seed, "sides", number).random() >= 0.5
        return list(sides[::-1] if swapped else sides)

    def _trial(
        self, x: Vector, number: int, aborts: int, role: str, scenario: str = NOMINAL
    ) -> Trial[Any]:
        repeats = " again" * self._timeline.open.retakes
        noise = stream(self.settings.seed, f"noise {role}{repeats}", number, aborts)
        return Trial(self.problem.parameters(x), int(noise.integers(2**31)), scenario, role)

    def _aborts(self) -> int:
        slot = self._timeline.open
        return len(slot.failed) - len(slot.rejected)

    @cached_property
    def _replay(self) -> LearnerReplay:
        seed, budget, choices = self.settings.seed, self.settings.judgments, self.settings.choices
        name, options = self.settings.learner_for(len(self.problem.start)), self._learner_options
        return LearnerReplay(
            self._reliability,
            lambda: for_questions(self._tuning.learner(name, seed, budget, **options)),
            lambda learner: learner.question(choices, self._reuses),
            self.store.recall,
            watches_performances(name),
        )
