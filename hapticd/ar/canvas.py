"""Drawing as a pinhole would see, and then bending that as the lens does.

Each pixel of the picture looks up its own ray. So straight edges bend exactly, and what is outside
the field is never asked for, however the distortion's polynomial folds out there.
"""

import numpy as np

from hapticd.ar import raster
from hapticd.ar.camera import Camera
from hapticd.ar.opencv import cv2
from hapticd.ar.raster import CELL, NEAR, SAMPLES, STEPS, Bytes
from hapticd.mechanisms.instant import Colour, Line
from hapticd.meshes.x3d_nodes import Floats

GRID = 8  # pixels between the rays that are solved for; the rest are interpolated
WIDEST = 2.5  # the pinhole's picture, as a multiple of the camera's
SOFTNESS = 1 / 200  # of a shadow's edge, as a share of the focal length
_TURNS = np.arange(17) * np.pi / 8
RING = np.column_stack([np.cos(_TURNS), np.sin(_TURNS), 0 * _TURNS])


class Canvas:
    """A depth buffer for one camera. Each `matrix` maps points into the camera's frame."""

    def __init__(self, camera: Camera) -> None:
        self._camera, self._focal = camera, np.array([camera.fx, camera.fy])
        self._fold = _fold(camera)
        places = _rays(camera, self._fold) * (SAMPLES * self._focal).astype(np.float32)
        known = np.isfinite(places).all(axis=2)
        ends = np.array([[each.min(initial=0), each.max(initial=0)] for each in places[known].T])
        origin = 2 * CELL - np.floor(ends[:, 0])
        columns, rows = ((ends[:, 1] + origin) // CELL**2 + 2).astype(int) * CELL
        corner = (places + origin - (SAMPLES - 1) / 2) * STEPS
        self._places = np.where(known[..., None], corner.round(), -1).astype(np.int32)
        self._to_samples = np.eye(3, 4)
        self._to_samples[:2, :3] = np.column_stack([np.diag(SAMPLES * self._focal), origin])
        self._to_cells = self._to_samples / [[CELL], [CELL], [1]]
        self._samples = np.zeros((rows * CELL, columns * CELL), np.int64)
        self._touched = np.zeros((rows, columns), np.uint8)
        self._shadow = np.zeros((rows, columns), np.int64)
        self._shaded = np.zeros((rows // CELL, columns // CELL), np.uint8)

    def pixels(self, points: Floats) -> Floats:
        """Where points in the camera's frame appear: NaN if behind it, or past the fold."""
        depth = points[:, 2]
        sound = (depth > NEAR) & (np.hypot(points[:, 0], points[:, 1]) < self._fold * depth)
        pixels = np.full((len(points), 2), np.nan)
        if sound.any():
            pixels[sound] = self._camera.project(points[sound])
        return pixels

    def surface(self, corners: Floats, light: Floats, colour: Colour, matrix: Floats) -> None:
        red, green, blue = rgb(colour)
        packed, placing = red << 16 | green << 8 | blue, self._to_samples @ matrix
        raster.fill(corners, light, packed, placing, raster.DEPTHS, self._samples, self._touched)

    def shadow(self, corners: Floats, darkness: Floats, matrix: Floats) -> None:
        placing = self._to_cells @ matrix
        raster.fill(corners, darkness, 255, placing, 0.0, self._shadow, self._shaded)

    def line(self, line: Line, width: float, matrix: Floats) -> None:
        """Draw a line as ribbons or discs that face the camera, `width` pixels across."""
        points = np.reshape(line.points, (-1, 3)) @ matrix[:3, :3].T + matrix[:3, 3]
        radius = points[:, 2, None] * (width / 2 / self._camera.fx)
        if line.dotted:
            rims = points[:, None] + radius[:, None] * RING[:-1:2]
            corners = rims[:, [[0, k, k + 1] for k in range(1, 7)]]
        else:
            side = np.cross(points[:-1], points[1:]) * [1, 1, 0]  # across the line's image
            side /= np.linalg.norm(side, axis=1, keepdims=True) + 1e-300
            ends = (points[:-1], radius[:-1]), (points[1:], radius[1:])
            rims = np.stack([end + sign * half * side for end, half in ends for sign in (1, -1)], 1)
            corners = rims[:, [[0, 1, 2], [1, 3, 2]]]
        corners = np.ascontiguousarray(corners.reshape(-1, 3, 3))
        self.surface(corners, np.ones((len(corners), 3)), line.colour, np.eye(4))

    def lay_over(self, image: Bytes) -> None:
        """Put all that has been drawn onto `image`, and begin afresh."""
        reach = max(round(self._camera.fx * SOFTNESS * SAMPLES / CELL), 1) * 2 + 1
        shadow = self._shadow.astype(np.uint8)
        for _ in range(2):
            cv2.blur(shadow, (reach, reach), shadow)
        busy = np.asarray(cv2.dilate(self._touched | shadow, np.ones((3, 3), np.uint8)), np.uint8)
        raster.lay_over(image, self._places, self._samples, shadow, busy)
        raster.wipe(self._samples, self._touched)
        raster.wipe(self._shadow, self._shaded)


def rgb(colour: Colour) -> tuple[int, int, int]:
    red, green, blue = (round(255 * min(max(each, 0), 1)) for each in colour)
    return red, green, blue


def _fold(camera: Camera) -> float:
    """The tangent of the angle from the axis at which the lens's model first turns back."""
    radii = np.tan(np.linspace(0, 1.45, 400))
    spokes = radii[:, None, None] * RING + [0, 0, 1]
    pixels = camera.project(spokes.reshape(-1, 3)).reshape(len(radii), -1, 2)
    growing = (np.einsum("rsk,sk->rs", np.diff(pixels, axis=0), RING[:, :2]) > 0).all(axis=1)
    return float(radii[-1 if growing.all() else growing.argmin()])


def _rays(camera: Camera, fold: float) -> Floats:
    """(x, y) at a depth of 1 for each pixel, by Newton's method. NaN where there is none."""
    size, focal = np.array([camera.width, camera.height]), np.array([camera.fx, camera.fy])
    axes = [(np.arange(-1, each // GRID + 2) + 0.5) * GRID - 0.5 for each in size]
    grid = np.stack(np.meshgrid(*axes), axis=2)
    wanted = grid.reshape(-1, 2)

    def seen(rays: Floats) -> Floats:
        return camera.project(np.column_stack([rays, np.ones(len(rays))]))

    def within(rays: Floats) -> Floats:
        return np.asarray(rays / np.maximum(np.hypot(*rays.T) / (0.99 * fold), 1)[:, None])

    rays = within((wanted - [camera.cx, camera.cy]) / focal)
    with np.errstate(all="ignore"):
        for _ in range(12):
            x, y = (wanted - (at := seen(rays))).T
            if not (missed := ~(np.hypot(x, y) < 0.005)).any():
                break
            (a, c), (b, d) = (((seen(rays + nudge) - at) / 1e-6).T for nudge in 1e-6 * np.eye(2))
            rays = within(rays + (np.array([d * x - b * y, a * y - c * x]) / (a * d - b * c)).T)
    rays[missed | (np.abs(rays) * focal > WIDEST * size / 2 + 2 * GRID).any(axis=1)] = np.nan
    fine = cv2.resize(rays.reshape(grid.shape).astype(np.float32), None, fx=GRID, fy=GRID)
    return np.asarray(fine[GRID : GRID + camera.height, GRID : GRID + camera.width])
