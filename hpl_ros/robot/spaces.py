"""Spaces: the maps from a learner's vector to a controller. The zero vector is the start."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from math import exp, log, sqrt

import numpy as np

from hpl_ros.common.arrays import Array, Mask, Matrix, Vector
from hpl_ros.errors import InvalidInput, UnstableGains, choices
from hpl_ros.performance import Performance
from hpl_ros.robot.control.lqr_design import LqrDesign
from hpl_ros.robot.control.parameters import ControllerParams
from hpl_ros.robot.diagnosis import why_unstable
from hpl_ros.robot.knobs import Entry, Knobs
from hpl_ros.robot.retiming import Retiming
from hpl_ros.robot.signal_scales import signal_scales
from hpl_ros.robot.simulation.preview import Preview, thinning
from hpl_ros.robot.task import Task, Timing
from hpl_ros.robot.trajectory.scenario import Scenario

RETREATS = (0.97, 0.88, 0.7, 0.5, 0.25)
# The observer's bandwidth moves in steps, so that its gain and its margins can be reused.
OBSERVER_STEP = log(2) / 6
# An i that starts at or near 0 can rise until i / p is half of p / d, or this over the duration.
FASTEST_INTEGRAL = 20.0
INTEGRAL_RANGE = 30.0


class Space(ABC):
    """What a learner searches: `start`, `bounds`, `radius`, `preview` and `feasible`.

    `labels` names each number of a vector: the task file's knobs, or else the space's entries.
    """

    varies_gains = True

    def __init__(self, task: Task, name: str, entries: list[Entry], radius: float) -> None:
        self.task, self.name = task, name
        self._knobs = Knobs(entries, getattr(task.spec.gains.knobs, name), f"gains.knobs.{name}")
        self.labels = self._knobs.labels
        self.start = np.zeros(len(self.labels))
        self.bounds = (self._knobs.low, self._knobs.high)
        self.radius = radius * self._knobs.breadth

    @abstractmethod
    def gains(self, xs: Matrix) -> Array:
        """Return (rows, actuators, states): K for each row, or NaN where there is none."""

    def controller(self, x: Vector) -> ControllerParams:
        return ControllerParams(self.gains(x[None])[0] if x.any() else self.task.start_gains)

    def scenarios(self) -> list[Scenario]:
        """Return the scenarios that a study of this space uses."""
        derived = self.task.derived.values() if self.varies_gains else ()
        return [*self.task.scenarios.values(), *derived]

    def feasible(self, xs: Matrix) -> Mask:
        """Return which rows may be performed: they are stable, and keep the floors."""
        return np.array([not self.task.objection(k) for k in self.gains(xs)], dtype=bool)

    def plausible(self, xs: Matrix) -> Mask:
        """Return a fast estimate of `feasible`, for `proved` to settle."""
        return self._plausible(self.gains(xs))

    def _plausible(self, gains: Array) -> Mask:
        passed = self.task.stability.is_probably_stable(gains)
        if passed.any() and not self.task.margin_model.costly:
            passed[passed] = self.task.floors.probably_keep(gains[passed])
        return passed

    def proved(self, x: Vector) -> Vector:
        """Return a plausible x, drawn back towards the start if it is not feasible after all."""
        if not x.any() or self.feasible(x[None])[0] or not self.plausible(x[None])[0]:
            return x
        points = (share * x for share in RETREATS)
        return next((point for point in points if self.feasible(point[None])[0]), self.start)

    def preview(self, xs: Matrix) -> list[Performance | None]:
        """Predict each row's performance; None if it is not plausible or would breach a limit."""
        gains, keep = self.gains(xs), thinning(len(self.task.plan().time))
        passed = self._plausible(gains)
        return _among(passed, self.task.preview(gains[passed], keep) if passed.any() else [])

    def runs(
        self, preview: Preview, xs: Matrix, gains: Array
    ) -> Sequence[list[Performance] | None]:
        """Return each row's performance in each scenario of a preview, given its K."""
        return preview(gains)


def _among(passed: Mask, runs: list[Performance]) -> list[Performance | None]:
    """Put the runs in the places of the rows that passed, but for those that aborted."""
    predicted: list[Performance | None] = [None] * len(passed)
    for row, run in zip(np.flatnonzero(passed), runs, strict=True):
        predicted[row] = None if run.aborted else run
    return predicted


class FeedbackSpace(Space):
    """A space of gains. If the observer's bandwidth is tuned, it is the last entry."""

    def __init__(self, task: Task, name: str, entries: list[Entry], radius: float) -> None:
        self._layout, self._count = task.structure.layout, len(entries)
        self._start = task.start_gains[:, : self._layout.integrals.stop]
        observer = [Entry("observer", log(8))] * self._layout.tunes_observer
        super().__init__(task, name, entries + observer, radius)

    @abstractmethod
    def _feedback(self, entries: Matrix) -> Array:
        """Return the gains on the states and the integrals, for each row of entries."""

    def gains(self, xs: Matrix) -> Array:
        entries = self._knobs.entries(xs)
        steps = np.rint(entries[:, self._count :].sum(axis=1) / OBSERVER_STEP)
        bandwidths = self.task.structure.bandwidth * np.exp(OBSERVER_STEP * steps)
        return self._layout.with_bandwidths(self._feedback(entries[:, : self._count]), bandwidths)


class WeightSpace(FeedbackSpace):
    """`qr`: the logarithm of each diagonal entry of Q and R, relative to the start's. 0 stays 0.

    A start that is given as gains is the LQR of the weights that resemble it, plus a remainder.
    Each row's remainder grows and shrinks with that row's LQR gains: on positions, on speeds and
    on integrals.
    """

    def __init__(self, task: Task) -> None:
        body, layout = task.body, task.structure.layout
        self._design = design = LqrDesign(body, task.model.models[0], task.spec.gains)
        self._parts = [min(len(body.joints), layout.states), layout.states]
        self._remainder: Matrix | None = None
        if design.weights is None:
            start = task.start_gains[:, : layout.integrals.stop]
            self._weights = design.matching_weights(start, signal_scales(task)[1])
            nearest = design.gains(self._weights[None])
            self._remainder = (start - nearest[0]) / self._strength(nearest)[0]
        else:
            self._weights = design.weights
        parts = {
            "position": body.joints,
            "velocity": body.joints[: len(body.states) - len(body.joints)],
            "integral": [body.states[i] for i in layout.integrated],
            "effort": body.actuators,
        }
        labels = [f"{part}.{name}" for part in parts for name in parts[part]]
        self._weighed = np.flatnonzero(self._weights)
        entries = [Entry(labels[i], log(30)) for i in self._weighed]
        super().__init__(task, "qr", entries, radius=1.5 * sqrt(len(entries)))

    def weights(self, xs: Matrix) -> Matrix:
        """Return Q's diagonal and then R's, for each row."""
        return self._scaled(self._knobs.entries(xs)[:, : self._count])

    def named_weights(self, xs: Matrix) -> list[tuple[str, str, list[float]]]:
        """Return "Q" or "R", the name, and each row's value, for each weight that is not 0."""
        body = self.task.body
        names = [("Q", name) for name in body.states + self.task.columns[self._layout.integrals]]
        names += [("R", name) for name in body.actuators]
        values = self.weights(xs).T.tolist()
        return [(*names[i], values[i]) for i in self._weighed]

    def _scaled(self, entries: Matrix) -> Matrix:
        weights = np.tile(self._weights, (len(entries), 1))
        weights[:, self._weighed] *= np.exp(entries)
        return weights

    def _feedback(self, entries: Matrix) -> Array:
        gains = self._design.gains(self._scaled(entries))
        if self._remainder is not None:
            gains += self._remainder * self._strength(gains)
        return gains

    def _strength(self, gains: Array) -> Array:
        """Return, in each entry of a stack, the norm of its part of its row."""
        parts = np.split(gains, self._parts, axis=2)
        norms = [np.linalg.norm(part, axis=2, keepdims=True) + 0 * part for part in parts]
        return np.asarray(np.maximum(np.concatenate(norms, axis=2), 1e-12))


class GainSpace(FeedbackSpace):
    """`k`: every entry of K, whitened so that equal steps change the effort about equally.

    K = K0 + diag(s) X C^(-1/2), where X is the vector as a matrix, C the covariance of the state
    under K0, and s each actuator's RMS effort under C. A row of X of length 1 is thus as large a
    change as that row of K0 itself. With knobs, only the diagonal of C is used. A position that
    does not matter gets no gain.
    """

    def __init__(self, task: Task) -> None:
        covariance, effort, self._kept = signal_scales(task)
        # Whitening the correlation keeps each entry nearest to the gain that it is named after.
        deviation = np.sqrt(covariance.diagonal())
        values, axes = np.linalg.eigh(covariance / np.outer(deviation, deviation))
        self._whiten = (axes / np.sqrt(values)) @ axes.T / deviation
        if task.spec.gains.knobs.k:
            # A knob moves only the gains that it names, so the columns must not be mixed.
            self._whiten = np.diag(1 / deviation)
        self._effort = effort[:, None]
        rows, columns = task.body.actuators, [task.columns[i] for i in self._kept]
        entries = [
            Entry(f"{row}.{column}", 3.0, factor=False) for row in rows for column in columns
        ]
        super().__init__(task, "k", entries, radius=sqrt(len(rows)))

    def _feedback(self, entries: Matrix) -> Array:
        steps = entries.reshape(len(entries), len(self._start), len(self._kept))
        gains = np.repeat(self._start[None], len(entries), axis=0)
        gains[:, :, self._kept] += self._effort * steps @ self._whiten
        return gains


class PidSpace(FeedbackSpace):
    """`pd` and `pid`: the logarithm of each joint's p, d and i, relative to the start's.

    Where the start also couples the joints, a coupling is scaled by the geometric mean of its two
    joints' factors. That keeps a symmetric, positive K so, and the zero vector the start.
    A p or a d of 0 stays 0. An i of 0, or nearly 0, can rise.
    """

    def __init__(self, task: Task, name: str) -> None:
        body, layout = task.body, task.structure.layout
        self._columns = {term: at for term, at in layout.pid_entries().items() if term in name}
        if "i" in name and "i" not in self._columns:
            raise InvalidInput(
                "The pid space needs an integral on each joint. In the task file, start from "
                "gains.pid or write 'space: pid'."
            )
        rows = np.arange(len(body.actuators))
        own = {term: task.start_gains[rows, at] for term, at in self._columns.items()}
        holds = (own["p"] > 0) | np.isin(self._columns["p"], body.ignorable)
        if not holds.all() or any((gains < 0).any() for gains in own.values()):
            raise InvalidInput(
                f"The {name} space needs a start with a positive p on each actuator's own joint, "
                f"and no negative gain there. Give gains.{name}, or use space:=qr."
            )
        with np.errstate(divide="ignore", invalid="ignore"):
            corner = np.nan_to_num(own["p"] / own.get("d", 0) / 2, posinf=np.inf)
        highest = own["p"] * np.minimum(corner, FASTEST_INTEGRAL / task.spec.manoeuvre.duration)
        self._boost = np.maximum(highest / INTEGRAL_RANGE - own.get("i", np.inf), 0)
        self._tuned = np.array([own[term] + (term == "i") * self._boost > 0 for term in own])
        entries = [
            Entry(f"{term}.{actuator}", log(INTEGRAL_RANGE if term == "i" else 10))
            for term, tuned in zip(own, self._tuned, strict=True)
            for actuator in compress(body.actuators, tuned)
        ]
        edges = [0, min(len(body.joints), layout.states), layout.states, layout.integrals.stop]
        self._parts = dict(zip("pdi", map(slice, edges, edges[1:]), strict=True))
        super().__init__(task, name, entries, radius=0.8 * sqrt(len(entries)))

    def _feedback(self, entries: Matrix) -> Array:
        logs = np.zeros((len(entries), *self._tuned.shape))
        logs[:, self._tuned] = entries
        by_row, by_column = np.zeros((2, len(entries), *self._start.shape))
        for (term, columns), own in zip(self._columns.items(), logs.swapaxes(0, 1), strict=True):
            by_row[:, :, self._parts[term]] = by_column[:, :, self._parts[term]] = own[:, :, None]
            by_column[:, :, columns] = own[:, None]
            by_row[:, np.arange(len(columns)), columns] = own
        gains: Array = self._start * np.exp((by_row + by_column) / 2)
        if "i" in self._columns:
            rise = self._boost * np.expm1(np.maximum(logs[:, -1], 0))
            gains[:, np.arange(len(self._start)), self._columns["i"]] += rise
        return gains


class MotionSpace(Space):
    """`motion`: the manoeuvre's timing, under the starting gains. Its duration stays as it is."""

    varies_gains = False

    def __init__(self, task: Task) -> None:
        shapes = {"blend": Entry("blend", 0.5, False), "jerk": Entry("jerk", 1.0, False)}
        keys = task.manoeuvre.trajectory.timings
        if not keys:
            raise InvalidInput(
                "The motion space retimes smooth motions, and this manoeuvre has none. "
                "Give a move an 'over', or use waypoints or a recording."
            )
        self._entries = [shapes.get(key, Entry(key, log(2))) for key in keys]
        self._retiming = Retiming(task)
        radius = 0.5 * sqrt(sum(entry.span**2 for entry in self._entries))
        super().__init__(task, "motion", self._entries, radius)

    def gains(self, xs: Matrix) -> Array:
        return np.repeat(self.task.start_gains[None], len(xs), axis=0)

    def timing(self, x: Vector) -> Timing:
        values = self._knobs.entries(x[None])[0].tolist()
        return {
            entry.label: exp(value) if entry.factor else min(max(value, -1.0), 1.0)
            for entry, value in zip(self._entries, values, strict=True)
        }

    def controller(self, x: Vector) -> ControllerParams:
        return ControllerParams(self.task.start_gains, self.timing(x) if x.any() else {})

    def feasible(self, xs: Matrix) -> Mask:
        """Return which rows end in time, within the limits of position, speed and effort."""
        return np.array([bool(self._retiming.sketch(self.timing(x))) for x in xs], dtype=bool)

    plausible = feasible

    def preview(self, xs: Matrix) -> list[Performance | None]:
        sketches = [self._retiming.sketch(self.timing(x)) for x in xs]
        passed = np.array([bool(sketch) for sketch in sketches], dtype=bool)
        kept = [sketch for sketch in sketches if sketch]
        return _among(passed, self._retiming.preview(kept) if kept else [])

    def runs(
        self, preview: Preview, xs: Matrix, gains: Array
    ) -> Sequence[list[Performance] | None]:
        """Only the nominal manoeuvre can be retimed in a preview, so it stands for the others."""
        return [
            [preview.thin(run)] * len(preview.names) if run else None for run in self.preview(xs)
        ]


SPACES: dict[str, Callable[[Task], Space]] = {
    "qr": WeightSpace,
    "k": GainSpace,
    "pd": partial(PidSpace, name="pd"),
    "pid": partial(PidSpace, name="pid"),
    "motion": MotionSpace,
}


def make_space(task: Task, name: str | None = None, check_start: bool = True) -> Space:
    """Return the named space, or the task's default. A stored study skips `check_start`."""
    name = name or task.spec.gains.space
    if name not in SPACES:
        raise InvalidInput(f"There is no space '{name}'. {choices(name, SPACES)}")
    if check_start and not task.stability.is_stable(task.start_gains[None])[0]:
        raise UnstableGains(why_unstable(task))
    return SPACES[name](task)
