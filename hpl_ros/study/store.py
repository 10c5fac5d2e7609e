"""A study that is open for writing: what was performed and what operators did go in here."""

import logging
import time
from dataclasses import asdict, replace

from hpl_ros.common.arrays import Vector
from hpl_ros.feedback import Feedback
from hpl_ros.learners.factory import watches_performances
from hpl_ros.performance import Performance
from hpl_ros.problem import Failure, Problem
from hpl_ros.study.archive import Archive, raw_key
from hpl_ros.study.conclusion import stance_notice
from hpl_ros.study.settings import Settings
from hpl_ros.study.status import mismatch_notice
from hpl_ros.study.storage import events
from hpl_ros.study.storage.events import Candidate, Event, ShownPair
from hpl_ros.study.storage.journal import Journal
from hpl_ros.trial import Parameters, Trial

log = logging.getLogger(__name__)

MOST_STORED_PARAMETERS = 1000  # in one candidate; beyond that, only its vector is stored
EARLY_PAIRS = 240
RECENT_PERFORMANCES = 24  # kept in memory
RECENT_BYTES = 60_000_000  # fewer are kept if they are long, but never fewer than these
FEWEST_RECENT = 3
EFFECT_CHECK_GROWTH = 1.1  # the factor by which the runs must have grown since the last check


class StudyStore(Archive):
    """Records what has happened, and keeps the history in step. It decides nothing."""

    def __init__(self, journal: Journal, settings: Settings, problem: Problem) -> None:
        super().__init__(journal)
        self.problem, self._live = problem, settings.live
        # Only what the problem's own simulator performed can be had again.
        self._repeatable = settings.robot == "sim" and problem.simulator is not None
        watched = watches_performances(settings.learner_for(len(problem.start)))
        self._caches = watched or settings.judge == "panel"
        self._recent: dict[str, Performance] = {}
        self._last_was_off, self._effects_checked = False, 0
        self._stances = {name: each.stance for name, each in self.reliability.operators.items()}

    def write(self, event: Event) -> None:
        now = time.time()
        self.journal.append(now, event)
        self.history.apply(now, event)
        self.reliability.catch_up()
        for name, operator in self.reliability.operators.items():
            if operator.stance != self._stances.get(name, "as given"):
                self._stances[name] = operator.stance
                log.warning(stance_notice(name, operator))

    def performed(self, trial: Trial[Parameters], performance: Performance) -> None:
        """Take the performance of a trial that the study asked for."""
        self._recent.pop(trial.key, None)
        self._recent[trial.key] = self.problem.labelled(performance, trial.scenario)
        size = 2 * performance.state.nbytes + performance.effort.nbytes
        most = min(max(RECENT_BYTES // size, FEWEST_RECENT), RECENT_PERFORMANCES)
        while len(self._recent) > most:
            del self._recent[next(iter(self._recent))]
        if not self._repeatable:
            self.journal.store(trial.key, performance, kept=True)
        if self._live:
            if not performance.aborted:
                self.write(events.RobotChanged("worked", trial.parameters.plain()))
                self._compare_with_model(trial)
                self._look_for_effects()
            elif self.history.start is None:
                # Nothing else is tried on a robot until its starting gains have worked.
                self.write(events.Retaken(spoilt=True))
            self.journal.commit()

    def _compare_with_model(self, trial: Trial[Parameters]) -> None:
        """Tell the operator once. A single performance that is far off may have been bumped."""
        if self.history.robot.mismatch:
            return
        found = self.problem.mismatch(trial, self._recent[trial.key])
        if found and self._last_was_off:
            self.write(events.RobotChanged("mismatch", asdict(found)))
            log.warning(mismatch_notice(self))
        self._last_was_off = bool(found)

    def _look_for_effects(self) -> None:
        """Keep the notice in step with the evidence, which later runs may overturn."""
        robot = self.history.robot
        if len(robot.recordings) <= EFFECT_CHECK_GROWTH * self._effects_checked:
            return
        self._effects_checked = len(robot.recordings)
        found = self.problem.no_effect([(seen.x, self.recall(seen)) for seen in robot.recordings])
        if found != robot.no_effect:
            self.write(events.RobotChanged("no_effect", {"text": found}))
            if found:
                log.warning(found)

    def keep_raw_samples(self, trial: Trial[Parameters], samples: Performance) -> None:
        self.journal.store(raw_key(trial.key), samples, kept=True)
        self.journal.commit()

    def judge(
        self, pair: ShownPair, feedback: Feedback, operator: str, simulated: bool, message: str = ""
    ) -> None:
        """Take an answer to any pair that was shown. It replaces the operator's earlier one."""
        self.write(events.Judged(pair.id, operator, feedback, simulated, message))

    def undo(self, operator: str, message: str = "") -> None:
        """Withdraw an operator's latest answer, if there is one."""
        if judgment := self.history.last_by(operator):
            self.write(events.Undone(judgment.pair.id, operator, message))

    def note(self, operator: str, text: str, message: str = "") -> None:
        self.write(events.Noted(operator, text, self.history.timeline.number, message))

    def finish(self, message: str = "") -> None:
        """Go on to the closing check now; if that is already open, go without it."""
        if not self.history.ending.result:
            for _ in range(2 if self.history.ending.winner else 1):
                self.write(events.Finished(message))

    def known(self, trial: Trial[Parameters]) -> Performance | None:
        """Return a trial's performance, if it has been performed."""
        stored = self._recent.get(trial.key) or self.journal.performance(trial.key, self.signals)
        return stored and self.problem.labelled(stored, trial.scenario)

    def candidate(self, x: Vector, trial: Trial[Parameters], kept: bool) -> Candidate:
        """Store a trial's performance, for good if `kept`, and return how events refer to it."""
        performance = self.known(trial)
        assert performance is not None
        # A refusal has one sample, and cannot be had again by simulating.
        simulated_abort = performance.aborted and len(performance.time) > 1
        # The test of whether judges disagree reads the first pairs of a study with several.
        several = len(self.reliability.operators) > 1
        early = several and self.history.timeline.number <= EARLY_PAIRS
        if (kept or self._caches or early) and self._repeatable:
            self.journal.store(trial.key, performance, kept and not simulated_abort)
        return self._candidate(x, trial, performance)

    def reject(self, x: Vector, failure: Failure) -> None:
        """Record that a candidate for the result failed validation."""
        candidate = self._candidate(x, failure.trial, failure.performance)
        # Under a key of its own, since a simulation must never stand in for a robot's performance.
        candidate = replace(candidate, key=f"rejected {candidate.key}")
        self.journal.store(candidate.key, failure.performance, kept=True)
        self.write(events.Rejected((candidate,), failure.reason))

    def _candidate(
        self, x: Vector, trial: Trial[Parameters], performance: Performance
    ) -> Candidate:
        small = trial.parameters.size <= MOST_STORED_PARAMETERS
        parameters = trial.parameters.plain() if small else None
        return Candidate(x, trial.key, trial.seed, trial.scenario, performance.aborted, parameters)

    def recall(self, candidate: Candidate) -> Performance:
        return self._recent.get(candidate.key) or super().recall(candidate)
