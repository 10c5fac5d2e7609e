"""A requirement that an operator adds during a study: "never more than this"."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hpl_ros.errors import InvalidInput, choices
from hpl_ros.performance import Performance
from hpl_ros.signals import Signal, Signals

Quantity = Literal["error", "rate", "effort"]


@dataclass(frozen=True, slots=True)
class PeakLimit:
    """The largest size, of either sign, of an output's error or rate, or of an actuator's effort.

    `most` is in the signal's own unit. None lifts an earlier limit on the same peak.
    """

    quantity: Quantity
    signal: str
    most: float | None

    def column(self, signals: Signals) -> int:
        """Return its signal's place among the outputs or the actuators."""
        names = [each.name for each in self._candidates(signals)]
        if self.signal not in names:
            hint = choices(self.signal, names)
            raise InvalidInput(f"{self.signal!r:.40} has no {self.quantity} to limit. {hint}")
        return names.index(self.signal)

    def unit(self, signals: Signals) -> str:
        unit = self._candidates(signals)[self.column(signals)].unit
        return f"{unit}/s" if unit and self.quantity == "rate" else unit

    def peak(self, run: Performance) -> float:
        samples = {"error": run.output_error, "rate": run.rates, "effort": run.effort}
        return float(np.abs(samples[self.quantity][:, self.column(run.signals)]).max())

    def _candidates(self, signals: Signals) -> list[Signal]:
        role = "effort" if self.quantity == "effort" else "output"
        return [each for each in signals.state + signals.effort if each.role == role]
