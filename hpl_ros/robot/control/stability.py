"""The stability check: is the sampled loop stable on the model, with delay to spare?"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hpl_ros.common.arrays import Array, Mask, Matrix, as_float32
from hpl_ros.common.seeds import stream
from hpl_ros.robot.control.closed_loop import SampledPlant, closed_loop, open_loop
from hpl_ros.robot.control.controller import Controller
from hpl_ros.robot.control.row_cache import RowCache
from hpl_ros.robot.model.dynamics import LinearModel
from hpl_ros.robot.model.robot_model import RobotModel

SLOWEST_DECAY = 300.0  # seconds; a loop that takes longer to shrink a disturbance is marginal
SLOWEST_INTEGRAL = 1e7  # seconds; the same with integral action, whose gain is often tiny
BATCH_NUMBERS = 200_000  # in one stack of closed-loop matrices
COSTLY_WORK = 2e7  # the sum of the cubes of the loops' sizes; about 5 ms a candidate
ESTIMATE_STEPS = 256
ESTIMATE_GROWTH = 2.0  # a response that grows by this factor is taken to be unstable


class StabilityCheck:
    """Passes gains that are stable at every pose, with none, half and all of the delay margin.

    Args:
        example: any K that `controller` takes, if it is not plain state feedback.
        plant_gain: a factor on every effort, of which an observer does not know.

    Attributes:
        costly: whether it is too slow for the hundreds of candidates that a learner weighs.
    """

    def __init__(
        self,
        body: RobotModel,
        models: list[LinearModel],
        delay_margin: float,
        controller: Callable[[Array], Controller],
        example: Matrix | None = None,
        plant_gain: float = 1.0,
    ) -> None:
        margin = body.periods(delay_margin)
        delays = sorted({margin, margin // 2, 0}, reverse=True)
        self._controller = controller
        drive = replace(body.drive, actuation=plant_gain * body.drive.actuation)
        self._plants = [SampledPlant(each, drive, late) for late in delays for each in models]
        if example is None:
            example = np.zeros((len(body.actuators), len(body.states)))
        dynamics = controller(example[None]).linearise().a
        self._memory, self._ignorable = len(dynamics), body.ignorable
        integrates = (dynamics.diagonal() == 1).any()
        slowest = SLOWEST_INTEGRAL if integrates else SLOWEST_DECAY
        self._squarings = int(np.ceil(np.log2(slowest / body.dt)))
        self.costly = sum((len(p.a) + self._memory) ** 3 for p in self._plants) > COSTLY_WORK
        # Delay does most harm at the pose where the robot is lightest.
        self._lightest = self._plants[int(np.argmax([np.linalg.norm(each.b) for each in models]))]
        self._proofs, self._estimates = RowCache(self._proved), RowCache(self._settles)

    def is_stable(self, gains: Array) -> Mask:
        """Return which of a stack of gains, (candidates, actuators, states), pass."""
        return self._proofs(gains)

    def is_probably_stable(self, gains: Array) -> Mask:
        """Return the answer of `is_stable` or, if that is `costly`, a fast estimate of it.

        A K must still pass `is_stable` before it is performed.
        """
        # The estimate cannot take an empty stack.
        return self._estimates(gains) if self.costly and len(gains) else self.is_stable(gains)

    def _settles(self, gains: Array) -> Mask:
        """Disturb the least stable loop, and see whether its response is still growing.

        That takes n^2 operations a step for n states, where a proof takes n^3.
        """
        plant, sizes = self._lightest, []
        with np.errstate(over="ignore", invalid="ignore"):
            a, b, c = map(as_float32, open_loop(plant, self._controller(gains).linearise()))
            # The commands depend only on the robot's state and on the controller's own.
            used = np.r_[: len(plant.c), len(plant.a) : len(b)]
            c = np.ascontiguousarray(c[:, :, used])
            state = as_float32(np.zeros((len(gains), len(b))))
            state[:, : len(plant.c)] = stream(0, "sieve").standard_normal(len(plant.c))
            for _ in range(ESTIMATE_STEPS):
                seen = state[:, used]
                moved = state @ a.T if a.ndim == 2 else (a @ state[:, :, None])[:, :, 0]
                state = moved + (c @ seen[:, :, None])[:, :, 0] @ b.T
                sizes.append(np.linalg.norm(seen, axis=1))
            _, earlier, _, later = np.reshape(sizes, (4, -1, len(gains))).max(axis=1)
            return np.asarray(later < ESTIMATE_GROWTH * earlier)

    def _proved(self, gains: Array) -> Mask:
        passed: Mask = np.asarray(np.isfinite(gains).all(axis=(1, 2)))
        for plant in self._plants:
            left = np.flatnonzero(passed)
            step = max(1, BATCH_NUMBERS // (len(plant.a) + self._memory) ** 2)
            for first in range(0, len(left), step):
                some = left[first : first + step]
                controller = self._controller(gains[some]).linearise()
                passed[some] = self._contracts(closed_loop(plant, controller, self._ignorable))
        return passed

    def _contracts(self, powers: Array) -> Mask:
        """A matrix is stable if some power of it has a norm below 1.

        Squaring proves that several times faster than eigenvalues do, and fails marginal poles.
        """
        stable = np.zeros(len(powers), dtype=bool)
        undecided = np.arange(len(powers))
        with np.errstate(over="ignore", invalid="ignore"):
            for squaring in range(self._squarings + 1):
                if squaring % 2 == self._squarings % 2 and squaring > 5:
                    size = np.einsum("cij,cij->c", powers, powers)
                    stable[undecided[size < 0.5]] = True
                    open_ = (size >= 0.5) & (size < 1e24)
                    powers, undecided = powers[open_], undecided[open_]
                    if not undecided.size:
                        break
                powers = powers @ powers
        return stable
