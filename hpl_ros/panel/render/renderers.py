"""The renderer for each kind of scene."""

from functools import singledispatch

from hpl_ros.judging.parameter_scene import ParameterScene
from hpl_ros.judging.robot_scene import RobotScene
from hpl_ros.judging.scene import Scene
from hpl_ros.panel.render.gauges import Gauges
from hpl_ros.panel.render.orbit_camera import OrbitCamera
from hpl_ros.panel.render.plane import Plane
from hpl_ros.panel.render.renderer import Renderer
from hpl_ros.panel.render.robot import RobotRenderer


@singledispatch
def make_renderer(scene: Scene, camera: OrbitCamera) -> Renderer:
    return Gauges(scene)


@make_renderer.register
def _of_robot(scene: RobotScene, camera: OrbitCamera) -> Renderer:
    return RobotRenderer(scene, scene.shapes, camera) if scene.shapes else Gauges(scene)


@make_renderer.register
def _of_parameters(scene: ParameterScene, camera: OrbitCamera) -> Renderer:
    return Plane(scene.tip.unit, camera) if scene.tip else Gauges(scene)
