"""Gains with all that is needed to use them, as ROS parameters or as NumPy arrays."""

from io import BytesIO
from math import expm1, isclose, pi
from pathlib import Path
from typing import Any, Literal
from zipfile import BadZipFile, ZipFile

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.common.files import read_bytes, read_yaml
from hpl_ros.common.ros_parameters import write_parameters
from hpl_ros.common.schema import Field, Schema, root_validator
from hpl_ros.errors import InvalidInput
from hpl_ros.robot.control.parameters import ControllerParams
from hpl_ros.robot.runner import RobotTrial
from hpl_ros.robot.spec.gains import Antiwindup
from hpl_ros.robot.task import Task
from hpl_ros.robot.task_file import errors_in
from hpl_ros.trial import Trial

LAW = "u = u_ff - K (x - x_ref)"
LARGEST_ARRAYS = 8_000_000
FEEDFORWARD = {
    "gravity": "the effort that holds the model still at the reference pose",
    "dynamics": "the model's inverse dynamics along the reference",
    "none": "zero",
}
_TIMING = "timing."
_LEGEND = f"""\
Gains from hpl_ros, for {LAW}.
Units are SI; "" is a unit that the task leaves open.
K                 row by row: a row for each of `actuators`, a column for each of `states`
sample_time       seconds
velocity          "measured", or "differenced" from positions
velocity_filter   f, the cut-off in Hz of v += (1 - exp(-2 pi f sample_time)) (raw - v); 0 is none
feedforward       u_ff: "gravity" at the reference pose, inverse "dynamics", or "none"
effort_limits     each command was clipped to plus or minus this; 0 is no limit
wrapped           whether each state's error is taken within half a turn
integrated        if present, the signals whose errors' integrals are K's last columns
measured          if present, a Kalman filter gives the other states, from the observer_* matrices
timing            if present, changes to the manoeuvre's timing, which K alone does not carry
seed              of the simulated sensors' noise, with which `hpl launch` repeats the run"""

_GRAVITY_LEGEND = """
THE ROBOT CANCELS ITS OWN GRAVITY: u_ff includes that effort, but it must not be sent."""
# A plain K's file leaves these out.
_OPTIONAL = (
    *("timing", "gravity_compensation", "outputs"),
    *("integrated", "antiwindup", "integral_limits", "tracking_times"),
    *("measured", "observer_bandwidth", "observer_tuned", "observer_a", "observer_b"),
    *("observer_gain", "observer_start", "observer_follows"),
)
_LINEAR_FORM = "controller_"


class GainsFile(Schema):
    """One controller. docs/results.md describes each key."""

    version: Literal[1] = 1
    task: str
    role: str = ""
    verdict: str = ""
    law: Literal["u = u_ff - K (x - x_ref)"]
    states: list[str]
    state_units: list[str]
    actuators: list[str]
    effort_units: list[str]
    gains: list[float] = Field(alias="K")
    sample_time: float = Field(gt=0)
    velocity: Literal["measured", "differenced"]
    velocity_filter: float = Field(ge=0)
    feedforward: Literal["gravity", "dynamics", "none"]
    effort_limits: list[float]
    wrapped: list[bool]
    timing: dict[str, float] = Field(default_factory=dict)
    seed: int = Field(default=0, ge=0, lt=2**32)
    gravity_compensation: bool = False
    outputs: list[str] = Field(default_factory=list)
    integrated: list[str] = Field(default_factory=list)
    antiwindup: Antiwindup | None = None
    integral_limits: list[float] = Field(default_factory=list)
    tracking_times: list[float] = Field(default_factory=list)
    measured: list[str] = Field(default_factory=list)
    observer_bandwidth: float = Field(default=0, ge=0)
    observer_tuned: bool = False
    observer_a: list[float] = Field(default_factory=list)
    observer_b: list[float] = Field(default_factory=list)
    observer_gain: list[float] = Field(default_factory=list)
    observer_start: list[float] = Field(default_factory=list)
    observer_follows: list[float] = Field(default_factory=list)

    @root_validator(skip_on_failure=True)
    def _fills_its_shape(cls, values: dict[str, Any]) -> dict[str, Any]:
        count, rows, columns = (len(values[key]) for key in ("gains", "actuators", "states"))
        if count != rows * columns:
            raise ValueError(f"K has {count} numbers, but needs {rows} rows of {columns}")
        return values

    @classmethod
    def of(cls, task: Task, trial: RobotTrial, role: str = "", verdict: str = "") -> "GainsFile":
        body, spec, layout = task.body, task.spec, task.structure.layout
        gains, columns = trial.parameters.gains, layout.integrals.stop
        data = {
            "task": task.name,
            "role": role,
            "verdict": verdict,
            "law": LAW,
            "states": layout.names[:columns],
            "state_units": layout.units[:columns],
            "actuators": body.actuators,
            "effort_units": body.effort_units,
            "K": gains[:, :columns].ravel().tolist(),
            "sample_time": body.dt,
            "velocity": spec.sensors.velocity,
            "velocity_filter": spec.sensors.velocity_filter or 0.0,
            "feedforward": spec.gains.feedforward,
            "effort_limits": _limits(body.limits.effort),
            "wrapped": body.continuous[: layout.states].tolist() + [False] * len(layout.integrated),
            "timing": trial.parameters.timing,
            "seed": trial.seed,
            "gravity_compensation": body.compensates,
            "outputs": body.extra_outputs,
        }
        data |= _integral_keys(task) | _observer_keys(task, gains)
        return cls.parse(data, f"The gains of '{task.name}'")

    @classmethod
    def read(cls, path: Path) -> "GainsFile":
        """Read what `write_numpy` wrote, if the name ends in .npz, or else `write_yaml`."""
        return cls.parse(_arrays(path) if path.suffix == ".npz" else _parameters(path), str(path))

    @property
    def matrix(self) -> Matrix:
        return np.reshape(self.gains, (len(self.actuators), -1))

    @property
    def controller(self) -> ControllerParams:
        """What the task performs. Its K has one more column if the observer was tuned."""
        bandwidth = np.full((len(self.actuators), self.observer_tuned * 1), self.observer_bandwidth)
        return ControllerParams(np.hstack([self.matrix, bandwidth]), self.timing)

    @property
    def signals(self) -> list[str]:
        """The entries of the measurement and of the reference."""
        return self.states[: len(self.states) - len(self.integrated)] + self.outputs

    @property
    def observer_states(self) -> int:
        return len(self.observer_gain) // max(len(self.measured), 1)

    @property
    def smoothing(self) -> float:
        """The velocity filter's factor."""
        return -expm1(-2 * pi * self.velocity_filter * self.sample_time) or 1.0

    def write_yaml(self, path: Path) -> None:
        legend = _LEGEND + _GRAVITY_LEGEND * self.gravity_compensation
        write_parameters(path, legend, self._stated())

    def write_numpy(self, path: Path, linear: dict[str, Any] | None = None) -> None:
        """`linear` is the controller's `linear_form`."""
        arrays: dict[str, Any] = self._stated() | {"K": self.matrix}
        timing = {_TIMING + key: value for key, value in arrays.pop("timing", {}).items()}
        np.savez(path, **arrays, **timing, **(linear or {}))

    def _stated(self) -> dict[str, Any]:
        # An empty list or mapping is no ROS parameter.
        return {key: value for key, value in self.plain().items() if value or key not in _OPTIONAL}


def linear_form(task: Task, gains: Matrix) -> dict[str, Any]:
    """Return the discrete system from the measured signals, less their references, to u - u_ff."""
    a, b, c, d = task.controller(gains[None]).linearise().matrices()
    measured = task.structure.measured
    parts = {"A": a, "B": b[:, measured], "C": c, "D": d[:, measured]}
    named = parts | {"inputs": [task.body.states[i] for i in measured]}
    return {_LINEAR_FORM + key: value for key, value in named.items()}


def _integral_keys(task: Task) -> dict[str, Any]:
    rule, integrated = task.structure.antiwindup, task.structure.layout.integrated
    if not integrated:
        return {}
    return {
        "integrated": [task.body.states[i] for i in integrated],
        "antiwindup": rule.strategy,
        "integral_limits": _limits(rule.clamp),
        "tracking_times": _limits(rule.tracking_time),
    }


def _observer_keys(task: Task, gains: Matrix) -> dict[str, Any]:
    structure = task.structure
    if not (model := structure.observer):
        return {}
    tuned = structure.layout.tunes_observer
    bandwidth = float(gains[0, -1]) if tuned else structure.bandwidth
    arrays = {
        "a": model.a,
        "b": model.b,
        "gain": model.gain(bandwidth),
        "start": model.start,
        "follows": model.follows,
    }
    return {f"observer_{key}": array.ravel().tolist() for key, array in arrays.items()} | {
        "measured": [task.body.states[i] for i in model.measured],
        "observer_bandwidth": bandwidth,
        "observer_tuned": tuned,
    }


def _limits(values: Vector) -> list[float]:
    """0 stands for no limit."""
    return list(np.nan_to_num(values, posinf=0).tolist())


def gains_for(task: Task, path: Path) -> tuple[GainsFile, list[str]]:
    """Read gains to run on a task, and say how else the task differs from the one they are for.

    Raises:
        InvalidInput: K would multiply the wrong numbers, or at the wrong rate.
    """
    file = GainsFile.read(path)
    own = GainsFile.of(task, Trial(ControllerParams(task.start_gains), 0))
    fix = f"Give the task that it was tuned on, '{file.task}', or tune this one."
    for key in ("states", "actuators"):
        if getattr(file, key) != getattr(own, key):
            theirs, ours = (", ".join(getattr(gains, key)) for gains in (file, own))
            raise InvalidInput(
                f"{path} has the {key} {theirs:.400}, in that order, "
                f"but '{task.name}' has {ours:.400}. {fix}"
            )
    if not isclose(file.sample_time, own.sample_time, rel_tol=1e-4):
        raise InvalidInput(
            f"{path} has a sample time of {file.sample_time:g} s, "
            f"but '{task.name}' has {own.sample_time:g} s. {fix}"
        )
    if file.observer_tuned != own.observer_tuned:
        raise InvalidInput(f"{path} and '{task.name}' differ in gains.observer.tune. {fix}")
    with errors_in(path):
        task.plan(file.timing)
    settings = ["state_units", "effort_units", "velocity", "velocity_filter", "feedforward"]
    settings += ["antiwindup", "integral_limits", "tracking_times", "measured"]
    settings += ["observer_bandwidth"] * (not file.observer_tuned)
    return file, [
        f"{path} was tuned with {key} {getattr(file, key)}, but this task has {getattr(own, key)}."
        for key in settings
        if getattr(file, key) != getattr(own, key)
    ]


def _parameters(path: Path) -> Any:
    data = read_yaml(path)
    # The node's name is the user's to change.
    match list(data.values()) if isinstance(data, dict) else None:
        case [{"ros__parameters": {"K": _} as parameters}]:
            return parameters
    raise _foreign(path, "it has no K under one node's ros__parameters")


def _arrays(path: Path) -> dict[str, Any]:
    content = BytesIO(read_bytes(path, LARGEST_ARRAYS))
    try:
        with ZipFile(content) as packed:
            if sum(member.file_size for member in packed.infolist()) > LARGEST_ARRAYS:
                raise ValueError(f"it unpacks to more than {LARGEST_ARRAYS:,} bytes")
        content.seek(0)
        with np.load(content, allow_pickle=False) as stored:
            keys = [key for key in stored if not key.startswith(_LINEAR_FORM)]
            data = {key: np.asarray(stored[key]).tolist() for key in keys}
        gains, shape = np.array(data["K"]), (len(data["actuators"]), len(data["states"]))
        if gains.shape != shape:
            raise ValueError(f"K has shape {gains.shape}, not {shape}")
    except KeyError as error:
        raise _foreign(path, f"it has no array {error}") from None
    except (BadZipFile, EOFError, MemoryError, OSError, TypeError, ValueError) as error:
        raise _foreign(path, error) from None
    timing = {k.removeprefix(_TIMING): data.pop(k) for k in list(data) if k.startswith(_TIMING)}
    return data | {"K": gains.ravel().tolist(), "timing": timing}


def _foreign(path: Path, why: object) -> InvalidInput:
    return InvalidInput(
        f"{path} is not a gains file: {why}. "
        "Give gains.yaml, rollback.yaml or gains.npz from `hpl export`."
    )
