"""The scene of a task with a model: a URDF's robot, or a plant given as matrices."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hpl_ros.common.arrays import Indices, Matrix
from hpl_ros.common.tables import GAINS_LAW, gains_by_state
from hpl_ros.judging.requirement_lines import RequirementLines
from hpl_ros.judging.scene import DrawnRun, Scene, Table, TipPlots
from hpl_ros.robot.control.layout import GainLayout
from hpl_ros.robot.model.limits import RUNAWAY
from hpl_ros.robot.model.robot_model import RobotModel
from hpl_ros.robot.spec.task import ManoeuvreSpec, PushSpec, TaskSpec
from hpl_ros.robot.trajectory.reference import make_reference
from hpl_ros.robot.trajectory.variations import Variation, varied_manoeuvre
from hpl_ros.robot.visual import VisualModel
from hpl_ros.study.messages import SideRecord

TIP_PLOTS = TipPlots(tuple(f"Tip error in {axis}" for axis in "xyz"), "Tip distance", "mm", 1000)


class RobotScene(Scene):
    """The robot of `Task.record()`.

    Attributes:
        shapes: None for a plant given as matrices.
    """

    tuned = "gains"
    part = "joint"
    largest = RUNAWAY
    law = f"{GAINS_LAW}, in SI units"

    def __init__(self, record: dict[str, Any]) -> None:
        name, urdf = str(record.get("name")), record.get("urdf")
        self._spec = spec = TaskSpec.parse(record.get("spec"), name)
        self._body = body = RobotModel(spec, urdf)
        requirements = RequirementLines(body.signals, spec.requirements, list(spec.manoeuvres()))
        super().__init__(name, body.signals, list(range(len(body.joints))), requirements)
        self.continuous, self.saturation = body.continuous, body.limits.effort
        self._columns = GainLayout(body, spec.gains).names
        variations = [Variation.parse(each, name) for each in record.get("variations", ())]
        derived = {each.name: varied_manoeuvre(body, spec.manoeuvre, each) for each in variations}
        self._manoeuvres = derived | spec.manoeuvres()
        robot, path = spec.robot, Path(spec.robot.urdf or "")
        self.shapes = (
            VisualModel(urdf, body.joints, path, list(robot.locked), bool(robot.wheels))
            if urdf
            else None
        )
        self.tip = TIP_PLOTS if self.shapes else None
        if self.shapes and (missing := self.shapes.missing):
            self.notice = f"Links are sticks where a mesh cannot be read, as {missing[0]}."

    def tables(self, names: Sequence[str], sides: Sequence[SideRecord]) -> list[Table]:
        return [
            Table(
                list(self._body.actuators),
                gains_by_state(side.gains or [], self._columns)
                + [(name, [value]) for name, value in side.timing.items()],
                place,
            )
            for place, side in enumerate(sides)
        ]

    def pushes(self, scenario: str) -> list[PushSpec]:
        return self._manoeuvre(scenario).pushes

    def reference_poses(self, scenario: str) -> Matrix:
        """Return (N, joints), poses all along the manoeuvre."""
        manoeuvre = self._manoeuvre(scenario)
        times = np.linspace(0, manoeuvre.duration, 60)
        poses: Matrix = make_reference(self._body, manoeuvre, "manoeuvre").sample(times, {})[0]
        return self.shapes.along(poses, poses) if self.shapes else poses

    def _manoeuvre(self, scenario: str) -> ManoeuvreSpec:
        return self._manoeuvres.get(scenario, self._spec.manoeuvre)

    def _placed(self, drawn: DrawnRun, rows: Indices, magnification: float) -> DrawnRun:
        if not self.shapes:
            return drawn
        motion = drawn.run.state[:, self.positions]
        pose, target, true = (
            self.shapes.along(each, motion) for each in (drawn.pose, drawn.target, motion)
        )
        poses = np.array([pose[rows], target[rows], true[rows]])
        trail, path, actual = self.shapes.trail(self.shapes.skeleton.frames(poses))
        return replace(
            drawn, pose=pose, target=target, trail=trail, path=path, tip_error=actual - path
        )
