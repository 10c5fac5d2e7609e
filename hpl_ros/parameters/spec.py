"""The schema of a task with no model. docs/parameters.md describes every key."""

import re
import shlex
from collections import Counter
from typing import Any, Literal, TypeAlias

from hpl_ros.common.schema import Field, Schema, root_validator, validator
from hpl_ros.common.sections import Section
from hpl_ros.errors import choices
from hpl_ros.parameters.ros_spec import RosTrialSpec
from hpl_ros.requirements import MotionRequirementsSpec

TrialKind: TypeAlias = Literal["python", "command", "ros"]

TRIAL_KINDS: tuple[TrialKind, ...] = ("python", "command", "ros")
UNJUDGED_RUNS = 3  # beside each question, unless the task gives a number
MOST_PARAMETERS = 200
MOST_SIGNALS = 64
LONGEST_NAME = 200
_PARAMETER_NAME = re.compile(r"(\w[\w./-]*)(?:\[(0|[1-9]\d{0,3})\])?")


def _node_name(name: str | None) -> str | None:
    if name is None:
        return None
    name = "/" + name.strip("/")
    if not re.fullmatch(r"(/[A-Za-z_][A-Za-z0-9_]*)+", name) or len(name) > LONGEST_NAME:
        raise ValueError("give a node's name as `ros2 node list` prints it")
    return name


class ParameterSpec(Section):
    """One number to tune. `stiffness[2]` is an entry of an array, and `array` is all of it."""

    name: str = Field(max_length=LONGEST_NAME)
    start: float
    range: tuple[float, float]
    scale: Literal["linear", "log"] = "linear"
    integer: bool = False
    node: str | None = None
    array: list[float] | None = Field(default=None, min_items=1)

    @property
    def base_name(self) -> str:
        """The name less any index: that of the ROS parameter."""
        return self.name.partition("[")[0]

    @property
    def index(self) -> int | None:
        return _index(self.name)

    @validator("node")
    def _a_node(cls, name: str | None) -> str | None:
        return _node_name(name)

    @validator("name")
    def _a_name(cls, name: str) -> str:
        if not _PARAMETER_NAME.fullmatch(name):
            raise ValueError("use letters, digits, _ . / and -, and then any index, as in gain[2]")
        return name

    @root_validator(skip_on_failure=True)
    def _consistent(cls, values: dict[str, Any]) -> dict[str, Any]:
        name, start, (low, high) = values["name"], values["start"], values["range"]
        if not low < high:
            raise ValueError(f"the range of '{name}' must be [low, high], with low < high")
        if not low <= start <= high:
            raise ValueError(f"'{name}' starts at {start:g}, outside its range. Widen the range")
        if values["scale"] == "log" and low <= 0:
            raise ValueError(f"'{name}' has a log scale, so its range must be above 0")
        whole = [start, low, high, *(values["array"] or [])]
        if values["integer"] and not all(each.is_integer() for each in whole):
            raise ValueError(f"'{name}' is an integer, so give it whole numbers only")
        if values["array"] and _index(name) is None:
            raise ValueError(f"'{name}' has an array but no index. Name an entry, as in {name}[0]")
        return values


def _index(name: str) -> int | None:
    index = name.partition("[")[2]
    return int(index[:-1]) if index else None


class SignalSpec(Section):
    """A column of a run. `column` is where it is found, if not under its name."""

    name: str = Field(regex=r"^\S([^\r\n]*\S)?\Z", max_length=LONGEST_NAME)
    unit: str = Field(default="", max_length=32)
    column: str | None = None


class OutputSpec(SignalSpec):
    """A signal that is judged against its reference. A run that leaves `limits` is aborted.

    `reference` is a number or a column. It is the column NAME_reference if there is one, else 0.
    """

    reference: float | str | None = None
    limits: tuple[float, float] | None = None

    @validator("limits")
    def _ordered(cls, limits: tuple[float, float] | None) -> tuple[float, float] | None:
        if limits and not limits[0] < limits[1]:
            raise ValueError("give [low, high], with low < high")
        return limits


class EffortSpec(SignalSpec):
    """A command. It saturates where its magnitude reaches `limit`."""

    limit: float | None = Field(default=None, gt=0)


class SignalsSpec(Schema):
    outputs: list[OutputSpec] = Field(min_items=1, max_items=MOST_SIGNALS)
    efforts: list[EffortSpec] = Field(default_factory=list, max_items=MOST_SIGNALS)

    @validator("outputs", "efforts", pre=True)
    def _bare_names(cls, entries: Any) -> Any:
        if not isinstance(entries, list):
            return entries
        return [{"name": each} if isinstance(each, str) else each for each in entries]

    @root_validator(skip_on_failure=True)
    def _distinct(cls, values: dict[str, Any]) -> dict[str, Any]:
        _require_distinct(["time", *(each.name for each in values["outputs"] + values["efforts"])])
        return values


class PathSpec(Schema):
    """The two outputs that are a position on the plane. Their references are the plan."""

    x: str
    y: str


def _word(word: Any) -> Any:
    if isinstance(word, dict) and list(word.values()) == [None]:
        return f"{{{next(iter(word))}}}"
    return str(word).lower() if isinstance(word, bool) else word


class TrialSpec(Schema):
    """How a set of values is tried. Where a choice is None, the start's run decides it."""

    python: str | None = None
    command: list[str] | None = Field(default=None, min_items=1)
    ros: RosTrialSpec | None = None
    timeout: float = Field(default=300, gt=0, le=86_400)
    workers: int | None = Field(default=None, ge=1, le=256)
    unjudged_runs: int | None = Field(default=None, ge=0, le=100)
    preview: bool | None = None
    costly: bool | None = None

    @validator("command", pre=True)
    def _words(cls, command: Any) -> Any:
        """Split a line into words. In a list, YAML reads a bare {output} as a mapping."""
        if isinstance(command, str):
            try:
                return shlex.split(command)
            except ValueError:
                raise ValueError("a quote is not closed") from None
        return list(map(_word, command)) if isinstance(command, list) else command

    @property
    def kind(self) -> TrialKind:
        return next(kind for kind in TRIAL_KINDS if getattr(self, kind) is not None)

    @root_validator(skip_on_failure=True)
    def _one_kind(cls, values: dict[str, Any]) -> dict[str, Any]:
        if sum(values[kind] is not None for kind in TRIAL_KINDS) != 1:
            raise ValueError("give exactly one of 'python', 'command' and 'ros'")
        if values["preview"] and values["python"] is None:
            raise ValueError("only a 'python' function can be its own preview. Remove 'preview'")
        if values["unjudged_runs"] and values["ros"] and not values["ros"].simulation:
            raise ValueError(
                "a real robot is run only for what is judged. Remove 'unjudged_runs', or say "
                "'simulation: true' under 'ros'"
            )
        return values


class DescriptionSpec(Schema):
    """All of a task but its trial, and so all that a study stores. `node` is the default node."""

    node: str | None = None
    parameters: list[ParameterSpec] = Field(min_items=1, max_items=MOST_PARAMETERS)
    signals: SignalsSpec | None = None
    path: PathSpec | None = None
    requirements: MotionRequirementsSpec = MotionRequirementsSpec()

    @validator("node")
    def _a_node(cls, name: str | None) -> str | None:
        return _node_name(name)

    @validator("parameters")
    def _with_nodes(cls, given: list[ParameterSpec], values: dict[str, Any]) -> list[ParameterSpec]:
        entries = [each.copy(update={"node": each.node or values.get("node")}) for each in given]
        _require_distinct([f"{each.node or ''} {each.name}".strip() for each in entries])
        if len({bool(each.node) for each in entries}) > 1:
            raise ValueError("give every parameter a 'node', or give one 'node' for the task")
        return [each.copy(update={"array": _array(each, entries)}) for each in entries]

    @root_validator(skip_on_failure=True)
    def _path_of_outputs(cls, values: dict[str, Any]) -> dict[str, Any]:
        if values["path"] and values["signals"]:
            require_path(values["path"], [each.name for each in values["signals"].outputs])
        return values


class ParameterTaskSpec(DescriptionSpec):
    """A task file with `parameters`."""

    trial: TrialSpec

    @root_validator(skip_on_failure=True)
    def _named_signals(cls, values: dict[str, Any]) -> dict[str, Any]:
        if values["trial"].kind != "python" and not values["signals"]:
            raise ValueError("say what is recorded, as in 'signals: {outputs: [y], efforts: [u]}'")
        return values


def require_path(path: PathSpec, outputs: list[str]) -> None:
    for name in (path.x, path.y):
        if name not in outputs:
            raise ValueError(f"path names '{name}', which is no output. {choices(name, outputs)}")
    if path.x == path.y:
        raise ValueError("path needs two different outputs")


def _array(entry: ParameterSpec, entries: list[ParameterSpec]) -> list[float] | None:
    """Return the array of an entry. Any one of its tuned entries may give it."""
    name = entry.base_name
    same = [each for each in entries if (each.node, each.base_name) == (entry.node, name)]
    if len({(each.index is None, each.integer) for each in same}) > 1:
        raise ValueError(f"'{name}' must be one number or an array, and all integers or none")
    arrays = {tuple(each.array) for each in same if each.array}
    if len(arrays) > 1:
        raise ValueError(f"'{name}' is given two different arrays. Keep one")
    if entry.index is None or not (arrays or entry.node):
        return None
    if not arrays:
        raise ValueError(
            f"a node's array is set as a whole, so give '{entry.name}' all of today's values, "
            "as in 'array: [1.0, 2.0, 3.0]'"
        )
    array = list(arrays.pop())
    if array[entry.index : entry.index + 1] != [entry.start]:
        raise ValueError(
            f"entry {entry.index} of the array of '{name}' must be its start, {entry.start:g}. "
            "Entries count from 0"
        )
    return array


def _require_distinct(names: list[str]) -> None:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"the name '{name}' is used twice. Change one")
