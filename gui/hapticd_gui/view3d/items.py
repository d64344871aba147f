"""Lit rigid meshes, and lines."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pyqtgraph.opengl as gl
from numpy.typing import ArrayLike, NDArray
from OpenGL import GL
from pyqtgraph.opengl.GLGraphicsItem import GLGraphicsItem
from PySide6.QtGui import QColor, QMatrix4x4, QQuaternion, QVector3D
from PySide6.QtOpenGL import QOpenGLBuffer, QOpenGLShaderProgram

from hapticd import meshes
from hapticd_gui.theme import GREY
from hapticd_gui.view3d import shapes
from hapticd_gui.view3d.shapes import FACES, Convex, Floats
from hapticd_gui.view3d.view import from_qt, to_qt

_EDGES = [end for a in range(8) for bit in (1, 2, 4) if not a & bit for end in (a, a | bit)]
# Whichever side faces the camera is lit, since meshes are wound either way. A corner with no
# normal gives its own light.
_LIGHT = """
    uniform mat4 u_projection, u_view;
    uniform mat3 u_normal;
    uniform vec3 u_lamp;
    uniform vec4 u_tint;
    attribute vec4 a_position, a_colour;
    attribute vec3 a_normal;
    varying vec4 v_colour;
    void main() {
        vec4 seen = u_view * a_position;
        float lit = 1.0;
        if (length(a_normal) > 0.5) {
            vec3 normal = normalize(u_normal * a_normal);
            float facing = dot(faceforward(normal, seen.xyz, normal), u_lamp);
            lit = 0.62 + 0.14 * facing + 0.32 * max(facing, 0.0);
        }
        v_colour = a_colour * u_tint * vec4(lit, lit, lit, 1.0);
        gl_Position = u_projection * seen;
    }
"""
_PAINT = "varying vec4 v_colour; void main() { gl_FragColor = v_colour; }"


class Vertices:
    """Rows of floats in the card's memory. `sizes` are their attributes' widths."""

    def __init__(self, *sizes: int) -> None:
        self._buffer, self._sizes = QOpenGLBuffer(), sizes

    def store(self, rows: NDArray[np.float32], at: int | None = None) -> None:
        """All of them, or those from row `at`."""
        self._buffer.create()
        self._buffer.bind()
        if at is None:
            GL.glBufferData(GL.GL_ARRAY_BUFFER, rows.nbytes, rows, GL.GL_DYNAMIC_DRAW)
        else:
            GL.glBufferSubData(GL.GL_ARRAY_BUFFER, 4 * sum(self._sizes) * at, rows.nbytes, rows)
        self._buffer.release()

    def draw(
        self,
        program: QOpenGLShaderProgram,
        rows: NDArray[np.uint32] | int,
        mode: Any = GL.GL_TRIANGLES,
    ) -> None:
        """The rows at these indices, or so many from the first."""
        with self.bound(program):
            if isinstance(rows, int):
                GL.glDrawArrays(mode, 0, rows)
            else:
                GL.glDrawElements(mode, len(rows), GL.GL_UNSIGNED_INT, rows)

    @contextmanager
    def bound(self, program: QOpenGLShaderProgram) -> Iterator[None]:
        """Its rows are the program's attributes meanwhile."""
        self._buffer.bind()
        for number, size in enumerate(self._sizes):
            start, stride = 4 * sum(self._sizes[:number]), 4 * sum(self._sizes)
            program.setAttributeBuffer(number, int(GL.GL_FLOAT), start, size, stride)
            program.enableAttributeArray(number)
        self._buffer.release()
        yield
        for number in range(len(self._sizes)):
            program.disableAttributeArray(number)


def vec3(colour: Iterable[float]) -> str:
    """As a constant in a shader."""
    return f"vec3({', '.join(f'{each:.4f}' for each in colour)})"


def set_uniforms(program: QOpenGLShaderProgram, **values: Any) -> None:
    for name, value in values.items():
        program.setUniformValue(program.uniformLocation(name), value)


def coloured(pieces: Sequence[Convex]) -> tuple[Floats, Floats]:
    """Their triangles, and the RGBA of each."""
    triangles = [piece.triangles() for piece in pieces]
    colours = np.array([QColor(piece.colour).getRgbF() for piece in pieces])
    counts = [len(each) for each in triangles]
    return np.concatenate(triangles), colours.repeat(counts, axis=0)[:, None]


class MeshItem(GLGraphicsItem):  # type: ignore[misc]
    mode = GL.GL_TRIANGLES

    def __init__(self, corners: Floats, colours: ArrayLike = 1.0, *, lit: bool = True) -> None:
        """`colours` are RGBA from 0 to 1, for all corners or for each."""
        super().__init__()
        self.setGLOptions("opaque")
        self._vertices, self._tint, self._lit = Vertices(3, 3, 4), QColor("white"), lit
        self.reshape(corners, colours)

    @classmethod
    def of(cls, pieces: Sequence[Convex]) -> Self:
        corners, colours = coloured(pieces)
        body = cls(corners, colours)
        if colours[..., 3].min() < 1:
            body.setGLOptions("translucent")
            body.setDepthValue(2)
        else:
            body.updateGLOptions({GL.GL_CULL_FACE: True})
        return body

    @classmethod
    def of_parts(cls, parts: Sequence["meshes.Part"]) -> Self:
        colours = np.repeat([(*p.colour, 1) for p in parts], [len(p.faces) for p in parts], axis=0)
        return cls(np.concatenate([p.vertices[p.faces] for p in parts]), colours[:, None])

    def reshape(self, corners: Floats, colours: ArrayLike = 1.0) -> None:
        normals = shapes.normals(corners)[:, None] if self._lit else 0.0
        rows = np.empty((*corners.shape[:2], 10), np.float32)
        rows[..., :3], rows[..., 3:6], rows[..., 6:] = corners, normals, colours
        self._fresh: NDArray[np.float32] | None = rows
        self._count, self._corners = corners.size // 3, corners

    def bounds(self) -> Floats:
        """Its lowest and highest corner, where it is placed."""
        pose = from_qt(self.transform())
        points = pose[:3, :3] @ self._corners.reshape(-1, 3).T
        return np.asarray(pose[:3, 3] + [points.min(axis=1), points.max(axis=1)])

    def tint(self, colour: str) -> None:
        self._tint = QColor(colour)
        self.update()

    def place(self, pose: Floats) -> None:
        self.setTransform(to_qt(pose))

    def paint(self) -> None:
        self.setupGLState()
        self.draw(self.projectionMatrix(), self.modelViewMatrix(), self._tint)

    def draw(self, projection: QMatrix4x4, view: QMatrix4x4, tint: QColor) -> None:
        program = self._ready(projection, tint)
        set_uniforms(program, u_view=view, u_normal=view.normalMatrix())
        self._vertices.draw(program, self._count, self.mode)

    def draw_with(self, program: QOpenGLShaderProgram) -> None:
        """Another item's program, whose first attribute is the position."""
        self._upload()
        self._vertices.draw(program, self._count, self.mode)

    def _upload(self) -> None:
        if self._fresh is not None:
            self._vertices.store(self._fresh)
            self._fresh = None

    def _ready(self, projection: QMatrix4x4, tint: QColor) -> QOpenGLShaderProgram:
        self._upload()
        inputs = "a_position", "a_normal", "a_colour"
        program: QOpenGLShaderProgram = self.view().program(_LIGHT, _PAINT, inputs)
        set_uniforms(program, u_projection=projection, u_lamp=self.view().lamp, u_tint=tint)
        return program


class LinesItem(MeshItem):
    """Its corners are segments of two points, or with `dots` of one. `width` is in pixels."""

    def __init__(self, width: float, *, dots: bool = False) -> None:
        super().__init__(np.empty((0, 2, 3)), lit=False)
        self.mode, self._width = GL.GL_POINTS if dots else GL.GL_LINES, width

    def paint(self) -> None:
        if self._count:
            widen = GL.glLineWidth if self.mode == GL.GL_LINES else GL.glPointSize
            widen(self._width * self.view().devicePixelRatioF())
            super().paint()


def placed(at: QVector3D, turn: QQuaternion) -> QMatrix4x4:
    matrix = QMatrix4x4()
    matrix.translate(at)
    matrix.rotate(turn)
    return matrix


def mesh(corners: Floats, colour: str) -> MeshItem:
    body = MeshItem(corners)
    body.tint(colour)
    return body


def ball(radius: float, at: ArrayLike, colour: str) -> MeshItem:
    return mesh(shapes.ball(radius, 20) + np.asarray(at), colour)


def block(low: Floats, high: Floats, colour: str, sides: int = 6) -> MeshItem:
    return mesh(shapes.box(low, high)[FACES[: 2 * sides]], colour)


def outline(low: Floats, high: Floats) -> Any:
    points = shapes.box(low, high)[_EDGES]
    return gl.GLLinePlotItem(pos=points, color=QColor(GREY), mode="lines", glOptions="opaque")
