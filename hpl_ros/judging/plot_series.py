"""The signals of a performance that can be plotted, with their names and units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import inf

import numpy as np

from hpl_ros.judging.requirement_lines import Line
from hpl_ros.judging.scales import Series
from hpl_ros.judging.scene import DrawnRun, Scene
from hpl_ros.peak_limit import Quantity
from hpl_ros.performance import Performance


@dataclass(frozen=True)
class PlotSeries:
    """One entry of a plot's menu.

    Attributes:
        read: gives times and values. So does `target`, if the signal has one other than zero.
        required: gives the lines of its requirements, if it has any.
        peak: the quantity and the signal of the limit that an operator may put on it, if any.
        saturation: the size at which it saturates.
        opens: whether a plot may choose it by itself.
    """

    name: str
    unit: str
    read: Callable[[DrawnRun], Series]
    target: Callable[[DrawnRun], Series] | None = None
    required: Callable[[Performance], list[Line]] | None = None
    peak: tuple[Quantity, str] | None = None
    saturation: float = inf
    opens: bool = True

    @property
    def title(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


def menus(scene: Scene) -> list[list[PlotSeries]]:
    """Return what the plots of state, error and effort can each show, the default first."""
    # A signal that has a requirement comes first.
    return [
        sorted(menu, key=lambda each: not each.required)
        for menu in (_tip(scene) + _states(scene), _errors(scene), _efforts(scene))
    ]


def _tip(scene: Scene) -> list[PlotSeries]:
    if not scene.tip:
        return []
    axes, distance, unit, factor = scene.tip
    along = [PlotSeries(name, unit, partial(_tip_error, factor, i)) for i, name in enumerate(axes)]
    return [*along, PlotSeries(distance, unit, partial(_tip_distance, factor), opens=False)]


def _states(scene: Scene) -> list[PlotSeries]:
    state = scene.signals.state
    outputs, rates = ([s.name for s in state if s.role == role] for role in ("output", "rate"))
    output_of = dict(zip(rates, outputs, strict=False))
    return [
        PlotSeries(
            s.name,
            s.unit,
            partial(_column, "state", i),
            partial(_column, "reference", i),
            _required(scene, i, error=False),
            ("rate", output_of[s.name]) if s.name in output_of else None,
            # The plot of errors has the joints, so this one is left for the tip.
            opens=s.role == "output" and (scene.requirements.limits_output(i) or not scene.tip),
        )
        for i, s in enumerate(state)
    ]


def _errors(scene: Scene) -> list[PlotSeries]:
    driven = {each.name for each in scene.signals.effort}
    states = list(enumerate(scene.signals.state))
    # An output that nothing drives, such as a pendulum's pole, is the one that people watch.
    states.sort(key=lambda state: (state[1].role != "output", state[1].name in driven))
    return [
        PlotSeries(
            f"{s.name} error",
            s.unit,
            partial(_error, i),
            required=_required(scene, i, error=True),
            peak=("error", s.name) if s.role == "output" else None,
            opens=s.role == "output",
        )
        for i, s in states
    ]


def _efforts(scene: Scene) -> list[PlotSeries]:
    stated = scene.requirements
    efforts = [
        PlotSeries(
            scene.effort_title.format(s.name),
            s.unit,
            partial(_column, "effort", i),
            required=partial(stated.of_effort, i) if stated.limits_effort(i) else None,
            peak=("effort", s.name),
            saturation=float(scene.saturation[i]),
        )
        for i, s in enumerate(scene.signals.effort)
    ]
    if len(efforts) > 1 and len({effort.unit for effort in efforts}) == 1:
        efforts.append(PlotSeries("Total effort", efforts[0].unit, _total_effort, opens=False))
    return efforts


def _required(scene: Scene, column: int, error: bool) -> Callable[[Performance], list[Line]] | None:
    stated = scene.requirements
    return partial(stated.of_output, column, error) if stated.limits_output(column) else None


def _column(part: str, index: int, drawn: DrawnRun) -> Series:
    return drawn.run.time, getattr(drawn.run, part)[:, index]


def _error(index: int, drawn: DrawnRun) -> Series:
    return drawn.run.time, drawn.error[:, index]


def _total_effort(drawn: DrawnRun) -> Series:
    return drawn.run.time, np.linalg.norm(drawn.run.effort, axis=1)


def _tip_error(factor: float, axis: int, drawn: DrawnRun) -> Series:
    return drawn.times, factor * drawn.tip_error[:, axis]


def _tip_distance(factor: float, drawn: DrawnRun) -> Series:
    return drawn.times, factor * np.linalg.norm(drawn.tip_error, axis=1)
