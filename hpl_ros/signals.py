"""The name, unit and role of each column of a performance."""

from dataclasses import astuple, dataclass
from functools import cache, cached_property
from typing import Literal

import numpy as np

from hpl_ros.common.arrays import Indices

Role = Literal["output", "rate", "state", "reference", "effort"]


@dataclass(frozen=True)
class Signal:
    """One column. An output is tracked and judged, and a rate is the derivative of one.

    Any other entry of the state has the role "state".
    """

    name: str
    unit: str
    role: Role


@dataclass(frozen=True)
class Signals:
    """The columns of a performance's `state` and `effort`. Each state has a reference."""

    state: tuple[Signal, ...]
    effort: tuple[Signal, ...]

    @property
    def reference(self) -> tuple[Signal, ...]:
        return tuple(
            Signal(f"{each.name}_reference", each.unit, "reference") for each in self.state
        )

    @cached_property
    def outputs(self) -> slice | Indices:
        """Selects the outputs among the columns of `state`, `reference` or `error`."""
        return self._columns("output")

    @cached_property
    def rates(self) -> slice | Indices:
        """Selects the rates, in the order of their outputs. A plant may have none."""
        return self._columns("rate")

    def names(self, role: Role) -> list[str]:
        return [each.name for each in self.state + self.effort if each.role == role]

    def _columns(self, role: Role) -> slice | Indices:
        columns = np.flatnonzero([each.role == role for each in self.state])
        # A slice selects without copying.
        if columns.size and (np.diff(columns) == 1).all():
            return slice(int(columns[0]), int(columns[-1]) + 1)
        return columns

    def plain(self) -> list[list[str]]:
        """Return a row of name, unit and role for each signal."""
        return [list(astuple(each)) for each in self.state + self.effort]

    @classmethod
    def from_plain(cls, rows: list[list[str]]) -> "Signals":
        signals = [Signal(*row) for row in rows]  # type: ignore[arg-type]
        return cls(
            tuple(each for each in signals if each.role != "effort"),
            tuple(each for each in signals if each.role == "effort"),
        )


@cache
def unnamed_signals(states: int, efforts: int) -> Signals:
    """Return the signals of bare arrays, whose state is all positions and then all velocities."""
    return Signals(
        tuple(
            Signal(f"x{i + 1}", "", "output" if 2 * i < states else "rate") for i in range(states)
        ),
        tuple(Signal(f"u{i + 1}", "", "effort") for i in range(efforts)),
    )
