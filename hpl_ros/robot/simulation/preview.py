"""Predicting the performances of many gains in several scenarios at once, on the linear model."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hpl_ros.common.arrays import Array, Matrix
from hpl_ros.common.seeds import stream
from hpl_ros.performance import Performance
from hpl_ros.robot.control.controller import Controller
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.robot.simulation.backends import LinearPhysics, PathModel
from hpl_ros.robot.simulation.plant import SimulatedPlant
from hpl_ros.robot.simulation.rollout import SUPERVISED_BLOCK, simulate
from hpl_ros.robot.trajectory.manoeuvre import SampledManoeuvre
from hpl_ros.robot.trajectory.scenario import Scenario

MOST_KEPT_SAMPLES = 1600
DISTURBANCE_SMOOTHING = 0.02  # seconds; the standard deviation of a Gaussian filter
# A joint is sure to be sliding above this share of its top speed, and above this speed.
SLIDING_SHARE = 0.02
SLIDING_SPEED = 0.005

# Builds a task's controllers for a robot, which may have a lower rate than the task's.
ControllerFactory = Callable[[Array, RobotModel], Controller]


class Preview:
    """The simulation's own loop, on each scenario's model. It does not check stability.

    Args:
        stride: how many control periods one step covers.
        thinned: whether to keep at most `MOST_KEPT_SAMPLES` of each performance.
        measured: performances by scenario. What the model does not explain in each is added to
            that scenario as a disturbance.
        noise: the label of the sensors' random stream.
    """

    def __init__(
        self,
        scenarios: Sequence[Scenario],
        controller: ControllerFactory,
        stride: int = 1,
        thinned: bool = False,
        measured: Mapping[str, Performance] | None = None,
        noise: str = "preview",
    ) -> None:
        self._noise = noise
        self.names, self._controller = [scenario.name for scenario in scenarios], controller
        # Scenarios with the same drives and the same length share one loop.
        groups = defaultdict[tuple[RobotModel, int], list[Scenario]](list)
        for scenario in scenarios:
            groups[scenario.body, len(scenario.plan().time)].append(scenario)
        self._groups, self._strides = [], dict[str, int]()
        for (body, samples), group in groups.items():
            coarse, keep = body.at_stride(stride), thinning(samples // stride) if thinned else 1
            plans = [
                _plan(each, (measured or {}).get(each.name)).at_stride(stride) for each in group
            ]
            loaded = [coarse.loaded(each.known) for each in group]
            models = list(map(PathModel.along, loaded, plans))
            plans = [p.loaded(coarse, k.dynamics) for p, k in zip(plans, loaded, strict=True)]
            physics = LinearPhysics(models, coarse.drive.friction)
            self._groups.append(([each.name for each in group], coarse, plans, physics, keep))
            self._strides |= {each.name: stride * keep for each in group}

    def __call__(self, gains: Array) -> list[list[Performance]]:
        """Return, for each K of a stack, its performance in each scenario."""
        runs: dict[str, list[Performance]] = {}
        for names, body, plans, physics, keep in self._groups if len(gains) else ():
            controller = self._controller(np.tile(gains, (len(names), 1, 1)), body)
            found = simulate(body, plans, physics, controller, stream(0, self._noise), keep)
            runs |= {name: found[i * len(gains) :][: len(gains)] for i, name in enumerate(names)}
        return [[runs[name][row] for name in self.names] for row in range(len(gains))]

    def thin(self, run: Performance) -> Performance:
        """Return a measured performance at the times that a predicted one has."""
        rows = slice(None, None, self._strides.get(run.scenario, 1))
        parts = {
            name: getattr(run, name)[rows] for name in ("time", "state", "reference", "effort")
        }
        return replace(run, **parts)


def thinning(samples: int) -> int:
    """Return the power of two by which to thin a record of this many samples."""
    return min(1 << (samples // MOST_KEPT_SAMPLES).bit_length(), SUPERVISED_BLOCK)


def _plan(scenario: Scenario, measured: Performance | None) -> SampledManoeuvre:
    plan = scenario.plan()
    if measured is None or len(measured.time) != len(plan.time):
        return plan
    effort = _unexplained_effort(scenario, measured)
    load = plan.load - bool(scenario.body.urdf) * scenario.body.commands(effort[0])
    return replace(plan, push=plan.push + effort, load=load)


def _unexplained_effort(scenario: Scenario, run: Performance) -> Matrix:
    """Return (T, inputs): the efforts that would make the model repeat a measured performance."""
    body, plan = scenario.body, scenario.plan()
    model = PathModel.along(body.loaded(scenario.known), plan)
    physics = LinearPhysics([model], 0 * body.drive.friction)
    inverses = [np.linalg.pinv(each.b) for each in model.models]
    states, commands = run.state[:, :, None], (run.effort - plan.carried)[:, :, None]
    plant = SimulatedPlant(body, physics, states[0], commands[0], stream(0, "preview"))
    efforts = np.zeros_like(plan.push)
    for tick in range(len(states) - 1):
        physics.state = states[tick]
        plant.step(commands[tick], plan.push[tick, :, None])
        efforts[tick] = inverses[model.nearest[tick]] @ (states[tick + 1] - physics.state)[:, 0]
    efforts[-1] = efforts[-2]
    return _less_friction(body, efforts, run.state[:, len(body.joints) :])


def _less_friction(body: RobotModel, efforts: Matrix, velocities: Matrix) -> Matrix:
    """Return measured efforts, smoothed, less the friction that the model adds by itself.

    Friction is known only while a joint slides. At rest it hides any load within its strength, so
    there the load is taken to be what it was when the joint last slid, as far as that fits.
    """
    from scipy.ndimage import gaussian_filter1d

    width, samples = DISTURBANCE_SMOOTHING / body.dt, np.arange(len(efforts))
    smooth: Matrix = gaussian_filter1d(efforts, width, axis=0)
    for joint in np.flatnonzero(body.drive.friction):
        most, speed = body.drive.friction[joint], velocities[:, joint]
        slides = np.abs(speed) > max(SLIDING_SHARE * np.abs(speed).max(), SLIDING_SPEED)
        load = gaussian_filter1d(efforts[:, joint] + most * np.sign(speed), width)
        load = np.interp(samples, samples[slides], load[slides]) if slides.any() else 0 * load
        smooth[:, joint] = np.clip(load, smooth[:, joint] - most, smooth[:, joint] + most)
    return smooth
