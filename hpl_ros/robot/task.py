"""A task: a robot, its limits, a manoeuvre and a gain space."""

from dataclasses import replace
from functools import cached_property
from math import inf
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hpl_ros.common.arrays import Array, Matrix
from hpl_ros.common.digests import digest
from hpl_ros.common.files import find_task
from hpl_ros.common.plugins import locate_plugin
from hpl_ros.common.seeds import stream
from hpl_ros.errors import InvalidInput, choices
from hpl_ros.performance import Performance
from hpl_ros.robot.control.controller import Controller
from hpl_ros.robot.control.floors import Floors, MarginModel, wanted_margins
from hpl_ros.robot.control.stability import StabilityCheck
from hpl_ros.robot.control.structure import ControllerStructure
from hpl_ros.robot.model.dynamics import LinearModel, RigidBodyDynamics
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.robot.model.validation import require_sound
from hpl_ros.robot.simulation.backends import (
    BulletPhysics,
    CompensatedPhysics,
    LinearPhysics,
    MatrixPhysics,
    PathModel,
    Physics,
)
from hpl_ros.robot.simulation.plugin import OwnPhysics
from hpl_ros.robot.simulation.rollout import simulate
from hpl_ros.robot.spec.system import system_spec
from hpl_ros.robot.spec.task import TaskSpec, indices
from hpl_ros.robot.task_file import errors_in, read_task
from hpl_ros.robot.trajectory.manoeuvre import SampledManoeuvre
from hpl_ros.robot.trajectory.reference import Timing
from hpl_ros.robot.trajectory.scenario import Scenario, listed_scenarios
from hpl_ros.robot.trajectory.variations import Variation, derive, derived_scenario
from hpl_ros.trial import NOMINAL

__all__ = ["Task", "Timing", "find_task", "task_digest"]


class Task:
    """A checked task, with its model.

    Attributes:
        name: the task file's stem.
        spec: the task file's content.
        urdf: the URDF's text, or None for a plant given as matrices.
        body: names, limits, drives and dynamics.
        manoeuvre: that of the nominal scenario.
        scenarios: those that the file spells out, by name, with the nominal one first.
        model: the linear model along the manoeuvre.
        stability: tells which of a stack of gains are safe to perform.
        margin_model, floors: the margins of any gains, and the least that all must keep.
        structure: the kind of controller: its integrals, anti-windup and observer.
        columns: the names of K's columns: the states, and then any integrals.
        start_gains: K, (actuators, columns), in u = u_ff - K (x - x_ref).
    """

    def __init__(self, name: str, spec: TaskSpec, urdf: str | None) -> None:
        self.name, self.spec, self.urdf = name, spec, urdf
        self._simulator: str | None = None
        self.body = RobotModel(spec, urdf)
        self.signals = self.body.signals
        self.scenarios = listed_scenarios(self.body, spec)
        self.manoeuvre = self.scenarios[NOMINAL].manoeuvre
        require_sound(self.body, self.manoeuvre.trajectory.start)
        self.model = PathModel.along(self.body, self.plan())
        self.exact_models = self._checked_models()
        self.structure = ControllerStructure(
            self.body, spec, self.model.poses[0], self.model.models[0]
        )
        self.columns, self.start_gains = self.structure.layout.names, self.structure.start
        self.stability = StabilityCheck(
            self.body, self.exact_models, spec.gains.delay_margin, self.controller, self.start_gains
        )
        self.margin_model = MarginModel(
            self.body, self.exact_models, spec.manoeuvre.duration, self.controller
        )
        self.floors = Floors(self.margin_model, wanted_margins(self.body, spec), self.start_gains)
        self._simulators: dict[tuple[str, RobotModel], Physics] = {}

    @cached_property
    def variations(self) -> list[Variation]:
        """How the derived scenarios are made. A task that lists scenarios has only the hold."""
        return derive(self.body, self.spec, self.start_can_do)

    @cached_property
    def derived(self) -> dict[str, Scenario]:
        """The derived scenarios, by name. They are only ever simulated."""
        found = (derived_scenario(self.body, self.spec, each) for each in self.variations)
        return {each.name: each for each in found if each.name not in self.scenarios}

    def start_can_do(self, variation: Variation) -> bool:
        try:
            scenario = derived_scenario(self.body, self.spec, variation)
        except InvalidInput:
            return False
        physics, noise = self._physics(scenario, None), stream(0, "sensors")
        return not self.run(
            self.start_gains, scenario.plan(), scenario.body, physics, noise
        ).aborted

    def _checked_models(self) -> list[LinearModel]:
        """Return the exact models along the manoeuvre, and those of other scenarios unlike them."""
        models = list(map(self.body.exact_model_at, self.model.poses))
        for scenario in list(self.scenarios)[1:] if self.urdf else ():
            poses = PathModel.along(self.body, self.plan(scenario=scenario)).poses
            for model in map(self.body.exact_model_at, poses):
                if not any(map(model.resembles, models)):
                    models.append(model)
        return models

    @classmethod
    def load(cls, task: str | Path, stored: dict[str, Any] | None = None) -> "Task":
        """Read a shipped task by its name, or a task file. `stored` is as in `read_task`."""
        path = find_task(task)
        spec, urdf = read_task(path, stored)
        with errors_in(path):
            return cls(path.stem, spec, urdf)._with_stored_variations(stored or {})

    def _with_stored_variations(self, record: dict[str, Any]) -> "Task":
        """A study keeps the derived scenarios that it began with."""
        if "variations" in record:
            self.variations = [Variation.parse(each, self.name) for each in record["variations"]]
        return self

    @classmethod
    def from_system(cls, system: Any, name: str = "system", **sections: Any) -> "Task":
        """Return the task of a python-control or SciPy system, given a task file's sections."""
        spec = system_spec(system, name, sections)
        with errors_in(Path(name)):
            return cls(name, spec, None)

    def record(self) -> dict[str, Any]:
        """Return plain data from which `from_record` rebuilds the task, with no other file.

        It leaves out `hardware`, which may change within a study, and which no record may drive.
        """
        return self._described() | {"variations": [each.plain() for each in self.variations]}

    @cached_property
    def digest(self) -> str:
        return task_digest(self._described())

    def _described(self) -> dict[str, Any]:
        spec = {key: value for key, value in self.spec.plain().items() if key != "hardware"}
        return {"name": self.name, "spec": spec, "urdf": self.urdf}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Task":
        task = cls(record["name"], TaskSpec.parse(record["spec"], record["name"]), record["urdf"])
        return task._with_stored_variations(record)

    def __reduce__(self) -> tuple[Any, ...]:
        # A PyBullet world cannot be copied or sent to a worker, but it can be built again.
        return Task.from_record, (self.record(),), {"_simulator": self._simulator}

    def with_simulator(self, simulator: str) -> "Task":
        """Return this task, performing in the user's `FILE.py:CLASS`. No record names it."""
        path, name = locate_plugin(simulator)
        task = Task(self.name, self.spec, self.urdf)
        task._simulator = f"{path}:{name}"
        return task

    def scenario(self, name: str) -> Scenario:
        """Return a listed or a derived scenario."""
        if found := self.scenarios.get(name) or self.derived.get(name):
            return found
        names = [*self.scenarios, *self.derived]
        raise InvalidInput(f"There is no scenario '{name}'. {choices(name, names)}")

    def labelled(self, run: Performance, scenario: str) -> Performance:
        """Return stored or received samples with their signals, pushes and scenario."""
        known = self.scenarios.get(scenario) or self.derived.get(scenario)
        pushes = known.manoeuvre.pushes if known else ()
        return replace(run, signals=self.body.signals, pushes=pushes, scenario=scenario)

    def objection(self, gains: Matrix) -> str | None:
        """Return why a K must not be performed, or None if it may be."""
        unstable, fragile = (
            "the gains failed the stability check",
            "the gains have margins below the floors",
        )
        if not self.margin_model.costly:
            stable = self.stability.is_stable(gains[None])[0]
            return unstable if not stable else None if self.floors.keeps(gains) else fragile
        # On a large robot only a result gets its exact margins, and the proof is the slowest test.
        if not np.isfinite(gains).all():
            return unstable
        if not self.floors.probably_keeps(gains):
            return fragile
        return None if self.stability.is_stable(gains[None])[0] else unstable

    def controller(self, gains: Array, body: RobotModel | None = None) -> Controller:
        """Return this task's controller for each K of a stack, (robots, actuators, columns)."""
        return self.structure.controller(gains, body or self.body)

    def plan(self, timing: Timing | None = None, scenario: str = NOMINAL) -> SampledManoeuvre:
        """Return a scenario's manoeuvre, sampled at the control rate."""
        if not timing:
            return self.scenario(scenario).plan()
        indices(list(timing), self.manoeuvre.trajectory.timings, "the timing")
        for key, value in timing.items():
            if not (0 < value < inf if key.startswith("duration") else -1 <= value <= 1):
                raise InvalidInput(
                    f"the timing's {key} is {value:g}. Durations are positive factors, "
                    "and blend and jerk run from -1 to 1."
                )
        return self.scenario(scenario).plan(timing)

    def perform(
        self, gains: ArrayLike, seed: int = 0, timing: Timing | None = None, scenario: str = NOMINAL
    ) -> Performance:
        """Simulate the manoeuvre under K. `seed` decides the sensors' noise."""
        plan, body = self.plan(timing, scenario), self.scenario(scenario).body
        noise = stream(seed, "sensors")
        return self.run(self.checked(gains), plan, body, self.physics(scenario), noise)

    def run(
        self,
        gains: Matrix,
        plan: SampledManoeuvre,
        body: RobotModel,
        physics: Physics,
        noise: np.random.Generator,
    ) -> Performance:
        """Simulate any plan under K, with the drives and sensors of `body`."""
        model = self.body.dynamics
        if isinstance(physics, BulletPhysics):
            plan = plan.loaded(self.body, physics.mechanism)
        if isinstance(model, RigidBodyDynamics) and model.compensation:
            physics = CompensatedPhysics(physics, model.compensation)
        return simulate(body, [plan], physics, self.controller(gains[None]), noise)[0]

    def preview(self, gains: Array, keep_every: int = 1) -> list[Performance]:
        """Predict the nominal performance of each of a stack of gains, on the linear model."""
        physics, noise = LinearPhysics([self.model], self.body.drive.friction), stream(0, "preview")
        return simulate(
            self.body, [self.plan()], physics, self.controller(gains), noise, keep_every
        )

    def checked(self, gains: ArrayLike) -> Matrix:
        """Return gains as this task's K, or say what is wrong with them."""
        k, shape = np.asarray(gains, dtype=float), self.start_gains.shape
        if k.shape != shape or not np.isfinite(k).all():
            raise InvalidInput(
                f"K must be finite, with shape {shape} (actuators, states); got shape {k.shape}."
            )
        if self.structure.layout.tunes_observer and not (k[:, -1] == k[0, -1]).all() * k[0, -1] > 0:
            raise InvalidInput("K's last column must be the observer's bandwidth, in every row.")
        return k

    def physics(self, scenario: str = NOMINAL) -> Physics:
        """Return a scenario's bare mechanism, which differs from the model as `simulation` says."""
        return self._physics(self.scenario(scenario), self._simulator)

    def _physics(self, scenario: Scenario, simulator: str | None) -> Physics:
        drive, simulation = scenario.body.drive, scenario.simulation
        key = simulator or simulation.json(), scenario.body
        if key in self._simulators:
            return self._simulators[key]
        physics: Physics
        if simulator:
            physics = OwnPhysics(simulator, self, drive.back_emf_damping)
        elif isinstance(
            built := scenario.body.built(simulation.mass_scale, simulation.payload),
            RigidBodyDynamics,
        ):
            physics = BulletPhysics(built, drive.friction)
        else:
            physics = MatrixPhysics(built.discrete)
        return self._simulators.setdefault(key, physics)


def task_digest(record: dict[str, Any]) -> str:
    """Return a name for what a task's record says, wherever its files are."""
    spec = TaskSpec.parse(record["spec"], record["name"]).plain()
    spec["robot"]["urdf"] = record["urdf"]
    del spec["inferred"]
    return digest(spec)
