"""A task's requirements, as horizontal lines on the plots of its outputs and actuators."""

from collections.abc import Iterator

import numpy as np

from hpl_ros.common.arrays import Vector
from hpl_ros.common.sections import per_joint
from hpl_ros.performance import Performance
from hpl_ros.requirements import MotionRequirementsSpec
from hpl_ros.signals import Signals
from hpl_ros.step_response import FINAL_SHARE, SETTLING_BAND, MoveWindows

# From when until when, in seconds, and at what value.
Line = tuple[float, float, float]


class _Bands(MoveWindows):
    def lines(self, output: int, overshoot: float, settling: float, error: bool) -> Iterator[Line]:
        """Yield, for each move, how far it may overshoot and the band that it must then be in."""
        time = self._time
        for move, end, rest_end in self._windows:
            if move.output == output and end > move.arrival:
                target = 0.0 if error else float(self._reference[move.arrival, output])
                arrival, band = time[move.arrival], SETTLING_BAND * move.size
                yield arrival, time[end - 1], target + overshoot * move.size
                for side in (-band, band):
                    yield arrival + settling, time[rest_end - 1], target + side


class RequirementLines:
    """They hold in the scenarios that the task spells out, and so are drawn only in those."""

    def __init__(self, signals: Signals, spec: MotionRequirementsSpec, listed: list[str]) -> None:
        def limits(key: str, names: list[str]) -> Vector:
            given = getattr(spec, key)
            return per_joint({} if given is None else given, names, f"requirements.{key}", np.inf)

        self._spec, self._listed = spec, listed
        keys = ("overshoot", "settling_time", "final_error")
        self._columns = [i for i, each in enumerate(signals.state) if each.role == "output"]
        outputs = [signals.state[i].name for i in self._columns]
        self._outputs = {key: limits(key, outputs) for key in keys}
        self._peaks = limits("peak_effort", [each.name for each in signals.effort])

    def limits_output(self, column: int) -> bool:
        chosen = np.equal(self._columns, column)
        return any(np.isfinite(each[chosen]).any() for each in self._outputs.values())

    def limits_effort(self, index: int) -> bool:
        return bool(np.isfinite(self._peaks[index]))

    def of_output(self, column: int, error: bool, run: Performance) -> list[Line]:
        """Return the lines for a plot of an output or, with `error`, of its error."""
        if not self.limits_output(column):
            return []
        index = self._columns.index(column)
        moving, end = np.ptp(run.reference[:, run.signals.outputs], axis=0) > 0, run.time[-1]
        # One number for all applies only to the joints whose reference moves.
        overshoot, settling = (
            self._outputs[key][index]
            if moving[index] or not moving.any() or isinstance(getattr(self._spec, key), dict)
            else np.inf
            for key in ("overshoot", "settling_time")
        )
        target = 0.0 if error else run.reference[-1, column]
        final = self._outputs["final_error"][index]
        lines = [((1 - FINAL_SHARE) * end, end, target + side) for side in (-final, final)]
        return self._drawn([*_Bands(run).lines(index, overshoot, settling, error), *lines], run)

    def of_effort(self, index: int, run: Performance) -> list[Line]:
        peak = self._peaks[index]
        return self._drawn([(0, run.time[-1], side) for side in (-peak, peak)], run)

    def _drawn(self, lines: list[Line], run: Performance) -> list[Line]:
        stated = [line for line in lines if np.isfinite(line).all() and line[0] < line[1]]
        return stated if run.scenario in self._listed else []
