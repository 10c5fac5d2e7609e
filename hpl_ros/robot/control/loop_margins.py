"""Stability margins of many controllers at once, from the frequency response.

The loop is broken at the commands. With L its transfer matrix, everything is read from
M = I/2 - (I + L)^-1, which is finite for a stable loop. For one actuator with the other loops
closed, |L| = 1 where Re M[i, i] = 0, and L is real where Im M[i, i] = 0.
"""

from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray

from hpl_ros.common.arrays import Array, Matrix, Vector
from hpl_ros.robot.control.closed_loop import SampledPlant
from hpl_ros.robot.control.controller import StateSpace
from hpl_ros.robot.model.dynamics import LinearModel
from hpl_ros.robot.model.robot_model import Drive

Complex = NDArray[np.complex128]

ZERO_FREQUENCY = 1e-4  # rad/s; stands for 0, where an integrator's response is infinite
LIGHT_DAMPING = 0.2  # a mode with a lower damping ratio gets frequencies of its own
SMALLEST_GAIN_FACTOR = 1e-3  # a lower gain margin below this is none
BALANCING_SWEEPS = 8


@dataclass(frozen=True, eq=False)
class LoopMargins:
    """Margins of stable loops. Each is (controllers, actuators), and infinite if there is no limit.

    Attributes:
        gain_up, gain_down: the factors by which one actuator's gain may rise, and fall.
        phase: the degrees of lag or lead that it can bear.
        delay: the seconds of extra delay that it can bear.
        disk: (controllers, 1) the balanced disk margin alpha. Every actuator's gain may at once
            change by its own factor of up to (2 + alpha) / (2 - alpha).
    """

    gain_up: Matrix
    gain_down: Matrix
    phase: Matrix
    delay: Matrix
    disk: Matrix

    def table(self) -> Matrix:
        """Return (controllers, 4 actuators + 1): the attributes side by side."""
        return np.hstack(list(vars(self).values()))

    @staticmethod
    def worst(each: "list[LoopMargins]") -> "LoopMargins":
        return LoopMargins(
            *(np.min(parts, axis=0) for parts in zip(*map(astuple, each), strict=True))
        )


class FrequencyResponse:
    """One pose's response from the commands to what a controller multiplies.

    The loop is broken where the commands enter the drives, so an observer still knows them.
    `frequencies` are in rad/s, rising to the Nyquist frequency.
    """

    def __init__(self, model: LinearModel, drive: Drive, frequencies: Vector) -> None:
        self.frequencies = frequencies
        self._z = z = np.exp(1j * drive.lag.dt * frequencies)[:, None, None]
        plant = SampledPlant(model, drive, extra_delay=-drive.delay)
        self._measured = _resolvent(plant.a, z, plant.b)[:, : len(plant.c)] / z**drive.delay
        self._responses: dict[bytes, tuple[Matrix, Matrix | None]] = {}

    def margins(self, controller: StateSpace, peaks: int | None = None) -> LoopMargins:
        """Return the margins. The disk margin is sought only at the likeliest `peaks`, if given."""
        count, actuators, _ = controller.d.shape
        if controller.a.ndim == 2:
            sensitivity = self._sensitivity(controller)
        else:
            sensitivity = np.empty((count, len(self._z), actuators, actuators), complex)
            kinds = np.unique(controller.b.reshape(count, -1), axis=0, return_inverse=True)[1]
            for kind in range(kinds.max() + 1):
                rows = np.flatnonzero(kinds == kind)
                sensitivity[rows] = self._sensitivity(controller.take(rows))
        m = np.asarray(np.eye(actuators) / 2 - sensitivity, complex)
        own = np.einsum("cfii->cif", m)
        with np.errstate(divide="ignore", invalid="ignore"):
            return LoopMargins(
                *_gain_margins(own), *_phase_margins(own, self.frequencies), _disk_margin(m, peaks)
            )

    def _sensitivity(self, controller: StateSpace) -> Complex:
        """Return (I + L)^-1 for controllers with one `a` and `b`: (count, frequencies, u, u).

        The commands act on themselves through the plant, F, and through an observer, G.
        Then -L = (I - G)^-1 F, and the result is (I - G - F)^-1 (I - G).
        """
        count, actuators, _ = controller.d.shape
        through_plant, through_observer = self._response(controller)

        def product(gains: Array, signals: Matrix) -> Complex:
            # One real product, with the real and imaginary parts side by side.
            flat = (gains.reshape(count * actuators, -1) @ signals).view(complex)
            return flat.reshape(count, actuators, -1, actuators).transpose(0, 2, 1, 3)

        loop = product(np.concatenate([controller.d, controller.c], axis=2), through_plant)
        if through_observer is None:
            return np.asarray(np.linalg.inv(np.eye(actuators) - loop), complex)
        inner = np.eye(actuators) - product(controller.c, through_observer)
        return np.asarray(np.linalg.solve(inner - loop, inner), complex)

    def _response(self, controller: StateSpace) -> tuple[Matrix, Matrix | None]:
        """Return the responses of [y; s] by way of the plant, and of s by way of `e`."""

        def flat(response: Complex) -> Matrix:
            rows = np.ascontiguousarray(response.transpose(1, 0, 2))
            return rows.reshape(len(rows), -1).view(float)

        a, b, e = controller.a, controller.b, controller.e
        if (key := b.tobytes()) not in self._responses:
            both = np.concatenate([self._measured, _resolvent(a, self._z, b @ self._measured)], 1)
            self._responses[key] = (
                flat(both),
                None if e is None else flat(_resolvent(a, self._z, e)),
            )
        return self._responses[key]


def frequency_grid(slowest: float, dt: float, per_decade: int, poles: Complex) -> Vector:
    """Return frequencies in rad/s: nearly 0, evenly from `slowest`, and about each light mode."""
    nyquist = np.pi / dt
    even = np.geomspace(slowest, nyquist, int(per_decade * np.log10(nyquist / slowest)) + 2)
    rates = np.log(poles[(poles.imag > 0) & (np.abs(poles) > 0.1)]) / dt
    light = rates[np.abs(rates.real) < LIGHT_DAMPING * rates.imag]
    steps = np.tan(np.linspace(-1.3, 1.3, 2 * (per_decade // 24) + 2))
    near = (light.imag + np.outer(steps, np.abs(light.real) + 1e-4 * light.imag)).ravel()
    return np.unique(np.r_[ZERO_FREQUENCY, even, near[(near > ZERO_FREQUENCY) & (near < nyquist)]])


def _resolvent(a: Matrix, z: Complex, b: Array | Complex) -> Complex:
    """Return (z I - a)^-1 b at each z, a few at a time to bound the memory."""
    inputs = np.broadcast_to(b, (len(z), *b.shape[-2:]))
    parts = np.array_split(np.arange(len(z)), 1 + len(z) * a.size // 1_000_000)
    return np.concatenate([np.linalg.solve(z[i] * np.eye(len(a)) - a, inputs[i]) for i in parts])


def _crossings(m: Complex, part: str) -> tuple[tuple[NDArray[np.intp], ...], Vector, Complex]:
    """Find where the "real" or "imag" part of M changes sign along the last axis.

    Return the index before each crossing, how far beyond it the crossing is, and M there.
    Near a pole of the closed loop M is large, and it is 1 / M that is linear in the frequency.
    """
    positive = getattr(m, part) > 0
    at = np.nonzero(positive[..., :-1] != positive[..., 1:])
    ends = np.array([m[at], m[..., 1:][at]])
    large = np.abs(ends).min(axis=0) > 0.4
    before, after = np.where(large, 1 / ends, ends)
    share = getattr(before, part) / getattr(before - after, part)
    crossing = before + share * (after - before)
    return at, share, np.where(large, 1 / crossing, crossing)


def _least(shape: tuple[int, ...], at: tuple[NDArray[np.intp], ...], values: Vector) -> Matrix:
    least = np.full(shape[:2], np.inf)
    np.minimum.at(least, at[:2], values)
    return least


def _gain_margins(m: Complex) -> tuple[Matrix, Matrix]:
    """A factor g on one loop puts a pole on the unit circle where g = (M - 1/2) / (M + 1/2)."""
    at, _, crossing = _crossings(m, "imag")
    # M is also real at both ends of the range.
    ends = np.nonzero(np.ones((*m.shape[:2], 2)))
    at = tuple(map(np.append, at, ends))
    real = np.append(crossing.real, m[..., [0, -1]].real)
    factor = (real - 0.5) / (real + 0.5)
    factor[~(factor > SMALLEST_GAIN_FACTOR)] = np.inf
    up = np.where((factor > 1) & (factor < 1 / SMALLEST_GAIN_FACTOR**2), factor, np.inf)
    return _least(m.shape, at, up), _least(m.shape, at, np.where(factor < 1, 1 / factor, np.inf))


def _phase_margins(m: Complex, frequencies: Vector) -> tuple[Matrix, Matrix]:
    """Where M = j y, the loop is 2 atan(-1 / 2 y) of lag away from -1."""
    at, share, crossing = _crossings(m, "real")
    lag = 2 * np.arctan(-0.5 / crossing.imag)
    crossover = frequencies[at[2]] + share * np.diff(frequencies)[at[2]]
    return (
        _least(m.shape, at, np.degrees(np.abs(lag))),
        _least(m.shape, at, lag % (2 * np.pi) / crossover),
    )


def _disk_margin(m: Complex, peaks: int | None) -> Matrix:
    """Return 1 / max |D M D^-1|, with D from Osborne's balancing. That never overstates it."""
    if m.shape[2] == 1:
        return np.asarray(1 / np.abs(m).max(axis=(1, 2)))
    if peaks and peaks < m.shape[1]:
        # The trace of |M|^2 is the same under any D, and is large where the norm is.
        size = np.abs(m)
        likeliest = np.argpartition(-np.einsum("cfij,cfji->cf", size, size), peaks)[:, :peaks]
        m = m[np.arange(len(m))[:, None], likeliest]
    coupling = (m.real**2 + m.imag**2) * (1 - np.eye(m.shape[2]))
    squares = np.ones(m.shape[:3])  # of D's diagonal
    for _ in range(1 if m.shape[2] == 2 else BALANCING_SWEEPS):
        columns = np.einsum("cfij,cfi->cfj", coupling, squares) / squares
        rows = np.einsum("cfij,cfj->cfi", coupling, 1 / squares) * squares
        squares *= ((columns + 1e-30) / (rows + 1e-30)) ** 0.25
    m = m * np.sqrt(squares[..., None] / squares[..., None, :])
    largest = np.linalg.eigvalsh(m.conj().swapaxes(2, 3) @ m)[..., -1]
    return np.asarray(1 / np.sqrt(largest.max(axis=1, keepdims=True)))
