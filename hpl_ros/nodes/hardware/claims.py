"""A controller has one performer and one watchdog on this computer, each of which claims it."""

import socket

from hpl_ros.errors import InvalidInput
from hpl_ros.nodes.graph import claim_namespace


def claim(role: str, controller: str) -> socket.socket:
    """Hold the role until the socket closes, as it does the moment that the process dies."""
    try:
        return claim_namespace(f"{role} of {controller[-70:]}")
    except InvalidInput:
        raise InvalidInput(f"Another {role} has {controller}. Stop that one first.") from None


def is_claimed(role: str, controller: str) -> bool:
    try:
        claim(role, controller).close()
    except InvalidInput:
        return True
    return False
