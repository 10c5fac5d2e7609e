"""The pairs and answers of a study, once undos and changed answers are applied.

A study is a row of numbered slots. Each holds what was observed while its pair was being prepared,
the pair, and each operator's answer. Learning follows that order rather than the order of arrival,
so an undo followed by the same answer changes nothing.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.feedback import Answer, Feedback
from hpl_ros.peak_limit import PeakLimit
from hpl_ros.study.storage.events import Candidate, Inherited, ShownPair


@dataclass(frozen=True, eq=False)
class Judgment:
    """Feedback as it was given. `swapped` means that the operator has since reversed it."""

    pair: ShownPair
    operator: str
    feedback: Feedback
    simulated: bool
    time: float
    swapped: bool = False

    @property
    def answer(self) -> Answer:
        return self.feedback.answer

    @property
    def meant(self) -> Feedback:
        return self.feedback.mirrored(len(self.pair.candidates)) if self.swapped else self.feedback


@dataclass
class Slot:
    """One question.

    Attributes:
        observations: the performances outside any pair that came before it.
        rejected: those of them that failed validation, and why.
        plan, probes: the vectors that are to be performed unjudged, and those of them that were.
        shown_at: when its pair was shown, in seconds since 1970.
        judgments: the answers that stand, by operator.
        retakes, dropped: how often a live robot had to perform it again, and what it had shown.
    """

    observations: list[Candidate] = field(default_factory=list)
    rejected: dict[Candidate, str] = field(default_factory=dict)
    plan: list[list[float]] | None = None
    probes: list[Candidate] = field(default_factory=list)
    pair: ShownPair | None = None
    shown_at: float = 0.0
    judgments: dict[str, Judgment] = field(default_factory=dict)
    retakes: int = 0
    dropped: tuple[Candidate, ...] = ()

    @property
    def failed(self) -> list[Candidate]:
        """The candidates for its pair, or for the result, that were aborted or rejected."""
        tried = (seen for seen in self.observations if seen not in self.probes)
        return [seen for seen in tried if seen.aborted or seen in self.rejected]

    def failures(self, x: Vector) -> int:
        """Return how often a vector is among those that failed."""
        return sum(np.array_equal(x, seen.x) for seen in self.failed)


class Timeline:
    """The slots.

    Attributes:
        items: all that there is to learn from, in order.
        revision: changes whenever `items` changes other than at its end.
        number: that of the open slot, which follows the last that has an answer.
        count: how many answers stand.
        limits: those that operators have set, by their quantity and signal.
        pairs: each pair that may be answered, by its id.
    """

    def __init__(self) -> None:
        self.slots: dict[int, Slot] = {1: Slot()}
        self.pairs: dict[str, ShownPair] = {}
        self.items: list[Candidate | Judgment | Inherited | PeakLimit] = []
        self.limits: dict[tuple[str, str], PeakLimit] = {}
        self.revision = self.count = 0
        self.number = 1
        self._inherited: list[Candidate | Inherited] = []

    @property
    def open(self) -> Slot:
        return self.slots[self.number]

    def performed(self, since: int = 1) -> list[Candidate]:
        """Return the candidates that were performed for the slots from this one on, in order."""
        found: list[Candidate] = []
        for slot in map(self.slots.__getitem__, range(max(since, 1), self.number + 1)):
            found += [seen for seen in slot.observations if seen not in slot.rejected]
            found += slot.pair.fresh if slot.pair and slot.pair.kind == "ordinary" else []
        return found

    def inherit(self, item: Candidate | Inherited) -> None:
        self._inherited.append(item)
        self.items.append(item)

    def observe(self, candidate: Candidate) -> None:
        self.open.observations.append(candidate)
        self.items.append(candidate)

    def limit(self, limit: PeakLimit) -> None:
        """Set or lift a limit. Call `rebuild` next."""
        self.limits.pop((limit.quantity, limit.signal), None)
        if limit.most is not None:
            self.limits[limit.quantity, limit.signal] = limit

    def show(self, pair: ShownPair, time: float) -> None:
        self.open.pair = self.pairs[pair.id] = pair
        self.open.shown_at = time

    def drop_pair(self) -> None:
        if self.open.pair:
            del self.pairs[self.open.pair.id]
            self.open.pair = None

    def answer(self, judgment: Judgment) -> bool:
        """Add an answer, and return whether it was to the open pair. If not, call `rebuild`."""
        slot = self.slots[judgment.pair.number]
        self.count += judgment.operator not in slot.judgments
        slot.judgments[judgment.operator] = judgment
        if slot is not self.open:
            return False
        self.number += 1
        self.items += [judgment, *self.slots.setdefault(self.number, Slot()).observations]
        return True

    def undo(self, pair: ShownPair, operator: str) -> None:
        slot = self.slots[pair.number]
        del slot.judgments[operator]
        self.count -= 1
        if pair.number == self.number - 1 and not slot.judgments:
            self.drop_pair()
            self.number -= 1

    def swap(self, operator: str) -> None:
        for slot in self.slots.values():
            if judgment := slot.judgments.get(operator):
                slot.judgments[operator] = replace(judgment, swapped=True)

    def forget_winners(self, *kept: Candidate | None) -> None:
        """Aborts are always remembered, but a winner's run only while it is the winner."""
        for slot in (slot for number, slot in self.slots.items() if number >= self.number):
            slot.observations = [
                seen
                for seen in slot.observations
                if (seen.aborted and seen not in slot.rejected) or seen in (*kept, *slot.probes)
            ]
            slot.rejected = {}

    def rebuild(self) -> None:
        """Put `items` in order again, after a change to an earlier answer."""
        self.revision += 1
        self.items = [*self._inherited]
        for slot in map(self.slots.__getitem__, range(1, self.number + 1)):
            self.items += [*slot.observations, *slot.judgments.values()]
        self.items += self.limits.values()
