"""How a watchdog's node learns of each arming, and of its end."""

import time
from collections.abc import Callable

from hpl_ros.hardware.watchdog import Watchdog
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.hardware.robot_topics import LIVE
from hpl_ros.study.messages import Live
from hpl_ros.study.settings import Settings


def follow_armings(
    node: TypedNode,
    settings: Settings,
    watchdog: Watchdog,
    obstacle: Callable[[], str | None],
    begun: Callable[[Live], object] = lambda live: None,
) -> None:
    """Have a watchdog watch each arming of this study, until the performer disarms.

    Args:
        obstacle: returns why it could not stop the robot now. The arming then waits.
        begun: is told of each arming that it has begun to watch.
    """

    def on_live(live: Live) -> None:
        if not live.is_of(settings):
            return
        if live.phase in ("disarmed", "checking"):
            watchdog.release(live.arming)
        if live.phase != "arming" or watchdog.arming:
            return
        if problem := obstacle():
            warning = f"The watchdog cannot let the robot be armed: {problem}."
            node.node.get_logger().warning(warning, throttle_duration_sec=3.0, skip_first=True)
        elif watchdog.watch(live.arming, time.monotonic()):
            begun(live)

    node.subscribe(LIVE, on_live)
