"""How a balancer's wheels and IMU relate to its model, read from the rolling URDF."""

import numpy as np

from hpl_ros.common.arrays import Matrix
from hpl_ros.robot.model.kinematics import KinematicTree
from hpl_ros.robot.model.urdf_wheels import PITCH, TRAVEL, YAW, wheel_ratios
from hpl_ros.robot.task import Task


class BalancerGeometry:
    """The wheels' angles are G (travel, yaw). By virtual work, their torques are G^-T (u_t, u_y).

    An encoder turns with the body, and so does `travel`: the axle is at travel + radius * pitch.

    Attributes:
        wheels: the left joint and the right.
        ratios: G, (2, 2).
        travel, pitch, yaw: their places among the model's joints.
        others: the model's other joints, which the driver knows by the same names.
        motors: the joints that the controller drives, the wheels first.
        motor_commands: (motors, actuators) gives their commands from the model's.
        mounts: (4, 4) the frame of each link that is rigid with the body. It is measured from the
            middle of the axle, with x forward and y to the left.
    """

    def __init__(self, task: Task) -> None:
        robot, body = task.spec.robot, task.body
        assert body.urdf and robot.wheels and robot.wheel_radius
        self.wheels, self.radius = list(robot.wheels), robot.wheel_radius
        self.ratios = wheel_ratios(body.urdf, robot.wheels)
        self.travel, self.pitch, self.yaw = map(body.joints.index, (TRAVEL, PITCH, YAW))
        self.others = [name for name in body.joints if name not in (TRAVEL, PITCH, YAW)]
        driven = [name for name in body.actuators if name in self.others]
        self.motors = self.wheels + driven
        rows = np.array(
            [[name == each for each in body.actuators] for name in (TRAVEL, YAW, *driven)]
        )
        self.motor_commands: Matrix = np.vstack(
            [np.linalg.solve(self.ratios.T, rows[:2]), rows[2:]]
        )
        tree, rigid = KinematicTree(body.urdf, []), {*body.locked}
        rigid |= {j.name for j in body.urdf.moving if j.mimic and j.mimic.leader in body.locked}
        self.mounts: dict[str, Matrix] = {
            link: frame
            for link, frame in zip(tree.links, tree.frames(np.zeros(0)), strict=True)
            if [name for name in body.urdf.carriers(link) if name not in rigid][:1] == [PITCH]
            and link != body.urdf.joints[PITCH].child
        }
