"""The panel: a person's window on the study. Qt has the main thread, and ROS another."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import Any, TypeVar
from uuid import uuid4

from std_srvs.srv import Trigger

from hpl_ros.errors import HplError
from hpl_ros.judging.connection import changes_journal
from hpl_ros.judging.scenes import make_scene
from hpl_ros.judging.session import Session
from hpl_ros.nodes.comm import topics
from hpl_ros.nodes.comm.judge_client import Displays, Outbox
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.parameters import study_node
from hpl_ros.nodes.comm.shutdown import Shutdown
from hpl_ros.nodes.hardware.robot_topics import ARM, LIVE, PANEL_BEAT, STOP
from hpl_ros.panel.application import make_application, run_window
from hpl_ros.panel.hardware_bar import LiveBar
from hpl_ros.panel.window import Window
from hpl_ros.study.messages import Live, Progress
from hpl_ros.study.settings import Settings

T = TypeVar("T")

# How many seconds the study has to confirm the last answers. A signal usually ends it too.
FLUSH_ON_CLOSE = 8.0
FLUSH_ON_SIGNAL = 1.0
HEARTBEAT_PERIOD = 0.1  # seconds


class Panel:
    """A window, connected to the study for as long as it is in a `with` block."""

    def __init__(self, node: TypedNode, settings: Settings) -> None:
        self._node, self._study = node, settings.study
        self._outbox = Outbox(node)
        session = Session(settings.judge_name, self._outbox.send)
        self.window = window = Window(session, settings.namespace)
        self._clients = {name: node.node.create_client(Trigger, name) for name in (ARM, STOP)}
        self.robot = LiveBar(window, self._call, self._outbox.send)
        self._send_heartbeat = node.publisher(PANEL_BEAT)
        self._name, self._live = uuid4().hex, False
        self._closed, self._thread = Event(), ThreadPoolExecutor(1)

        # Meshes take a while to simplify, so the scene is made in ROS's thread.
        node.subscribe(
            topics.TASK, lambda task: self.posted(window.set_scene)(make_scene(task.task))
        )
        node.subscribe(topics.PROGRESS, self.posted(self._on_progress))
        node.subscribe(LIVE, self.posted(self._on_live))
        # By way of the window's thread, since that is the one that takes the stop key.
        node.timer(HEARTBEAT_PERIOD, lambda: window.post(self._heartbeat))
        node.subscribe(topics.JOY, self.posted(lambda pad: window.controls.on_joy(*pad)))
        Displays(node, topics.PAIR, topics.PAIR_SAMPLES, self.posted(session.on_pair))
        Displays(node, topics.REVIEW, topics.REVIEW_SAMPLES, self.posted(session.on_review))

    def __enter__(self) -> "Panel":
        self._spinning = self._thread.submit(self._spin)
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        self._thread.shutdown()
        self._spinning.result()

    @property
    def failed(self) -> bool:
        return self._spinning.done()

    def posted(self, handle: Callable[[T], object]) -> Callable[[T], None]:
        """Return a ROS callback that runs `handle` in the window's thread."""
        return lambda value: self.window.post(partial(handle, value))

    def flush(self, seconds: float) -> int:
        """Wait for the study to confirm what was sent, and return how many answers it has not."""
        self.window.send_note()
        deadline = time.monotonic() + seconds
        while (unsaved := sum(map(changes_journal, self._outbox.unacknowledged.copy()))) and (
            time.monotonic() < deadline
        ):
            time.sleep(0.01)
        return unsaved

    def _spin(self) -> None:
        while not self._closed.is_set():
            self._node.spin_once()

    def _call(self, service: str) -> None:
        def tell(reply: Any) -> None:
            lines = reply.result().message.splitlines()
            self.window.session.say(" ".join(line for line in lines if not line.startswith("ok")))

        self._clients[service].call_async(Trigger.Request()).add_done_callback(self.posted(tell))

    def _heartbeat(self) -> None:
        if self._live:
            self._send_heartbeat(self._name)

    def _on_live(self, live: Live) -> None:
        if self._study in (None, live.study):
            self._live = True
            self.robot.on_live(live)

    def _on_progress(self, progress: Progress) -> None:
        # A study's own panel ignores a rival's proposer, which may be heard before it has yielded.
        if self._study in (None, progress.status.get("study")):
            self.window.session.on_progress(progress)


def run(settings: Settings, stop: Shutdown) -> None:
    _application = make_application()
    with study_node("panel", settings) as node, Panel(node, settings) as panel:
        run_window(panel.window, lambda: bool(stop) or panel.failed)
        # The stop key has gone with the window.
        panel.robot.stop()
        if unsaved := panel.flush(FLUSH_ON_SIGNAL if stop else FLUSH_ON_CLOSE):
            raise HplError(
                f"The study did not confirm your last {unsaved} answers or notes. "
                "Start again with the same study:=, and give any that are missing."
            )
