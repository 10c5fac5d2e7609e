"""The watchdog: it takes the safe action, and restores the gains, if the performer cannot."""

import logging
import time

from hpl_ros.hardware.gains_backup import GainsBackup, GainsKeeper
from hpl_ros.hardware.safe_action import SafeAction
from hpl_ros.hardware.watchdog import Watchdog
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.shutdown import Shutdown
from hpl_ros.nodes.hardware.parameter_client import ParameterClient
from hpl_ros.nodes.hardware.robot_io import RobotIo
from hpl_ros.nodes.hardware.robot_topics import LIVE, WATCHDOG_BEAT, RobotTopics
from hpl_ros.starters.problems import load_hardware_config
from hpl_ros.study.messages import Live
from hpl_ros.study.settings import Settings

log = logging.getLogger(__name__)


def run(settings: Settings, stop: Shutdown) -> None:
    stop.on_every_key()
    config, namespace = load_hardware_config(settings), settings.namespace
    names = RobotTopics(config, namespace)
    with TypedNode("watchdog", namespace) as node, TypedNode("watchdog_check", namespace) as slow:
        robot = RobotIo(node, config, names, WATCHDOG_BEAT)
        controller = ParameterClient(slow, names.controller, config.stale)
        gains = GainsKeeper(robot.route, GainsBackup(names.controller), controller.write)
        watchdog = Watchdog(config.heartbeat_timeout, lambda now: SafeAction(robot.route, now).step)
        # A stop must begin from the trajectory that the performer last sent.
        if not config.route.streams:
            robot.link.overhear()

        def on_live(live: Live) -> None:
            if not live.is_of(settings):
                return
            if live.phase in ("disarmed", "checking"):
                watchdog.release(live.arming)
            if live.phase != "arming" or watchdog.arming:
                return
            now, found = time.monotonic(), robot.link.ready and controller.ready
            if problem := robot.monitor.doubt(now) if found else "the controller is not found":
                warning = f"The watchdog cannot let the robot be armed: {problem}."
                node.node.get_logger().warning(warning, throttle_duration_sec=3.0, skip_first=True)
            elif watchdog.watch(live.arming, now):
                robot.link.forget()
                robot.route.begin(live.arming, live.order, live.original)
                gains.original = live.original

        node.subscribe(LIVE, on_live)
        node.subscribe(names.performer_beat, lambda arming: watchdog.hear(arming, time.monotonic()))
        # Every node is told to end as soon as one does, which is just when this one is needed.
        while not stop or watchdog.arming:
            now = robot.spin_once()
            tripped = watchdog.step(now)
            robot.heartbeat("" if stop else watchdog.heartbeat, now)
            if tripped:
                gains.restore()
                log.warning("The watchdog took the safe action: %s.", tripped)
