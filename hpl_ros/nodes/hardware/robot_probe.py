"""Listening to a robot for a moment, for the check. It publishes nothing and sets nothing."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from std_srvs.srv import Trigger

from hpl_ros.hardware.balancer.imu import ImuSample
from hpl_ros.hardware.config import HardwareConfig
from hpl_ros.hardware.findings import RobotStatus
from hpl_ros.hardware.joint_states import JointStateSample
from hpl_ros.hardware.link import LifecycleReport
from hpl_ros.hardware.preflight import parameter_groups
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.topics import Topic
from hpl_ros.nodes.hardware.parameter_client import ParameterClient, wait_until
from hpl_ros.nodes.hardware.robot_topics import RobotTopics, best_effort

DISCOVERY_TIMEOUT = 5.0  # seconds
DIAGNOSTICS_TIMEOUT = 1.5  # seconds; they come once a second
LISTENING_TIME = 0.5  # seconds
FEWEST_SAMPLES = 20
# Nodes of hpl_ros that read the command topic, and so are no sign of a controller.
OWN_READERS = {"watchdog", "performer_check", "check"}


class RobotProbe:
    """It spins `node`, so no other thread may."""

    def __init__(self, node: TypedNode, config: HardwareConfig, names: RobotTopics) -> None:
        self._node, self._config, self._names = node, config, names
        self.controller = ParameterClient(node, names.controller, config.stale)
        self._manager = ParameterClient(node, names.manager, config.stale)
        braked = config.spec.safe_action == "brake"
        self._brake = node.node.create_client(Trigger, names.brake) if braked else None

    def status(self) -> RobotStatus:
        node, names = self._node, self._names
        samples: list[JointStateSample] = []
        imu: list[ImuSample] = []
        others: list[object] = []
        goals: list[bool] = []
        feedback: list[Any] = []
        lifecycle: set[str] = set()
        offsets: list[float] = []

        def on_lifecycle(report: LifecycleReport) -> None:
            if state := report.states.get(names.controller_name):
                lifecycle.add(state)
                offsets.extend(report.stamp - sample.stamp for sample in samples[-1:])

        def on_feedback(value: Any) -> None:
            feedback[:] = [value]
            if hasattr(value, "stamp"):
                offsets.extend(value.stamp - sample.stamp for sample in samples[-1:])

        handlers: list[tuple[Topic[Any] | None, Any]] = [
            (replace(names.states, qos=best_effort(50)), samples.append),
            (names.imu and replace(names.imu, qos=best_effort(50)), imu.append),
            (names.lifecycle, on_lifecycle),
            (names.performer_beat, others.append),
            (names.feedback, on_feedback),
            (names.goals, goals.append),
        ]
        with ExitStack() as stack:
            commands = names.commands.codec.message, names.commands.name
            subscriptions = [node.subscribe(topic, handle) for topic, handle in handlers if topic]
            subscriptions.append(
                node.node.create_subscription(*commands, others.append, best_effort())
            )
            for subscription in subscriptions:
                stack.callback(node.node.destroy_subscription, subscription)
            wait_until(
                node,
                lambda: samples and (imu or not names.imu) and self._found(),
                DISCOVERY_TIMEOUT,
            )
            parameters, manager_rate = self._parameters()
            if self._config.route.managed and node.node.count_publishers(names.lifecycle.name):
                wait_until(node, lambda: "active" in lifecycle, DIAGNOSTICS_TIMEOUT)
            del samples[:-1], imu[:-1]
            wait_until(node, lambda: False, LISTENING_TIME)
            wait_until(node, lambda: not 1 < len(samples) < FEWEST_SAMPLES, DISCOVERY_TIMEOUT)
        publishers = node.node.get_publishers_info_by_topic(names.states.name)
        clock = node.node.get_clock()
        if clock.ros_time_is_active:
            # Under a simulator's clock, a gap in real time means nothing.
            samples = [replace(sample, received=sample.stamp) for sample in samples]
            imu = [replace(sample, received=sample.stamp) for sample in imu]
        return RobotStatus(
            samples[1:],
            parameters,
            imu=imu[1:],
            listening=self._listening(),
            commanded=any(others) or any(goals[-1:]),
            brake=self._braked(),
            lifecycle=lifecycle,
            feedback=feedback[0] if feedback else None,
            clock_offset=min(offsets, key=abs, default=None),
            manager_rate=manager_rate,
            publishers={publisher.node_name for publisher in publishers},
            sim_time=clock.now().nanoseconds / 1e9 if clock.ros_time_is_active else None,
        )

    def _parameters(self) -> tuple[dict[str, Any], float]:
        parameters: dict[str, Any] = {}
        for group in parameter_groups(self._config) if self.controller.ready else []:
            parameters |= self.controller.read(group)
        manager = self._manager.read(["update_rate"]) if self._manager.ready else {}
        return parameters, manager.get("update_rate", 0)

    def _found(self) -> bool:
        return self.controller.ready and self._listening() and self._braked()

    def _listening(self) -> bool:
        readers = self._node.node.get_subscriptions_info_by_topic(self._names.commands.name)
        return any(reader.node_name not in OWN_READERS for reader in readers)

    def _braked(self) -> bool:
        return not self._brake or bool(self._brake.service_is_ready())
