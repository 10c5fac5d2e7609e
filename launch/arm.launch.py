"""Tune the arm. `--show-args` lists the settings."""

from hpl_ros.nodes.ros_launch import launch_description
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return launch_description(__file__, task="arm")
