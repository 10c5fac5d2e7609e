"""Reaching the nodes, services, actions and topics that a task names."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from lifecycle_msgs.msg import State, Transition
from lifecycle_msgs.srv import ChangeState, GetState
from nav_msgs.msg import Path
from rosgraph_msgs.msg import Clock

from hpl_ros.errors import InvalidInput
from hpl_ros.hardware.faults import RunFailure
from hpl_ros.hardware.ros_trial.config import RosTrialConfig
from hpl_ros.hardware.ros_trial.link import Ended
from hpl_ros.hardware.ros_trial.parameter_keeper import RECONFIGURE_TIMEOUT
from hpl_ros.hardware.ros_trial.recorder import TopicRecorder
from hpl_ros.hardware.ros_trial.steps import DISCOVERY_TIMEOUT
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.hardware.parameter_client import ParameterClient, call, wait_until
from hpl_ros.nodes.hardware.robot_topics import best_effort
from hpl_ros.nodes.ros_trial.endpoints import (
    ENDPOINTS,
    QUEUE_DEPTH,
    CancelEndpoint,
    Endpoint,
    reader_qos,
    topic_type,
)
from hpl_ros.nodes.ros_trial.messages import interface, path_points
from hpl_ros.parameters.ros_spec import StepSpec

SPIN_TIMEOUT = 0.01  # seconds
ABSENT = {
    "service": "nothing offers the service {}",
    "action": "nothing offers the action {}",
    "cancel": "nothing offers the action {}",
    "topic": "nothing subscribes to {}",
    "until": "nothing publishes {}",
}
DOWN_AND_UP = (
    ("deactivate", Transition.TRANSITION_DEACTIVATE),
    ("cleanup", Transition.TRANSITION_CLEANUP),
    ("configure", Transition.TRANSITION_CONFIGURE),
    ("activate", Transition.TRANSITION_ACTIVATE),
)
# The lifecycle states from which those transitions begin.
FROM_STATES = (
    State.PRIMARY_STATE_ACTIVE,
    State.PRIMARY_STATE_INACTIVE,
    State.PRIMARY_STATE_UNCONFIGURED,
)


class NodeLink:
    """Implements `GraphLink`. Each end is made when its type is first found in the graph."""

    def __init__(self, node: TypedNode, config: RosTrialConfig) -> None:
        self._node, self._config = node, config
        self._parameters = {
            name: ParameterClient(node, name, config.stale) for name in config.nodes
        }
        self._lifecycle = {
            name: (
                node.node.create_client(GetState, f"{name}/get_state"),
                node.node.create_client(ChangeState, f"{name}/change_state"),
            )
            for name in config.nodes
            if config.spec.reconfigure == "lifecycle"
        }
        self._endpoints: dict[int, Endpoint] = {}
        self._unheard: dict[str, Callable[[], object]] = {}
        self._sim_time, self._recorder = 0.0, TopicRecorder(config, self.clock)

    def record(self) -> TopicRecorder:
        """Listen to the task's topics, and to the clock. Return what hears them."""
        node, spec, recorder = self._node, self._config.spec, self._recorder

        def listen(topic: str) -> None:
            # A set-point may be published only once. A stream must never make its publisher wait.
            measured = self._config.fields[topic].keys() & self._config.measured
            qos = best_effort(QUEUE_DEPTH)
            with suppress(LookupError):
                references = [each.reference for each in self._config.signals.outputs]
                if not measured and self._config.fields[topic].keys() & references:
                    qos = reader_qos(node, topic)
            kind = interface(topic_type(node, topic))
            node.node.create_subscription(
                kind, topic, lambda message: recorder.hear(topic, message, time.monotonic()), qos
            )

        def on_plan(path: Any) -> None:
            recorder.hear_plan(np.reshape(path_points(path), (-1, 2)), path.header.frame_id)

        self._unheard = {topic: partial(listen, topic) for topic in self._config.fields}
        if spec.plan and (name := spec.plan.topic):
            self._unheard[name] = lambda: node.node.create_subscription(
                Path, name, on_plan, reader_qos(node, name)
            )
        if spec.use_sim_time:
            node.node.create_subscription(Clock, "/clock", self._on_clock, best_effort(QUEUE_DEPTH))
        return recorder

    def spin(self) -> None:
        self._node.spin_once(SPIN_TIMEOUT)

    def clock(self) -> float:
        return self._sim_time if self._config.spec.use_sim_time else time.monotonic()

    def missing(self, steps: Sequence[StepSpec], nodes: Sequence[str] = ()) -> list[str]:
        found = [f"the node {name} is not found" for name in nodes if not self._is_up(name)]
        found += [
            f"{name} has no lifecycle services. Give 'reconfigure' the steps that it needs"
            for name in nodes
            if self._is_up(name) and name in self._lifecycle and not self._has_lifecycle(name)
        ]
        for topic in list(self._unheard):
            try:
                self._unheard[topic]()
                del self._unheard[topic]
            except LookupError:
                found.append(f"nothing publishes {topic}")
        for step in steps:
            if not (step.wait or ((end := self._endpoint(step)) and end.ready())):
                found.append(ABSENT[step.kind].format(step.name))
        return list(dict.fromkeys(found))

    def begin(self, step: StepSpec) -> Ended:
        if any(step is each for each in self._config.stop):
            for each in self._endpoints.values():
                each.abandon()
        end = self._endpoint(step)
        # A message is worth sending even if no reader is known.
        ended = end and (end.begin() if end.ready() or step.topic else None)
        if not (end and ended and end.ready()):
            raise RunFailure(ABSENT[step.kind].format(step.name))
        return ended

    def has_goal(self, action: str) -> bool:
        ends = (
            self._endpoints.get(id(step)) for step in self._config.stop if step.cancel == action
        )
        return any(isinstance(end, CancelEndpoint) and end.has_goal for end in ends)

    def in_flight(self) -> bool:
        return any(end.call and not end.call.done() for end in self._endpoints.values())

    def read(self, node: str, names: list[str]) -> dict[str, Any]:
        client = self._parameters[node]
        wait_until(self._node, lambda: client.ready, DISCOVERY_TIMEOUT)
        if not client.ready or (values := client.try_read(names)) is None:
            raise RunFailure(f"the node {node} does not answer")
        return values

    def write(self, node: str, values: dict[str, Any]) -> None:
        client = self._parameters[node]
        if not client.ready:
            raise RunFailure(f"the node {node} is not found")
        if not client.write(values):
            raise RunFailure(
                f"{node} refused the parameters: {client.refusal:.200}".rstrip(".")
                if client.refusal
                else f"the parameters of {node} did not read back as they were set"
            )

    def cycle(self, node: str) -> None:
        get_state, change_state = self._lifecycle[node]
        reply = call(self._node, get_state, GetState.Request(), RECONFIGURE_TIMEOUT)
        if not (reply and reply.current_state.id in FROM_STATES):
            raise RunFailure(f"{node} is not in a state from which it can be configured")
        for name, number in DOWN_AND_UP[FROM_STATES.index(reply.current_state.id) :]:
            request = ChangeState.Request(transition=Transition(id=number))
            reply = call(self._node, change_state, request, RECONFIGURE_TIMEOUT)
            if not (reply and reply.success):
                raise RunFailure(f"{node} did not {name}")

    def _is_up(self, node: str) -> bool:
        return self._parameters[node].ready

    def _has_lifecycle(self, node: str) -> bool:
        return all(client.service_is_ready() for client in self._lifecycle[node])

    def _endpoint(self, step: StepSpec) -> Endpoint | None:
        if id(step) not in self._endpoints:
            try:
                self._endpoints[id(step)] = ENDPOINTS[step.kind](
                    self._node, step, lambda: self._config.plan and self._recorder.plan
                )
            except LookupError:
                return None
            except InvalidInput as error:
                raise InvalidInput(f"the step for {step.name}: {error}") from None
        return self._endpoints[id(step)]

    def _on_clock(self, message: Any) -> None:
        self._sim_time = message.clock.sec + message.clock.nanosec * 1e-9
