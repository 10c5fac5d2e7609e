"""The hints that an operator puts together before answering, and how the study hears of them."""

from dataclasses import dataclass, replace
from math import inf
from typing import Literal

from hpl_ros.feedback import HINT_KINDS, Hint, HintKind
from hpl_ros.judging.connection import Clock, StudyConnection
from hpl_ros.study.messages import Command, HintRecord, ListedAnswer

# The study takes 20 edits a second from all of its operators, and drops the rest.
SHORTEST_GAP_BETWEEN_CONSIDERS = 0.25  # seconds


@dataclass(frozen=True)
class PendingHints:
    """What will travel with the answer. `signal` and `at` narrow every kind, as in a `Hint`."""

    kinds: frozenset[HintKind] = frozenset()
    signal: str = ""
    at: float | None = None
    strength: Literal["much"] | None = None

    @classmethod
    def of(cls, answer: ListedAnswer) -> "PendingHints":
        signal, at = next(((hint.signal, hint.at) for hint in answer.hints), ("", None))
        return cls(frozenset(hint.kind for hint in answer.hints), signal, at, answer.strength)

    @property
    def records(self) -> list[HintRecord]:
        kinds = (kind for kind in HINT_KINDS if kind in self.kinds)
        return [HintRecord(kind=kind, signal=self.signal, at=self.at) for kind in kinds]

    def toggled(self, kind: HintKind) -> "PendingHints":
        return replace(self, kinds=self.kinds ^ {kind})

    def with_next_kind(self) -> "PendingHints":
        """Step through the kinds one at a time, and then to none, for a pad with few buttons."""
        after = max(map(HINT_KINDS.index, self.kinds), default=-1) + 1
        return replace(self, kinds=frozenset(HINT_KINDS[after : after + 1]))

    def with_strength_toggled(self) -> "PendingHints":
        return replace(self, strength=None if self.strength else "much")


def hint_words(hints: list[HintRecord]) -> str:
    """Return "faster, smoother on elbow at 1.2 s", naming a shared joint and moment once."""
    said = [Hint(**hint.dict()) for hint in hints]
    if len({(hint.signal, hint.at) for hint in said}) == 1:
        said[:-1] = [Hint(hint.kind) for hint in said[:-1]]
    return ", ".join(map(str, said))


class HintAnnouncer:
    """Tells the study of the pending hints, so that it can prepare the next question."""

    def __init__(self, study: StudyConnection, clock: Clock) -> None:
        self._study, self._clock = study, clock
        self._question: tuple[str, str] | None = None
        self._announced = Command(action="consider")
        self._announced_at = -inf

    def announce(self, pair: str, pending: PendingHints) -> None:
        """Call it often. The latest change is sent, a few times a second at the most."""
        progress = self._study.progress
        if not progress or not self._study.is_open(pair):
            return
        # A restarted study has forgotten what it was told.
        if (question := (progress.proposer, pair)) != self._question:
            self._question, self._announced = question, Command(action="consider", pair=pair)
        command = Command(
            action="consider", pair=pair, hints=pending.records, strength=pending.strength
        )
        due = self._clock() >= self._announced_at + SHORTEST_GAP_BETWEEN_CONSIDERS
        if due and command != self._announced:
            self._announced, self._announced_at = command, self._clock()
            self._study.send(command)
