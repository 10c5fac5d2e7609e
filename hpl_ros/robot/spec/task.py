"""The schema of a task file. Units are SI, and docs/task-file.md describes every key."""

from math import inf
from typing import Any, Literal, TypeAlias

from hpl_ros.common.schema import Field, root_validator
from hpl_ros.common.sections import PerJoint, Section, indices, per_joint
from hpl_ros.errors import InvalidInput
from hpl_ros.requirements import MotionRequirementsSpec
from hpl_ros.robot.spec.gains import GainsSpec
from hpl_ros.robot.spec.hardware import HardwareSpec
from hpl_ros.robot.spec.values import MOST_STATES, Rows, Table, matrix
from hpl_ros.trial import NOMINAL

__all__ = ["MOST_STATES", "GainsSpec", "PerJoint", "Section", "indices", "matrix", "per_joint"]

Use: TypeAlias = Literal["tune", "validate"]

# The scenario of `closing_manoeuvre`.
CLOSING = "closing"

LONGEST_MANOEUVRE = 600
MOST_SCENARIOS = 20
MOST_SAMPLES = 20_000_000


class PayloadSpec(Section):
    """A small mass, fixed at a point of a link's frame."""

    link: str
    mass: float = Field(gt=0)
    at: tuple[float, float, float] = (0, 0, 0)


class InertialSpec(Section):
    """A link's mass, its centre, and ixx, ixy, ixz, iyy, iyz and izz about that, in its frame.

    `cancelled` is the mass that the robot's own gravity compensation assumes, if that differs.
    """

    mass: float = Field(gt=0)
    cancelled: float | None = Field(default=None, gt=0)
    centre: tuple[float, float, float]
    inertia: tuple[float, float, float, float, float, float]


class RobotSpec(Section):
    """A URDF, or the matrices of dx/dt = A x + B u and y = C x."""

    urdf: str | None = None
    arguments: dict[str, str] = Field(default_factory=dict)
    actuated: list[str] | None = Field(default=None, min_items=1)
    locked: list[str] | dict[str, float] = Field(default_factory=list)
    # A task file that is silent gets "all". A study of 0.1.1 has no such key, and keeps its limits.
    urdf_limits: Literal["all", "hard"] = "hard"
    inertials: dict[str, InertialSpec] = Field(default_factory=dict)
    wheels: tuple[str, str] | None = None
    wheel_radius: float | None = Field(default=None, gt=0)
    payload: PayloadSpec | None = None
    gravity_compensation: bool | None = None
    a: Table | None = None
    b: Table | None = None
    c: Table | None = None
    discrete: bool = False
    joints: list[str] | None = None
    states: list[str] | None = None
    rate: float = Field(default=240, ge=1, le=10_000)

    @property
    def state_names(self) -> list[str]:
        """The names of A's rows."""
        if self.joints:
            return self.joints + [f"{name}_velocity" for name in self.joints]
        return self.states or [f"x{i + 1}" for i in range(len(self.a or []))]

    @property
    def output_names(self) -> list[str]:
        """For each row of C, the name of the state that it picks, or else y1, y2, ..."""
        names = self.state_names
        rows = matrix(self.c, (len(self.c), len(names)), "robot.c") if self.c else ()
        if not all(row.any() for row in rows):
            raise InvalidInput("robot.c has a row of zeros, which is no output. Remove it.")
        return [
            names[row.argmax()] if (row != 0).sum() == row.max() == 1 else f"y{number}"
            for number, row in enumerate(rows, 1)
        ]

    @property
    def has_velocities(self) -> bool:
        """Whether the state is positions and then their velocities, with positions as outputs."""
        return bool(self.urdf or (self.joints and set(self.output_names) <= set(self.joints)))

    @root_validator(pre=True)
    def _booleans_as_text(cls, values: dict[str, Any]) -> dict[str, Any]:
        """YAML reads `tool: false` as a boolean, and xacro wants the word."""
        if not isinstance(given := values.get("arguments"), dict):
            return values
        words = {name: str(v).lower() for name, v in given.items() if isinstance(v, bool)}
        return values | {"arguments": given | words}

    @root_validator(skip_on_failure=True)
    def _one_description(cls, values: dict[str, Any]) -> dict[str, Any]:
        shared = {"actuated", "rate", "urdf_limits"}
        given = {key for key, value in values.items() if value} - shared
        optional = {"arguments", "locked", "inertials", "payload", "gravity_compensation"}
        described = given - optional - {"wheels", "wheel_radius"} == {"urdf"}
        if ("wheels" in given) != ("wheel_radius" in given):
            raise ValueError("give both 'wheels' and 'wheel_radius', or neither")
        if not described and given - {"c", "discrete", "joints", "states"} != {"a", "b"}:
            raise ValueError(
                "give either 'urdf' (and 'arguments', 'locked', 'inertials', 'wheels', 'payload', "
                "'gravity_compensation'), or 'a' and 'b' (and 'c', 'discrete', 'joints', 'states')"
            )
        if {"joints", "states"} <= given:
            raise ValueError("give either 'joints' or 'states', which names every state")
        return values


class LimitsSpec(Section):
    """Overrides of the URDF's limits."""

    effort: PerJoint = Field(default_factory=dict)
    velocity: PerJoint = Field(default_factory=dict)
    position: dict[str, tuple[float, float]] = Field(default_factory=dict)


class DriveSpec(Section):
    """What lies between a command and the joint."""

    gain: PerJoint = 1.0
    back_emf: PerJoint = 0.0
    dead_band: PerJoint = 0.0
    friction: PerJoint = Field(default_factory=dict)
    damping: PerJoint = Field(default_factory=dict)
    inertia: PerJoint = 0.0
    lag: float = Field(default=0, ge=0, le=10)
    delay: float = Field(default=0, ge=0, le=0.25)


class SensorsSpec(Section):
    """What lies between the joint and the controller."""

    position_noise: PerJoint = 0.0
    velocity_noise: PerJoint = 0.0
    resolution: PerJoint = 0.0
    velocity: Literal["measured", "differenced"] = "measured"
    velocity_filter: float | None = Field(default=None, gt=0)
    measured: list[str] | None = Field(default=None, min_items=1, max_items=MOST_STATES)


class SimulationSpec(Section):
    """How the simulated robot differs from the model, unknown to any learner."""

    mass_scale: float = Field(default=1, ge=0.1, le=10)
    payload: PayloadSpec | None = None


class UncertaintySpec(Section):
    """How far the derived scenarios vary the plant: a share of the masses, and seconds of delay."""

    mass: float = Field(default=0.25, ge=0, le=0.8)
    delay: float = Field(default=0.0, ge=0, le=0.25)


class MoveSpec(Section):
    """A change of target: a step, or a smooth move if it takes time."""

    at: float = Field(ge=0)
    to: PerJoint
    over: float = Field(default=0, ge=0)


class WaypointSpec(Section):
    """A pose to pass through, without stopping."""

    at: float = Field(gt=0, le=LONGEST_MANOEUVRE)
    to: PerJoint


class RecordingSpec(Section):
    """Times and positions to follow. Loading a task turns its `file` into `columns` and `rows`."""

    file: str | None = None
    columns: list[str] = Field(default_factory=list)
    rows: Rows = Field(default_factory=list)
    topic: str | None = None
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
    angles: Literal["rad", "deg"] | None = None
    turns: Literal["wrapped", "counted"] | None = None
    smoothing: float = Field(default=0.03, ge=0, le=1)

    @root_validator(skip_on_failure=True)
    def _one_table(cls, values: dict[str, Any]) -> dict[str, Any]:
        given = {key for key in ("file", "columns", "rows") if values[key]}
        if given not in ({"file"}, {"file", "columns"}, {"columns", "rows"}):
            raise ValueError("give either 'file', or 'columns' and 'rows'")
        if values["rows"] and (values["topic"] or values["time_unit"]):
            raise ValueError("'topic' and 'time_unit' describe a file; give rows in seconds")
        return values


class PushSpec(Section):
    """A disturbance: a force on a link, or steady or random efforts on joints."""

    at: float = Field(ge=0)
    over: float = Field(default=0.1, gt=0)
    link: str | None = None
    force: tuple[float, float, float] | None = None
    effort: PerJoint | None = None
    random: PerJoint | None = None

    @root_validator(skip_on_failure=True)
    def _one_form(cls, values: dict[str, Any]) -> dict[str, Any]:
        given = {key for key in ("link", "force", "effort", "random") if values[key] is not None}
        if given not in ({"link", "force"}, {"effort"}, {"random"}):
            raise ValueError("give either 'link' and 'force', or 'effort', or 'random'")
        return values


class ManoeuvreSpec(Section):
    """What every candidate is asked to do."""

    duration: float = Field(gt=0, le=LONGEST_MANOEUVRE)
    start: PerJoint = 0.0
    offset: PerJoint = 0.0
    moves: list[MoveSpec] = Field(default_factory=list, max_items=1000)
    waypoints: list[WaypointSpec] = Field(default_factory=list, max_items=1000)
    recording: RecordingSpec | None = None
    pushes: list[PushSpec] = Field(default_factory=list, max_items=1000)

    @root_validator(skip_on_failure=True)
    def _one_route(cls, values: dict[str, Any]) -> dict[str, Any]:
        if sum(bool(values[key]) for key in ("moves", "waypoints", "recording")) > 1:
            raise ValueError("give only one of 'moves', 'waypoints' and 'recording'")
        return values


class ScenarioSpec(Section):
    """Another manoeuvre or plant. The keys under `simulation` and `drive` replace the task's."""

    name: str = Field(min_length=1, max_length=64)
    use: Use = "tune"
    manoeuvre: ManoeuvreSpec | None = None
    simulation: dict[str, Any] = Field(default_factory=dict)
    drive: dict[str, Any] = Field(default_factory=dict)


class RequirementsSpec(MotionRequirementsSpec):
    """What the result must meet, whatever the taste. The margins have default floors."""

    phase_margin: PerJoint | None = None
    gain_margin: PerJoint | None = None
    delay_margin: PerJoint | None = None
    disk_margin: float | None = Field(default=None, ge=0, lt=2)


class InferredSpec(Section):
    """What is settled when a study begins, and kept to its end. It is no part of the digest."""

    gravity_compensation: bool = False
    literal_set_points: bool = False


class TaskSpec(Section):
    """A robot, its limits, a manoeuvre and a gain space."""

    robot: RobotSpec
    limits: LimitsSpec = LimitsSpec()
    drive: DriveSpec = DriveSpec()
    sensors: SensorsSpec = SensorsSpec()
    simulation: SimulationSpec = SimulationSpec()
    uncertainty: UncertaintySpec = UncertaintySpec()
    manoeuvre: ManoeuvreSpec
    closing_manoeuvre: ManoeuvreSpec | None = None
    scenarios: list[ScenarioSpec] = Field(default_factory=list, max_items=MOST_SCENARIOS)
    requirements: RequirementsSpec = RequirementsSpec()
    gains: GainsSpec
    hardware: HardwareSpec | None = None
    inferred: InferredSpec = InferredSpec()

    @classmethod
    def parse(cls, data: Any, source: str) -> "TaskSpec":
        """An infinite tolerance becomes "any", and an output that is a state takes its name."""
        match data:
            case {"gains": {"tolerances": dict(tolerances)} as gains}:
                data = data | {"gains": gains | {"tolerances": _unlimited_as_any(tolerances)}}
        spec = super().parse(data, source)
        if not isinstance(spec.robot.c, list):
            return spec
        try:
            names = {f"y{i}": name for i, name in enumerate(spec.robot.output_names, 1)}
        except InvalidInput as error:
            raise InvalidInput(f"{source}: {error}") from None
        names = {old: new for old, new in names.items() if old not in spec.robot.state_names}
        return super().parse(_renamed(data, names), source)

    def manoeuvres(self) -> dict[str, ManoeuvreSpec]:
        """Return each scenario's manoeuvre, by the scenario's name."""
        closing = {CLOSING: self.closing_manoeuvre} if self.closing_manoeuvre else {}
        listed = {each.name: each.manoeuvre or self.manoeuvre for each in self.scenarios}
        return {NOMINAL: self.manoeuvre} | closing | listed

    @root_validator(skip_on_failure=True)
    def _distinct_names(cls, values: dict[str, Any]) -> dict[str, Any]:
        taken = [CLOSING] if values["closing_manoeuvre"] else []
        for scenario in values["scenarios"]:
            same = scenario.name == NOMINAL and not (
                scenario.manoeuvre or scenario.simulation or scenario.drive
            )
            if scenario.name in taken or (scenario.name == NOMINAL and not same):
                raise ValueError(f"the scenario name '{scenario.name}' is taken. Give it another")
            taken.append(scenario.name)
        return values


def _renamed(value: Any, names: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {names.get(key, key): _renamed(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [names.get(v, v) if isinstance(v, str) else _renamed(v, names) for v in value]
    return value


def _unlimited_as_any(value: Any, depth: int = 2) -> Any:
    if isinstance(value, dict) and depth:
        return {key: _unlimited_as_any(item, depth - 1) for key, item in value.items()}
    return "any" if value == inf else value
