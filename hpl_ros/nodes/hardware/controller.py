"""Asking a controller about itself, and setting its gains. Every call here waits."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.parameter import Parameter, parameter_value_to_python
from std_srvs.srv import Trigger

from hpl_ros.nodes.hardware.wiring import Wiring, sensed
from hpl_ros.nodes.port import Port
from hpl_ros.robot.live.preflight import Survey, gain_names, parameter_groups
from hpl_ros.robot.live.rig import Rig
from hpl_ros.robot.live.senses import Report

log = logging.getLogger(__name__)

# In seconds.
DISCOVERY, REPLY, LISTENING = 5.0, 1.0, 0.5
RESTORE_TRIES = 3


def wait_until(port: Port, ready: Callable[[], object], seconds: float) -> bool:
    """Spin until something is so, and return whether it became so in time."""
    deadline = time.monotonic() + seconds
    while not ready() and time.monotonic() < deadline:
        port.spin_once(0.01)
    return bool(ready())


def call(port: Port, client: Any, request: Any, seconds: float) -> Any:
    """Return a service's reply, or None if there is none in time."""
    future = client.call_async(request)
    if wait_until(port, future.done, seconds):
        return future.result()
    client.remove_pending_request(future)
    return None


class RobotController:
    """A controller's parameter services. Its port is spun only from here."""

    def __init__(self, port: Port, rig: Rig, wiring: Wiring) -> None:
        self._port, self._rig, self._wiring = port, rig, wiring
        self._get = port.node.create_client(GetParameters, f"{wiring.controller}/get_parameters")
        self._set = port.node.create_client(
            SetParametersAtomically, f"{wiring.controller}/set_parameters_atomically"
        )

    @property
    def ready(self) -> bool:
        return bool(self._get.service_is_ready() and self._set.service_is_ready())

    def read(self, names: list[str]) -> dict[str, Any]:
        reply = call(self._port, self._get, GetParameters.Request(names=names), self._patience)
        values = map(parameter_value_to_python, reply.values if reply else [])
        return {name: v for name, v in zip(names, values, strict=False) if v is not None}

    def set_gains(self, pd: list[float]) -> bool:
        """Set each joint's p and then each one's d, and return whether they read back so."""
        wanted = dict(zip(gain_names(self._rig, ["p", "d"]), pd, strict=True))
        parameters = [Parameter(name, value=v).to_parameter_msg() for name, v in wanted.items()]
        request = SetParametersAtomically.Request(parameters=parameters)
        call(self._port, self._set, request, self._patience)
        return self.read(list(wanted)) == wanted

    def restore(self, pd: list[float]) -> None:
        if pd and not any(self.set_gains(pd) for _ in range(RESTORE_TRIES)):
            gains = dict(zip(gain_names(self._rig, ["p", "d"]), pd, strict=True))
            log.error("The robot's own gains could NOT be restored. Set them again: %s", gains)

    def survey(self) -> Survey:
        """Listen for a moment, and read the parameters. It publishes nothing and sets nothing."""
        port, rig, wiring = self._port, self._rig, self._wiring
        reports: list[Report] = []
        others: list[object] = []
        node, commands = port.node, wiring.commands
        subscriptions = [
            port.listen(replace(wiring.states, qos=sensed(50)), reports.append),
            port.listen(wiring.performer_beat, others.append),
            node.create_subscription(
                commands.codec.message, commands.name, others.append, sensed()
            ),
        ]
        brake = (
            node.create_client(Trigger, wiring.brake) if rig.spec.safe_action == "brake" else None
        )

        def listening() -> bool:
            return bool(node.count_subscribers(commands.name) > 1)

        def braked() -> bool:
            return not brake or bool(brake.service_is_ready())

        wait_until(port, lambda: reports and self.ready and listening() and braked(), DISCOVERY)
        parameters: dict[str, Any] = {}
        for group in parameter_groups(rig) if self.ready else []:
            parameters |= self.read(group)
        reports.clear()
        wait_until(port, lambda: False, max(LISTENING, 20 * rig.body.dt))
        survey = Survey(reports, parameters, listening(), any(others), braked())
        for subscription in subscriptions:
            node.destroy_subscription(subscription)
        if brake:
            node.destroy_client(brake)
        return survey

    @property
    def _patience(self) -> float:
        return REPLY + self._rig.stale
