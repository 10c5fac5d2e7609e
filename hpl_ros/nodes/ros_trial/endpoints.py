"""The client, publisher or subscription behind each kind of step."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from math import inf
from typing import Any

from action_msgs.msg import GoalStatus
from action_msgs.srv import CancelGoal
from rclpy.action import ActionClient, get_action_names_and_types
from rclpy.qos import DurabilityPolicy

from hpl_ros.common.message_fields import read_field
from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.faults import RunFailure
from hpl_ros.hardware.ros_trial.link import Ended
from hpl_ros.hardware.ros_trial.plan import PlannedPath
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.topics import Topic, latched
from hpl_ros.nodes.hardware.robot_codecs import GoalsCodec
from hpl_ros.nodes.hardware.robot_topics import best_effort, newest
from hpl_ros.nodes.ros_trial.messages import build, interface
from hpl_ros.parameters.ros_spec import StepSpec

QUEUE_DEPTH = 10
OLD_MESSAGES = 0.2  # seconds for which a topic may still tell how things were before a step

CurrentPlan = Callable[[], PlannedPath | None]


class Endpoint(ABC):
    """Making one raises LookupError while its type is neither given nor found in the graph.

    Attributes:
        call: the future of its latest request, if it makes any.
    """

    call: Any = None

    @abstractmethod
    def __init__(self, node: TypedNode, step: StepSpec, plan: CurrentPlan) -> None: ...

    @abstractmethod
    def ready(self) -> bool:
        """Return whether the other end is there."""

    @abstractmethod
    def begin(self) -> Ended: ...

    def abandon(self) -> None:  # noqa: B027
        """Take note that the stop has begun."""


class ServiceEndpoint(Endpoint):
    def __init__(self, node: TypedNode, step: StepSpec, plan: CurrentPlan) -> None:
        kind = interface(step.type or dict(node.node.get_service_names_and_types())[step.name][0])
        self._name, self._request = step.name, _maker(kind.Request, step, plan)
        self._client = node.node.create_client(kind, step.name)

    def ready(self) -> bool:
        return bool(self._client.service_is_ready())

    def begin(self) -> Ended:
        call = self.call = self._client.call_async(self._request())

        def ended() -> bool:
            reply = call.result() if call.done() else None
            if getattr(reply, "success", True) is False or getattr(reply, "ok", True) is False:
                why = getattr(reply, "message", "") or "it gave no reason"
                raise RunFailure(f"{self._name} failed: {why:.200}".rstrip("."))
            return reply is not None

        return ended


class ActionEndpoint(Endpoint):
    def __init__(self, node: TypedNode, step: StepSpec, plan: CurrentPlan) -> None:
        kind = interface(step.type or dict(get_action_names_and_types(node.node))[step.name][0])
        self._name, self._goal = step.name, _maker(kind.Goal, step, plan)
        self._client = ActionClient(node.node, kind, step.name)
        node.on_exit.callback(self._client.destroy)

    def ready(self) -> bool:
        return bool(self._client.server_is_ready())

    def begin(self) -> Ended:
        call = self.call = self._client.send_goal_async(self._goal())
        results: list[Any] = []

        def ended() -> bool:
            if call.done() and not results:
                if not call.result().accepted:
                    raise RunFailure(f"{self._name} rejected the goal")
                results.append(call.result().get_result_async())
            if not (results and results[0].done()):
                return False
            if (reply := results[0].result()).status == GoalStatus.STATUS_SUCCEEDED:
                return True
            how = "cancelled" if reply.status == GoalStatus.STATUS_CANCELED else "aborted"
            code = getattr(reply.result, "error_code", 0)
            detail = f", with error_code {code}" if isinstance(code, int) and code else ""
            raise RunFailure(f"the goal of {self._name} was {how}{detail}")

        return ended

    def abandon(self) -> None:
        """A goal that is accepted after the stop is cancelled then."""
        if self.call and not self.call.done():
            self.call.add_done_callback(
                lambda late: late.result().accepted and late.result().cancel_goal_async()
            )


class CancelEndpoint(Endpoint):
    """Cancels every goal of an action, whoever sent it, and waits until they have ended."""

    def __init__(self, node: TypedNode, step: StepSpec, plan: CurrentPlan) -> None:
        self._client = node.node.create_client(CancelGoal, f"{step.name}/_action/cancel_goal")
        self._node, self._status = node, f"{step.name}/_action/status"
        self._busy: set[bytes] | None = None
        node.subscribe(Topic(self._status, GoalsCodec(), latched()), self._on_status)

    @property
    def has_goal(self) -> bool:
        """A server that died with a goal never says that it has ended."""
        return self._busy is not None and self._busy <= self._servers()

    def ready(self) -> bool:
        return bool(self._client.service_is_ready())

    def begin(self) -> Ended:
        call = self.call = self._client.call_async(CancelGoal.Request())
        return lambda: call.done() and not self.has_goal

    def _on_status(self, running: bool) -> None:
        self._busy = self._servers() if running else None

    def _servers(self) -> set[bytes]:
        found = self._node.node.get_publishers_info_by_topic(self._status)
        return {bytes(each.endpoint_gid) for each in found}


class TopicEndpoint(Endpoint):
    def __init__(self, node: TypedNode, step: StepSpec, plan: CurrentPlan) -> None:
        kind = interface(step.type or topic_type(node, step.name))
        self._node, self._name, self._message = node, step.name, _maker(kind, step, plan)
        self._publisher = node.node.create_publisher(kind, step.name, newest(QUEUE_DEPTH))

    def ready(self) -> bool:
        """The performer may record the topic itself, which does not count."""
        node = self._node.node
        readers = node.get_subscriptions_info_by_topic(self._name)
        own = sum(each.node_namespace == node.get_namespace() for each in readers)
        return bool(self._publisher.get_subscription_count() > own)

    def begin(self) -> Ended:
        self._publisher.publish(self._message())
        return lambda: True


class UntilEndpoint(Endpoint):
    def __init__(self, node: TypedNode, step: StepSpec, plan: CurrentPlan) -> None:
        kind = interface(topic_type(node, step.name))
        self._node, self._step, self._matched = node, step, -inf
        self._unreadable: InvalidInput | None = None
        if "[" not in step.field:
            read_field(kind(), step.field)
        node.node.create_subscription(kind, step.name, self._hear, reader_qos(node, step.name))

    def ready(self) -> bool:
        return bool(self._node.node.count_publishers(self._step.name))

    def begin(self) -> Ended:
        began = time.monotonic()

        def ended() -> bool:
            if time.monotonic() < began + OLD_MESSAGES:
                return False
            if self._unreadable:
                raise self._unreadable
            return self._matched > began - OLD_MESSAGES

        return ended

    def abandon(self) -> None:
        self._matched = -inf

    def _hear(self, message: Any) -> None:
        try:
            matches = read_field(message, self._step.field) == self._step.equals
            self._matched, self._unreadable = time.monotonic() if matches else -inf, None
        except InvalidInput as error:
            self._unreadable = error


ENDPOINTS: dict[str, type[Endpoint]] = {
    "service": ServiceEndpoint,
    "action": ActionEndpoint,
    "cancel": CancelEndpoint,
    "topic": TopicEndpoint,
    "until": UntilEndpoint,
}


def _maker(kind: Any, step: StepSpec, plan: CurrentPlan) -> Callable[[], Any]:
    """Check a step's message now. It is made anew each time, since a relative plan moves."""
    build(kind, step.message, plan())
    return lambda: build(kind, step.message, plan())


def topic_type(node: TypedNode, topic: str) -> str:
    """Return the type that the graph has for a topic, or raise LookupError."""
    ends = node.node.get_publishers_info_by_topic(topic)
    return str((ends or node.node.get_subscriptions_info_by_topic(topic))[0].topic_type)


def reader_qos(node: TypedNode, topic: str) -> Any:
    """Return what loses no message that is sent only once, if the publishers allow that."""
    offered = [each.qos_profile for each in node.node.get_publishers_info_by_topic(topic)]
    if not offered:
        raise LookupError(topic)
    if any(each.reliability != newest().reliability for each in offered):
        return best_effort(QUEUE_DEPTH)
    kept = all(each.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in offered)
    return latched() if kept else newest(QUEUE_DEPTH)
