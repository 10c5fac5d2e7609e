"""The requirements on a motion: their values in a performance, and how far each is met."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from hpl_ros.common.arrays import Array, Mask, Matrix, Vector
from hpl_ros.common.sections import PerJoint, Section, per_joint
from hpl_ros.performance import Performance
from hpl_ros.problem import RequirementResult
from hpl_ros.signals import Signals
from hpl_ros.step_response import SETTLING_BAND, TIME_DECIMALS, MoveWindows

# A slack is a share of the limit, or of this if the limit is smaller.
LEAST_SCALES = {
    "overshoot": 0.005,
    "settling_time": 0.05,
    "final_error": 1e-6,
    "peak_effort": 1e-6,
    "saturation": 0.05,
}
FULL_SLACK = 1.0  # of a value of 0, and of a requirement that does not apply in a scenario
LARGEST_SLACK = 30.0  # of either sign; the value is then about 5e12 times the limit
RELAXED_ROOM = 1.1  # a limit that the baseline misses becomes its value times this
SEEK_SLACK = 0.12  # a search for a baseline aims this far inside each limit
NO_OVERSHOOT = 0.001  # what a limit of 0 means, since noise alone passes a target
TIME_CONSTANTS_TO_SETTLE = -np.log(SETTLING_BAND)  # of a first-order response
AT_LIMIT = 1 - 1e-6  # a command at this share of its limit is saturated


class MotionRequirementsSpec(Section):
    """The greatest values that the result may have: one for all signals, or some by name."""

    overshoot: PerJoint | None = None
    settling_time: PerJoint | None = None
    final_error: PerJoint | None = None
    peak_effort: PerJoint | None = None
    saturation: PerJoint | None = None


@dataclass(frozen=True)
class _Limit:
    """One requirement on one output or actuator, which is in this `column` of its array."""

    key: str
    subject: str
    column: int
    limit: float
    unit: str


class _Values(NamedTuple):
    """Each is (runs, requirements). A requirement that does not apply has the value -inf.

    Attributes:
        judged: on the same side of the limit as `measured`, but fit for a search. Settling time
            is made continuous. An effort that never saturates counts as a negative time, the
            further it is from saturating. A peak that clipping keeps within its limit counts as 0.
        lower_bound: whether the true value is above `measured`, since a move never settled.
    """

    measured: Matrix
    judged: Matrix
    lower_bound: Mask


class MotionRequirements:
    """Overshoot, settling time, final error, peak effort and saturation, in the listed scenarios.

    One number for overshoot or settling time applies to the outputs whose reference moves.
    In a scenario where none moves, it applies to those that move in another, or else to all.

    Args:
        effort_limits: (efforts,) where each saturates.
        moving: for each listed scenario, (outputs,) which references move.
    """

    def __init__(
        self,
        spec: MotionRequirementsSpec,
        signals: Signals,
        effort_limits: Vector,
        moving: Mapping[str, Mask],
    ) -> None:
        self._spec, self._effort_limits, self._moving = spec, effort_limits, moving
        self._limits: list[_Limit] = []
        self._relaxed: dict[str, Vector] = {}
        outputs = tuple(each for each in signals.state if each.role == "output")
        for key in LEAST_SCALES:
            given = getattr(spec, key)
            subjects = signals.effort if key in ("peak_effort", "saturation") else outputs
            names, units = [each.name for each in subjects], [each.unit for each in subjects]
            stated = {} if given is None else given
            limits = per_joint(stated, names, f"requirements.{key}", np.inf, "non-negative")
            if key == "overshoot":
                limits = np.where(limits == 0, NO_OVERSHOOT, limits)
            for i in np.flatnonzero(np.isfinite(limits)).tolist():
                unit = {"overshoot": "", "settling_time": "s", "saturation": "s"}.get(key, units[i])
                self._limits.append(_Limit(key, names[i], i, float(limits[i]), unit))
        self._stated = np.array([each.limit for each in self._limits])
        self._scales = np.maximum(self._stated, [LEAST_SCALES[each.key] for each in self._limits])

    def __len__(self) -> int:
        return len(self._limits)

    def relax(self, reached: Mapping[str, Performance], room: float) -> None:
        """Raise each limit that these performances miss to at least their value, times `room`."""
        for name, run in reached.items():
            values = self._values([run]).judged[0]
            raised = np.where(values > self._stated, room * values, self._stated)
            self._relaxed[name] = np.maximum(raised, self._relaxed.get(name, self._stated))

    def slack(self, runs: Sequence[Performance]) -> Matrix:
        """Return (runs, requirements): asinh((limit - value) / limit), negative for a miss.

        Every slack is finite, since a learner takes differences of them.
        """
        rows = [np.empty((0, len(self)))]
        for (name, _), group in groupby(runs, lambda run: (run.scenario, len(run.time))):
            alike = list(group)
            if len(self) and name in self._moving:
                rows.append(self._slack(alike, self._relaxed.get(name, self._stated)))
            else:
                rows.append(np.full((len(alike), len(self)), FULL_SLACK))
        return np.fmax(np.vstack(rows), -LARGEST_SLACK).clip(max=LARGEST_SLACK)

    def miss(self, run: Performance) -> str | None:
        """Return which limits a performance is beyond, even as they have been relaxed."""
        beyond = np.flatnonzero(self.slack([run])[0] < 0)
        if not beyond.size:
            return None
        results = self._results([run])
        relaxed = self._relaxed.get(run.scenario, self._stated) > self._stated
        return "; ".join(
            str(results[i]) + ", which is worse than the baseline" * bool(relaxed[i])
            for i in beyond.tolist()
        )

    def results(self, runs: Sequence[Performance]) -> list[RequirementResult]:
        """Return each requirement's worst value among some scenarios, and whether it is met."""
        return list(self._results(runs).values()) if len(self) else []

    def _results(self, runs: Sequence[Performance]) -> dict[int, RequirementResult]:
        measured, judged, lower_bound = np.hstack([self._values([run]) for run in runs])
        finished, results = not any(run.aborted for run in runs), {}
        for i, each in enumerate(self._limits):
            kept = judged[:, i] <= each.limit
            worst = np.lexsort((measured[:, i], ~kept))[-1]
            if (value := float(measured[worst, i])) != -np.inf:
                results[i] = RequirementResult(
                    each.key,
                    each.subject,
                    each.limit,
                    value,
                    each.unit,
                    finished and bool(kept.all()),
                    runs[worst].scenario,
                    lower_bound=bool(lower_bound[worst, i]),
                )
        return results

    def _slack(self, runs: list[Performance], limits: Vector) -> Matrix:
        values = self._values(runs).judged
        with np.errstate(over="ignore", invalid="ignore"):
            slack = np.arcsinh((limits - values) / self._scales)
        # Nothing is better than 0, so that leaves room even under a limit near 0.
        return np.where((values == 0) | (values == -np.inf), FULL_SLACK, slack)

    def _values(self, runs: list[Performance]) -> _Values:
        """Measure equally long runs of one scenario."""
        first, limits = runs[0], self._effort_limits
        error = np.nan_to_num(np.array([run.output_error for run in runs]))
        effort = np.nan_to_num(np.abs([run.effort for run in runs]))
        windows, peak = MoveWindows(first), effort.max(axis=1)
        response = windows.response(error)
        period = float(first.time[-1]) / max(len(first.time) - 1, 1)
        saturated = period * np.sum(effort >= AT_LIMIT * limits, axis=1)
        found: dict[str, Array] = {
            "overshoot": response.overshoot,
            "settling_time": response.settling_time,
            "final_error": response.final_error,
            "peak_effort": peak,
            "saturation": saturated.round(TIME_DECIMALS),
        }
        measured, judged = np.full((2, len(runs), len(self)), -np.inf)
        lower_bound = np.zeros(measured.shape, bool)
        for place, each in enumerate(self._limits):
            if not self._applies(each, first.scenario):
                continue
            i = each.column
            measured[:, place] = value = found[each.key][:, i]
            if each.key == "settling_time":
                excess, late = windows.lateness(error, i, each.limit)
                share = np.maximum(excess / TIME_CONSTANTS_TO_SETTLE, -1)
                value = each.limit + self._scales[place] * share + late
                lower_bound[:, place] = ~response.settled[:, i]
            elif each.key == "saturation":
                # Under a limit of 0 s, the slack is then the share of the effort that is spare.
                value = value - (value == 0) * self._scales[place] * (1 - peak[:, i] / limits[i])
            elif each.key == "peak_effort" and each.limit >= limits[i]:
                value = value * (value > each.limit)
            judged[:, place] = value
        return _Values(measured, judged, lower_bound)

    def _applies(self, each: _Limit, scenario: str) -> bool:
        by_name = isinstance(getattr(self._spec, each.key), dict)
        if by_name or each.key not in ("overshoot", "settling_time"):
            return True
        moving = self._moving[scenario]
        moving = moving if moving.any() else np.any([*self._moving.values()], axis=0)
        return bool(moving[each.column] or not moving.any())
