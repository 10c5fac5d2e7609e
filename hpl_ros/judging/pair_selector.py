"""Which pair an operator sees: the one that is theirs to answer, or one that they review."""

from math import inf
from typing import Any

from hpl_ros.judging.connection import Clock, StudyConnection
from hpl_ros.study.messages import BEST, Command, Display

REVIEW_TIMEOUT = 2.0  # seconds until a review is asked for again


class ReviewFetcher:
    """Asks the study for a pair to review until it comes. Reviews are not latched."""

    def __init__(self, study: StudyConnection, clock: Clock) -> None:
        self._study, self._clock = study, clock
        self._display: Display | None = None
        self._wanted: tuple[str, Any] = ("", None)
        self._asked_at = -inf

    def on_review(self, display: Display) -> None:
        # Every panel hears every review.
        if display[0].id == self._wanted[0] and not self._display:
            self._display = display

    def fetch(self, pair: str) -> Display | None:
        """Return the pair with this id, or BEST, if it has come. "" wants none."""
        study = self._study
        # A new result outdates the review of the old one.
        status = study.progress.status if study.progress and study.state == "finished" else {}
        result = status.get("gains"), status.get("parameters")
        if (pair, result) != self._wanted:
            self._wanted, self._display, self._asked_at = (pair, result), None, -inf
        due = self._clock() > self._asked_at + REVIEW_TIMEOUT and not study.awaits("review")
        if pair and not self._display and due:
            self._asked_at = self._clock()
            study.send(Command(action="review", pair=pair))
        return self._display


class PairSelector:
    """An operator keeps a pair until they answer it, even if the study has moved on.

    Attributes:
        latest: the pair that the study published last.
        pending: the pair that this operator is to answer.
        chosen: the id of the pair that they asked to review, or BEST, or "".
    """

    def __init__(self, study: StudyConnection, clock: Clock) -> None:
        self._study, self.reviews = study, ReviewFetcher(study, clock)
        self.latest: Display | None = None
        self.pending: Display | None = None
        self.chosen = ""

    @property
    def reviewing(self) -> str:
        """The id of the earlier pair that is being looked at, or BEST, or ""."""
        return self.chosen or (BEST if self._study.state == "finished" and not self.pending else "")

    @property
    def closing(self) -> bool:
        """Whether this operator has the closing check ahead of them, or on their screen."""
        progress, pending = self._study.progress, self.pending
        return bool((progress and progress.closing) or (pending and pending.pair.closing_manoeuvre))

    def select(self) -> Display | None:
        """Return what should be on screen now."""
        study = self._study
        if self.pending:
            pair = self.pending[0]
            # A late answer to any pair but the closing one would reopen a finished study.
            too_late = study.state == "finished" and not pair.closing_manoeuvre
            if too_late or not study.may_answer(pair.id):
                self.pending = None
        if not self.pending and self.latest:
            pair = self.latest[0]
            if study.is_open(pair.id) and study.may_answer(pair.id):
                self.pending = self.latest
        if self.closing and self.chosen == BEST:
            self.chosen = ""
        review = self.reviews.fetch(self.reviewing)
        if self.reviewing:
            return review
        return None if study.state == "paused" else self.pending
