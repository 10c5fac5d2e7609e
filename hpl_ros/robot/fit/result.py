"""A fit's result: the keys that it changes in a task, and what it could not determine."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from hpl_ros.common.arrays import Array, Vector
from hpl_ros.errors import InvalidInput
from hpl_ros.robot.draft.numbers import rounded
from hpl_ros.robot.draft.pose import balanced
from hpl_ros.robot.draft.warnings import OFF_BALANCE
from hpl_ros.robot.fit.data import Segment
from hpl_ros.robot.fit.estimate import ParameterEstimate, estimate
from hpl_ros.robot.fit.mismatch import is_fittable
from hpl_ros.robot.fit.parameters import Plant
from hpl_ros.robot.fit.prediction import PredictionWindow, predictions, typical_errors
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.robot.model.urdf_rewrite import with_inertials
from hpl_ros.robot.model.validation import imbalance
from hpl_ros.robot.spec.task import TaskSpec
from hpl_ros.robot.task import Task

DIGITS = 4
# A quantity is determined if its standard deviation is below the first share of the prior's, and
# below either the second share of its value or, since it may be zero, the third of the prior's.
PRIOR_SHARE = 0.4
VALUE_SHARE = 0.15
NEGLIGIBLE_SHARE = 0.05
SPREAD_DEVIATIONS = 3
# A robot also changes from day to day, so the scenarios' masses always vary by the first.
MASS_SPREADS = (0.1, 0.6)
# The fitted model must predict the held-out data at least about as well as the task's own.
MOST_ERROR_RATIO = 1.25


class Quantity(NamedTuple):
    """One number before and after the fit, with its standard deviation."""

    kind: str
    subject: str
    before: float
    after: float
    deviation: float
    determined: bool


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model.

    Attributes:
        changes: the task file's new keys, by section.
        before, after: the held-out data, as the task's model and the fitted one predict them.
        notes: what was assumed, and what the data could not determine.
    """

    changes: dict[str, dict[str, Any]]
    quantities: list[Quantity]
    before: list[PredictionWindow]
    after: list[PredictionWindow]
    notes: list[str]


def fit_task(task: Task, segments: Sequence[Segment], as_sent: bool = False) -> Fit:
    """Fit a task's model, and test it on the held-out samples. `as_sent` is as in `estimate`.

    Raises:
        InvalidInput: the data cannot be fitted, or the fit predicts worse than the task does.
    """
    found = estimate(task.body, task.spec.robot.payload, segments, as_sent)
    changes, quantities = _changes(task, found), list(_quantities(task.body, found))
    plain = task.spec.plain()
    spec = TaskSpec.parse(plain | {k: plain[k] | changes[k] for k in changes}, "the fitted task")
    assert task.urdf
    fitted = RobotModel(spec, with_inertials(task.urdf, spec.robot.inertials))
    before, after = (predictions(each, segments, found.cancels) for each in (task.body, fitted))
    if not after:
        raise InvalidInput("the recording is too broken up to test a fit on. Record for longer.")
    moved = ~np.isin(task.body.joints, found.still)
    errors = [typical_errors(each)[moved] for each in (before, after)]
    speed = np.vstack([each.measured for each in after]).std(axis=0)[moved]
    if not (errors[1] / speed).sum() <= max(MOST_ERROR_RATIO * (errors[0] / speed).sum(), 0.05):
        raise InvalidInput(
            "the fitted model predicts the held-out data worse than the task's own, so nothing "
            "was written. Check the efforts' units and signs, and the joints' zeros."
        )
    notes, start = _notes(found, quantities), task.manoeuvre.trajectory.start
    if imbalance(fitted, start, "", OFF_BALANCE) and not spec.manoeuvre.recording:
        pose = balanced(fitted, start).tolist()
        changes["manoeuvre"] = {"start": dict(zip(fitted.joints, pose, strict=True))}
        notes.append("The robot balances a little off manoeuvre.start, which was moved to there.")
    return Fit(changes, quantities, before, after, notes)


def require_fittable(task: Task) -> None:
    if not is_fittable(task):
        raise InvalidInput(
            f"The task '{task.name}' is {'a balancer' if task.urdf else 'given as matrices'}. "
            "Only a robot with a URDF and a fixed base can be fitted."
        )


def _changes(task: Task, found: ParameterEstimate) -> dict[str, dict[str, Any]]:
    body, plant, upper = task.body, found.plant, np.triu_indices(3)

    def numbers(values: Array) -> list[float]:
        # Round-off would otherwise be written out in full.
        least = 1e-6 * np.abs(values).max()
        return [rounded(value, DIGITS) if abs(value) > least else 0.0 for value in values]

    def named(names: list[str], values: Vector) -> dict[str, float]:
        return dict(zip(names, numbers(values), strict=True))

    cancelled = plant.mass * (1 - plant.uncancelled)
    inertials = {
        name: {
            "mass": rounded(plant.mass[i], DIGITS),
            "centre": numbers(plant.centre[i]),
            "inertia": numbers(plant.inertia[i][upper]),
        }
        | ({"cancelled": rounded(cancelled[i], DIGITS)} if found.cancels else {})
        for i, name in enumerate(found.links)
        if plant.mass[i]
    }
    drive = {
        "inertia": named(body.joints, plant.rotor),
        "damping": named(body.joints, plant.damping),
        "friction": named(body.joints, plant.friction),
        "lag": round(plant.lag, 5),
        "delay": round(plant.delay, 7),
    }
    changes: dict[str, dict[str, Any]] = {"robot": {"inertials": inertials}, "drive": drive}
    if (plant.gain != found.prior.stated.gain).any():
        drive["gain"] = named(body.actuators, plant.gain)
        # The limits are on the commands, and a fitted gain must not move them.
        limits = zip(body.actuators, body.limits.effort.tolist(), strict=True)
        changes["limits"] = {"effort": {name: limit for name, limit in limits if limit < np.inf}}
    return changes | {"uncertainty": _uncertainty(body, found)}


def _uncertainty(body: RobotModel, found: ParameterEstimate) -> dict[str, float]:
    """Return how far the scenarios should vary the masses and the delay."""

    def inertia_per_command(plant: Plant) -> Vector:
        return np.log(found.inertias(plant)[body.driven] / plant.gain)

    mass = SPREAD_DEVIATIONS * found.deviation(inertia_per_command)[0].max()
    latency = SPREAD_DEVIATIONS * found.deviation(_latency)[0][0]
    return {"mass": rounded(np.clip(mass, *MASS_SPREADS), 2), "delay": round(float(latency), 4)}


def _latency(plant: Plant) -> Vector:
    return np.array([plant.lag + plant.delay])


def _quantities(body: RobotModel, found: ParameterEstimate) -> Iterator[Quantity]:
    kinds: dict[str, tuple[list[str], Callable[[Plant], Array]]] = {
        "mass": (found.links, attrgetter("mass")),
        "whole inertia": (body.joints, found.inertias),
        "rotor inertia": (body.actuators, lambda plant: plant.rotor[body.driven]),
        "damping": (body.joints, attrgetter("damping")),
        "friction": (body.joints, attrgetter("friction")),
        "gain": (body.actuators, attrgetter("gain")),
        "lag": ([""], lambda plant: np.array([plant.lag])),
        "delay": ([""], lambda plant: np.array([plant.delay])),
        "lag + delay": ([""], _latency),
    }
    for kind, (subjects, quantity) in kinds.items():
        values = (quantity(found.prior.stated), quantity(found.plant), *found.deviation(quantity))
        for subject, before, after, left, prior in zip(subjects, *values, strict=True):
            if prior:
                most = np.clip(VALUE_SHARE * after, NEGLIGIBLE_SHARE * prior, PRIOR_SHARE * prior)
                yield Quantity(kind, subject, before, after, left, left < most)


def _notes(found: ParameterEstimate, quantities: list[Quantity]) -> list[str]:
    notes = []
    if found.still:
        notes.append(f"{', '.join(found.still)} did not move. Record a motion of every joint.")
    unknown = [each for each in quantities if not each.determined]
    parts = []
    for kind in dict.fromkeys(each.kind for each in unknown):
        subjects = ", ".join(each.subject for each in unknown if each.kind == kind)
        parts.append(f"the {kind}{' of ' * bool(subjects)}{subjects}")
    if parts:
        notes.append(
            f"The data could not determine {'; '.join(parts)}. They show at most combinations of "
            "these, so each stays as near to the task's value as those allow."
        )
    if found.cancels:
        notes.append(
            "The efforts leave out gravity, which the robot cancels by itself. Each link's "
            "`cancelled` is the mass that it seems to assume."
        )
    return notes
