"""The performer of a `ros` trial.

The main thread does all that concerns the robot, and spins whenever it waits. A second thread takes
the calls to arm, whose replies wait for the check. A third watches the other nodes.
"""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue
from threading import Event
from typing import Any

from std_srvs.srv import Trigger

from hpl_ros.errors import HplError, InvalidInput
from hpl_ros.hardware.ros_trial.config import RosTrialConfig
from hpl_ros.hardware.ros_trial.supervisor import TrialSupervisor
from hpl_ros.nodes.comm import topics
from hpl_ros.nodes.comm.codecs import Samples, TextCodec
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.shutdown import Shutdown
from hpl_ros.nodes.comm.trial_server import ParameterTrialServer
from hpl_ros.nodes.hardware.arming_service import LiveReporter
from hpl_ros.nodes.hardware.performer import claim_controller
from hpl_ros.nodes.hardware.process_monitor import watch_siblings
from hpl_ros.nodes.hardware.robot_topics import (
    ARM,
    PANEL_BEAT,
    PROPOSER_BEAT,
    STOP,
    WATCHDOG_BEAT,
    best_effort,
)
from hpl_ros.nodes.ros_trial.graph_link import NodeLink
from hpl_ros.starters.ros_trial import load_ros_config, worked_values
from hpl_ros.study.messages import Command
from hpl_ros.study.settings import Settings

log = logging.getLogger(__name__)

TICK_PERIOD = 0.05  # seconds
LONGEST_RELEASE = 2.0  # seconds to wait for the watchdog to hear that the robot is left safe


def performer_heartbeat(config: RosTrialConfig) -> topics.Topic[str]:
    """Named after a tuned node, so that the watchdog of a study elsewhere hears it too."""
    return topics.Topic(f"{min(config.nodes)}/hpl_heartbeat", TextCodec(), best_effort(2))


class RosPerformer:
    def __init__(
        self, node: TypedNode, config: RosTrialConfig, settings: Settings, ending: Shutdown
    ) -> None:
        self._config, self._settings, self._ending = config, settings, ending
        self._link = NodeLink(node, config)
        self._recorder, send = self._link.record(), node.publisher(topics.PERFORMANCE)
        self.supervisor = supervisor = TrialSupervisor(
            config, self._link, self._recorder, lambda request, run: send(Samples(request, run))
        )
        self._calls: SimpleQueue[tuple[float, Future[str]]] = SimpleQueue()
        self._reporter = LiveReporter(node, settings)
        self._send_heartbeat = node.publisher(performer_heartbeat(config))
        self._closed, locks = False, supervisor.interlocks
        ParameterTrialServer(node, config.task, supervisor.submit, self._on_refused)
        node.subscribe(WATCHDOG_BEAT, lambda arming: locks.watchdog.hear(arming, time.monotonic()))
        node.subscribe(PROPOSER_BEAT, lambda arming: locks.proposer.hear(arming, time.monotonic()))
        node.subscribe(PANEL_BEAT, lambda panel: locks.panels.hear(panel, time.monotonic()))
        node.subscribe(topics.COMMAND, self._on_command)
        node.node.create_service(Trigger, STOP, self._on_stop)
        node.timer(TICK_PERIOD, self._tick)

    def recover(self) -> None:
        """Restore what an earlier run left. To reconfigure could move the robot, so that waits."""
        try:
            if self.supervisor.keeper.unrestored and self._config.spec.reconfigure:
                raise InvalidInput("An earlier run's parameters are not restored.")
            for finding in self.supervisor.recover():
                log.warning("%s", finding.text)
        except InvalidInput as error:
            self.supervisor.reason = f"{error} Arming restores them"

    def step(self) -> None:
        self._link.spin()
        while not self._calls.empty():
            asked, reply = self._calls.get()
            try:
                worked = worked_values(self._config, self._settings)
                findings = self.supervisor.arm(asked, worked)
                reply.set_result("\n".join(f"{each.level}: {each.text}" for each in findings))
            except HplError as error:
                reply.set_exception(error)
        self.supervisor.step()

    def leave(self) -> None:
        """Disarm. If that is cut short, the heartbeat ends and the watchdog acts."""
        self._closed = True
        self._tick()
        self.supervisor.step()
        deadline, watchdog = time.monotonic() + LONGEST_RELEASE, self.supervisor.interlocks.watchdog
        self._tick()
        while self.supervisor.arming and (now := time.monotonic()) < deadline:
            if not watchdog.confirms(self.supervisor.arming, now):
                return
            self._link.spin()

    def on_arm(self, request: Any, response: Any) -> Any:
        """It runs in another thread, and waits for the main one."""
        reply: Future[str] = Future()
        if self.supervisor.armed:
            reply.set_exception(InvalidInput("It is armed already."))
        else:
            self._calls.put((time.monotonic(), reply))
        while not (reply.done() or self._closed):
            time.sleep(0.01)
        error = reply.exception() if reply.done() else InvalidInput("The study is ending.")
        response.success, response.message = not error, str(error or reply.result())
        return response

    def _tick(self) -> None:
        supervisor, now = self.supervisor, time.monotonic()
        ending = self._closed or bool(self._ending)
        if ending:
            supervisor.stop("the performer is shutting down")
        supervisor.watch()
        arming, trial = supervisor.arming, supervisor.trial
        watched = supervisor.interlocks.watchdog.confirms(arming, now)
        self._send_heartbeat(arming if supervisor.armed or watched else "")
        state, reference = self._recorder.values()
        self._reporter.report(
            ending=ending
            or bool(arming and not supervisor.interlocks.proposer.confirms(arming, now)),
            arming=arming,
            phase=supervisor.phase,
            reason=supervisor.reason,
            role=trial.role if trial else "",
            performance=trial.key if trial else "",
            elapsed=self._recorder.elapsed,
            state=state,
            reference=reference,
            nodes=supervisor.original if supervisor.phase == "arming" else {},
        )

    def _on_stop(self, request: Any, response: Any) -> Any:
        self.supervisor.stop("an operator stopped it")
        # Before the reply, which waits up to 100 ms for a caller that DDS has not yet matched.
        self.supervisor.watch()
        response.success, response.message = True, "Stopped."
        return response

    def _on_command(self, command: Command) -> None:
        if command.action == "spoilt":
            self.supervisor.stop("an operator marked the run as invalid")

    def _on_refused(self, why: str) -> None:
        """The study sends no such request, so something else is on the topic."""
        if self.supervisor.armed:
            self.supervisor.stop(f"a bad request came: {why:.200}")


def run(settings: Settings, stop: Shutdown) -> None:
    stop.on_every_key()
    config, done = load_ros_config(settings), Event()
    with ExitStack() as stack:
        for name in config.nodes:
            stack.enter_context(claim_controller(name))
        node = stack.enter_context(TypedNode("performer", settings.namespace))
        slow = stack.enter_context(TypedNode("performer_service", settings.namespace))
        performer = RosPerformer(node, config, settings, stop)
        slow.node.create_service(Trigger, ARM, performer.on_arm)
        supervisor = performer.supervisor

        def serve() -> None:
            while not done.is_set():
                slow.spin_once()

        threads = stack.enter_context(ThreadPoolExecutor(2))
        stack.callback(done.set)
        stack.callback(performer.leave)
        helpers = [
            threads.submit(serve),
            threads.submit(
                watch_siblings, lambda: supervisor.arming * supervisor.armed, supervisor.stop, done
            ),
        ]
        performer.recover()
        while not (stop or any(helper.done() for helper in helpers)):
            performer.step()
    for helper in helpers:
        helper.result()
