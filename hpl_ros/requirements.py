"""The requirements on a motion: their values in a performance, and how far each is met."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from hpl_ros.common.arrays import Array, Mask, Matrix, Vector
from hpl_ros.common.sections import PerJoint, Section, per_joint
from hpl_ros.performance import Performance
from hpl_ros.problem import RequirementResult
from hpl_ros.signals import Signals
from hpl_ros.step_response import MoveWindows

# A slack is a share of the limit, or of this if the limit is smaller.
LEAST_SCALES = {
    "overshoot": 0.01,
    "settling_time": 0.05,
    "final_error": 1e-6,
    "peak_effort": 1e-6,
    "saturation": 0.05,
}
UNCONSTRAINED = 1.0  # the slack of a requirement that does not apply in a scenario
LARGEST_SLACK = 30.0  # of either sign; the value is then about 5e12 times the limit
RELAXED_ROOM = 1.1  # a limit that the baseline misses becomes its value times this
SEEK_SLACK = 0.12  # a search for a baseline aims this far inside each limit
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


class MotionRequirements:
    """Overshoot, settling time, final error, peak effort and saturation, in the listed scenarios.

    One number for overshoot or settling time applies to the outputs whose reference moves.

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
            for i in np.flatnonzero(np.isfinite(limits)).tolist():
                unit = {"overshoot": "", "settling_time": "s", "saturation": "s"}.get(key, units[i])
                self._limits.append(_Limit(key, names[i], i, float(limits[i]), unit))
        self._stated = np.array([each.limit for each in self._limits])
        self._scales = np.maximum(self._stated, [LEAST_SCALES[each.key] for each in self._limits])

    def __len__(self) -> int:
        return len(self._limits)

    def relax(self, reached: Mapping[str, Performance], room: float) -> None:
        """Raise each limit that these performances miss to their value, times `room`."""
        for name, run in reached.items():
            values = self._values([run])[0]
            self._relaxed[name] = np.where(values > self._stated, room * values, self._stated)

    def slack(self, runs: Sequence[Performance]) -> Matrix:
        """Return (runs, requirements): asinh((limit - value) / limit), negative for a miss.

        Every slack is finite, since a learner takes differences of them.
        """
        rows = [np.empty((0, len(self)))]
        for (name, _), group in groupby(runs, lambda run: (run.scenario, len(run.time))):
            alike = list(group)
            if len(self) and name in self._moving:
                limits = self._relaxed.get(name, self._stated)
                with np.errstate(over="ignore", invalid="ignore"):
                    values = self._values(alike)
                    slack = np.arcsinh((limits - values) / self._scales)
                rows.append(np.where(values == -np.inf, UNCONSTRAINED, slack))
            else:
                rows.append(np.full((len(alike), len(self)), UNCONSTRAINED))
        return np.fmax(np.vstack(rows), -LARGEST_SLACK).clip(max=LARGEST_SLACK)

    def results(self, runs: Sequence[Performance]) -> list[RequirementResult]:
        """Return each requirement's worst value among some scenarios, and whether it is met."""
        if not len(self):
            return []
        values = np.array([self._values([run])[0] for run in runs])
        results = []
        for each, column in zip(self._limits, values.T, strict=True):
            if (value := float(column.max())) > -np.inf:
                worst, met = runs[int(column.argmax())], value <= each.limit
                met &= not any(run.aborted for run in runs)
                shown = self._values([worst], as_measured=True)[0][self._limits.index(each)]
                results.append(
                    RequirementResult(
                        each.key,
                        each.subject,
                        each.limit,
                        float(shown),
                        each.unit,
                        met,
                        worst.scenario,
                        lower_bound=bool(value > shown),
                    )
                )
        return results

    def _values(self, runs: list[Performance], as_measured: bool = False) -> Matrix:
        """Return (runs, requirements), for equally long runs of one scenario.

        A search needs a slope where the measured value has none. So unless `as_measured`, a move
        that never settles counts as later the further off it is, and an effort that never
        saturates counts as a negative time, the further it is from its limit.
        A requirement that does not apply in the scenario has the value -inf.
        """
        first, limits = runs[0], self._effort_limits
        error = np.nan_to_num(np.array([run.output_error for run in runs]))
        effort = np.nan_to_num(np.abs([run.effort for run in runs]))
        response, peak = MoveWindows(first).response(error), effort.max(axis=1)
        period = float(first.time[-1]) / max(len(first.time) - 1, 1)
        saturation = period * np.sum(effort >= AT_LIMIT * limits, axis=1)
        if not as_measured:
            saturation = saturation - (saturation == 0) * (1 - peak / limits)
        found: dict[str, Array] = {
            "overshoot": response.overshoot,
            "settling_time": response.settling_time,
            "final_error": response.final_error,
            "peak_effort": peak,
            "saturation": saturation,
        }
        moving, values = self._moving[first.scenario], []
        for each in self._limits:
            value, i = found[each.key][:, each.column], each.column
            if each.key == "settling_time" and not as_measured:
                spread = np.abs(error[:, :, i]).mean(axis=1) / (
                    np.abs(error[:, :, i]).max(axis=1) + 1e-12
                )
                value = np.where(
                    response.settled[:, i], value, np.maximum(value, each.limit) * (1.1 + spread)
                )
            for_all = not isinstance(getattr(self._spec, each.key), dict)
            if (
                each.key in ("overshoot", "settling_time")
                and for_all
                and moving.any()
                and not moving[i]
            ):
                value = np.full(len(runs), -np.inf)
            values.append(value)
        return np.reshape(values, (len(self), len(runs))).T
