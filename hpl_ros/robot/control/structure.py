"""A task's kind of controller: all that stays the same while K is tuned."""

from functools import cache

import numpy as np

from hpl_ros.common.arrays import Array, Vector
from hpl_ros.errors import InvalidInput
from hpl_ros.robot.control.compensator import Compensator
from hpl_ros.robot.control.controller import Controller
from hpl_ros.robot.control.initial_gains import start_gains
from hpl_ros.robot.control.integrator import AntiwindupRule
from hpl_ros.robot.control.layout import GainLayout
from hpl_ros.robot.control.observer import ObserverModel
from hpl_ros.robot.control.state_feedback import StateFeedback
from hpl_ros.robot.model.dynamics import LinearModel
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.robot.spec.gains import ObserverSpec
from hpl_ros.robot.spec.task import TaskSpec, indices

# By default the observer is this many times as fast as the start's fastest pole or crossover,
OBSERVER_SPEED = 4.0
# but its bandwidth times the period is at most this.
FASTEST_OBSERVER = 0.5


class ControllerStructure:
    """Builds the task's controller for any K. `model` is the linear model at `pose`, the start.

    Attributes:
        start: the starting K.
        measured: the places of the states that are measured.
        observer: the Kalman filter's model, or None if every state is measured.
        bandwidth: the observer's at the start, in rad/s, or 0.
    """

    def __init__(self, body: RobotModel, spec: TaskSpec, pose: Vector, model: LinearModel) -> None:
        self._body, self._pose, self._feedforward = body, pose, spec.gains.feedforward
        self.layout = GainLayout(body, spec.gains)
        self.antiwindup = AntiwindupRule.of(body, spec.gains)
        gains = start_gains(body, model, spec.gains)[None]
        names = spec.sensors.measured or body.states
        self.measured = sorted(indices(names, body.states, "sensors.measured"))
        self._observers = cache(self._observer_at)
        self.observer, self.bandwidth = None, 0.0
        if not set(range(self.layout.states)) <= set(self.measured):
            if spec.sensors.velocity == "differenced" or spec.sensors.velocity_filter:
                raise InvalidInput(
                    "with sensors.measured, an observer gives the velocities. "
                    "Remove sensors.velocity and sensors.velocity_filter."
                )
            self.observer = self._observers(1)
            self.bandwidth = spec.gains.observer.bandwidth or self._default_bandwidth(model, gains)
            self.observer.gain(self.bandwidth)
        elif spec.gains.observer != ObserverSpec():
            raise InvalidInput(
                "gains.observer has nothing to estimate. List only some states in sensors.measured."
            )
        self.start = self.layout.with_bandwidths(gains, np.array([self.bandwidth]))[0]

    @property
    def is_static(self) -> bool:
        """Whether the controller is plain state feedback, u = u_ff - K (x - x_ref)."""
        return not (self.layout.integrated or self.observer or self._body.extra_outputs)

    def controller(self, gains: Array, body: RobotModel) -> Controller:
        """Return a controller for each K of a stack, (robots, actuators, columns).

        `body` may have a longer period. An observer knows only the task's own drives.
        """
        if self.is_static:
            return StateFeedback(body, gains)
        observer = self.observer and self._observers(round(body.dt / self._body.dt))
        settles = np.asarray(self.start[:, self.layout.integrals].any(axis=1))
        return Compensator(
            body, gains, self.layout, self.antiwindup, observer, self.bandwidth, settles
        )

    def _observer_at(self, stride: int) -> ObserverModel:
        body = self._body.at_stride(stride)
        return ObserverModel(body, self._pose, self.measured, self._feedforward)

    def _default_bandwidth(self, model: LinearModel, gains: Array) -> float:
        body = self._body
        feedback = model.b @ body.drive.actuation @ self.layout.state_gains(gains)[0]
        own = slice(self.layout.states)
        change = (model.a - feedback - np.eye(len(feedback)))[own, own]
        # Each is a rate times the period: the poles, and the crossover frequencies.
        fastest = max(np.abs(np.linalg.eigvals(each)).max() for each in (change, feedback))
        return float(f"{np.clip(OBSERVER_SPEED * fastest, 1e-3, FASTEST_OBSERVER) / body.dt:.2g}")
