"""Running the example's nodes."""

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from hpl_ros.nodes.comm.fastdds_workaround import without_shared_memory
from hpl_ros.nodes.comm.shutdown import Shutdown
from hpl_ros.nodes.example.base import BaseNode
from hpl_ros.nodes.example.follower import FollowerNode


def run_example(speed: float, follower: bool) -> None:
    """Run until a signal comes. Without the follower, the base publishes /tf for another."""
    stop = Shutdown()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        with without_shared_memory():
            executor = SingleThreadedExecutor()
            executor.add_node(node := rclpy.create_node("diff_drive"))
            base = BaseNode(node, speed, tf=not follower)
            if follower:
                sim_time = [Parameter("use_sim_time", value=True)]
                executor.add_node(
                    node := rclpy.create_node("path_follower", parameter_overrides=sim_time)
                )
                FollowerNode(node)
            while not stop:
                executor.spin_once(base.step())
    finally:
        rclpy.shutdown()
