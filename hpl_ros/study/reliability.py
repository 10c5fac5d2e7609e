"""Trust in each operator, and what their answers therefore teach."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Literal

from hpl_ros.feedback import Answer, Feedback, Side
from hpl_ros.peak_limit import PeakLimit
from hpl_ros.study.storage.events import Candidate, Inherited, ShownPair
from hpl_ros.study.storage.history import History
from hpl_ros.study.storage.timeline import Judgment
from hpl_ros.teachers.trust import Trust, Verdict

Stance = Literal["as given", "inverted", "set aside"]

RECENT_ANSWERS = 12  # these show who is judging, and in what order
# A check costs everyone who answers it, so one who is set aside may call for only one in this many.
SHARED_CHECK_EVERY = 5
# Variants 0 and 1 of a check take turns. One wrong answer leads to this one permanently.
DIVERGING_VARIANT = 2
# The estimated accuracy after two wrong checks is below this, and after one it is not.
INVERTED_BELOW = 0.4


@dataclass(frozen=True, slots=True)
class WeightedAnswer:
    """An answer as a learner is told it: about the sides as shown, and with its weight."""

    pair: ShownPair
    feedback: Feedback
    accuracy: float
    source: Judgment | None = field(default=None, compare=False)

    @property
    def answer(self) -> Answer:
        return self.feedback.answer


Evidence = WeightedAnswer | Candidate | Inherited | PeakLimit


@dataclass
class OperatorState:
    """One operator.

    Attributes:
        stance: how their answers are taken, past ones included.
        last_seemed: the last pair, checks apart, that they answered under each verdict.
        changed_at: the last pair before their verdict became the opposite. The true moment is
            unknown, so their answers up to there are not used.
        in_question: whether they are a person who seems inverted, and has yet to say if that is so.
        variant: the kind of check that they get next.
        undecided_checks: how many checks they answered with neither A nor B.
        no_check_before: the first pair that may be a check again after such a one.
    """

    trust: Trust = field(default_factory=Trust)
    stance: Stance = "as given"
    last_seemed: dict[Verdict, int] = field(default_factory=dict)
    changed_at: int = 0
    simulated: bool = False
    in_question: bool = False
    answers: int = 0
    variant: int = 0
    undecided_checks: int = 0
    no_check_before: int = 0

    def checked(self, pair: ShownPair, choice: Side | None) -> None:
        if choice:
            self.trust.checked(choice == pair.first)
        else:
            self.trust.answered(0.5)
            self.no_check_before = pair.number + 2**self.undecided_checks
            self.undecided_checks += 1
        self.variant = self.variant_after(erred=choice not in (None, pair.first))

    def variant_after(self, erred: bool) -> int:
        """Return the kind of check that follows their next one."""
        return DIVERGING_VARIANT if erred or self.variant == DIVERGING_VARIANT else 1 - self.variant

    def answered(self, pair: ShownPair, feedback: Feedback) -> None:
        chance = pair.chance(feedback.choice) if feedback.choice else 0.5
        self.trust.answered(1 - chance if feedback.worst else chance)
        seems = "liar" if self.trust.accuracy < INVERTED_BELOW else self.trust.verdict
        self.last_seemed[seems] = pair.number

    def weigh(
        self, pair: ShownPair, feedback: Feedback, source: Judgment | None = None
    ) -> WeightedAnswer:
        if self.stance == "set aside" or pair.number <= self.changed_at:
            feedback = Feedback("skip")
        elif self.stance == "inverted":
            feedback = feedback.mirrored(len(pair.candidates))
        return WeightedAnswer(pair, feedback, self.trust.weight, source)


class Reliability:
    """Follows a history, and turns its timeline into evidence for a learner.

    Attributes:
        evidence: all that a learner should be told, in order.
        revision: changes whenever `evidence` changes other than at its end.
    """

    def __init__(self, history: History) -> None:
        self._history = history
        self.revision = 0
        self._restart()
        self.catch_up()

    def _restart(self) -> None:
        self.operators: defaultdict[str, OperatorState] = defaultdict(OperatorState)
        self.evidence: list[Evidence] = []
        self.revision += 1
        self._recent: deque[Judgment] = deque(maxlen=RECENT_ANSWERS)
        self._followed = self._history.timeline.revision
        self._applied = 0

    def catch_up(self) -> None:
        timeline = self._history.timeline
        if self._followed != timeline.revision:
            self._restart()
        for item in timeline.items[self._applied :]:
            if isinstance(item, Judgment):
                self._apply(item)
            else:
                self.evidence.append(item)
        self._applied = len(timeline.items)

    @property
    def due_for_check(self) -> OperatorState | None:
        """Someone who should answer the next pair, and needs it to have a known answer."""
        number = self._history.timeline.number
        # The question after a hint answers it. One who gives a hint every time is still checked.
        hinted = [j.pair.kind == "ordinary" and bool(j.feedback.hints) for j in self._recent]
        if hinted[-1:] == [True] and hinted[-2:] != [True, True]:
            return None
        expected = {operator: self.operators[operator] for operator in self._next_operators()}
        shared = any(state.stance != "set aside" for state in expected.values())
        for operator, state in sorted(expected.items(), key=lambda item: -item[1].variant):
            excused = state.in_question or operator in self._history.confirmed
            waits = shared and state.stance == "set aside" and number % SHARED_CHECK_EVERY
            if (
                state.trust.wants_check
                and not (excused or waits)
                and number >= state.no_check_before
            ):
                return state
        return None

    @property
    def all_set_aside(self) -> bool:
        return bool(self.operators) and all(
            each.stance == "set aside" for each in self.operators.values()
        )

    def _next_operators(self) -> list[str]:
        """Return whose turn it is, if the answers follow a rota, or else all who judged lately."""
        names = [judgment.operator for judgment in self._recent]
        if len({judgment.pair.number for judgment in self._recent}) == len(names):
            for period in range(1, len(names)):
                if names[period:] == names[:-period]:
                    return [names[-period]]
        return names[-len(self.operators) :]

    def _apply(self, judgment: Judgment) -> None:
        state, pair, meant = self.operators[judgment.operator], judgment.pair, judgment.meant
        state.answers += 1
        state.simulated = judgment.simulated
        self._recent.append(judgment)
        if pair.kind == "check":
            state.checked(pair, meant.choice)
        else:
            state.answered(pair, meant)
        if pair.kind == "ordinary":
            self.evidence.append(state.weigh(pair, meant, judgment))
        self._take_stance(judgment.operator, state)

    def _take_stance(self, operator: str, state: OperatorState) -> None:
        verdict, confirmed = state.trust.verdict, operator in self._history.confirmed
        if verdict == "unknown" and not confirmed:
            return
        state.in_question = verdict == "liar" and not state.simulated and not confirmed
        stance: Stance = "set aside"
        if verdict == "teacher" or confirmed:
            stance = "as given"
        elif verdict == "liar" and state.simulated:
            stance = "inverted"
        if confirmed and verdict != "teacher":
            # The checks say nothing about someone who disagrees with them on purpose.
            state.trust = Trust()
        changed_at = (
            0 if confirmed else state.last_seemed.get("teacher" if verdict == "liar" else "liar", 0)
        )
        if (stance, changed_at) != (state.stance, state.changed_at):
            state.stance, state.changed_at = stance, changed_at
            self._reconsider(operator, state)

    def _reconsider(self, operator: str, state: OperatorState) -> None:
        revised = False
        for index, old in enumerate(self.evidence):
            if isinstance(old, WeightedAnswer) and old.source and old.source.operator == operator:
                new = state.weigh(old.pair, old.source.meant, old.source)
                if new.feedback != old.feedback:
                    self.evidence[index], revised = new, True
        self.revision += revised
