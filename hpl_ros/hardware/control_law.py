"""The task's controller on a live robot, whose samples are uneven and whose gains change."""

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.hardware.joint_states import StateEstimate
from hpl_ros.robot.control.compensator import Compensator
from hpl_ros.robot.control.controller import Controller
from hpl_ros.robot.task import Task

PHASE_LOCK = 0.05  # share of its offset from the samples that the controller's clock gives up
BANDWIDTH_STEPS = 20


def blend_bandwidths(task: Task, old: Matrix, new: Matrix) -> list[float]:
    """Return the steps by which a tuned observer's bandwidth changes, with their gains solved.

    The solutions are remembered, and serve both ways. So call this first outside the control loop.
    """
    observer = task.structure.observer
    if not (observer and task.structure.layout.tunes_observer):
        return []
    ends = old[0, -1], new[0, -1]
    steps: list[float] = np.linspace(min(ends), max(ends), BANDWIDTH_STEPS + 1).tolist()
    for bandwidth in steps:
        observer.gain(bandwidth)
    return steps if ends[0] < ends[1] else steps[::-1]


def add_to_integral(task: Task, controller: Controller, effort: Vector) -> None:
    """Add (actuators,) efforts to a controller's integral terms, if it has any."""
    if isinstance(controller, Compensator) and task.structure.layout.integrated:
        controller.integrator.add(effort[:, None])


class ControlLaw:
    """Updates `task.controller` once for each period that has passed, as a simulation does.

    Gains change along a line, K = (1 - s) K_old + s K_new. The integral terms and the observer's
    estimate carry on, so the command does not jump.

    Attributes:
        gains: the K in use.
    """

    def __init__(self, task: Task, gains: Matrix, estimate: StateEstimate) -> None:
        self._task, self.gains = task, gains
        self._old = self._new = gains
        self._bandwidths: list[float] = []
        self._controller = task.controller(gains[None])
        self._controller.reset(estimate.state[:, None])
        self._last, self._time = estimate, estimate.time - task.body.dt
        self._command = np.zeros(len(gains))
        self._has_velocities = not (task.body.sensors.differenced or task.structure.observer)

    @property
    def integral(self) -> Vector:
        """Each actuator's integral term."""
        own = self._controller
        return own.integrator.term[:, 0] if isinstance(own, Compensator) else 0 * self._command

    def add_to_integral(self, effort: Vector) -> None:
        add_to_integral(self._task, self._controller, effort)

    def begin_blend(self, gains: Matrix) -> None:
        self._old, self._new = self.gains, gains
        self._bandwidths = blend_bandwidths(self._task, self.gains, gains)
        self.blend(0.0)

    def blend(self, share: float) -> None:
        self.gains = self._new if share == 1 else self._old + share * (self._new - self._old)
        if self._bandwidths and share < 1:
            self.gains[:, -1] = self._bandwidths[round(share * BANDWIDTH_STEPS)]
        self._controller.set_gains(self.gains[None])

    def command(self, estimate: StateEstimate, reference: Vector, feedforward: Vector) -> Vector:
        dt = self._task.body.dt
        for _ in range(round((estimate.time - self._time) / dt)):
            self._time += dt
            signals = [x[:, None] for x in (self._measured(estimate), reference, feedforward)]
            self._command = self._controller.update(*signals)[:, 0]
        self._time += PHASE_LOCK * (estimate.time - self._time)
        self._last = estimate
        return self._command

    def _measured(self, estimate: StateEstimate) -> Vector:
        """Positions that must give the velocities are resampled to the controller's even times."""
        last = self._last
        if estimate.time <= last.time or self._has_velocities:
            return estimate.measured
        share = (self._time - last.time) / (estimate.time - last.time)
        return last.measured + share * (estimate.measured - last.measured)
