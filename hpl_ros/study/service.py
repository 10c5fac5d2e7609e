"""Where a study meets its judges: their records come in, and its own go out."""

import time
from collections import deque
from dataclasses import asdict, replace
from typing import Any
from uuid import uuid4

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.errors import InvalidInput, choices
from hpl_ros.feedback import SIDES, Feedback, Hint, answers_to
from hpl_ros.peak_limit import PeakLimit
from hpl_ros.study.disagreement import DisagreementTest
from hpl_ros.study.limits import OperatorLimits
from hpl_ros.study.messages import (
    BEST,
    Command,
    Display,
    HintRecord,
    JudgmentRecord,
    LimitRecord,
    ListedAnswer,
    PairRecord,
    Progress,
    SideRecord,
    State,
)
from hpl_ros.study.reliability import WeightedAnswer
from hpl_ros.study.repeatability import alike
from hpl_ros.study.status import status
from hpl_ros.study.storage.events import Candidate, Limited, Retaken, ShownPair, Swapped
from hpl_ros.study.study import Study
from hpl_ros.trial import Trial

MOST_OPERATORS = 100
MOST_EDITS_A_SECOND = 20
LISTED_ANSWERS = 300


class StudyService:
    """Makes a late, repeated or foreign record harmless, and a good one durable.

    Attributes:
        considered: the hints and strength that the open pair's answer is expected to have.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self.considered = Feedback("skip")
        self.paused = False
        self._name, self._since = uuid4().hex, time.time()
        self._handled: deque[str] = deque(maxlen=64)
        self._edits: deque[float] = deque(maxlen=MOST_EDITS_A_SECOND)
        self._outlook: dict[str, Any] = {}
        self._judges = DisagreementTest(study.store)

    def take(self, record: JudgmentRecord | Command) -> Display | None:
        """Act on a record, and return what it asked to review, if anything.

        Raises:
            InvalidInput: it cannot be acted on. Nothing has changed.
        """
        study, review = self.study, None
        opens = isinstance(record, JudgmentRecord) and study.pair and record.pair == study.pair.id
        if record.id in self._handled or not (opens or self._within_rate()):
            return None
        try:
            if record.id in study.history.handled:
                return None
            if isinstance(record, JudgmentRecord):
                self._judge(record)
            else:
                review = self._execute(record)
            study.store.journal.commit()
        finally:
            # If the commit failed, the error ends the proposer before it can publish this.
            self._handled.extend([record.id] if record.id else [])
        return review

    def progress(self) -> Progress:
        study = self.study
        # The closing pair must not wait for the learner to take in the winner's performance.
        wanted = study.pair and not (study.pair.kind == "closing" and self._outlook)
        if wanted and (outlook := study.learner_state.outlook):
            names = ("cares", "gained", "remaining", "enough")
            self._outlook = {name: getattr(outlook, name) for name in names}
        waiting: State = "paused" if self.paused else "judging" if study.pair else "preparing"
        return Progress(
            proposer=self._name,
            since=self._since,
            state="finished" if study.result else waiting,
            pair=study.pair.id if study.pair else "",
            seeking=study.problem.has_requirements and study.history.baseline is None,
            closing=bool(study.history.ending.winner and not study.result),
            status=status(study.store, self._judges),
            answers=[
                ListedAnswer(
                    pair=j.pair.id,
                    number=j.pair.number,
                    operator=j.operator,
                    answer=j.meant.answer,
                    strength=j.meant.strength,
                    hints=[HintRecord(**asdict(hint)) for hint in j.meant.hints],
                )
                for j in study.history.judgments[-LISTED_ANSWERS:]
            ],
            questions=[
                name
                for name, state in study.store.reliability.operators.items()
                if state.in_question
            ],
            limits=[LimitRecord(**asdict(each)) for each in study.history.timeline.limits.values()],
            handled=list(self._handled),
            **self._outlook,
        )

    def display(self, pair: ShownPair) -> Display:
        sides: dict[str, Any] = {
            side: _side(candidate, side in pair.recorded)
            for side, candidate in zip(SIDES, pair.candidates, strict=False)
        }
        record = PairRecord(
            id=pair.id,
            study=str(self.study.store.journal.folder),
            number=pair.number,
            **sides,
            scenario=pair.a.scenario,
            closing_manoeuvre=pair.kind == "closing",
            rematch=any(slot.pair is pair for slot in self.study.history.ending.closings[1:]),
            simulated=pair.kind == "check" or not self.study.settings.live,
            alike=self.study.settings.live and alike(self.study.store, pair),
            **self._answered_hints(pair),
        )
        return Display(record, self.study.store.performances(pair))

    def _answered_hints(self, pair: ShownPair) -> dict[str, Any]:
        """Return the hints that the learner had last been told when it asked this, and whose."""
        answers = [
            item
            for item in self.study.store.reliability.evidence
            if isinstance(item, WeightedAnswer) and item.pair.number < pair.number
        ]
        shown_at = self.study.history.timeline.slots[pair.number].shown_at
        for answer in reversed(answers if pair.kind == "ordinary" else []):
            if answer.pair is answers[-1].pair and answer.source and answer.source.time <= shown_at:
                hints = [HintRecord(**asdict(hint)) for hint in answer.feedback.hints]
                return {"hints": hints, "hinted_by": answer.source.operator} if hints else {}
        return {}

    def _within_rate(self) -> bool:
        now = time.monotonic()
        if len(self._edits) == MOST_EDITS_A_SECOND and now < self._edits[0] + 1:
            return False
        self._edits.append(now)
        return True

    def _judge(self, record: JudgmentRecord) -> None:
        study, pair = self.study, self._shown(record.pair)
        if (
            record.operator not in study.store.reliability.operators
            and len(study.store.reliability.operators) >= MOST_OPERATORS
        ):
            raise InvalidInput(f"A study takes at most {MOST_OPERATORS} operators.")
        if record.answer not in answers_to(len(pair.candidates)):
            raise InvalidInput(f"Pair {pair.number} has no side {record.answer!r}.")
        feedback = record.feedback
        self._check_hints(feedback.hints)
        earlier = study.history.timeline.slots[pair.number].judgments.get(record.operator)
        if earlier and replace(earlier.meant, seconds=feedback.seconds) == feedback:
            return
        if earlier and not record.revise:
            raise InvalidInput(
                f'{record.operator!r} has answered pair {pair.number}. Add "revise": true to '
                "change that answer, or give another operator's name."
            )
        study.store.judge(pair, feedback, record.operator, record.simulated, record.id)
        self.considered = Feedback("skip")

    def _check_hints(self, hints: tuple[Hint, ...]) -> None:
        signals = self.study.store.signals
        names = [each.name for each in signals.state + signals.effort]
        for hint in hints:
            if hint.signal and hint.signal not in names:
                known = choices(hint.signal, names)
                raise InvalidInput(f"A hint names {hint.signal!r:.40}, which is no signal. {known}")

    def _execute(self, command: Command) -> Display | None:
        study = self.study
        match command.action:
            case "undo":
                study.store.undo(command.operator, command.id)
            case "note":
                study.store.note(command.operator, command.text, command.id)
            case "pause" | "resume":
                self.paused = command.action == "pause"
            case "finish":
                self.paused = False
                study.store.finish(command.id)
            case "extend":
                # Another operator may have reopened the study since, with more still to come.
                left = study.settings.judgments - study.history.timeline.count
                if study.result or study.history.ending.requests or command.judgments > left:
                    study.extend(command.judgments, command.id)
            case "swapped" | "not_swapped":
                state = study.store.reliability.operators.get(command.operator)
                if state and state.in_question:
                    study.store.write(
                        Swapped(command.operator, command.action == "swapped", command.id)
                    )
            case "repeat" | "spoilt":
                late = command.pair and not (study.pair and study.pair.id == command.pair)
                simulated = not study.settings.live or (study.pair and study.pair.kind == "check")
                if late or simulated or study.result:
                    raise InvalidInput("Only a live robot's open pair can be performed again.")
                study.store.write(Retaken(command.action == "spoilt", command.id))
            case "limit":
                if command.limit is None:
                    raise InvalidInput('The action "limit" needs a "limit".')
                limit = PeakLimit(**command.limit.dict())
                limit.column(study.store.signals)
                study.store.write(Limited(command.operator, limit, command.id, self._is_met(limit)))
            case "consider":
                hints = tuple(Hint(**hint.dict()) for hint in command.hints)
                self._check_hints(hints)
                # It may arrive after its answer, which travels on another topic.
                if study.pair and command.pair in ("", study.pair.id):
                    self.considered = Feedback("skip", command.strength, hints)
            case "review":
                best = command.pair == BEST
                return (
                    self._best_against_start() if best else self.display(self._shown(command.pair))
                )
        return None

    def _is_met(self, limit: PeakLimit) -> bool:
        """Return whether the winner keeps a limit or, if it was dropped, the baseline does."""
        history = self.study.history
        winner, result = history.ending.winner, history.ending.result
        kept = (history.baseline or history.start) if result and result.loser else winner
        return bool(kept and OperatorLimits(self.study.store).keeps(kept, limit))

    def _shown(self, name: str) -> ShownPair:
        if name not in self.study.history.timeline.pairs:
            raise InvalidInput(
                f"This study has no pair {name!r:.40}. Use the id on the pair topic."
            )
        return self.study.history.timeline.pairs[name]

    def _best_against_start(self) -> Display:
        study, problem = self.study, self.study.problem
        found = np.array(study.result.x) if study.result else study.recommendation()
        if problem.simulator is None:
            return self._recorded_best_against_start(found)
        trials = [Trial(problem.parameters(x), seed=0) for x in (found, problem.start)]
        a, b = (SideRecord(performance=each.key, **each.parameters.plain()) for each in trials)
        record = PairRecord(id=BEST, study=str(study.store.journal.folder), number=0, a=a, b=b)
        return Display(record, tuple(map(problem.simulator, trials)))

    def _recorded_best_against_start(self, best: Vector) -> Display:
        """With no simulator, the performed candidate that is nearest stands for the best."""
        study, start = self.study, self.study.history.start
        if start is None:
            raise InvalidInput("Nothing has been performed yet.")
        sides = study.store.nearest_performed(best) or start, start
        a, b = (_side(each, recorded=True) for each in sides)
        record = PairRecord(id=BEST, study=str(study.store.journal.folder), number=0, a=a, b=b)
        return Display(record, tuple(map(study.store.recall, sides)))


def _side(candidate: Candidate, recorded: bool = False) -> SideRecord:
    return SideRecord(performance=candidate.key, recorded=recorded, **candidate.parameters or {})
