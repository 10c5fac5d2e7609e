"""The view of a URDF's robot, on a floor."""

from functools import cache

import numpy as np
from PyQt5.QtCore import QLineF, QPointF, QRectF
from PyQt5.QtGui import QColor, QPainter

from hpl_ros.common.arrays import Array, round_number
from hpl_ros.judging.robot_scene import RobotScene
from hpl_ros.judging.scales import LEAST_FILL
from hpl_ros.judging.scene import DrawnRun
from hpl_ros.panel.render import marks
from hpl_ros.panel.render.orbit_camera import OrbitCamera
from hpl_ros.panel.render.polygons import Figure, polygon
from hpl_ros.panel.render.renderer import RunsBySide, Size
from hpl_ros.panel.widgets.theme import FAINT, LINE, SIDES, TEXT, WINDOW, pen
from hpl_ros.robot.spec.task import PushSpec
from hpl_ros.robot.visual import VisualModel

DIAL_TRAIL_SECONDS = 0.7
OVERLAID_GREY = 0.82  # of white


def _tints(sides: int) -> list[str]:
    """Return colours that are near to those of so many sides, but add up to a grey."""
    colours = np.array([QColor(each).getRgbF()[:3] for each in SIDES[:sides]])
    return [QColor.fromRgbF(*each).name() for each in OVERLAID_GREY * colours / colours.sum(axis=0)]


def _stick_figure(shapes: VisualModel) -> list[int]:
    """Return the links that lead to the tip from the base, or from a cart that carries the rest."""
    skeleton, chain = shapes.skeleton, [shapes.tip]
    while chain[0]:
        chain.insert(0, skeleton.parents[chain[0]])
    slides = skeleton.slides[chain].any(axis=1)
    carts = np.flatnonzero(slides & (np.cumsum(slides) == np.take(skeleton.depths, chain)))
    return chain[carts.max(initial=0) :]


class RobotRenderer:
    """The robot, its target and its trail, and a dial for the tip's error."""

    def __init__(self, scene: RobotScene, shapes: VisualModel, camera: OrbitCamera) -> None:
        self._scene, self._shapes, self._camera = scene, shapes, camera
        self._plain = Figure(shapes)
        self._tinted = cache(lambda sides: [Figure(shapes, tint) for tint in _tints(sides)])
        self._chain = _stick_figure(shapes)
        self._scenario: str | None = None
        self._dial_radius = 0.0

    @property
    def extent(self) -> float:
        return 2 * self._camera.radius

    def prepare(self, runs: list[DrawnRun], scenario: str) -> None:
        errors = np.linalg.norm(np.vstack([drawn.tip_error for drawn in runs]), axis=1)
        # Not the largest error: that is a step or an offset, and the same on both sides.
        needed = max(float(np.percentile(errors, 70)), 1e-5)
        if not LEAST_FILL * self._dial_radius <= needed <= self._dial_radius:
            self._dial_radius = round_number(needed)
        if scenario == self._scenario:
            return
        self._scenario, shapes = scenario, self._shapes
        frames = shapes.skeleton.frames(self._scene.reference_poses(scenario))
        world, sticks = shapes.world(frames), self._sticks(frames).reshape(-1, 3)
        ends = world[:, shapes.owners >= self._chain[min(1, len(self._chain) - 1)]]
        self._camera.frame(np.vstack([sticks, ends.reshape(-1, 3)]))
        self._floor = min(world[..., 2].min(), sticks[:, 2].min())
        step = round_number(self._camera.radius / 4)
        ticks = step * np.arange(-6, 7)
        lines = np.array([[[tick, ticks[0]], [tick, ticks[-1]]] for tick in ticks])
        middle = step * np.round(self._camera.centre[:2] / step)
        flat = middle + np.vstack([lines, lines[..., ::-1]])
        self._grid = np.insert(flat, 2, self._floor, axis=2)

    def paint(
        self, painter: QPainter, size: Size, runs: RunsBySide, time: float, pushes: list[PushSpec]
    ) -> None:
        def seen(points: Array) -> Array:
            return self._camera.project(points, size)

        skeleton, overlaid = self._shapes.skeleton, len(runs) > 1
        painter.setPen(pen(LINE, alpha=150))
        painter.drawLines([QLineF(*line) for line in seen(self._grid).reshape(-1, 4).tolist()])
        posed = {}
        for side, drawn in runs.items():
            row = drawn.row(time)
            posed[side] = skeleton.frames(np.array([drawn.pose[row], drawn.target[row]]))
            shadow = self._sticks(posed[side][0])
            shadow[:, 2] = self._floor
            painter.setPen(pen("black", 5, alpha=90))
            painter.drawPolyline(polygon(seen(shadow)))
        painter.save()
        if overlaid:
            # The tints add up to grey, so only where the sides differ is there colour.
            painter.setCompositionMode(QPainter.CompositionMode.CompositionMode_Plus)
        for side, (frames, _) in posed.items():
            figure = self._tinted(max(runs) + 1)[side] if overlaid else self._plain
            figure.paint(painter, frames, self._camera, size)
        painter.restore()
        for side, (frames, target_frames) in posed.items():
            drawn, sticks = runs[side], seen(self._sticks(target_frames))
            painter.setPen(pen(TEXT, alpha=130, dashed=True))
            painter.drawPolyline(polygon(sticks))
            painter.setPen(pen(TEXT, alpha=60))
            painter.drawPolyline(polygon(seen(drawn.path)))
            marks.ring(painter, sticks[-1], 9)
            marks.trail(painter, seen(drawn.trail[: drawn.passed(time)]), SIDES[side])
            for push in (push for push in pushes if push.link in skeleton.links and push.force):
                where = frames[skeleton.links.index(str(push.link)), :3, 3]
                marks.arrow(painter, seen(where), self._camera.axes[:2] @ np.array(push.force))
        self._paint_dial(painter, size, runs, time)

    def _sticks(self, frames: Array) -> Array:
        joints = frames[..., :3, 3][..., self._chain, :]
        return np.concatenate([joints, self._shapes.trail(frames)[..., None, :]], axis=-2)

    def _paint_dial(self, painter: QPainter, size: Size, runs: RunsBySide, time: float) -> None:
        """The target is at the centre. The direction is as seen; the distance is the true one."""
        radius = min(size[0] // 9, size[1] // 7)
        centre = np.subtract(size, (radius + 12, radius + 26))
        painter.setPen(pen(LINE))
        painter.setBrush(QColor(WINDOW))
        painter.drawEllipse(QPointF(*centre), radius, radius)
        marks.ring(painter, centre, 4)
        painter.setPen(pen(FAINT))
        caption = QRectF(size[0] - 212, size[1] - 24, 200, 20)
        metres = self._dial_radius
        reach = f"{1000 * metres:g} mm" if metres < 1 else f"{metres:g} m"
        marks.caption(painter, caption, f"tip error, to {reach}")
        for side, drawn in runs.items():
            first = drawn.passed(time - DIAL_TRAIL_SECONDS) - 1
            error = drawn.tip_error[first : drawn.passed(time)]
            flat = error @ self._camera.axes[:2].T
            distance = np.minimum(np.linalg.norm(error, axis=1) / self._dial_radius, 1)
            stretch = radius * distance / np.maximum(np.linalg.norm(flat, axis=1), 1e-12)
            points = centre + flat * stretch[:, None]
            marks.trail(painter, points, SIDES[side])
            marks.dot(painter, points[-1], SIDES[side], 4)
