"""The watchdog of a `ros` trial: it stops and restores, if the performer cannot."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.ros_trial.parameter_keeper import ParameterKeeper, leave_safe
from hpl_ros.hardware.ros_trial.steps import StepRunner
from hpl_ros.hardware.watchdog import Watchdog
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.shutdown import Shutdown
from hpl_ros.nodes.hardware.arming_listener import follow_armings
from hpl_ros.nodes.hardware.process_monitor import watch_siblings
from hpl_ros.nodes.hardware.robot_topics import WATCHDOG_BEAT
from hpl_ros.nodes.ros_trial.graph_link import NodeLink
from hpl_ros.nodes.ros_trial.performer import TICK_PERIOD, performer_heartbeat
from hpl_ros.starters.ros_trial import load_ros_config
from hpl_ros.study.settings import Settings

log = logging.getLogger(__name__)


def run(settings: Settings, stop: Shutdown) -> None:
    stop.on_every_key()
    config, done = load_ros_config(settings), Event()
    with TypedNode("watchdog", settings.namespace) as node, ThreadPoolExecutor(1) as thread:
        link, send_heartbeat = NodeLink(node, config), node.publisher(WATCHDOG_BEAT)
        steps = StepRunner(config, link)
        keeper = ParameterKeeper(config, link, steps)

        def take_over(now: float) -> bool:
            steps.interrupt()
            try:
                keeper.adopt(only_unchanged=False)
            finally:
                leave_safe(steps, keeper)
            return True

        watchdog = Watchdog(config.heartbeat_timeout, lambda now: take_over)

        def obstacle() -> str | None:
            try:
                missing = link.missing([*config.stop, *config.reconfigure], list(config.nodes))
            except InvalidInput as error:
                return str(error)
            return next(iter(missing), None)

        def trip(reason: str) -> None:
            if watchdog.arming:
                watchdog.tripped = watchdog.tripped or reason

        follow_armings(node, settings, watchdog, obstacle)
        node.subscribe(
            performer_heartbeat(config), lambda arming: watchdog.hear(arming, time.monotonic())
        )
        node.timer(TICK_PERIOD, lambda: send_heartbeat("" if stop else watchdog.heartbeat))
        thread.submit(watch_siblings, lambda: watchdog.arming, trip, done, "performer")
        try:
            # Every node is told to end as soon as one does, which is just when this one is needed.
            while not stop or watchdog.arming:
                link.spin()
                if tripped := watchdog.step(time.monotonic()):
                    log.warning("The watchdog stopped the run: %s.", tripped)
        finally:
            done.set()
