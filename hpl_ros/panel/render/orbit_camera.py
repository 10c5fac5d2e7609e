"""An orbit camera with z up."""

import numpy as np

from hpl_ros.common.arrays import Array, Matrix, Vector

AZIMUTH = np.radians(-58)
ELEVATION = np.radians(22)
# In radii of the scene: far enough for little distortion, near enough to give a sense of depth.
DISTANCE = 7
# Across and upright. A robot that overshoots or backs away needs room beside its reference.
MARGINS = np.array([1.7, 1.28])


class OrbitCamera:
    """Looks at `centre`, from where everything that it was asked to frame is in view."""

    def __init__(self) -> None:
        self.frame(np.zeros((1, 3)))
        self.reset()

    def frame(self, points: Matrix) -> None:
        self.centre: Vector = (points.min(axis=0) + points.max(axis=0)) / 2
        offsets = points - self.centre
        self.radius = float(np.linalg.norm(offsets, axis=1).max()) or 1.0
        across = np.linalg.norm(offsets[:, :2], axis=1)
        upright = np.abs(offsets[:, 2]) * np.cos(ELEVATION) + across * np.sin(ELEVATION)
        self._halves = np.maximum([across.max(), upright.max()], self.radius / 4)

    def reset(self) -> None:
        self._azimuth, self._elevation, self.zoom_factor = AZIMUTH, ELEVATION, 1.0
        self.orbit(0, 0)

    def orbit(self, right: float, up: float) -> None:
        """Move round the centre, by angles in radians."""
        self._azimuth += right
        self._elevation = float(np.clip(self._elevation + up, -0.3, np.pi / 2))
        east = np.array([-np.sin(self._azimuth), np.cos(self._azimuth), 0])
        back = np.array([east[1], -east[0], np.tan(self._elevation)]) * np.cos(self._elevation)
        # Rows: the screen's right, the screen's down, and towards the eye.
        self.axes: Matrix = np.array([east, np.cross(east, back), back])

    def zoom(self, factor: float) -> None:
        self.zoom_factor = float(np.clip(self.zoom_factor * factor, 0.2, 8))

    @property
    def eye(self) -> Vector:
        back: Vector = self.axes[2]
        return self.centre + DISTANCE * self.radius * back

    def project(self, points: Array, size: tuple[int, int]) -> Array:
        """Return (..., 2) pixels in a view of this width and height, for (..., 3) points."""
        seen = (points - self.centre) @ self.axes.T
        scale = self.zoom_factor * np.min(np.divide(size, 2 * MARGINS * self._halves))
        nearness = 1 / np.maximum(1 - seen[..., 2:] / (DISTANCE * self.radius), 0.1)
        pixels: Array = np.divide(size, 2) + scale * nearness * seen[..., :2]
        return pixels
