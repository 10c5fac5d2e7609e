"""State feedback with integral action, an observer, or both."""

import numpy as np

from hpl_ros.common.arrays import Array, Mask, Matrix
from hpl_ros.robot.control.controller import StateSpace
from hpl_ros.robot.control.integrator import AntiwindupRule, Integrator
from hpl_ros.robot.control.layout import GainLayout
from hpl_ros.robot.control.observer import KalmanFilter, ObserverModel
from hpl_ros.robot.control.state_feedback import StateFeedback
from hpl_ros.robot.model.robot_model import RobotModel


class Compensator(StateFeedback):
    """u = u_ff - K (x - x_ref) - K_i integral(e), saturated. x may be a Kalman filter's estimate.

    Args:
        gains: (robots, actuators, columns), as `layout` says.
        bandwidth: the observer's, in rad/s, unless K has a column for it.
        settles: (actuators,) which have integral action in the starting gains. A live robot
            settles under those, so only their terms hold a load when a performance begins.

    Attributes:
        integrator: its `term` may be set, to take over from a controller that holds a load.
    """

    def __init__(
        self,
        body: RobotModel,
        gains: Array,
        layout: GainLayout,
        antiwindup: AntiwindupRule,
        observer: ObserverModel | None,
        bandwidth: float,
        settles: Mask,
    ) -> None:
        super().__init__(body, layout.state_gains(gains))
        self._layout, self._dt, self._integrated = layout, body.dt, np.array(layout.integrated, int)
        self._integral_gains, self._settles = gains[..., layout.integrals], settles
        self.integrator = Integrator(antiwindup, body.dt, self._integral_gains)
        bandwidths = gains[:, 0, -1] if layout.tunes_observer else np.full(len(gains), bandwidth)
        self._observer = observer and KalmanFilter(body, observer, bandwidths)

    def set_gains(self, gains: Array) -> None:
        super().set_gains(self._layout.state_gains(gains))
        self._integral_gains = gains[..., self._layout.integrals]
        self.integrator.set_gains(self._integral_gains)
        if self._observer and self._layout.tunes_observer:
            self._observer.set_bandwidths(gains[:, 0, -1])

    def reset(self, measured: Matrix) -> None:
        super().reset(measured)
        self.integrator.term = np.zeros_like(self.integrator.term)
        if self._observer:
            self._observer.reset()

    def settle(self, load: Matrix) -> Matrix:
        self.integrator.add(load * self._settles[:, None] * self._integral_gains.any(axis=2).T)
        return self.integrator.term

    def update(self, measured: Matrix, reference: Matrix, feedforward: Matrix) -> Matrix:
        if not self._observer:
            return super().update(measured, reference, feedforward)
        state = self._observer.correct(measured, reference, feedforward)
        command = self.command(state, reference, feedforward)
        self._observer.predict(command, reference, feedforward)
        return command

    def command(self, state: Matrix, reference: Matrix, feedforward: Matrix) -> Matrix:
        """Advance the integrals by one period, and return the commands for an estimated state."""
        if not self._integrated.size:
            return super().command(state, reference, feedforward)
        error = self._error(state, reference)
        tracked = error[self._integrated]
        wanted = feedforward - self._feedback(error) + self.integrator.before_command(tracked)
        command = self._saturated(wanted)
        self.integrator.after_command(tracked, wanted, command)
        return command

    def linearise(self) -> StateSpace:
        """The state is the estimator's, and then the integral of each error."""
        if self._observer:
            a, b, c, d, e = self._observer.linearise()
        else:
            (a, b, c, d), e = self._filter.linearise(), None
        gains, integrals, memory = self._gains.copy(), len(self._integrated), a.shape[-1]
        if self.integrator.leads:
            gains[..., self._integrated] += self._dt * self._integral_gains
        whole = np.zeros((*a.shape[:-2], memory + integrals, memory + integrals))
        whole[..., :memory, :memory] = a
        whole[..., memory:, :memory] = self._dt * c[..., self._integrated, :]
        whole[..., memory:, memory:] = np.eye(integrals)
        return StateSpace(
            whole,
            np.concatenate([b, self._dt * d[..., self._integrated, :]], axis=-2),
            -np.dstack([gains @ c, self._integral_gains]),
            -gains @ d,
            None if e is None else np.pad(e, ((0, integrals), (0, 0))),
        )
