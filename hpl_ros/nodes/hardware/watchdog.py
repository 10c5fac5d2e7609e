"""The watchdog: it takes the safe action, and restores the gains, if the performer cannot."""

import logging
import time

from hpl_ros.hardware.gains_backup import GainsBackup, GainsKeeper
from hpl_ros.hardware.safe_action import SafeAction
from hpl_ros.hardware.watchdog import Watchdog
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.shutdown import Shutdown
from hpl_ros.nodes.hardware.arming_listener import follow_armings
from hpl_ros.nodes.hardware.parameter_client import ParameterClient
from hpl_ros.nodes.hardware.robot_io import RobotIo
from hpl_ros.nodes.hardware.robot_topics import WATCHDOG_BEAT, RobotTopics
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

        def obstacle() -> str | None:
            found = robot.link.ready and controller.ready
            return robot.monitor.doubt(time.monotonic()) if found else "the controller is not found"

        def begun(live: Live) -> None:
            robot.link.forget()
            robot.route.begin(live.arming, live.order, live.original)
            gains.original = live.original

        follow_armings(node, settings, watchdog, obstacle, begun)
        node.subscribe(names.performer_beat, lambda arming: watchdog.hear(arming, time.monotonic()))
        # Every node is told to end as soon as one does, which is just when this one is needed.
        while not stop or watchdog.arming:
            now = robot.spin_once()
            tripped = watchdog.step(now)
            robot.heartbeat("" if stop else watchdog.heartbeat, now)
            if tripped:
                gains.restore()
                log.warning("The watchdog took the safe action: %s.", tripped)
