"""The floors: the least margins that every controller must keep, on the model at every pose."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

import numpy as np

from hpl_ros.common.arrays import Array, Mask, Matrix, Vector
from hpl_ros.robot.control.closed_loop import SampledPlant, closed_loop
from hpl_ros.robot.control.controller import Controller
from hpl_ros.robot.control.loop_margins import FrequencyResponse, LoopMargins, frequency_grid
from hpl_ros.robot.model.dynamics import LinearModel
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.robot.spec.task import TaskSpec, per_joint

PHASE_MARGIN = 30.0  # degrees
GAIN_MARGIN = 1.5
DELAY_RESERVE = 2.0  # times gains.delay_margin
SLOWEST_CYCLES = 0.05  # in one manoeuvre; the grid has only one frequency below that
EXACT_PER_DECADE = 72
LARGE_EXACT_PER_DECADE = 28
EXACT_GUARD = 1.003  # covers the error of interpolating between frequencies
ESTIMATE_PER_DECADE = 11
ESTIMATE_GUARD = 1.025
ESTIMATE_PEAKS = 3
BATCH_NUMBERS = 400_000  # in one stack of frequency responses
COSTLY_ACTUATORS = 12  # from this many, the estimate is too slow to make for each candidate


class MarginModel:
    """Works out a task's margins, exactly or as a fast estimate.

    Attributes:
        costly: whether even the estimate is too slow for the candidates that a learner weighs.
    """

    def __init__(
        self,
        body: RobotModel,
        models: list[LinearModel],
        duration: float,
        controller: Callable[[Array], Controller],
    ) -> None:
        self._body, self._models, self._controller = body, models, controller
        self._slowest = min(2 * np.pi * SLOWEST_CYCLES / duration, 0.01 / body.dt)
        self._actuators = len(body.actuators)
        self.costly = len(body.actuators) >= COSTLY_ACTUATORS
        self._cached = lru_cache(16)(self._exact)

    def exact(self, gains: Matrix) -> LoopMargins:
        """Return the margins of one stable K, each at its worst pose."""
        return self._cached(np.ascontiguousarray(gains).tobytes())

    def estimate(self, gains: Array) -> Matrix:
        """Return `LoopMargins.table` for a stack of stable gains, from a coarse grid."""
        size = len(self._coarse[0].frequencies) * self._actuators**2
        batches = np.array_split(gains, min(len(gains), 1 + len(gains) * size // BATCH_NUMBERS))
        return np.vstack([np.min([*self.estimates_by_pose(some)], axis=0) for some in batches])

    def estimates_by_pose(self, gains: Array) -> Iterator[Matrix]:
        """Yield the tables whose least entries are the `estimate`, the lightest pose first."""
        controller = self._controller(gains).linearise()
        return (pose.margins(controller, ESTIMATE_PEAKS).table() for pose in self._coarse)

    def _exact(self, data: bytes) -> LoopMargins:
        gains = np.frombuffer(data).reshape(1, self._actuators, -1)
        controller = self._controller(gains).linearise()
        each = []
        for pose, model in enumerate(self._models):
            # A lightly damped pole of the closed loop can hide between two frequencies.
            loop = closed_loop(SampledPlant(model, self._body.drive), controller)[0]
            per_decade = LARGE_EXACT_PER_DECADE if self.costly else EXACT_PER_DECADE
            grid = self._grid(model, per_decade, np.linalg.eigvals(loop))
            if self.costly or len(grid) > len(self._fine[pose].frequencies):
                each.append(FrequencyResponse(model, self._body.drive, grid).margins(controller))
            else:
                each.append(self._fine[pose].margins(controller))
        return LoopMargins.worst(each)

    @cached_property
    def _fine(self) -> list[FrequencyResponse]:
        return [self._response(model, EXACT_PER_DECADE) for model in self._models]

    @cached_property
    def _coarse(self) -> list[FrequencyResponse]:
        return [self._response(model, ESTIMATE_PER_DECADE) for model in self.extremes]

    @cached_property
    def extremes(self) -> list[LinearModel]:
        """The poses at which the robot is lightest and heaviest, where its margins are least."""
        mobility = np.array([np.linalg.norm(model.b, axis=0) for model in self._models])
        order = np.argsort(np.log(mobility + 1e-300).sum(axis=1))
        return [self._models[i] for i in dict.fromkeys([order[-1], order[0]])]

    def _response(self, model: LinearModel, per_decade: int) -> FrequencyResponse:
        grid = self._grid(model, per_decade, np.empty(0))
        return FrequencyResponse(model, self._body.drive, grid)

    def _grid(self, model: LinearModel, per_decade: int, poles: Array) -> Vector:
        both = np.append(np.linalg.eigvals(model.a), poles).astype(complex)
        return frequency_grid(self._slowest, self._body.dt, per_decade, both)


def wanted_margins(body: RobotModel, spec: TaskSpec) -> LoopMargins:
    """Return the margins that a task's requirements state, or else the default floors."""
    given = spec.requirements

    def each(key: str, default: float) -> Matrix:
        value = getattr(given, key)
        stated = {} if value is None else value
        return per_joint(stated, body.actuators, f"requirements.{key}", default, "non-negative")[
            None
        ]

    gain, phase = each("gain_margin", GAIN_MARGIN), each("phase_margin", PHASE_MARGIN)
    delay = each("delay_margin", DELAY_RESERVE * spec.gains.delay_margin)
    # By default all actuators together bear the gain factor that each bears alone.
    factor = np.clip(gain.min(), 1, GAIN_MARGIN)
    disk = min(2 * (factor - 1) / (factor + 1), 2 * np.tan(np.radians(min(phase.min(), 90)) / 2))
    disk = disk if given.disk_margin is None else given.disk_margin
    return LoopMargins(gain, gain, phase, delay, np.array([[disk]]))


class Floors:
    """The wanted margins or, where a baseline K has less, that K's own."""

    def __init__(self, model: MarginModel, wanted: LoopMargins, baseline: Matrix) -> None:
        self._model, self._wanted, self._baseline = model, wanted.table()[0], baseline
        self._remembered = lru_cache(32)(self._keeps_at_each_pose)

    def slack(self, gains: Array) -> Matrix:
        """Return log(margin / floor), by the estimate, for a stack of stable gains."""
        return _log_ratio(self._model.estimate(gains), self._estimated_floors)

    def probably_keep(self, gains: Array) -> Mask:
        return np.asarray((self.slack(gains) >= 0).all(axis=1))

    def probably_keeps(self, gains: Matrix) -> bool:
        """`probably_keep` for one K, which is asked about several times before it is performed."""
        return self._remembered(np.ascontiguousarray(gains).tobytes())

    def _keeps_at_each_pose(self, data: bytes) -> bool:
        tables = self._model.estimates_by_pose(
            np.frombuffer(data).reshape(1, *self._baseline.shape)
        )
        return all((_log_ratio(each, self._estimated_floors) >= 0).all() for each in tables)

    def keeps(self, gains: Matrix) -> bool:
        """Return whether one stable K keeps every floor, by its exact margins."""
        return bool(
            (_log_ratio(self._model.exact(gains).table(), self.levels(EXACT_GUARD)) >= 0).all()
        )

    def levels(self, guard: float = 1.0) -> Vector:
        """Return the floors, as a row of `LoopMargins.table`."""
        own = self._model.exact(self._baseline).table()[0]
        return np.asarray(np.minimum(guard * self._wanted, (1 - 1e-9) * own))

    @cached_property
    def _estimated_floors(self) -> Vector:
        own = self._model.estimate(self._baseline[None])[0]
        return np.asarray(np.minimum(ESTIMATE_GUARD * self._wanted, (1 - 1e-6) * own))


def _log_ratio(margins: Matrix, floors: Vector) -> Matrix:
    """A margin far above its floor, or with none, counts as 1."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.minimum(margins / floors, np.e)))
