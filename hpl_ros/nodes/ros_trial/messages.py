"""ROS messages of any type, from a type's name and a task file's plain data."""

import math
from importlib import import_module
from typing import Any

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from rosidl_parser.definition import AbstractNestedType, AbstractString, Array, NamespacedType

from hpl_ros.errors import InvalidInput, choices
from hpl_ros.hardware.ros_trial.plan import PlannedPath

# In a message, this stands for the task's plan as a Path.
PLAN = "plan"


def interface(name: str) -> Any:
    """Return the class of a type such as std_srvs/srv/Trigger."""
    package, folder, kind = name.split("/")
    try:
        return getattr(import_module(f"{package}.{folder}"), kind)
    except (ImportError, AttributeError):
        raise InvalidInput(
            f"the type {name} is not installed here. Source the workspace that has {package}"
        ) from None


def build(kind: Any, data: Any, plan: PlannedPath | None = None, where: str = "message") -> Any:
    """Return a message with these fields, and the defaults of the rest."""
    if kind is Path and data == PLAN:
        if not plan:
            raise InvalidInput(f"{where} is the plan, so give the plan 'points'")
        return path_message(plan)
    message, names = kind(), list(kind.get_fields_and_field_types())
    if not isinstance(data, dict | None):
        raise InvalidInput(f"{where} must have 'field: value' entries, among: {', '.join(names)}")
    slots = dict(zip(names, kind.SLOT_TYPES, strict=False))
    for name, value in (data or {}).items():
        if name not in slots:
            raise InvalidInput(f"{where} has no field '{name}'. {choices(name, names)}")
        setattr(message, name, _converted(slots[name], value, plan, f"{where}.{name}"))
    return message


def path_message(plan: PlannedPath) -> Any:
    """Its stamps are zero, which tf takes as the latest."""
    path = Path()
    path.header.frame_id = plan.frame
    for (x, y), yaw in zip(plan.points.tolist(), plan.yaws.tolist(), strict=True):
        stamped = PoseStamped(header=path.header)
        position, orientation = stamped.pose.position, stamped.pose.orientation
        position.x, position.y = x, y
        orientation.z, orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        path.poses.append(stamped)
    return path


def path_points(path: Any) -> list[tuple[float, float]]:
    return [(each.pose.position.x, each.pose.position.y) for each in path.poses]


def _converted(slot: Any, value: Any, plan: PlannedPath | None, where: str) -> Any:
    """Check each type here, since rclpy would abort the process on publishing a wrong one."""
    if isinstance(slot, NamespacedType):
        return build(interface("/".join(slot.namespaced_name())), value, plan, where)
    if isinstance(slot, AbstractNestedType):
        most = slot.size if isinstance(slot, Array) else getattr(slot, "maximum_size", math.inf)
        least = most if isinstance(slot, Array) else 0
        if not isinstance(value, list) or not least <= len(value) <= most:
            size = f" of {'at most ' * (not least)}{most}" * math.isfinite(most)
            raise InvalidInput(f"{where} must be a list{size}")
        return [_converted(slot.value_type, each, plan, where) for each in value]
    kind = "string" if isinstance(slot, AbstractString) else slot.typename
    if type(value) is {"string": str, "boolean": bool}.get(kind):
        return value
    if kind in ("float", "double") and type(value) in (int, float):
        return float(value)
    if ("int" in kind or kind == "octet") and type(value) is int:
        bits = int(kind.partition("int")[2] or 8)
        if 0 <= value + 2 ** (bits - 1) * kind.startswith("int") < 2**bits:
            return bytes([value]) if kind == "octet" else value
    raise InvalidInput(f"{where} is {value!r:.40}, but its type is {kind}")
