"""A study's settings as typed, described, read-only ROS parameters. "" stands for no value."""

from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.exceptions import InvalidParameterTypeException
from rclpy.parameter import Parameter
from rclpy.parameter_service import ParameterService

from hpl_ros.errors import InvalidInput
from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.private_node import private_node
from hpl_ros.study.settings import Settings, descriptions

# rclpy declares this one on every node.
USE_SIM_TIME = "use_sim_time"


def read_settings(ros_arguments: list[str]) -> Settings:
    """Return the settings that `-p` and `--params-file` give to every node of this process.

    Only a node can read them, and they decide how DDS is to be started for the real nodes. So a
    short-lived node reads them, in a context of its own.
    """
    with private_node("_hpl_settings", ros_arguments) as node:
        _declare(node, Settings(), ignore_override=False)
        values = {name: node.get_parameter(name).value for name in descriptions()}
    given = {name: value for name, value in values.items() if value != ""}
    return Settings.parse(given, "parameters")


def study_node(name: str, settings: Settings) -> TypedNode:
    """Return a node that shows the settings to `ros2 param`.

    It is not for a process that controls a robot: a reply to a caller that DDS has not yet
    matched holds the interpreter for up to 100 ms.
    """
    node = TypedNode(name, settings.namespace)
    _declare(node.node, settings, ignore_override=True)
    ParameterService(node.node)
    return node


def _declare(node: Any, settings: Settings, ignore_override: bool) -> None:
    texts = descriptions()
    for name, value in settings.plain().items():
        if name == USE_SIM_TIME:
            continue
        value = "" if value is None else value
        descriptor = ParameterDescriptor(description=texts[name], read_only=True)
        try:
            node.declare_parameter(name, value, descriptor, ignore_override)
        except InvalidParameterTypeException as error:
            kind = Parameter.Type.from_parameter_value(value).name.lower()
            raise InvalidInput(
                f"{error}. Give '{name}' the type {kind}: a string has quotes, a double a point."
            ) from None
