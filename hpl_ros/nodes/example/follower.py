"""The node /path_follower, whose parameters the example tunes. It knows nothing of a study."""

from typing import Any

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry, Path
from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from hpl_ros.common.message_fields import read_number
from hpl_ros.hardware.mock.diff_drive import PurePursuit
from hpl_ros.hardware.ros_trial.plan import PlannedPath
from hpl_ros.nodes.comm.topics import latched
from hpl_ros.nodes.ros_trial.messages import path_message

COURSE = [(0, 0), (0.6, 0), (1.4, 0.5), (2.2, 0), (3.0, -0.5), (3.8, 0), (4.4, 0)]
# Each with its default, its range and its description.
PARAMETERS = {
    "speed": (0.6, 0.2, 1.0, "m/s on a straight"),
    "lookahead": (0.25, 0.1, 1.5, "m along the plan to the point that it steers for"),
    "turn_gain": (1.2, 0.4, 2.5, "times the turn rate of pure pursuit"),
    "turn_damping": (0.0, 0.0, 1.5, "feedback of the measured turn rate"),
    "slowdown": (0.05, 0.0, 1.0, "m; how much it slows in a curve"),
}


class FollowerNode:
    """Follows the course from `~/start` until the goal, which `~/done` tells, or `~/stop`."""

    def __init__(self, node: Any) -> None:
        self._node, self._plan = node, PlannedPath.through(COURSE, "odom")
        self._law: PurePursuit | None = None
        for name, (value, low, high, text) in PARAMETERS.items():
            span = [FloatingPointRange(from_value=low, to_value=high)]
            node.declare_parameter(
                name, value, ParameterDescriptor(description=text, floating_point_range=span)
            )
        self._send = node.create_publisher(Twist, "cmd_vel", 1).publish
        self._send_done = node.create_publisher(Bool, "~/done", 1).publish
        node.create_publisher(Path, "plan", latched()).publish(path_message(self._plan))
        node.create_subscription(Odometry, "odom", self._on_odometry, 1)
        node.create_service(Trigger, "~/start", lambda _, reply: self._switch(reply, on=True))
        node.create_service(Trigger, "~/stop", lambda _, reply: self._switch(reply, on=False))

    def _switch(self, reply: Any, on: bool) -> Any:
        self._law, reply.success = PurePursuit(self._plan) if on else None, True
        self._send(Twist())
        return reply

    def _on_odometry(self, odometry: Any) -> None:
        if not self._law:
            return
        position, twist = odometry.pose.pose.position, Twist()
        pose = position.x, position.y, read_number(odometry, "pose.pose.orientation.yaw")
        parameters = {name: self._node.get_parameter(name).value for name in PARAMETERS}
        if command := self._law.command(pose, odometry.twist.twist.angular.z, parameters):
            twist.linear.x, twist.angular.z = map(float, command)
        else:
            self._law = None
            self._send_done(Bool(data=True))
        self._send(twist)
