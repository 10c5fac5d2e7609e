"""One operator's side of a study: which pair is theirs to see, and what their keys may do.

It has no Qt and no ROS in it. Call everything from one thread.
"""

import time
from collections.abc import Callable
from math import inf

from hpl_ros.feedback import SIDES, Answer, answers_to
from hpl_ros.judging.answer_timer import AnswerTimer
from hpl_ros.judging.connection import Clock, Deliver, StudyConnection
from hpl_ros.judging.hints import HintAnnouncer, PendingHints, hint_words
from hpl_ros.judging.pair_selector import PairSelector
from hpl_ros.study.messages import (
    BEST,
    Command,
    Display,
    JudgmentRecord,
    LimitRecord,
    ListedAnswer,
    Progress,
)

CONFIRM_WITHIN = 4.0  # seconds between the two presses that finish a study
NOTICE_LASTS = 6.0  # seconds
EXTRA_JUDGMENTS = 10
BLIND = "The closing check is blind, so this is hidden until you have answered."

ANSWERS: dict[Answer, str] = {
    "a": "A is better",
    "b": "B is better",
    "c": "C is better",
    "d": "D is better",
    "tie": "Tie",
    "both_bad": "All bad",
    "skip": "Skip",
}


def answer_words(given: JudgmentRecord | ListedAnswer) -> str:
    """Return "B is much better; hint: faster"."""
    said = ANSWERS[given.answer].replace("better", "much better" if given.strength else "better")
    return f"{said}; hint: {hint_words(given.hints)}" if given.hints else said


class Session:
    """Turns an operator's actions into records for the study.

    Attributes:
        shown: what should be on screen, or None while there is nothing to look at.
    """

    def __init__(self, operator: str, send: Deliver, clock: Clock = time.monotonic) -> None:
        self.study = StudyConnection(operator, send, clock)
        self.shown: Display | None = None
        self._pairs = PairSelector(self.study, clock)
        self._timer = AnswerTimer(clock)
        self._clock = clock
        self._announcer = HintAnnouncer(self.study, clock)
        # By pair, so that an undo brings them back. Those of a review last only as long as it does.
        self._hints: dict[str, PendingHints] = {}
        self._review_hints: dict[str, PendingHints] = {}
        self._notice = ("", -inf)
        self._undone_pair = ""
        self._finish_pressed_at = -inf

    @property
    def reviewing(self) -> str:
        """The id of the earlier pair that is being looked at, or BEST, or ""."""
        return self._pairs.reviewing

    @property
    def closing(self) -> bool:
        """Whether the closing check is due. Nothing may then say what the winner is like."""
        return self._pairs.closing

    @property
    def overtaken(self) -> bool:
        """Whether someone else has answered the pair on screen, and the study has moved on."""
        shown = self.shown
        return bool(shown and shown is self._pairs.pending and not self.study.is_open(shown[0].id))

    @property
    def notice(self) -> str:
        text, since = self._notice
        return text if self._clock() < since + NOTICE_LASTS else ""

    @property
    def can_answer(self) -> bool:
        busy = self.study.awaits("undo", "finish", "pause")
        return self._timer.seen and self.reviewing != BEST and not busy

    @property
    def can_hint(self) -> bool:
        return bool(self.shown and self.reviewing != BEST and not self.shown.pair.closing_manoeuvre)

    @property
    def hints(self) -> PendingHints:
        """What will travel with the answer to the pair on screen."""
        pair = self.shown.pair.id if self.shown else ""
        given = (PendingHints.of(mine) for mine in self.study.answers if mine.pair == pair)
        return self._edited_hints.get(pair) or next(given, PendingHints())

    @property
    def _edited_hints(self) -> dict[str, PendingHints]:
        return self._review_hints if self.reviewing else self._hints

    def on_progress(self, progress: Progress) -> None:
        study = self.study
        if study.progress and progress.proposer != study.progress.proposer:
            self.say("The study has restarted, and this panel has reconnected.")
        study.on_progress(progress)
        if self._undone_pair and not study.awaits("undo"):
            # The study reopens a pair only if it was the last, and nobody else has answered it.
            self._pairs.chosen = "" if study.is_open(self._undone_pair) else self._undone_pair
            self._undone_pair = ""
        self.update()

    def on_pair(self, display: Display) -> None:
        self._pairs.latest = display
        self.update()

    def on_review(self, display: Display) -> None:
        self._pairs.reviews.on_review(display)
        self.update()

    def on_painted(self) -> None:
        """Take note that `shown` has reached the screen."""
        if self.shown:
            self._timer.on_painted()

    def update(self) -> None:
        """Decide what is shown. Call it a few times a second as well."""
        shown = self._pairs.select()
        if shown is not self.shown:
            self.shown, self._review_hints = shown, {}
            self._timer.change_pair(shown[0].id if shown else "")
        if shown:
            self._announcer.announce(shown.pair.id, self.hints)

    def change_hints(self, change: Callable[[PendingHints], PendingHints]) -> None:
        if self.shown and self.can_hint:
            self._edited_hints[self.shown.pair.id] = change(self.hints)
            self.update()

    def answer(self, answer: Answer) -> None:
        new_press = self._timer.press()
        if not self.shown or self.reviewing == BEST:
            return
        pair, revise, hints = self.shown.pair, bool(self.reviewing), self.hints
        if answer not in answers_to(len(pair.sides)):
            self.say(f"This question has no side {answer.upper()}.")
            return
        if not (self.can_answer and new_press):
            self.say("That came too soon to count. Watch first, then answer.")
            return
        record = JudgmentRecord(
            pair=pair.id,
            answer=answer,
            strength=hints.strength if answer in SIDES else None,
            hints=[] if answer == "skip" else hints.records,
            seconds=None if revise else round(self._timer.seconds, 3),
            revise=revise,
        )
        self._hints[pair.id], self._pairs.chosen = hints, ""
        self._send(record)
        # An undo takes back the answer to the latest pair, which a changed one may not be.
        undoing = "" if revise else " U takes it back."
        self.say(f"Question {pair.number}: {answer_words(record)}.{undoing}")

    def answer_by_arrow(self, answer: Answer) -> None:
        """Left and right name a side only when there are two."""
        if self.shown and len(self.shown.pair.sides) > 2:
            self.say("This question has more than two sides. Press the letter of the best.")
        else:
            self.answer(answer)

    def limit(self, limit: LimitRecord, unit: str) -> None:
        """Set a limit, or lift it if it has no `most`."""
        peak = f"{limit.signal} {limit.quantity}"
        self._send(Command(action="limit", limit=limit))
        if limit.most is None:
            self.say(f"The limit on {peak} is lifted.")
        else:
            amount = f"{limit.most:g} {unit}".rstrip()
            self.say(f"From now on, {peak} must stay within ±{amount}.")

    def undo(self) -> None:
        if self.study.awaits("undo"):
            return
        if pairs := self.study.answered_pairs:
            self._undone_pair = pairs[-1]
            self._send(Command(action="undo"))
        self.say("Your last answer is taken back." if pairs else "You have no answer to undo.")

    def review(self, pair: str) -> None:
        """Look at an earlier pair or at BEST; "" goes back to the study."""
        self._pairs.chosen = pair
        self.update()

    def browse(self, step: int) -> None:
        """Move through one's own answers: -1 is earlier, and past the last is the study."""
        pairs, chosen = [*(answer.pair for answer in self.study.answers), ""], self._pairs.chosen
        place = pairs.index(chosen if chosen in pairs else "") + step
        self.review(pairs[min(max(place, 0), len(pairs) - 1)])

    def toggle_best(self) -> None:
        if self.closing:
            self.say(BLIND)
        elif self.study.progress:
            self.review("" if self._pairs.chosen == BEST else BEST)

    def catch_up(self) -> None:
        """Leave a review, or a pair that someone else has answered, for the open pair."""
        if self.overtaken:
            self._pairs.pending = None
        self.review("")

    def note(self, text: str) -> None:
        if text.strip():
            self._send(Command(action="note", text=text))
            self.say(f"Noted: {text}")

    def toggle_pause(self) -> None:
        if self.study.running and not self.study.awaits("pause", "resume"):
            self._send(Command(action="resume" if self.study.state == "paused" else "pause"))

    def finish(self) -> None:
        """It takes two presses, because one more finish would skip the closing check."""
        if not self.study.running or self.study.awaits("finish"):
            return
        pairs = self._pairs
        if self._clock() > self._finish_pressed_at + CONFIRM_WITHIN:
            self._finish_pressed_at = self._clock()
            closing = pairs.pending and pairs.pending[0].closing_manoeuvre
            self.say(f"Press Finish again to stop{' without this last pair' if closing else ''}.")
            return
        self._finish_pressed_at, pairs.chosen, pairs.pending = -inf, "", None
        self._send(Command(action="finish"))
        self.say("Finishing.")

    def extend(self) -> None:
        if self.study.state == "finished" and not self.study.awaits("extend"):
            self._pairs.chosen = ""
            self._send(Command(action="extend", judgments=EXTRA_JUDGMENTS))

    def reply(self, swapped: bool) -> None:
        if self.study.questioned:
            self._send(Command(action="swapped" if swapped else "not_swapped"))
            self.say(f"Thank you. Your answers {'are inverted' if swapped else 'count as given'}.")

    def say(self, notice: str) -> None:
        self._notice = notice, self._clock()

    def _send(self, record: JudgmentRecord | Command) -> None:
        self.study.send(record)
        self.update()
