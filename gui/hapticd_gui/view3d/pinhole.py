"""The view through a real camera, with its picture fitted into a pane; and points under a mouse."""

from dataclasses import dataclass

import numpy as np

from hapticd_gui.view3d.shapes import Floats

NEAR, FAR = 0.01, 100.0  # m
Size = tuple[float, float]  # width and height


@dataclass(frozen=True)
class Pinhole:
    """As OpenCV has it: x right, y down, z ahead, and pixels' centres at whole numbers."""

    matrix: Floats  # 3 × 3
    size: Size  # of its picture
    pose: Floats  # from the world to the camera

    def share(self, pane: Size) -> Floats:
        """How much of the pane's width and height the whole picture takes, in its middle."""
        over = np.divide(self.size, np.maximum(pane, 1))
        return np.asarray(over / over.max())

    def box(self, pane: Size) -> tuple[float, float, float, float]:
        """The picture's left, top, width and height in the pane."""
        width, height = (self.share(pane) * pane).tolist()
        return (pane[0] - width) / 2, (pane[1] - height) / 2, width, height

    def view(self) -> Floats:
        return np.asarray(np.diag([1.0, -1.0, -1.0, 1.0]) @ self.pose)

    def projection(self, pane: Size) -> Floats:
        (fx, _, cx), (_, fy, cy), _ = self.matrix
        (width, height), (across, up) = self.size, 2 * self.share(pane) / self.size
        return np.array(
            [
                [across * fx, 0, across * ((width - 1) / 2 - cx), 0],
                [0, up * fy, up * (cy - (height - 1) / 2), 0],
                [0, 0, (FAR + NEAR) / (NEAR - FAR), 2 * FAR * NEAR / (NEAR - FAR)],
                [0, 0, -1, 0],
            ]
        )


@dataclass(frozen=True)
class Sight:
    """Between the world and a pane, whose top left corner is (0, 0)."""

    matrix: Floats  # the projection times the view
    pane: Size

    def place(self, point: Floats) -> Floats | None:
        """None if it is behind the camera."""
        (place,) = self.places(np.array([point]))
        return None if np.isnan(place[0]) else place

    def places(self, points: Floats) -> Floats:
        """Likewise for rows of points, with NaN for None."""
        x, y, _, depth = self.matrix[:, :3] @ points.T + self.matrix[:, 3:]
        depth = np.where(depth > 0, depth, np.nan)
        return np.asarray(np.column_stack([1 + x / depth, 1 - y / depth]) / 2 * self.pane)

    @property
    def ahead(self) -> Floats:
        return np.asarray(self.matrix[3, :3])

    def under(self, x: float, y: float, through: Floats, normal: Floats) -> Floats | None:
        """The point of that plane which is seen there, if any is."""
        across, up = 2 * x / self.pane[0] - 1, 1 - 2 * y / self.pane[1]
        planes = self.matrix[:2] - np.outer([across, up], self.matrix[3])
        planes = np.vstack([planes, [*normal, -normal @ through]])
        if abs(np.linalg.det(planes[:, :3])) < 1e-9:
            return None
        point = np.asarray(np.linalg.solve(planes[:, :3], -planes[:, 3]), float)
        return None if self.place(point) is None else point
