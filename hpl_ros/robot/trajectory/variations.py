"""Scenarios that are derived from a task's manoeuvre, for a task that lists none.

The joints that move are split into two groups, and so are the joints that start off their mark,
and the directions of each push. A variation multiplies each group by a factor of its own.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Array, Mask, Vector
from hpl_ros.common.schema import Schema
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.robot.spec.task import (
    ManoeuvreSpec,
    PushSpec,
    SimulationSpec,
    TaskSpec,
    Use,
    per_joint,
)
from hpl_ros.robot.trajectory.manoeuvre import Manoeuvre
from hpl_ros.robot.trajectory.reference import make_reference
from hpl_ros.robot.trajectory.scenario import Scenario

Factors = tuple[float, ...]

HOLD = "quiet hold"
HOLD_SECONDS = 30.0
MOST_HOLD_SAMPLES = 8000
# If the start cannot do a variation, these shares of its change are tried in turn.
RETREATS = (0.8, 0.6, 0.3)
# A manoeuvre with more samples times gains than this is slow to preview, and is tuned on alone.
MOST_VARIED_WORK = 400_000
MOST_KEPT_NUMBERS = 400_000  # in the reference of a derived scenario that stays in memory


class Variation(Schema):
    """How one scenario is made from the nominal one.

    Attributes:
        moves, offset, pushes: the factor on each group.
        mass: the factor on every mass.
        delay: seconds that are added to the drives' delay.
    """

    name: str
    use: Use
    moves: Factors = (1, 1)
    offset: Factors = (1, 1)
    pushes: Factors = (1, 1)
    mass: float = 1
    delay: float = 0

    def scaled(self, size: float) -> "Variation":
        parts = ("moves", "offset", "pushes")
        return self.copy(update={key: tuple(size * f for f in getattr(self, key)) for key in parts})

    def milder(self, share: float) -> "Variation":
        plant = {"mass": 1 + share * (self.mass - 1), "delay": share * self.delay}
        return self.scaled(share).copy(update=plant)


def _pattern(name: str, use: Use, size: float, signs: str, **plant: float) -> Variation:
    """`signs` has +, - or 0 for each group of the moves, the offset and the pushes."""
    moves, offset, pushes = ([{"+": 1, "-": -1, "0": 0}[s] for s in two] for two in signs.split())
    factors = {"moves": moves, "offset": offset, "pushes": pushes}
    return Variation.parse({"name": name, "use": use} | factors | plant, name).scaled(size)


def derive(
    body: RobotModel, spec: TaskSpec, start_can_do: Callable[[Variation], bool]
) -> list[Variation]:
    """Return the variations, each as large as the start can do it, if it can at all."""
    work = spec.manoeuvre.duration / body.dt * len(body.states) * len(body.actuators)
    varied: Use = "tune" if work <= MOST_VARIED_WORK else "validate"
    delay = max(spec.gains.delay_margin, spec.uncertainty.delay, body.dt)
    heavy, light = 1 + spec.uncertainty.mass, 1 - spec.uncertainty.mass
    mirrors = [_pattern("", "tune", 1, signs) for signs in ("++ ++ ++", "+- +- +-")]
    same, mirrored = (varied_manoeuvre(body, spec.manoeuvre, each) for each in mirrors)
    has_mirror = same != mirrored
    wanted = [
        # A mirror image cancels what coupling the two groups would gain in one direction.
        _pattern("crossed", varied, 1, "+- +- +-" if has_mirror else "++ -- ++"),
        _pattern("first axes, heavy", varied, 1.25, "-0 +0 +0", mass=heavy),
        _pattern("second axes, light", varied, 1.25, "0- 0+ 0+", mass=light),
        _pattern("reversed", "validate", 1, "-- ++ +-"),
        _pattern("larger", "validate", 1.4, "-+ +- --"),
        _pattern("heavy", "validate", 1, "++ -- --", mass=heavy),
        _pattern("light, delayed", "validate", 1, "-+ ++ ++", mass=light, delay=delay),
        _pattern(HOLD, "validate", 0.25, "00 ++ 00"),
    ]

    found = (
        next(filter(start_can_do, _attempts(each)), None)
        for each in wanted[-1 if spec.scenarios else 0 :]
    )
    return [each for each in found if each]


def _attempts(variation: Variation) -> Iterator[Variation]:
    yield variation
    yield from map(variation.milder, RETREATS)
    # A joint that starts at its limit can move only one way.
    forwards = variation.copy(update={"moves": tuple(map(abs, variation.moves))})
    yield from map(forwards.milder, RETREATS)


def derived_scenario(body: RobotModel, spec: TaskSpec, variation: Variation) -> Scenario:
    varied = varied_manoeuvre(body, spec.manoeuvre, variation)
    manoeuvre = Manoeuvre(body, varied, spec.gains.feedforward, "manoeuvre")
    if manoeuvre.untimed().reference.size > MOST_KEPT_NUMBERS:
        manoeuvre.forget_samples()
    mass = {"mass_scale": variation.mass * spec.simulation.mass_scale}
    if variation.name == HOLD:
        # Noise would hide a limit cycle, which friction, a dead band or an encoder's counts cause.
        body = body.varied(
            sensors=spec.sensors.copy(update={"position_noise": 0, "velocity_noise": 0})
        )
    elif variation.delay:
        body = body.varied(spec.drive.copy(update={"delay": spec.drive.delay + variation.delay}))
    simulation, known = spec.simulation.copy(update=mass), SimulationSpec(mass_scale=variation.mass)
    changed = variation.mass != 1 or bool(variation.delay) or variation.name == HOLD
    return Scenario(variation.name, variation.use, manoeuvre, body, simulation, known, changed)


def varied_manoeuvre(body: RobotModel, spec: ManoeuvreSpec, variation: Variation) -> ManoeuvreSpec:
    reference = make_reference(body, spec, "manoeuvre")
    start, joints = reference.start, body.joints
    moving = np.ptp(reference.sample(np.linspace(0, spec.duration, 50), {})[0], axis=0) > 0
    # The targets of a passive joint, or of a plant's states, may hold only together.
    separable = body.inputs == joints and set(np.flatnonzero(moving)) <= set(body.driven)
    factors = _dealt(moving, variation.moves, separable)
    offset = per_joint(spec.offset, joints, "manoeuvre.offset", 0)
    offset *= _dealt(offset != 0, variation.offset, body.inputs == joints)
    changes: dict[str, Any] = {"offset": _named(joints, offset), "start": _named(joints, start)}
    if variation.name == HOLD:
        # It begins with a short, gentle push if it has no offset to recover from.
        nudges = [
            _varied_push(body, each, (0.25, 0.25)) for each in spec.pushes[: not offset.any()]
        ]
        changes["pushes"] = [
            each.copy(update={"at": 0, "over": min(each.over, 0.1)}) for each in nudges
        ]
        return ManoeuvreSpec(duration=min(HOLD_SECONDS, MOST_HOLD_SAMPLES * body.dt)).copy(
            update=changes
        )

    def targets(points: list[Any]) -> Iterator[Any]:
        target = start
        for point in points:
            target = per_joint(point.to, joints, "manoeuvre", target)
            yield point.copy(update={"to": _named(joints, start + factors * (target - start))})

    changes["moves"], changes["waypoints"] = (
        list(targets(spec.moves)),
        list(targets(spec.waypoints)),
    )
    changes["pushes"] = [_varied_push(body, push, variation.pushes) for push in spec.pushes]
    if recording := spec.recording:
        rows, by_name = np.array(recording.rows), _named(joints, factors)
        rows = rows[0] + (rows - rows[0]) * [by_name.get(name, 1) for name in recording.columns]
        changes["recording"] = recording.copy(update={"rows": rows.tolist()})
    return spec.copy(update=changes)


def _varied_push(body: RobotModel, push: PushSpec, factors: Factors) -> PushSpec:
    if push.force:
        force = np.array(push.force)
        return push.copy(update={"force": tuple((force * _dealt(force != 0, factors)).tolist())})
    if push.effort is None:
        return push
    effort = per_joint(push.effort, body.inputs, "manoeuvre.pushes", 0)
    return push.copy(update={"effort": _named(body.inputs, effort * _dealt(effort != 0, factors))})


def _dealt(used: Mask, factors: Factors, separable: bool = True) -> Array:
    """Give the used entries the factors in turn. A single group takes the first that is not 0."""
    if used.sum() < 2 or not separable:
        return np.full(len(used), float(factors[0] or factors[1]))
    return np.take(np.array(factors, dtype=float), np.cumsum(used) - 1, mode="wrap")


def _named(names: list[str], values: Vector) -> dict[str, float]:
    return dict(zip(names, values.tolist(), strict=True))
