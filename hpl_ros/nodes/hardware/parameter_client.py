"""Reading and setting another node's parameters. Every call here waits."""

import time
from collections.abc import Callable
from typing import Any

from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.parameter import Parameter, parameter_value_to_python

from hpl_ros.nodes.comm.node import TypedNode

REPLY_TIMEOUT = 1.0  # seconds


def wait_until(node: TypedNode, ready: Callable[[], object], seconds: float) -> bool:
    """Spin until something is so, and return whether it became so in time."""
    deadline = time.monotonic() + seconds
    while not ready() and time.monotonic() < deadline:
        node.spin_once(0.01)
    return bool(ready())


def call(node: TypedNode, client: Any, request: Any, seconds: float) -> Any:
    """Return a service's reply, or None if there is none in time."""
    future = client.call_async(request)
    if wait_until(node, future.done, seconds):
        return future.result()
    client.remove_pending_request(future)
    return None


class ParameterClient:
    """It spins `node`, so no other thread may. `slack` is added to each timeout, in seconds.

    Attributes:
        refusal: the node's reason, if it refused the last write.
    """

    def __init__(self, node: TypedNode, owner: str, slack: float) -> None:
        self.refusal = ""
        self._node, self._timeout = node, REPLY_TIMEOUT + slack
        self._get = node.node.create_client(GetParameters, f"{owner}/get_parameters")
        self._set = node.node.create_client(
            SetParametersAtomically, f"{owner}/set_parameters_atomically"
        )

    @property
    def ready(self) -> bool:
        return bool(self._get.service_is_ready() and self._set.service_is_ready())

    def read(self, names: list[str]) -> dict[str, Any]:
        return self.try_read(names) or {}

    def try_read(self, names: list[str]) -> dict[str, Any] | None:
        """Return those that it has, or None if it does not answer."""
        reply = call(self._node, self._get, GetParameters.Request(names=names), self._timeout)
        if reply is None:
            return None
        values = map(parameter_value_to_python, reply.values)
        return {name: v for name, v in zip(names, values, strict=False) if v is not None}

    def write(self, wanted: dict[str, Any]) -> bool:
        """Set them all at once, and return whether they read back so."""
        parameters = [Parameter(name, value=v).to_parameter_msg() for name, v in wanted.items()]
        request = SetParametersAtomically.Request(parameters=parameters)
        reply = call(self._node, self._set, request, self._timeout)
        self.refusal = (
            "" if not reply or reply.result.successful else reply.result.reason or "no reason"
        )
        return self.read(list(wanted)) == wanted
