"""The tuning loop. A driver performs the trials that it asks for, and brings it the answers."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.errors import HplError
from hpl_ros.feedback import SIDES, Feedback, answers_to
from hpl_ros.learners import Question
from hpl_ros.learners.factory import watches_performances
from hpl_ros.learners.pair_adapter import for_questions
from hpl_ros.problem import Failure, Tuning
from hpl_ros.study.conclusion import closing_outcomes, conclusion
from hpl_ros.study.limits import OperatorLimits
from hpl_ros.study.presenter import Presenter
from hpl_ros.study.reliability import OperatorState
from hpl_ros.study.replay import LearnerReplay, LearnerState
from hpl_ros.study.selection import chosen_baseline, nominee
from hpl_ros.study.settings import Settings
from hpl_ros.study.storage import events
from hpl_ros.study.storage.events import Candidate, Concluded, PairKind, ShownPair
from hpl_ros.study.store import StudyStore
from hpl_ros.trial import Trial

log = logging.getLogger(__name__)

SHORTEST_CHECKED_STUDY = 6  # a shorter one spends every judgment on learning
FIRST_PLAN_FACTOR = 3  # this many questions' unjudged runs come before the first
STRICT_NOMINATIONS = 5  # after these, the one that came nearest to an operator's limit will do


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
        self._presenter = Presenter(store, settings.seed, settings.reuse * self.problem.costly)
        self._limits = OperatorLimits(store)
        self._other_sides: list[Trial[Any]] = []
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
        planned = [] if self.result else self._presenter.probes(later=bool(self.pair))
        trials = self._other_sides + [trial for _, trial in planned]
        return [trial for trial in trials if self.store.known(trial) is None]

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
                entries = self._presenter.sides(
                    xs, self._scenario(state.question, number), later=True
                )
            elif self._tuning.failure(best) is None:
                yield self._presenter.trial(best, "winner", later=True)
                entries = self._presenter.sides(
                    [best, self._baseline.x], self.problem.closing, later=True
                )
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
        for planned, trial in [] if ending.requests else self._presenter.probes():
            if self.store.known(trial) is None:
                return trial
            self.store.write(events.Probed((self.store.candidate(planned, trial, kept=True),)))
        if ending.winner:
            outcomes = closing_outcomes(self.history, self._reliability)
            # A rematch, and the check of a winner that has changed, are added to the budget.
            unchecked = not outcomes and (checked or left > 0)
            if ending.requests < 2 and (unchecked or outcomes == ["lost"]):
                xs = [ending.winner.x, self._baseline.x]
                return self._propose("closing", xs, self.problem.closing)
        elif stopping and (x := self._nominee()) is not None:
            return self._validate_nominee(x)
        if ending.winner or ending.requests or left <= 0:
            self.store.write(conclusion(self.store, self._baseline, self._tuning))
        elif checked and due and (runs := self.store.attention_check(due.variant)):
            self._presenter.show_check(*runs, variant=due.variant)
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
        baseline, slot = self._baseline, self._timeline.open
        # A baseline that is beyond an operator's limit is only the last resort.
        excess = self._limits.excess(baseline)
        x = nominee(self.recommendation(), slot, self._reliability, [baseline.x] * (excess > 1))
        if excess > 1 and (x is None or len(slot.rejected) >= STRICT_NOMINATIONS):
            x = next(self._nearest_to_limits(excess), x)
        return None if x is None or np.array_equal(x, baseline.x) else x

    def _nearest_to_limits(self, most: float) -> Iterator[Vector]:
        """Yield those that failed only an operator's limit, by less than `most`; nearest first."""
        slot, tuning = self._timeline.open, self._tuning
        runs = {seen: self.store.recall(seen) for seen in slot.rejected if not seen.aborted}
        for seen in sorted(runs, key=lambda each: self._limits.excess_in(runs[each])):
            nearer = self._limits.excess_in(runs[seen]) < most and slot.failures(seen.x) == 1
            if nearer and not tuning.miss(runs[seen]) and not tuning.failure(seen.x):
                yield seen.x

    def _validate_nominee(self, x: Vector) -> Trial[Any] | None:
        """Validate a candidate in simulation, then perform it. If it passes, it is the winner."""
        trial = self._presenter.trial(x, "winner")
        failure, run = self._tuning.failure(x), self.store.known(trial)
        if not failure and run and not run.aborted:
            if reason := self._tuning.miss(run):
                failure = Failure(trial, run, reason)
            # One that is put forward again is the nearest to a limit that none keeps.
            elif not self._timeline.open.failures(x):
                failure = self._limits.failure(trial, run)
        if failure is None:
            return self._observe(x, "winner")
        log.info("A candidate for the result was rejected: %s.", failure.reason)
        self.store.reject(x, failure)
        return None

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
        return self.problem.safety(x, worked, self._presenter.aborts)

    def _observe(
        self,
        x: Vector,
        role: str,
        event: type[events.Observed | events.Repeated | events.Sought] = events.Observed,
    ) -> Trial[Any] | None:
        trial = self._presenter.trial(x, role)
        if self.store.known(trial) is None:
            return trial
        self.store.write(event((self.store.candidate(x, trial, kept=True),)))
        return None

    def _plan(self, number: int, count: int) -> None:
        xs = [self._made_safe(x).tolist() for x in self.learner_state.learner.probes(count)]
        self.store.write(events.Planned(number, xs))

    def _propose(self, kind: PairKind, xs: list[Vector], scenario: str) -> Trial[Any] | None:
        presenter = self._presenter
        sides = presenter.sides(xs, scenario)
        recorded = presenter.recorded(kind, sides)
        fresh = [entry for side, entry in zip(SIDES, sides, strict=False) if side not in recorded]
        if presenter.gives_up(kind, fresh, self._baseline.x) or presenter.starts_again(fresh):
            return None
        if missing := [trial for _, trial in fresh if self.store.known(trial) is None]:
            self._other_sides = missing[1:]
            return missing[0]
        chances = np.full(len(xs), 0.5)
        if kind == "ordinary":
            if np.array_equal(xs, self.learner_state.question.xs):
                chances = self.learner_state.chances
            if self.problem.unjudged_runs:
                self._plan(self._timeline.number + 1, self.problem.unjudged_runs)
        presenter.show(kind, sides, recorded, chances)
        return None

    @cached_property
    def _replay(self) -> LearnerReplay:
        seed, budget, choices = self.settings.seed, self.settings.judgments, self.settings.choices
        name, options = self.settings.learner_for(len(self.problem.start)), self._learner_options
        return LearnerReplay(
            self._reliability,
            lambda: for_questions(self._tuning.learner(name, seed, budget, **options)),
            lambda learner: learner.question(choices, self._presenter.reuse > 0),
            self.store.recall,
            watches_performances(name),
        )
