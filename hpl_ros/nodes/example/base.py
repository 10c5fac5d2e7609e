"""The node /diff_drive: it takes `cmd_vel`, and gives `odom`, `/tf` and `/clock`."""

import math
import time
from typing import Any

from geometry_msgs.msg import TransformStamped, Twist
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger

from hpl_ros.common.seeds import stream
from hpl_ros.hardware.mock.diff_drive import PERIOD, DiffDrive
from hpl_ros.nodes.ros_trial.messages import interface

QUEUE_DEPTH = 10


class BaseNode:
    """Time runs up to `speed` times faster while commands come, and waits a real period for each.

    So a controller that is slow to answer slows the simulation, and does not fall behind it.
    """

    def __init__(self, node: Any, speed: float, tf: bool) -> None:
        self._robot, self._speed = DiffDrive(stream(0, "slip")), speed
        self._steps, self._stepped, self._commanded = 0, time.monotonic(), False
        self._odometry = Odometry(child_frame_id="base_link")
        self._odometry.header.frame_id = "odom"
        self._send_clock = node.create_publisher(Clock, "/clock", QUEUE_DEPTH).publish
        self._send_odometry = node.create_publisher(Odometry, "odom", QUEUE_DEPTH).publish
        # tf2_msgs comes with ROS, but has no wheel.
        self._tf = (
            node.create_publisher(interface("tf2_msgs/msg/TFMessage"), "/tf", 100) if tf else None
        )
        node.create_subscription(Twist, "cmd_vel", self._on_command, 1)
        node.create_service(Trigger, "~/reset", self._on_reset)

    def step(self) -> float:
        """Advance if that is due, and return the seconds until it next may be."""
        now = time.monotonic()
        due = self._stepped + PERIOD / (self._speed if self._commanded else min(self._speed, 1))
        if now < due:
            return due - now
        self._stepped, self._commanded = max(due, now - PERIOD / self._speed), False
        self._steps += 1
        self._robot.step()
        self._publish()
        return 0.0

    def _publish(self) -> None:
        odometry, (x, y, yaw) = self._odometry, self._robot.pose
        stamp, pose, twist = odometry.header.stamp, odometry.pose.pose, odometry.twist.twist
        stamp.sec, stamp.nanosec = divmod(self._steps * round(PERIOD * 1e9), 10**9)
        pose.position.x, pose.position.y = x, y
        pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
        twist.linear.x, twist.angular.z = self._robot.twist
        self._send_clock(Clock(clock=stamp))
        if self._tf:
            moved = TransformStamped(header=odometry.header, child_frame_id=odometry.child_frame_id)
            moved.transform.translation.x, moved.transform.translation.y = x, y
            moved.transform.rotation = pose.orientation
            self._tf.publish(self._tf.msg_type(transforms=[moved]))
        self._send_odometry(odometry)

    def _on_command(self, twist: Any) -> None:
        self._robot.command(twist.linear.x, twist.angular.z)
        self._commanded = True

    def _on_reset(self, request: Any, response: Any) -> Any:
        self._robot.reset()
        response.success = True
        return response
