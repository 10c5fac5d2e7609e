"""A short-lived node that Fast DDS 3 can destroy without crashing.

A participant there has a thread that answers its peers' questions about message types. Fast DDS
deletes the thread's writer before it stops the thread (in ~TypeLookupManager), so a question that
is still open when the participant ends is a segmentation fault. Peers ask most while they start.
With discovery off, a participant has no peers to ask it, and a user's profile still applies.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import rclpy
from rclpy.signals import SignalHandlerOptions

RANGE = "ROS_AUTOMATIC_DISCOVERY_RANGE"


@contextmanager
def private_node(name: str, ros_arguments: list[str]) -> Iterator[Any]:
    """Yield a node in a context of its own. The environment is changed for as long as it lives."""
    context = rclpy.Context()
    with _discovery_off(), ExitStack() as on_exit:
        rclpy.init(
            args=ros_arguments, context=context, signal_handler_options=SignalHandlerOptions.NO
        )
        on_exit.callback(context.shutdown)
        node = rclpy.create_node(
            name, context=context, enable_rosout=False, start_parameter_services=False
        )
        on_exit.callback(node.destroy_node)
        yield node


def uses_fastdds_3() -> bool:
    # Asking for the RMW loads its libraries. Before version 3 this one was libfastrtps.
    rmw = rclpy.utilities.get_rmw_implementation_identifier()
    return "fastrtps" in rmw and b"/libfastdds." in Path("/proc/self/maps").read_bytes()


@contextmanager
def _discovery_off() -> Iterator[None]:
    names = (RANGE, "ROS_STATIC_PEERS", "FASTDDS_BUILTIN_TRANSPORTS")
    original = {name: os.environ[name] for name in names if name in os.environ}
    if uses_fastdds_3():
        os.environ[RANGE] = "OFF"
        # rcl would warn that it ignores them.
        os.environ.pop("ROS_STATIC_PEERS", None)
        # LOCALHOST ignores this and OFF does not, so LARGE_DATA would begin to multicast.
        if original.get(RANGE) == "LOCALHOST":
            os.environ.pop("FASTDDS_BUILTIN_TRANSPORTS", None)
    try:
        yield
    finally:
        os.environ.pop(RANGE, None)
        os.environ.update(original)
