"""The metrics of a robot's performance."""

from dataclasses import replace

from hpl_ros.metrics import Metric, labelled_metrics
from hpl_ros.performance import Performance
from hpl_ros.robot.model.robot_model import RobotModel


def metrics(body: RobotModel, run: Performance) -> list[Metric]:
    return labelled_metrics(replace(run, signals=body.signals), body.limits.effort)
