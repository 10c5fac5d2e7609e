"""A world in which some joints mimic others. PyBullet itself would let them move freely."""

from collections.abc import Sequence

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.robot.model.bullet import BulletModel


class MimicBulletModel(BulletModel):
    """PyBullet's equations of motion, restricted to q = G p, where p is the leading joints.

    `ratios` is G, with a row for each of `joints`. Every vector passed in or out is of the leaders.
    It has no step of its own: `RigidBodyDynamics.advance` moves it.
    """

    def __init__(self, urdf: str, joints: Sequence[str], dt: float, ratios: Matrix) -> None:
        super().__init__(urdf, joints, dt)
        self._ratios = ratios

    def mass_matrix(self, position: Vector) -> Matrix:
        return self._ratios.T @ super().mass_matrix(self._ratios @ position) @ self._ratios

    def inverse_dynamics(self, position: Vector, velocity: Vector, acceleration: Vector) -> Vector:
        motion = (self._ratios @ vector for vector in (position, velocity, acceleration))
        return super().inverse_dynamics(*motion) @ self._ratios

    def jacobian(self, position: Vector, link: str, key: str) -> Matrix:
        return super().jacobian(self._ratios @ position, link, key) @ self._ratios
