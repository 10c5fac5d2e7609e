"""Drawing a URDF with no simulator and no GPU."""

from hpl_ros.robot.shapes.visuals import Shapes

__all__ = ["Shapes"]
