"""The state of a study, replayed from the events of its journal."""

from dataclasses import dataclass, field
from typing import Any

from hpl_ros.common.builtin_names import LIVE_ROBOTS
from hpl_ros.problem import Mismatch
from hpl_ros.study.storage import events
from hpl_ros.study.storage.events import Candidate, Concluded, Created, Event, ShownPair
from hpl_ros.study.storage.timeline import Judgment, Slot, Timeline


@dataclass
class Ending:
    """How far the end of the study has come.

    Attributes:
        requests: how many times an operator has asked to finish.
        winner: the candidate that was performed for the result.
        closings: the slot in which it met the baseline, and that of any rematch.
        time: when the result was reached, in seconds since 1970.
    """

    requests: int = 0
    winner: Candidate | None = None
    closings: list[Slot] = field(default_factory=list)
    result: Concluded | None = None
    time: float = 0.0

    @property
    def closing(self) -> Slot | None:
        return self.closings[0] if self.closings else None


@dataclass
class RobotLog:
    """What a live robot has done.

    Attributes:
        recordings: each candidate that it finished outside a closing pair, dropped pairs included.
        changes: each arming, disarming and success.
        worked_at: when it last finished a performance, in seconds since 1970.
    """

    recordings: list[Candidate] = field(default_factory=list)
    changes: list[events.RobotChanged] = field(default_factory=list)
    worked_at: float | None = None

    @property
    def worked(self) -> list[dict[str, Any]]:
        """The parameters of each performance that it finished."""
        return [change.details for change in self.changes if change.what == "worked"]

    @property
    def mismatch(self) -> Mismatch | None:
        """How it differs from its model, if it was found to."""
        return next((Mismatch(**c.details) for c in self.changes if c.what == "mismatch"), None)

    @property
    def no_effect(self) -> str:
        """Which parameters it seems to ignore, if any."""
        return next((c.details["text"] for c in self.changes[::-1] if c.what == "no_effect"), "")

    @property
    def armings(self) -> list[dict[str, Any]]:
        """The task's `hardware` section at each arming, and the controller's `original` gains."""
        return [change.details for change in self.changes if change.what == "armed"]

    @property
    def original_parameters(self) -> dict[str, dict[str, Any]]:
        """The parameters that the nodes of a `ros` trial had at the first arming, by node."""
        return next((each["nodes"] for each in self.armings if each.get("nodes")), {})

    @property
    def original_gains(self) -> list[float]:
        """A trajectory controller's own gains at the latest arming: each p, each d, then each i."""
        return next((each["original"] for each in self.armings[::-1] if each["original"]), [])


class History:
    """The fold of a journal's events.

    Attributes:
        header, began: the first event, and its time in seconds since 1970.
        settings: those of the latest run.
        start: the first candidate that was performed.
        attempts, baseline: the candidates that sought to meet the requirements, and the nearest.
        confirmed: operators who have said that their answers are the right way round.
        handled: the ids of the messages that are in the journal.
        seen_at: when each candidate first entered the journal, by its key, in seconds since 1970.
        waits: for each ordinary pair, the seconds from the answer before it until it was shown.
    """

    header: Created
    began: float

    def __init__(self) -> None:
        self.settings: dict[str, Any] = {}
        self.timeline, self.ending, self.robot = Timeline(), Ending(), RobotLog()
        self.start: Candidate | None = None
        self.attempts: list[Candidate] = []
        self.baseline: Candidate | None = None
        self.aborts: list[Candidate] = []
        self.notes: list[tuple[float, events.Noted]] = []
        self.confirmed: set[str] = set()
        self.handled: set[str] = set()
        self.seen_at: dict[str, float] = {}
        self.waits: list[float] = []
        self._answered_at = 0.0

    @property
    def judgments(self) -> list[Judgment]:
        return [item for item in self.timeline.items if isinstance(item, Judgment)]

    def last_by(self, operator: str) -> Judgment | None:
        return next((j for j in reversed(self.judgments) if j.operator == operator), None)

    def apply(self, time: float, event: Event) -> None:
        timeline = self.timeline
        match event:
            case Created():
                self.header, self.began, self._answered_at = event, time, time
            case events.Configured():
                self._configure(event)
            case events.Inherited():
                timeline.inherit(event.candidates[0] if event.candidates else event)
            case events.Observed(candidates=(candidate,)):
                self._observe(candidate)
            case events.Sought(candidates=(candidate,), chosen=True):
                self.baseline = candidate
                if candidate != self.start:
                    timeline.observe(candidate)
            case events.Sought():
                self.attempts += event.candidates
                self._performed([*event.candidates])
            case events.Rejected(candidates=(candidate,)):
                timeline.observe(candidate)
                timeline.open.rejected[candidate] = event.reason
            case events.Planned():
                timeline.slots.setdefault(event.number, Slot()).plan = event.xs
            case events.Probed(candidates=(candidate,)):
                timeline.observe(candidate)
                timeline.open.probes.append(candidate)
                self._performed([candidate])
            case events.Limited(met=True):
                timeline.limit(event.limit)
                self.ending.result = None
                timeline.rebuild()
            case events.Limited():
                timeline.limit(event.limit)
                self._edited(None)
            case events.Repeated():
                self.robot.recordings += event.candidates
            case ShownPair():
                self._show(event, time)
            case events.Retaken():
                self._perform_again(event.spoilt)
            case events.Judged():
                pair = timeline.pairs[event.pair]
                judgment = Judgment(pair, event.operator, event.feedback, event.simulated, time)
                self._answered_at = time
                if not timeline.answer(judgment):
                    self._edited(pair)
            case events.Undone():
                pair = timeline.pairs[event.pair]
                timeline.undo(pair, event.operator)
                self.ending.requests = min(self.ending.requests, pair.kind == "closing")
                self._edited(pair)
            case events.Swapped():
                (timeline.swap if event.swapped else self.confirmed.add)(event.operator)
                self._edited(None)
            case events.Noted():
                self.notes.append((time, event))
            case events.Finished():
                self.ending.requests += 1
                timeline.drop_pair()
            case events.RobotChanged():
                self.robot.changes.append(event)
                if event.what == "worked":
                    self.robot.worked_at = time
            case Concluded():
                self.ending.result, self.ending.time = event, time
        for candidate in getattr(event, "candidates", ()):
            self.seen_at.setdefault(candidate.key, time)
        if message := getattr(event, "message", ""):
            self.handled.add(message)

    def _configure(self, event: events.Configured) -> None:
        budget = event.settings["judgments"]
        # An operator who finished early may ask for just as many more as were left.
        asked = event.extended or budget != self.settings.get("judgments")
        if asked and budget > self.timeline.count:
            self._withdraw_winner()
            self.ending.requests = 0
        self.settings = event.settings

    def _observe(self, candidate: Candidate) -> None:
        self.timeline.observe(candidate)
        if self.start is None:
            self.start = candidate
        else:
            self.ending.winner = None if candidate.aborted else candidate
        self._performed([candidate])

    def _show(self, pair: ShownPair, time: float) -> None:
        self.timeline.show(pair, time)
        if pair.kind == "ordinary":
            self.waits.append(time - self._answered_at)
        self._performed([one for one in pair.fresh if one.aborted or pair.kind == "ordinary"])
        if pair.kind == "closing" and not any(
            slot is self.timeline.open for slot in self.ending.closings
        ):
            self.ending.closings.append(self.timeline.open)

    def _perform_again(self, invalid: bool) -> None:
        slot = self.timeline.open
        sides = tuple(slot.pair.fresh if slot.pair else ())
        if invalid:
            self.robot.recordings = [seen for seen in self.robot.recordings if seen not in sides]
        slot.dropped += sides
        slot.retakes += 1
        self.timeline.drop_pair()

    def _performed(self, candidates: list[Candidate]) -> None:
        self.aborts += [each for each in candidates if each.aborted]
        if self.settings.get("robot") in LIVE_ROBOTS:
            self.robot.recordings += [each for each in candidates if not each.aborted]

    def _withdraw_winner(self) -> None:
        pair = self.timeline.open.pair
        if pair and pair.kind == "closing":
            self.timeline.drop_pair()
        self.ending = Ending(self.ending.requests)

    def _edited(self, pair: ShownPair | None) -> None:
        """Take in a change to an earlier answer, which may change the result."""
        self.ending.result = None
        if (
            pair
            and (rematch := self.timeline.open.pair)
            and rematch.kind == "closing"
            and rematch is not pair
        ):
            # Whether a rematch is needed may have changed too.
            self.timeline.drop_pair()
        if pair is None or pair.kind != "closing":
            self._withdraw_winner()
            self.timeline.forget_winners(self.start, self.baseline)
        self.timeline.rebuild()
