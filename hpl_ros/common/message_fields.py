"""Reading one field of a ROS message by its path, such as `pose.pose.position.x`."""

import math
import re
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from numbers import Real
from typing import Any

from hpl_ros.errors import InvalidInput, choices

# The fields in which standard messages list the names of their arrays' entries.
NAME_LISTS = ("name", "joint_names", "dof_names")
_PART = re.compile(r"(\w+)(?:\[([^\]]+)\])?(?:\.|\Z)")


class EntryAbsent(InvalidInput):
    """This message lacks the entry. Another publisher's messages on the topic may have it."""


def read_field(message: Any, path: str) -> Any:
    """Return a field. `a[2]` is an entry by position, `a[elbow]` by name, and `q.yaw` an angle."""
    value, at = message, 0
    while at < len(path):
        if not (part := _PART.match(path, at)):
            raise InvalidInput(f"'{path}' is no field. Write it as in pose.position.x or data[0].")
        value, at = _child(value, part[1]), part.end()
        if part[2]:
            value = _entry(value, part[2], message, part[1])
    return value


def read_number(message: Any, path: str) -> float:
    value = read_field(message, path)
    if not isinstance(value, Real):
        parts = _field_names(value)
        advice = f"Add one of: {', '.join(parts)}." if parts else "Name an entry, as in data[0]."
        raise InvalidInput(f"'{path}' is not one number. {advice}")
    return float(value)


def stamp_of(message: Any) -> float:
    """Return the time in a message's header, in seconds, or 0 if it has none."""
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return float(stamp.sec + stamp.nanosec * 1e-9) if stamp else 0.0


def _field_names(value: Any) -> list[str]:
    """A message of rclpy lists its fields, and one that was read from a bag is a dataclass."""
    if is_dataclass(value):
        names = [each.name for each in fields(value) if each.name.islower() and each.name[0] != "_"]
    else:
        names = list(getattr(value, "get_fields_and_field_types", dict)())
    return names + ["roll", "pitch", "yaw"] * (names == ["x", "y", "z", "w"])


def _child(value: Any, name: str) -> Any:
    names = _field_names(value)
    if name not in names:
        raise InvalidInput(f"there is no field '{name}'. {choices(name, names) * bool(names)}")
    return getattr(value, name) if hasattr(value, name) else _euler_angles(value)[name]


def _euler_angles(q: Any) -> dict[str, float]:
    """Return the fixed-axis roll, pitch and yaw of a unit quaternion, as REP 103 defines them."""
    x, y, z, w = q.x, q.y, q.z, q.w
    return {
        "roll": math.atan2(2 * (w * x + y * z), w * w - x * x - y * y + z * z),
        "pitch": math.asin(min(max(2 * (w * y - z * x), -1), 1)),
        "yaw": math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z),
    }


def _entry(array: Any, key: str, message: Any, field: str) -> Any:
    if isinstance(array, str) or not hasattr(array, "__len__"):
        raise InvalidInput(f"'{field}' is no array. Remove [{key}].")
    if key.isdecimal():
        index = int(key)
    else:
        lists = (getattr(message, name, None) for name in NAME_LISTS)
        names = next((each for each in lists if isinstance(each, list)), None) or _names_in(array)
        if key not in names:
            raise EntryAbsent(f"'{field}' has no entry '{key}'. {choices(key, names)}")
        index = names.index(key)
    if index >= len(array):
        raise EntryAbsent(f"'{field}' has {len(array)} entries, and so no [{key}].")
    return array[index]


def _names_in(entries: Sequence[Any]) -> list[str]:
    return [getattr(each, "name", getattr(each, "child_frame_id", "")) for each in entries]
