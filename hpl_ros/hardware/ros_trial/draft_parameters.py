"""Choosing which of a node's parameters to tune, and their ranges."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from hpl_ros.errors import InvalidInput, choices

MOST_TUNED = 8
LONGEST_ARRAY = 12
RANGE_FACTOR = 4.0  # each way from the present value, where a descriptor gives no useful range
WIDEST_USEFUL = 100.0  # a descriptor's width, over the present value
LOG_RATIO = 5.0  # a range whose ends differ by this factor gets a log scale
# Each is searched for in the last part of a name.
LIKELY = re.compile(r"^k?_?[pid]$|gain|weight|lookahead|damping|stiffness|mass$|temperature|_std$")
UNLIKELY = re.compile(
    r"(^|_)(min|max)(_|$)|limit|clamp|tolerance|timeout|frequency|period|update_rate|publish|"
    r"threshold|size|qos|allowance|collision|priority|_dt$|step|power|^rate$|radius|separation|"
    r"deadband|cancel|inflation|obstacle"
)
# What shapes the motion of Nav2's controllers and takes effect while they run, by plugin class.
KNOWN_PLUGINS = {
    "RegulatedPurePursuitController": (
        "desired_linear_vel",
        "lookahead_dist",
        "regulated_linear_scaling_min_radius",
        "regulated_linear_scaling_min_speed",
    ),
    "MPPIController": (
        "PathAlignCritic.cost_weight",
        "PathFollowCritic.cost_weight",
        "PathAngleCritic.cost_weight",
        "GoalCritic.cost_weight",
        "temperature",
        "wz_std",
    ),
}
SPEED = re.compile(r"(^|_)(speed|vel|velocity|accel|acceleration)($|_)|^v[xy]?_m|^wz_m")


@dataclass(frozen=True)
class NodeParameter:
    """A parameter and its descriptor. `step` is 0 if any value in the range will do."""

    name: str
    value: Any
    read_only: bool = False
    range: tuple[float, float] | None = None
    step: float = 0
    description: str = ""


@dataclass(frozen=True)
class DraftedParameter:
    """An entry for `parameters`. One that is not `usable` needs a range from a person."""

    entry: dict[str, Any]
    comment: str
    usable: bool
    rank: int


def drafted_parameters(
    node: str, parameters: Sequence[NodeParameter], patterns: Sequence[str]
) -> tuple[list[DraftedParameter], list[DraftedParameter]]:
    """Return those to tune, and the other numbers that could be."""
    found = [each for parameter in parameters for each in _entries(parameter)]
    names = [each.entry["name"] for each in found]
    if not found:
        raise InvalidInput(f"{node} has no number that may be set. See `ros2 param list {node}`.")

    def matches(name: str, pattern: str) -> bool:
        return name == pattern or fnmatchcase(name.partition("[")[0], pattern)

    for pattern in patterns:
        if not any(matches(name, pattern) for name in names):
            hint = choices(pattern, names)
            raise InvalidInput(f"{node} has no number '{pattern}' that may be set. {hint}")
    patterns = patterns or [name for name in _of_known_plugin(parameters) if name in names]
    if patterns:
        chosen = [e for e in found if any(matches(e.entry["name"], each) for each in patterns)]
    else:
        likely = [each for each in found if each.usable and each.rank < 2]
        ranked = sorted(likely or found, key=lambda each: (not each.usable, each.rank))
        chosen = ranked[: MOST_TUNED if likely else 1]
    return [each for each in found if each in chosen], [e for e in found if e not in chosen]


def _of_known_plugin(parameters: Sequence[NodeParameter]) -> list[str]:
    values = {each.name: each.value for each in parameters}
    for name, value in values.items():
        if name.endswith(".plugin") and (known := KNOWN_PLUGINS.get(str(value).split("::")[-1])):
            prefix = name.removesuffix("plugin")
            scaled = values.get(f"{prefix}use_velocity_scaled_lookahead_dist")
            return [prefix + (each.replace("_dist", "_time") if scaled else each) for each in known]
    return []


def _entries(parameter: NodeParameter) -> list[DraftedParameter]:
    value, is_array = parameter.value, isinstance(parameter.value, list)
    numbers = value if is_array else [value]
    plain = all(type(each) in (int, float) and abs(each) < 1e9 for each in numbers)
    named = re.fullmatch(r"\w[\w./-]*", parameter.name) and "qos_overrides" not in parameter.name
    if parameter.read_only or not (plain and named) or len(numbers) > LONGEST_ARRAY:
        return []
    last = parameter.name.rpartition(".")[2].lower()
    entries = []
    for index, start in enumerate(numbers):
        (low, high), note = _range(parameter, start, bool(SPEED.search(last)))
        entry = {
            "name": parameter.name + f"[{index}]" * is_array,
            "start": start,
            "range": [low, high],
        }
        entry |= {"scale": "log"} if low > 0 and high >= LOG_RATIO * low else {}
        entry |= {"integer": True} if isinstance(start, int) else {}
        entry |= {"array": numbers} if is_array else {}
        # The node would refuse a value between its steps.
        stepped = parameter.step not in (0, 1 if isinstance(start, int) else 0)
        note = f"the node takes only steps of {parameter.step:g}" if stepped else note
        comment = "; ".join(
            filter(None, [" ".join(parameter.description.split())[:80].rstrip("."), note])
        )
        unlikely = UNLIKELY.search(last) or (isinstance(start, int) and not parameter.range)
        rank = 2 if unlikely else 0 if LIKELY.search(last) else 1
        printable = "".join(filter(str.isprintable, comment))
        entries.append(DraftedParameter(entry, printable, not (note or stepped), rank))
    return entries


def _range(parameter: NodeParameter, start: float, is_speed: bool) -> tuple[list[float], str]:
    """Return a range, and what is wrong with it. A speed is raised only on the node's word."""
    least, most = parameter.range or (-math.inf, math.inf)
    if least <= start <= most and 0 < most - least <= WIDEST_USEFUL * (abs(start) or 1):
        return [least, most], ""
    ends = sorted([start / RANGE_FACTOR, start if is_speed else start * RANGE_FACTOR])
    low, high = (each if each == start else float(f"{each:.3g}") for each in ends)
    low, high = max(low, least), min(high, most)
    if isinstance(start, int):
        low, high = math.ceil(low), math.floor(high)
    if low <= start <= high and low < high:
        return [low, high], ""
    return [start, start + 1], "this range is a guess, so check it"
