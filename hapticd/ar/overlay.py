"""A mechanism drawn over a frame of video, as that camera would have seen it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from hapticd.ar.camera import Camera
from hapticd.ar.canvas import Canvas
from hapticd.ar.layout import Layout
from hapticd.ar.raster import Bytes
from hapticd.ar.readouts import Notes, Scales, annotate
from hapticd.ar.sheet import Annotator
from hapticd.base.errors import InputError
from hapticd.mechanisms.instant import Colour, Instant, Line
from hapticd.meshes.preview import simplified
from hapticd.meshes.rigid.parts import Part
from hapticd.meshes.shading import corner_normals
from hapticd.meshes.x3d_nodes import Floats

MOST_TRIANGLES = 40_000
SUN = np.array([-0.25, -0.3, 0.92])  # towards it, in the world
AMBIENT, SUNLIGHT, HEADLIGHT = 0.45, 0.3, 0.27
DARKEST, FADING = 0.42, 0.25  # a shadow; and the height, in m, at which it is half as dark
# Shadows fall to the right and a little forwards, where their own bodies do not hide them.
ONTO_DESK = np.eye(4) + np.outer([0.4, -0.6, -1, 0], [0, 0, 1, 0])
AXES = (0.95, 0.25, 0.25), (0.3, 0.85, 0.3), (0.3, 0.5, 1.0)


@dataclass(frozen=True)
class _Surface:
    body: int
    corners: Floats  # triangle, corner, axis
    normals: Floats  # a row for each corner
    colour: Colour


class Overlay:
    """Draws over one stream of frames, on one thread. It remembers its scales and label places.

    `axes` is the length of the world's axes in metres, or 0 for none.
    """

    def __init__(
        self, camera: Camera, parts: Sequence[Part], *, axes: float = 0.04, shadows: bool = True
    ) -> None:
        self._shape, self._axes, self._shadows = (camera.height, camera.width, 3), axes, shadows
        self._canvas, self._surfaces = Canvas(camera), _surfaces(parts)
        self._stroke = max(min(camera.width, camera.height) / 340, 1.2)  # pixels
        self._scales, self._layout = Scales(), Layout(parts)

    def draw(
        self,
        image: Bytes,
        view: Floats | None,
        instant: Instant,
        shown: Collection[str] = (),
        captions: Sequence[str] = (),
    ) -> Bytes:
        """A new image. `view` is from the world to the camera; without it, only captions show."""
        if image.shape != self._shape or image.dtype != np.uint8:
            raise InputError(
                f"A frame has the shape {image.shape}, of {image.dtype}, and this camera's have "
                f"{self._shape}, of uint8. Use a camera calibrated at the video's size."
            )
        image = np.array(image, order="C")
        sheet = Annotator(image)
        if view is None:
            sheet.captions(captions)
            return image
        notes = annotate(instant, shown, self._scales)
        self._draw_bodies(view, instant.poses)
        for line in instant.lines:
            self._canvas.line(line, self._stroke * (2 if line.dotted else 1), view)
        for tip, colour in zip(self._axes * np.eye(3), AXES, strict=True):
            self._canvas.line(Line(np.array([0 * tip, tip]), colour), self._stroke, view)
        self._canvas.lay_over(image)
        self._write(sheet, view, notes, captions, instant)
        return image

    def _draw_bodies(self, view: Floats, poses: Floats) -> None:
        above = view[:3, 2] @ view[:3, 3] < 0  # the camera is over the desk
        for index, surface in enumerate(self._surfaces):
            pose = poses[surface.body]
            matrix = view @ pose
            # Whichever way a face is wound, the side that shows is the one that is lit.
            facing = surface.normals @ _towards_eye(matrix, surface.corners[0, 0])
            sunward = surface.normals @ (SUN @ pose[:3, :3])
            light = AMBIENT + HEADLIGHT * np.abs(facing)
            light += SUNLIGHT * sunward * np.clip(8 * facing, -1, 1)
            # Of two faces in one plane the later part's shows, so that they do not speckle.
            matrix *= 1 - 1e-6 * (index % 100)
            self._canvas.surface(surface.corners, light.reshape(-1, 3), surface.colour, matrix)
            if self._shadows and above:
                height = (surface.corners.reshape(-1, 3) @ pose[2, :3] + pose[2, 3]).reshape(-1, 3)
                darkness = DARKEST / (1 + np.abs(height) / FADING) * (height > -0.002)
                self._canvas.shadow(surface.corners, darkness, view @ ONTO_DESK @ pose)

    def _write(
        self,
        sheet: Annotator,
        view: Floats,
        notes: Notes,
        captions: Sequence[str],
        instant: Instant,
    ) -> None:
        def pixels(points: Floats) -> Floats:
            return self._canvas.pixels(points.reshape(-1, 3) @ view[:3, :3].T + view[:3, 3])

        ends = np.array([arrow.points[:2] for arrow in notes.arrows]).reshape(-1, 2, 3)
        paths = pixels(np.linspace(ends[:, 0], ends[:, 1], 12, axis=1)).reshape(-1, 12, 2)
        for arrow, path in zip(notes.arrows, paths, strict=True):
            sheet.arrow(path, arrow.colour)
        sheet.captions(captions)
        sheet.legend(notes)
        places = pixels(np.array([label.point for label in notes.labels]))
        self._layout.avoid(instant, pixels)
        sheet.labels(notes.labels, places, self._layout)


def _towards_eye(matrix: Floats, point: Floats) -> Floats:
    towards = -matrix[:3, 3] @ matrix[:3, :3] - point
    return np.asarray(towards / (np.linalg.norm(towards) or 1))


def _surfaces(parts: Sequence[Part]) -> list[_Surface]:
    """The parts, simplified to about `MOST_TRIANGLES` in all. Small parts stay whole."""
    surfaces, total = [], sum(len(part.faces) for part in parts)
    for part in parts:
        corners = part.vertices[part.faces]
        if len(corners) > (most := max(len(corners) * MOST_TRIANGLES // (total or 1), 1000)):
            corners = simplified(corners.astype(np.float32), most).astype(float)
        if len(corners):
            normals = corner_normals(corners.astype(np.float32)).reshape(-1, 3).astype(float)
            red, green, blue = part.colour[:3]
            corners = np.ascontiguousarray(corners, float)
            surfaces.append(_Surface(part.body, corners, normals, (red, green, blue)))
    return surfaces
