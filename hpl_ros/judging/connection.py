"""What one operator has heard from the study, and what the study has yet to confirm."""

from collections.abc import Callable
from math import inf

from hpl_ros.study.messages import Command, JudgmentRecord, ListedAnswer, Progress

HEARTBEAT_TIMEOUT = 4.0  # seconds
UNSTORED = ("review", "pause", "resume", "consider")

# Returns the time in seconds.
Clock = Callable[[], float]
# Delivers a record in order, and returns the id that will acknowledge it.
Deliver = Callable[[JudgmentRecord | Command], str]


def changes_journal(record: JudgmentRecord | Command) -> bool:
    """Whether the study stores this record, so that losing it would matter."""
    return isinstance(record, JudgmentRecord) or record.action not in UNSTORED


class StudyConnection:
    """Follows the proposer's progress, and sends records in the operator's name.

    Attributes:
        unacknowledged: what the study has not yet confirmed, by id.
    """

    def __init__(self, operator: str, deliver: Deliver, clock: Clock) -> None:
        self.operator, self._deliver, self._clock = operator, deliver, clock
        self.progress: Progress | None = None
        self.unacknowledged: dict[str, JudgmentRecord | Command] = {}
        self._heard_at = -inf

    @property
    def state(self) -> str:
        return self.progress.state if self.progress else "connecting"

    @property
    def running(self) -> bool:
        """Whether there is a study that can still be paused or finished."""
        return self.state not in ("connecting", "finished")

    @property
    def models_taste(self) -> bool:
        """Whether the learner has a model of the taste, without which a hint means nothing."""
        return bool(self.progress and self.progress.gained is not None)

    @property
    def silence(self) -> float:
        """For how many seconds the heartbeat has been missing, or 0 if it is not."""
        quiet = self._clock() - self._heard_at
        return quiet if self.progress and quiet > HEARTBEAT_TIMEOUT else 0

    @property
    def answers(self) -> list[ListedAnswer]:
        """This operator's, oldest first. Other people's would bias them."""
        answers = self.progress.answers if self.progress else []
        return [answer for answer in answers if answer.operator == self.operator]

    @property
    def answered_pairs(self) -> list[str]:
        """The ids of the pairs that this operator has answered, the unconfirmed ones last."""
        sent = [r.pair for r in self.unacknowledged.values() if isinstance(r, JudgmentRecord)]
        return list(dict.fromkeys([*(answer.pair for answer in self.answers), *sent]))

    @property
    def questioned(self) -> bool:
        """Whether the study asks if this operator has A and B swapped."""
        asked = bool(self.progress and self.operator in self.progress.questions)
        return asked and not self.awaits("swapped", "not_swapped")

    @property
    def unsaved(self) -> bool:
        return any(map(changes_journal, self.unacknowledged.values()))

    def on_progress(self, progress: Progress) -> None:
        self.progress, self._heard_at = progress, self._clock()
        for name in progress.handled:
            self.unacknowledged.pop(name, None)

    def send(self, record: JudgmentRecord | Command) -> None:
        record = record.copy(update={"operator": self.operator})
        name = self._deliver(record)
        if record.needs_acknowledging:
            self.unacknowledged[name] = record

    def awaits(self, *actions: str) -> bool:
        """Whether a command with one of these actions is sent and not yet confirmed."""
        records = self.unacknowledged.values()
        return any(isinstance(record, Command) and record.action in actions for record in records)

    def is_open(self, pair: str) -> bool:
        """Whether the study is waiting for the first answer to this pair."""
        return bool(self.progress and pair == self.progress.pair)

    def may_answer(self, pair: str) -> bool:
        """Whether this pair is open, or has been answered by other operators only."""
        if not self.progress or pair in self.answered_pairs:
            return False
        return self.is_open(pair) or any(pair == other.pair for other in self.progress.answers)
