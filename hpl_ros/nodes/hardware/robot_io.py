"""A process's own connection to the robot. The performer has one, and so has the watchdog."""

import gc
import time
from math import inf
from typing import Any

from rclpy.serialization import deserialize_message
from std_srvs.srv import Trigger

from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.config import HardwareConfig
from hpl_ros.hardware.link import RobotCommand
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.topics import Topic
from hpl_ros.nodes.hardware.robot_topics import RobotTopics

BEATS_PER_TIMEOUT = 5
CATCH_UP_MESSAGES = 10


class RosLink:
    """The `Link` of a route, over its command topic."""

    def __init__(self, node: TypedNode, config: HardwareConfig, names: RobotTopics) -> None:
        self._node, self._topic = node.node, names.commands
        self._send = node.publisher(names.commands)
        braked = config.spec.safe_action == "brake"
        self._brake = node.node.create_client(Trigger, names.brake) if braked else None
        self._overheard: bytes | None = None

    @property
    def ready(self) -> bool:
        """Whether a safe action would be heard."""
        readers = self._node.get_subscriptions_info_by_topic(self._topic.name)
        listening = any(reader.node_name != self._node.get_name() for reader in readers)
        return listening and (not self._brake or self._brake.service_is_ready())

    def send(self, command: RobotCommand) -> None:
        self._send(command)

    def prepare(self, command: RobotCommand) -> None:
        self._topic.codec.encode(command)

    def brake(self) -> None:
        assert self._brake is not None
        self._brake.call_async(Trigger.Request()).add_done_callback(self._on_braked)

    def overhear(self) -> None:
        """Keep the latest command as bytes, since decoding a long one would delay a heartbeat."""

        def keep(data: bytes) -> None:
            self._overheard = data

        topic = self._topic
        self._node.create_subscription(topic.codec.message, topic.name, keep, topic.qos, raw=True)

    def forget(self) -> None:
        self._overheard = None

    def overheard(self) -> RobotCommand | None:
        codec, data = self._topic.codec, self._overheard
        try:
            return codec.decode(deserialize_message(data, codec.message)) if data else None
        except InvalidInput:
            return None

    def _on_braked(self, reply: Any) -> None:
        if not reply.result().success:
            error = f"The robot refused to brake: {reply.result().message:.200}"
            self._node.get_logger().error(error, throttle_duration_sec=1.0)


class RobotIo:
    """The state coming in, the route going out, and a heartbeat on the given topic."""

    def __init__(
        self, node: TypedNode, config: HardwareConfig, names: RobotTopics, heartbeats: Topic[str]
    ) -> None:
        self._node, self._config = node, config
        clock = node.node.get_clock()
        sim_clock = (lambda: clock.now().nanoseconds / 1e9) if clock.ros_time_is_active else None
        self.monitor = config.route.monitor_class(config, sim_clock)
        self.link = RosLink(node, config, names)
        self.route = config.route.connected(self.monitor, self.link)
        self._send_heartbeat = node.publisher(heartbeats)
        self._last_heartbeat = ("", -inf)
        self._spun = time.monotonic()
        # The IMU is first, so that a state has the pitch that came with it.
        sensors: list[Topic[Any] | None] = [names.imu, names.states]
        for topic in filter(None, sensors):
            node.subscribe(topic, self.monitor.take)
        # Left in, the libraries' objects make each full collection last many periods.
        gc.collect()
        gc.freeze()

    def spin_once(self) -> float:
        """Wait for one message, or briefly for none, and return the time."""
        config = self._config
        self._node.spin_once(min(config.body.dt, config.heartbeat_timeout / BEATS_PER_TIMEOUT))
        if time.monotonic() - self._spun > config.stale:
            # This process was held up, and must not act on where the robot was before that.
            for _ in range(CATCH_UP_MESSAGES):
                self._node.spin_once(0.001)
        self._spun = time.monotonic()
        return self._spun

    def heartbeat(self, arming: str, now: float) -> None:
        """Confirm an arming, or withdraw from it at once with "", and then be silent."""
        last, when = self._last_heartbeat
        due = now - when >= self._config.heartbeat_timeout / BEATS_PER_TIMEOUT
        if arming != last or (arming and due):
            self._last_heartbeat = arming, now
            self._send_heartbeat(arming)
