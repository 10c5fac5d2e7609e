"""The proposer: it owns the study, publishes K, and publishes the pair and the progress."""

from collections.abc import Callable, Iterator
from typing import Any

from hpl_ros.export.atomic_write import tidied_if_unfinished
from hpl_ros.nodes.comm import topics
from hpl_ros.nodes.comm.codecs import Samples
from hpl_ros.nodes.comm.graph import claim_namespace, namespace_taken
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.parameters import study_node
from hpl_ros.nodes.comm.shutdown import Shutdown
from hpl_ros.nodes.comm.trial_client import TrialClient
from hpl_ros.nodes.hardware.armed_trial_client import ArmedTrialClient
from hpl_ros.performance import Performance
from hpl_ros.report.page import closing_report
from hpl_ros.starters.kinds import Starter, starter_of
from hpl_ros.study.messages import (
    Command,
    Display,
    JudgmentRecord,
    Live,
    PairRecord,
    Progress,
    TaskRecord,
)
from hpl_ros.study.resume import open_study
from hpl_ros.study.service import StudyService
from hpl_ros.study.settings import Settings
from hpl_ros.study.status import describe, describe_stop, status
from hpl_ros.study.storage.events import RobotChanged
from hpl_ros.study.study import Study
from hpl_ros.trial import Trial

HEARTBEAT_PERIOD = 1.0  # seconds
# Enough turns of the executor to take in an answer before each step of looking ahead.
TURNS_BETWEEN_STEPS = 5


class Proposer:
    def __init__(self, node: TypedNode, study: Study, starter: Starter) -> None:
        self._starter, task = starter, starter.task
        self._study, self._service = study, StudyService(study)
        self._trials = (
            ArmedTrialClient(
                node,
                task,
                self._on_performance,
                study.settings,
                self._on_arming,
                study.store.keep_raw_samples,
            )
            if study.settings.live
            else TrialClient(node, task, self._on_performance)
        )
        self._send_progress = node.publisher(topics.PROGRESS)
        self._show = _displayer(node.publisher(topics.PAIR), node.publisher(topics.PAIR_SAMPLES))
        self._review = _displayer(
            node.publisher(topics.REVIEW), node.publisher(topics.REVIEW_SAMPLES)
        )
        self._shown: str | None = None
        self._ahead: Iterator[Trial[Any] | None] | None = None
        self._changed = True
        self._progress = self._service.progress()
        node.publisher(topics.TASK)(TaskRecord(task=task.record()))
        node.subscribe(topics.JUDGMENT, self._on_record)
        node.subscribe(topics.COMMAND, self._on_record)
        node.subscribe(topics.PROGRESS, self._on_progress)
        node.timer(HEARTBEAT_PERIOD, lambda: self._send_progress(self._progress))
        self.rival = False

    @property
    def has_spare_work(self) -> bool:
        return self._ahead is not None and not self._trials.waiting

    def work(self) -> None:
        """Move the study on after any change, and tell the judges."""
        if not self._changed:
            return
        self._changed, study = False, self._study
        trial = None if self._service.paused else study.advance()
        if trial:
            self._trials.request(trial, study.upcoming())
        # Durable first, so that an answer to a pair can always be taken after a crash.
        study.save()
        showing = study.pair.id if study.pair else None
        if showing != self._shown:
            self._shown, self._ahead = showing, None
            if study.pair:
                self._show(self._service.display(study.pair))
                self._begin_looking_ahead()
        self._progress = self._service.progress()
        self._send_progress(self._progress)

    def look_ahead(self) -> None:
        """Take one step towards the next pair while the operator watches this one."""
        for trial in self._ahead or ():
            if trial:
                self._trials.request(trial, self._study.upcoming())
            return
        self._ahead = None

    def _begin_looking_ahead(self) -> None:
        settings = self._study.settings
        if settings.judge == "panel" and (not settings.live or self._study.problem.unjudged_runs):
            self._ahead = self._study.look_ahead(self._service.considered)

    def _on_performance(self, trial: Trial[Any], performance: Performance) -> None:
        self._study.store.performed(trial, performance)
        if self._study.problem.unjudged_runs:
            # One that ends while the operator watches would not be saved until they answer.
            self._study.store.journal.commit()
        self._changed |= self._study.pair is None

    def _on_arming(self, live: Live) -> None:
        study, self._changed = self._study, True
        if live.phase == "disarmed":
            details = {"arming": live.arming, "reason": live.reason}
            study.store.write(RobotChanged("disarmed", details))
        else:
            arming: dict[str, Any] = {
                "arming": live.arming,
                "original": live.original,
                "order": live.order,
            }
            arming |= {"nodes": live.nodes} if live.nodes else {}
            study.store.write(RobotChanged("armed", arming | self._starter.arming_details()))
        # The performer changes no gain until this has returned.
        study.store.journal.commit()

    def _on_record(self, record: JudgmentRecord | Command) -> None:
        self._changed, revision = True, self._study.history.timeline.revision
        considered = self._service.considered
        if review := self._service.take(record):
            self._review(review)
        if self._service.considered != considered:
            self._begin_looking_ahead()
        if self._study.history.timeline.revision != revision:
            self._shown = self._ahead = None

    def _on_progress(self, progress: Progress) -> None:
        # The namespace's claim holds only on one machine. Across several, the later one yields.
        mine = self._progress
        self.rival |= progress.proposer != mine.proposer and progress.since < mine.since


def _displayer(
    send_pair: Callable[[PairRecord], None], send_samples: Callable[[Samples], None]
) -> Callable[[Display], None]:
    def display(shown: Display) -> None:
        for side, run in zip(shown.pair.sides, shown.runs, strict=True):
            send_samples(Samples(side.performance, run))
        send_pair(shown.pair)

    return display


def run(settings: Settings, stop: Shutdown) -> None:
    starter = starter_of(settings)
    with (
        claim_namespace(settings.namespace),
        open_study(settings, starter.problem(settings)) as study,
        tidied_if_unfinished(study.store),
        study_node("proposer", settings) as node,
    ):
        print(f"Study: {settings.study}", flush=True)
        proposer, announced = Proposer(node, study, starter), None
        while not stop:
            proposer.work()
            if study.result and study.result is not announced:
                announced = study.result
                print(describe(status(study.store)), flush=True)
                print(closing_report(study.store), flush=True)
            # A person may still undo, or ask for more pairs, until they close the panel.
            if study.result and settings.judge == "oracle":
                return
            if proposer.rival:
                raise namespace_taken(settings.namespace)
            for _ in range(TURNS_BETWEEN_STEPS if proposer.has_spare_work else 1):
                node.spin_once(0.001 if proposer.has_spare_work else 0.05)
            proposer.work()
            if proposer.has_spare_work:
                proposer.look_ahead()
        if not study.result:
            print(describe_stop(status(study.store)), flush=True)
