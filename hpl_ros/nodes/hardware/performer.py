"""The performer of a live study.

The main thread runs the supervisor, the heartbeat and the stop service, and never waits for
anything but the robot. All that is slow belongs to the arming service, in a thread of its own.
A third thread watches the other nodes.
"""

import socket
import sys
import time
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event
from typing import Any

from std_srvs.srv import Trigger

from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.supervisor import Supervisor
from hpl_ros.nodes.comm.graph import claim_namespace
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.shutdown import Shutdown
from hpl_ros.nodes.hardware.arming_service import ArmingService
from hpl_ros.nodes.hardware.process_monitor import watch_siblings
from hpl_ros.nodes.hardware.robot_io import RobotIo
from hpl_ros.nodes.hardware.robot_probe import RobotProbe
from hpl_ros.nodes.hardware.robot_topics import (
    PANEL_BEAT,
    PROPOSER_BEAT,
    STOP,
    WATCHDOG_BEAT,
    RobotTopics,
)
from hpl_ros.starters.problems import load_hardware_config
from hpl_ros.study.settings import Settings

LONGEST_EXIT = 8.0  # seconds
SWITCH_INTERVAL = 0.0002  # seconds that the slow thread may keep the interpreter from the main one


class LivePerformer:
    def __init__(
        self, node: TypedNode, robot: RobotIo, supervisor: Supervisor, service: ArmingService
    ) -> None:
        self._robot, self._supervisor, self._service = robot, supervisor, service
        watchdog, proposer = supervisor.interlocks.watchdog, supervisor.interlocks.proposer
        node.subscribe(WATCHDOG_BEAT, lambda arming: watchdog.hear(arming, time.monotonic()))
        node.subscribe(PROPOSER_BEAT, lambda arming: proposer.hear(arming, time.monotonic()))
        node.subscribe(PANEL_BEAT, self._on_panel)
        node.node.create_service(Trigger, STOP, self._on_stop)

    def step(self) -> bool:
        """Do one step, and return whether the watchdog still counts on the heartbeat."""
        now, supervisor = self._robot.spin_once(), self._supervisor
        with self._service.lock:
            supervisor.step(now)
            arming = supervisor.arming
            watched = bool(arming) and supervisor.interlocks.watchdog.confirms(arming, now)
            needed = self._service.engaged or watched
            self._robot.heartbeat(arming if needed else "", now)
        return needed

    def leave(self, serving: "Future[None]") -> None:
        """Leave the robot safe. If that is cut short, the heartbeat ends and the watchdog acts."""
        self._service.close()
        deadline = time.monotonic() + LONGEST_EXIT
        while time.monotonic() < deadline:
            watched = self.step()
            if self._supervisor.phase == "disarmed" and (serving.done() or not watched):
                return

    def _on_panel(self, panel: str) -> None:
        with self._service.lock:
            self._supervisor.interlocks.panels.hear(panel, time.monotonic())

    def _on_stop(self, request: Any, response: Any) -> Any:
        self._service.stop("an operator stopped it")
        # Before the reply, which waits up to 100 ms for a caller that DDS has not yet matched.
        with self._service.lock:
            self._supervisor.step(time.monotonic())
        response.success, response.message = True, "Stopped."
        return response


def claim_controller(controller: str) -> socket.socket:
    try:
        return claim_namespace(f"performer of {controller[-70:]}")
    except InvalidInput:
        raise InvalidInput(f"Another performer has {controller}. Stop that one first.") from None


def run(settings: Settings, stop: Shutdown) -> None:
    stop.on_every_key()
    config, namespace = load_hardware_config(settings), settings.namespace
    names, done = RobotTopics(config, namespace), Event()
    sys.setswitchinterval(SWITCH_INTERVAL)
    with (
        claim_controller(names.controller),
        TypedNode("performer", namespace) as node,
        TypedNode("performer_service", namespace) as slow,
        TypedNode("performer_check", namespace) as probing,
        ThreadPoolExecutor(2) as threads,
    ):
        robot = RobotIo(node, config, names, names.performer_beat)
        if names.feedback:
            node.subscribe(names.feedback, robot.route.hear)
        supervisor, probe = Supervisor(robot.route), RobotProbe(probing, config, names)
        service = ArmingService(slow, settings, robot.route, supervisor, probe)
        performer = LivePerformer(node, robot, supervisor, service)
        serving = threads.submit(service.serve, done)
        watching = threads.submit(
            watch_siblings, lambda: supervisor.arming * supervisor.armed, service.stop, done
        )
        try:
            while not (stop or serving.done() or watching.done()):
                performer.step()
        finally:
            try:
                performer.leave(serving)
            finally:
                done.set()
        serving.result()
        watching.result()
