"""A few metrics of a performance, for people to read. Less of each is better."""

from dataclasses import dataclass

import numpy as np

from hpl_ros.common.arrays import Vector, rms
from hpl_ros.performance import Performance
from hpl_ros.step_response import step_response


@dataclass(frozen=True)
class Metric:
    """`lower_bound` says that the true value is greater: the robot had not settled yet."""

    name: str
    value: float
    unit: str
    lower_bound: bool = False

    def __str__(self) -> str:
        return f"{self.name}: {'> ' * self.lower_bound}{self.value:.3g} {self.unit}".rstrip()


@np.errstate(over="ignore", invalid="ignore")
def labelled_metrics(run: Performance, effort_limits: Vector) -> list[Metric]:
    """Return the same metrics, in the same order, for any performance with the same signals.

    Metres are never added to radians: outputs, and actuators, are measured in groups of one unit.
    An RMS is that of the group's Euclidean norm, and a peak is that of its worst member.
    """
    response, error = step_response(run), run.output_error
    units = [signal.unit for signal in run.signals.state if signal.role == "output"]
    found = []
    for unit, columns in by_unit(units).items():
        found += [
            Metric("RMS error", rms(error[:, columns]), unit),
            Metric("Overshoot", float(response.overshoot_distance[columns].max()), unit),
            Metric("Final error", float(np.linalg.norm(response.final_error[columns])), unit),
        ]
    slowest = response.settling_time.argmax()
    unsettled = not response.settled[slowest]
    found += [
        Metric("Relative overshoot", 100 * float(response.overshoot.max()), "%"),
        Metric("Settling time", float(response.settling_time[slowest]), "s", unsettled),
    ]
    for unit, columns in by_unit([each.unit for each in run.signals.effort]).items():
        effort = run.effort[:, columns]
        found += [
            Metric("RMS effort", rms(effort), unit),
            Metric("Peak effort", float(np.abs(effort).max(initial=0)), unit),
            Metric("Chatter", rms(np.diff(effort, axis=0)), unit),
        ]
    saturated = (np.abs(run.effort) >= effort_limits).any(axis=1)
    period = float(np.ptp(run.time[:2]))
    return [*found, Metric("Time saturated", period * int(saturated.sum()), "s")]


def by_unit(units: list[str]) -> dict[str, list[int]]:
    """Return the columns that have each unit."""
    return {unit: [i for i, own in enumerate(units) if own == unit] for unit in units}
