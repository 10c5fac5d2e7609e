"""What every controller does. Simulation, preview, hardware and the margins use nothing else.

A stack is several controllers of one kind with different gains, each driving its own copy of the
robot. docs/architecture.md lists the steps for adding a kind of controller.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hpl_ros.common.arrays import Array, Indices, Matrix


@dataclass(frozen=True, eq=False)
class StateSpace:
    """s[t+1] = a s[t] + b y[t] + e u[t], and u[t] = c s[t] + d y[t].

    y is the measured state less its reference, and u the command less the feed-forward. Only an
    observer has an `e`. `c` and `d` have a first axis for a stack of controllers, and `a` and `b`
    have one only if they differ within it.
    """

    a: Array
    b: Array
    c: Array
    d: Array
    e: Matrix | None = None

    def take(self, rows: Indices) -> "StateSpace":
        """Return some controllers of the stack, which must have the same `a` and `b`."""
        a, b = (self.a, self.b) if self.a.ndim == 2 else (self.a[rows[0]], self.b[rows[0]])
        return StateSpace(a, b, self.c[rows], self.d[rows], self.e)

    def matrices(self) -> tuple[Matrix, Matrix, Matrix, Matrix]:
        """Return A, B, C and D from y to u, of the first controller."""
        one = self.take(np.array([0]))
        c, d = one.c[0], one.d[0]
        return (
            (one.a, one.b, c, d) if one.e is None else (one.a + one.e @ c, one.b + one.e @ d, c, d)
        )


class Controller(Protocol):
    """A stack of controllers of one kind. Each signal has one column for each, or one for all."""

    @property
    def count(self) -> int:
        """How many controllers are in the stack."""

    def reset(self, measured: Matrix) -> None:
        """Start from this measured state, so that the first command has no jump."""

    def settle(self, load: Matrix) -> Matrix:
        """Begin as after holding a steady load, (actuators, robots). Return the integral terms."""

    def set_gains(self, gains: Array) -> None:
        """Go on under other gains. The estimate and the integral term stay as they are."""

    def update(self, measured: Matrix, reference: Matrix, feedforward: Matrix) -> Matrix:
        """Advance one period, and return the commands, (actuators, robots), within their limits.

        `measured` and `reference` are (states, robots), and `feedforward` is (actuators, robots).
        """

    def linearise(self) -> StateSpace:
        """Return what `update` does while no command is at its limit."""
