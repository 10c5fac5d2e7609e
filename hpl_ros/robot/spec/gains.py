"""The `gains` section of a task file. docs/task-file.md describes every key."""

from typing import Any, Literal, TypeAlias

from hpl_ros.common.builtin_names import SpaceName
from hpl_ros.common.schema import Field, root_validator
from hpl_ros.common.sections import PerJoint, Section
from hpl_ros.robot.spec.values import MOST_STATES, Rows, Table

# These are control_toolbox's names.
Antiwindup: TypeAlias = Literal["legacy", "none", "conditional_integration", "back_calculation"]
# "any" is a weight of zero.
Tolerance: TypeAlias = Literal["any"] | float | dict[str, Literal["any"] | float]
# The diagonal, by name or in order, or else the whole matrix.
Weights: TypeAlias = float | dict[str, float] | list[float] | Rows

MOST_KNOBS = 200
STARTS = ("tolerances", "q", "bandwidth", "pd", "pid", "k")


class ToleranceSpec(Section):
    """Bryson's rule: each weight of Q and R is one over the square of what is tolerable."""

    position: Tolerance
    velocity: Tolerance = 1.0
    integral: PerJoint = Field(default_factory=dict)
    effort: PerJoint


class PdSpec(Section):
    """Per-joint gains."""

    p: PerJoint
    d: PerJoint


class PidSpec(Section):
    """Per-joint gains, with the meanings that ros2_control gives them."""

    p: PerJoint
    i: PerJoint = 0.0
    d: PerJoint = 0.0
    i_clamp: PerJoint = Field(default_factory=dict)
    antiwindup_strategy: Antiwindup = "legacy"
    tracking_time_constant: PerJoint = Field(default_factory=dict)


class ObserverSpec(Section):
    """The Kalman filter that gives the states that are not measured."""

    bandwidth: float | None = Field(default=None, ge=1e-3, le=1e5)
    tune: bool = False


class KnobSpec(Section):
    """One number for the learner to turn: the entries that it ties together, and how far."""

    name: str
    entries: list[str] = Field(min_items=1, max_items=MOST_STATES)
    range: tuple[float, float] | None = None


class KnobsSpec(Section):
    """Each space's knobs. Where there are none, every entry is one."""

    qr: list[KnobSpec] = Field(default_factory=list, max_items=MOST_KNOBS)
    k: list[KnobSpec] = Field(default_factory=list, max_items=MOST_KNOBS)
    pd: list[KnobSpec] = Field(default_factory=list, max_items=MOST_KNOBS)
    pid: list[KnobSpec] = Field(default_factory=list, max_items=MOST_KNOBS)
    motion: list[KnobSpec] = Field(default_factory=list, max_items=MOST_KNOBS)


class GainsSpec(Section):
    """Where the search starts, and where it may go."""

    space: SpaceName = "qr"
    tolerances: ToleranceSpec | None = None
    q: Weights | None = None
    r: Weights | None = None
    bandwidth: float | None = Field(default=None, gt=0, le=10_000)
    pd: PdSpec | None = None
    pid: PidSpec | None = None
    k: Table | None = None
    integral: list[str] = Field(default_factory=list, max_items=MOST_STATES)
    observer: ObserverSpec = ObserverSpec()
    knobs: KnobsSpec = KnobsSpec()
    feedforward: Literal["gravity", "dynamics", "none"] = "gravity"
    delay_margin: float = Field(default=0.008, ge=0, le=0.25)

    @property
    def is_pid(self) -> bool:
        """Whether each actuator's own joint has an integral, as in ros2_control."""
        return bool(self.pid) or self.space == "pid"

    @root_validator(pre=True)
    def _pid_start(cls, values: dict[str, Any]) -> dict[str, Any]:
        if isinstance(values.get("pd"), dict) and values["pd"].keys() & {"i", "i_clamp"}:
            raise ValueError("gains.pd has no integral. Write gains.pid, with 'space: pid'")
        return {"space": "pid"} | values if values.get("pid") else values

    @root_validator(skip_on_failure=True)
    def _one_start(cls, values: dict[str, Any]) -> dict[str, Any]:
        if (values["q"] is None) != (values["r"] is None):
            raise ValueError("give 'q' and 'r' together")
        if sum(values[key] is not None for key in STARTS) != 1:
            raise ValueError(f"start from exactly one of {', '.join(map(repr, STARTS))}")
        if values["integral"] and (values["pid"] or values["space"] == "pid"):
            raise ValueError("a PID integrates each actuator's own joint. Remove 'integral'")
        return values
