"""A simulated plant: physics behind drives and sensors."""

from collections import deque

import numpy as np

from hpl_ros.common.arrays import Matrix
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.robot.simulation.backends import Physics

NOISE_BLOCK = 256


class SimulatedPlant:
    """Robots that start in `state` with `command` already acting, and share one noise.

    States and commands have a column for each robot, so that one loop can drive many.
    """

    def __init__(
        self,
        body: RobotModel,
        physics: Physics,
        state: Matrix,
        command: Matrix,
        rng: np.random.Generator,
    ) -> None:
        drive, sensors = body.drive, body.sensors
        self._physics, self._rng = physics, rng
        self._state = state
        self._in_transit = deque([command] * drive.delay)
        dead_band = np.repeat(drive.dead_band[:, None], state.shape[1], axis=1)
        self._dead_band = (-dead_band, dead_band) if dead_band.any() else None
        self._drives = _drive_matrix(body)
        self._drive_inputs = np.vstack([command, command]).astype(float)
        self._acting, self._arriving = np.split(self._drive_inputs, 2)
        self._inputs, self._actuators = drive.actuation.shape
        self._deviation = sensors.noise[:, None] if sensors.noise.any() else None
        self._noise: list[Matrix] = []
        self._counted = np.flatnonzero(sensors.resolution)
        self._count = sensors.resolution[self._counted, None]
        physics.reset(state)

    def read(self) -> tuple[Matrix, Matrix]:
        """Return the true state, and the state as the sensors give it."""
        measured = self._state
        if self._deviation is not None:
            if not self._noise:
                block = self._rng.standard_normal((NOISE_BLOCK, *self._deviation.shape))
                self._noise = list(block * self._deviation)
            measured = measured + self._noise.pop()
        if self._counted.size:
            measured = measured.copy()
            measured[self._counted] = np.rint(measured[self._counted] / self._count) * self._count
        return self._state, measured

    def step(self, command: Matrix, push: Matrix | None) -> None:
        """Hold a command to each actuator for one period, with a push on each input."""
        self._in_transit.append(command)
        command = self._in_transit.popleft()
        if self._dead_band:
            low, high = self._dead_band
            command = command - np.minimum(np.maximum(command, low), high)
        self._arriving[:] = command
        outputs = self._drives.dot(self._drive_inputs)
        effort, transient = outputs[: self._inputs], outputs[self._inputs : -self._actuators]
        self._acting[:] = outputs[-self._actuators :]
        if push is not None:
            effort += push
        self._state = self._physics.step(effort, transient if len(transient) else None)


def _drive_matrix(body: RobotModel) -> Matrix:
    """Return one period of the drives' lag as a matrix, so that it takes one call of NumPy.

    It multiplies what the drives give now, and then the commands. Its rows give the mean effort on
    each input, the transient if the plant can follow one, and what the drives give a period later.
    """
    drive = body.drive
    mean, transient, following = drive.lag.step(*np.split(np.eye(2 * len(body.actuators)), 2))
    efforts = [mean, transient] if drive.lag.time_constant and not body.urdf else [mean]
    return np.vstack([*(drive.actuation @ each for each in efforts), following])
