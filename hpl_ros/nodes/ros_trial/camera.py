"""The camera node of a `ros` trial."""

from rclpy.parameter import Parameter

from hpl_ros.nodes.comm.node import TypedNode
from hpl_ros.nodes.comm.shutdown import Shutdown
from hpl_ros.nodes.hardware.camera import CameraRecorder
from hpl_ros.starters.ros_trial import load_ros_config
from hpl_ros.study.settings import Settings


def run(settings: Settings, stop: Shutdown) -> None:
    spec = load_ros_config(settings).spec
    with TypedNode("camera", settings.namespace) as node:
        node.node.set_parameters([Parameter("use_sim_time", value=spec.use_sim_time)])
        CameraRecorder(node, str(spec.camera), settings)
        while not stop:
            node.spin_once()
