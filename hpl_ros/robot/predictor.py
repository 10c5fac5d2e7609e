"""What a learner may know of a task before it is performed: its previews and its constraints."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from hpl_ros.common.arrays import Array, Mask, Matrix, Vector
from hpl_ros.performance import Performance
from hpl_ros.requirements import MotionRequirements
from hpl_ros.robot.control.floors import DELAY_RESERVE, Floors
from hpl_ros.robot.control.stability import StabilityCheck
from hpl_ros.robot.simulation.preview import Preview
from hpl_ros.robot.spaces import Space
from hpl_ros.robot.spec.task import ManoeuvreSpec, PushSpec
from hpl_ros.robot.task import Task
from hpl_ros.robot.trajectory.manoeuvre import Manoeuvre
from hpl_ros.robot.trajectory.scenario import Scenario
from hpl_ros.trial import NOMINAL

LEAST_STEPS = 400  # of a preview, however coarse its steps might be
# Between the reference and each limit, a candidate leaves this share of the room, or else as much
# as the baseline does. It then also finishes motions that are larger than those it was tuned on.
KEPT_ROOM = 0.45
ROOM_TOLERANCE = 0.01
# The floors allow for more gain, and for more delay. A candidate must also be stable with this
# factor on all of its gains and the extra delay together, if the baseline is.
LIGHTER_PLANT = 1.45
PROBE_SIZE = 5.0  # times the friction, so that the response is nearly linear
PROBE_GROWTH = 1.04
MOST_PROBED_KNOBS = 32
TANGENT_STEP = 0.5  # of a typical knob's share of the radius
SLOW_PREVIEW_WORK = 1_500_000  # steps times gains, in all scenarios together


class RobotPredictor:
    """Implements `Predictor`.

    Args:
        scenarios: those to preview. One that is held out counts only for the requirements.
        shown: the names of those that may be shown.
        baseline: the vector that the search begins from.
        measured: the baseline's performances, by scenario, which correct the previews.
        cycling: which outputs have a limit cycle under the baseline.
    """

    def __init__(
        self,
        space: Space,
        scenarios: Sequence[Scenario],
        shown: Sequence[str],
        floors: Floors,
        requirements: MotionRequirements,
        baseline: Vector,
        measured: Mapping[str, Performance],
        cycling: Mask,
    ) -> None:
        self._cycling = cycling
        scenarios = [*scenarios, *([_friction_probe(space.task)] if cycling.any() else [])]
        self._space, self._floors, self._baseline = space, floors, baseline
        self.scenarios, self.shown = [each.name for each in scenarios], shown
        tuned = np.array([each.use == "tune" for each in scenarios])
        self.weights: Vector = tuned / tuned.sum()
        self._preview = Preview(scenarios, space.task.controller, _stride(space), True, measured)
        self._whole_room = self._distances([each.plan().reference for each in scenarios])
        task, extremes = space.task, space.task.margin_model.extremes
        check = partial(
            StabilityCheck,
            task.body,
            delay_margin=task.spec.gains.delay_margin,
            controller=task.controller,
            example=task.start_gains,
        )
        self._stability = task.stability if task.stability.costly else check(extremes)
        self._lighter = check(extremes[:1], plant_gain=LIGHTER_PLANT)
        self._needs_reserve = not task.stability.costly and bool(
            self._lighter.is_stable(space.gains(baseline[None]))[0]
        )
        steps = sum(len(each.plan().time) for each in scenarios) / _stride(space)
        self.slow = steps * (task.start_gains.size + 200) > SLOW_PREVIEW_WORK
        self.requirements, self.thin = requirements.slack, self._preview.thin

    def floors(self, xs: Matrix) -> Matrix:
        return self._floor_slack(xs, self._space.gains(xs))

    def predict(self, xs: Matrix) -> tuple[list[list[Performance] | None], Matrix]:
        gains = self._space.gains(xs)
        floors = self._floor_slack(xs, gains)
        stable = np.flatnonzero(floors[:, 0] > 0)
        predicted: list[list[Performance] | None] = [None] * len(xs)
        headroom = np.full((len(xs), len(self._space.task.body.states) + self._cycling.sum()), -1.0)
        for row, runs in zip(
            stable, self._space.runs(self._preview, xs[stable], gains[stable]), strict=True
        ):
            if runs and not any(run.aborted for run in runs):
                predicted[row] = runs
                spare = np.nan_to_num(self._room(runs) - self._least_room, nan=1)
                headroom[row] = np.append(spare.min(axis=(0, 1)), self._cycle_slack(runs))
        return predicted, np.hstack([floors, headroom])

    def _floor_slack(self, xs: Matrix, gains: Array) -> Matrix:
        """The first column is 1 for stable gains. The others are then the margins' slack."""
        task = self._space.task
        stable = self._stability.is_probably_stable(gains)
        if self._needs_reserve and stable.any():
            stable[stable] = self._lighter.is_stable(gains[stable])
        margins = (
            0
            if task.margin_model.costly and xs.shape[1] > MOST_PROBED_KNOBS
            else 4 * len(task.body.actuators) + 1
        )
        slack = np.repeat(np.where(stable, 1.0, -1.0)[:, None], 1 + margins, axis=1)
        if margins and stable.any():
            if task.margin_model.costly:
                slack[stable, 1:] = self._slack_tangent(xs[stable] - self._baseline)
            else:
                slack[stable, 1:] = self._floors.slack(gains[stable])
        return slack

    def _slack_tangent(self, steps: Matrix) -> Matrix:
        """On a large robot, extrapolate each margin from one probe each way along each knob."""
        at_baseline, up, down = self._slack_probes
        return np.asarray(at_baseline + np.maximum(steps, 0) @ up + np.maximum(-steps, 0) @ down)

    @cached_property
    def _slack_probes(self) -> tuple[Vector, Matrix, Matrix]:
        size = len(self._baseline)
        step = TANGENT_STEP * self._space.radius / np.sqrt(size)
        xs = self._baseline + step * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])
        slack = self._floors.slack(self._space.gains(xs))
        up, down = np.split((slack[1:] - slack[0]) / step, 2)
        return slack[0], up, down

    def _room(self, runs: list[Performance]) -> Array:
        """Return (scenarios, 2, states): the share of the room to each limit that is left."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return np.asarray(self._distances([run.state for run in runs]) / self._whole_room)

    def _distances(self, paths: list[Matrix]) -> Array:
        limits, columns = self._space.task.body.limits, [path.T.copy() for path in paths]
        return np.array(
            [[x.min(axis=1) - limits.low, limits.high - x.max(axis=1)] for x in columns]
        )

    def _cycle_slack(self, runs: list[Performance]) -> Vector:
        """A limit cycle is too irregular to search on, but it grows with the probe's response."""
        if not (self._cycling.any() and self._baseline_runs):
            return np.ones(self._cycling.sum())
        own, allowed = (each[-1].output_error.std(axis=0) for each in (runs, self._baseline_runs))
        return np.asarray(np.log(PROBE_GROWTH * allowed[self._cycling] / own[self._cycling]))

    @cached_property
    def _baseline_runs(self) -> list[Performance] | None:
        x = self._baseline[None]
        (runs,) = self._space.runs(self._preview, x, self._space.gains(x))
        return None if not runs or any(run.aborted for run in runs) else runs

    @cached_property
    def _least_room(self) -> Array:
        if not (runs := self._baseline_runs):
            return np.zeros(1)
        return np.asarray(np.minimum(self._room(runs) - ROOM_TOLERANCE, KEPT_ROOM))


def _friction_probe(task: Task) -> Scenario:
    """Return a hold, half of it under a steady effort like that of friction, but larger."""
    body, nominal = task.body, task.scenarios[NOMINAL]
    drive, joints = body.drive, len(body.joints)
    counts = np.abs(task.start_gains[:, :joints]) @ body.sensors.resolution
    effort = PROBE_SIZE * (drive.friction + drive.actuation @ (drive.dead_band + counts / 4))
    push = PushSpec(
        at=0,
        over=task.spec.manoeuvre.duration / 2,
        effort=dict(zip(body.inputs, effort.tolist(), strict=True)),
    )
    start = dict(zip(body.joints, nominal.plan().reference[0, :joints].tolist(), strict=True))
    spec = ManoeuvreSpec(duration=task.spec.manoeuvre.duration, start=start, pushes=[push])
    manoeuvre = Manoeuvre(body, spec, task.spec.gains.feedforward, "manoeuvre")
    return replace(nominal, name="friction probe", use="validate", manoeuvre=manoeuvre)


def _stride(space: Space) -> int:
    """Return how many control periods one step of a preview covers.

    A longer step adds delay. That must be small beside the reserve that every candidate has,
    unless it can be taken off the drives' own delay and lag. No step is longer than the reserve.
    """
    task, body = space.task, space.task.body
    reserve = DELAY_RESERVE * task.spec.gains.delay_margin / body.dt
    own = body.drive.delay + body.drive.lag.time_constant / body.dt
    longest = min(reserve, 1 + (2 * own + reserve / 2) / (1 + 2 * body.sensors.differenced))
    stride = min(int(longest + 0.05), len(task.plan().time) // LEAST_STEPS)
    return max(1, stride) if space.varies_gains else 1
