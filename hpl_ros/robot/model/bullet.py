"""One URDF in a PyBullet world of its own."""

import ctypes
import os
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import starmap
from pathlib import Path
from struct import Struct
from tempfile import TemporaryDirectory

import numpy as np

from hpl_ros.common.arrays import Matrix, Vector
from hpl_ros.errors import InvalidInput
from hpl_ros.robot.spec.task import indices

GRAVITY = 9.81
TOP_SPEED = 1e4  # rad/s or m/s; it keeps a run that has blown up finite


@contextmanager
def _silenced() -> Iterator[None]:
    """Discard what C code prints: a banner on import, and warnings on standard output."""
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    with Path(os.devnull).open("w") as nowhere:
        for stream in saved:
            os.dup2(nowhere.fileno(), stream)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        for stream, copy in saved.items():
            os.dup2(copy, stream)
            os.close(copy)


with _silenced():
    import pybullet


class BulletModel:
    """A fixed-base robot with no damping and no motors. Vectors follow the order of `joints`."""

    def __init__(self, urdf: str, joints: Sequence[str], dt: float) -> None:
        self._client = client = pybullet.connect(pybullet.DIRECT)
        weakref.finalize(self, pybullet.disconnect, client)
        pybullet.setGravity(0, 0, -GRAVITY, client)
        pybullet.setTimeStep(dt, client)
        self._body = body = self._load(urdf)
        parts = [
            pybullet.getJointInfo(body, index, client)
            for index in range(pybullet.getNumJoints(body, client))
        ]
        self._links = [part[12].decode() for part in parts]
        numbers = {part[1].decode(): part[0] for part in parts}
        self._joints = [numbers[name] for name in joints]
        # The dynamics calls order the joints by their place in the tree.
        self._to_tree = np.argsort(self._joints)
        self._from_tree = np.argsort(self._to_tree)
        count = len(joints)
        self._square = count * self._from_tree[:, None] + self._from_tree
        self._pack = Struct(f"{count}d").pack
        pybullet.changeDynamics(
            body,
            -1,
            linearDamping=0,
            angularDamping=0,
            maxJointVelocity=TOP_SPEED,
            physicsClientId=client,
        )
        self.set_friction(np.zeros(len(joints)))

    def _load(self, urdf: str) -> int:
        with TemporaryDirectory() as folder, _silenced():
            path = Path(folder, "robot.urdf")
            path.write_text(urdf, encoding="utf-8")
            try:
                body: int = pybullet.loadURDF(
                    str(path),
                    useFixedBase=True,
                    flags=pybullet.URDF_USE_INERTIA_FROM_FILE,
                    physicsClientId=self._client,
                )
            except pybullet.error:
                raise InvalidInput("PyBullet cannot load the URDF. Try `check_urdf`.") from None
        return body

    def set_friction(self, friction: Vector) -> None:
        """Set Coulomb friction: a motor that strives for rest with at most that effort."""
        pybullet.setJointMotorControlArray(
            self._body,
            self._joints,
            pybullet.VELOCITY_CONTROL,
            forces=friction.tolist(),
            physicsClientId=self._client,
        )

    def reset(self, state: Vector) -> None:
        for joint, position, velocity in zip(self._joints, *np.split(state, 2), strict=True):
            pybullet.resetJointState(self._body, joint, position, velocity, self._client)

    def step(self, effort: Vector) -> Vector:
        """Apply joint efforts for one period, and return the new state."""
        pybullet.setJointMotorControlArray(
            self._body,
            self._joints,
            pybullet.TORQUE_CONTROL,
            forces=effort.tolist(),
            physicsClientId=self._client,
        )
        pybullet.stepSimulation(self._client)
        joints = pybullet.getJointStates(self._body, self._joints, self._client)
        return np.array([joint[0] for joint in joints] + [joint[1] for joint in joints])

    def mass_matrix(self, position: Vector) -> Matrix:
        rows = pybullet.calculateMassMatrix(
            self._body, position[self._to_tree].tolist(), physicsClientId=self._client
        )
        # Quicker than np.array on nested tuples, and a damped robot needs this at every step.
        return np.frombuffer(b"".join(starmap(self._pack, rows))).take(self._square)

    def inverse_dynamics(self, position: Vector, velocity: Vector, acceleration: Vector) -> Vector:
        order = self._to_tree
        motion = position[order].tolist(), velocity[order].tolist(), acceleration[order].tolist()
        effort = pybullet.calculateInverseDynamics(
            self._body, *motion, physicsClientId=self._client
        )
        return np.array(effort)[self._from_tree]

    def jacobian(self, position: Vector, link: str, key: str) -> Matrix:
        """Return (3, joints): how the link's centre of mass moves, in the base's frame."""
        (index,) = indices([link], self._links, key)
        # The point is measured from the link's origin, but along its principal axes of inertia.
        offset, turn = pybullet.getDynamicsInfo(self._body, index, self._client)[3:5]
        axes = np.reshape(pybullet.getMatrixFromQuaternion(turn), (3, 3))
        centre = (np.array(offset) @ axes).tolist()
        pose, rest = position[self._to_tree].tolist(), [0.0] * len(position)
        linear, _ = pybullet.calculateJacobian(
            self._body, index, centre, pose, rest, rest, self._client
        )
        return np.array(linear)[:, self._from_tree]
