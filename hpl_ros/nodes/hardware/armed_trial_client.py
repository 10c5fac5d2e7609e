"""Asking a live performer for trials, which can be done only within an arming."""

from collections.abc import Callable, Sequence
from threading import Event, Thread
from typing import Any

from hpl_ros.nodes.comm import topics
from hpl_ros.nodes.comm.codecs import Samples
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.trial_client import TrialClient
from hpl_ros.nodes.hardware.robot_topics import LIVE, PROPOSER_BEAT
from hpl_ros.performance import Performance
from hpl_ros.problem import PerformedTask
from hpl_ros.study.messages import Live
from hpl_ros.study.settings import Settings
from hpl_ros.trial import Trial

HEARTBEAT_PERIOD = 0.1  # seconds


class ArmedTrialClient(TrialClient):
    """Confirms each arming for as long as its node is open, and names it in each request.

    A request from before a stop or a restart names another arming, and so moves nothing.
    Ask again after each arming: whatever was open has been forgotten, and its run is void.

    Args:
        changed: is told when an arming begins, before it is confirmed, and when it ends.
        raw: is given the samples of each performance as they came from the robot.
    """

    def __init__(
        self,
        node: TypedNode,
        task: PerformedTask,
        performed: Callable[[Trial[Any], Performance], None],
        settings: Settings,
        changed: Callable[[Live], object] = lambda live: None,
        raw: Callable[[Trial[Any], Performance], object] = lambda trial, samples: None,
    ) -> None:
        super().__init__(node, task, performed)
        self._settings, self._changed = settings, changed
        self._send_heartbeat, self._closed = node.publisher(PROPOSER_BEAT), Event()
        # A thread, since a learner may think for longer than the performer will wait.
        self._thread = Thread(target=self._heartbeat)
        self._thread.start()
        node.on_exit.callback(self._thread.join)
        node.on_exit.callback(self._closed.set)
        self._raw, self._awaiting_raw = raw, dict[str, Trial[Any]]()
        node.subscribe(LIVE, self._on_live)
        node.subscribe(topics.RAW_SAMPLES, self._on_raw_samples)

    def request(self, trial: Trial[Any], upcoming: Sequence[Trial[Any]] = ()) -> None:
        """A robot does one thing at a time, so it is told nothing of `upcoming`."""
        if self._prefix:
            super().request(trial)
            self._awaiting_raw.update([self._open] if self._open else [])

    def _on_raw_samples(self, samples: Samples) -> None:
        if trial := self._awaiting_raw.pop(samples.id, None):
            self._raw(trial, samples.performance)

    def _on_live(self, live: Live) -> None:
        if not live.is_of(self._settings):
            return
        if live.phase == "arming" and live.arming != self._prefix:
            self._changed(live)
            self._prefix, self._open = live.arming, None
        elif live.phase == "disarmed" and self._prefix and live.arming == self._prefix:
            self._prefix = ""
            self._changed(live)

    def _heartbeat(self) -> None:
        while not self._closed.wait(HEARTBEAT_PERIOD):
            self._send_heartbeat(self._prefix)
        self._send_heartbeat("")
