"""The OpenGL view and its cameras."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from OpenGL import GL
from pyqtgraph.opengl.GLViewWidget import GLViewMixin
from PySide6.QtCore import QCoreApplication, QPoint, QPointF, QRect, Qt
from PySide6.QtGui import QMatrix4x4, QMouseEvent, QPaintEvent, QVector3D
from PySide6.QtOpenGL import QOpenGLShader, QOpenGLShaderProgram, QOpenGLWindow

from hapticd import HapticError
from hapticd_gui.view3d.camera import Viewpoint
from hapticd_gui.view3d.shapes import Floats

LAMP = QVector3D(-0.35, 0.45, 0.82)  # over the viewer's left shoulder
SOFTWARE = (b"llvmpipe", b"softpipe", b"SwiftShader", b"Software", b"Basic Render")
_PRECISION = "#ifdef GL_ES\nprecision highp float;\n#endif\n"


def to_qt(matrix: Floats) -> QMatrix4x4:
    return QMatrix4x4(*matrix.ravel().tolist())


def from_qt(matrix: QMatrix4x4) -> Floats:
    return np.array(matrix.data()).reshape(4, 4).T


class View3D(GLViewMixin):  # type: ignore[misc]
    """Its camera orbits, unless it has a `seat`."""

    def __init__(self) -> None:
        super().__init__()
        self.seat: Viewpoint | None = None
        self.displays: Sequence[int | None] = (None,)  # of the seat's, side by side
        self.sun: QVector3D | None = None  # without one, a lamp goes with the camera
        self.lamp = LAMP  # where the light is, from the camera that is being drawn
        self.in_software = False
        self.pane = (1, 1)  # that camera's pixels
        self.textures: dict[str, int] = {}  # OpenGL's names, which last as long as the view
        self._display: int | None = None
        self._programs: dict[str, QOpenGLShaderProgram] = {}
        self._dragged = QPointF()

    def program(self, vertex: str, fragment: str, inputs: Sequence[str]) -> QOpenGLShaderProgram:
        """Bound, and compiled once for each view, since views need not share a context."""
        if fragment not in self._programs:
            made, kinds = QOpenGLShaderProgram(), QOpenGLShader.ShaderTypeBit
            made.addShaderFromSourceCode(kinds.Vertex, vertex)
            made.addShaderFromSourceCode(kinds.Fragment, _PRECISION + fragment)
            for number, name in enumerate(inputs):
                made.bindAttributeLocation(name, number)
            if not made.link():
                raise HapticError(f"OpenGL refuses a shader. Try --no-3d. It says: {made.log()}")
            self._programs[fragment] = made
        self._programs[fragment].bind()
        return self._programs[fragment]

    def initializeGL(self) -> None:
        super().initializeGL()
        self.in_software = any(name in GL.glGetString(GL.GL_RENDERER) for name in SOFTWARE)

    def paintGL(self) -> None:
        for item in self.items:
            if prepare := getattr(item, "prepare", None):  # it draws somewhere else first
                prepare()
        displays = self.displays if self.seat else (None,)
        edges = np.linspace(0, self.deviceWidth(), len(displays) + 1).round().astype(int).tolist()
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self.defaultFramebufferObject())
        GL.glClearColor(*self.opts["bgcolor"])
        GL.glClear(GL.GL_DEPTH_BUFFER_BIT | GL.GL_COLOR_BUFFER_BIT)
        for self._display, left, right in zip(displays, edges, edges[1:], strict=False):
            self.pane = right - left, self.deviceHeight()
            GL.glViewport(left, 0, *self.pane)
            self.setProjection(self.getViewport(), self.getViewport())
            self.setModelview()
            self.lamp = LAMP if self.sun is None else self.currentModelView().mapVector(self.sun)
            self.drawItemTree()

    def viewMatrix(self) -> Any:
        return to_qt(self.seat.view(self._display)) if self.seat else super().viewMatrix()

    def projectionMatrix(self, region: Any, viewport: Any) -> Any:
        if self.seat is None:
            return super().projectionMatrix(region, viewport)
        return to_qt(self.seat.projection(self._display, self.pane[0] / max(self.pane[1], 1)))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._dragged = event.position() - self._dragged, event.position()
        if self.seat and event.buttons():
            self.seat.look(moved.x() / 400, moved.y() / 400)
        elif event.buttons() & Qt.MouseButton.MiddleButton:
            self.pan(moved.x(), moved.y(), 0, relative="view")
        elif event.buttons():
            self.orbit(-moved.x() / 2, moved.y() / 2)


class Window3D(View3D, QOpenGLWindow):
    """Not a widget, whose picture is copied once more. In software that doubles the cost."""

    def __init__(self) -> None:
        super().__init__()
        wanted = self.requestedFormat()
        wanted.setDepthBufferSize(24)
        wanted.setStencilBufferSize(8)
        wanted.setSwapInterval(0)  # or each display would make the panel wait for it in turn
        self.setFormat(wanted)

    def devicePixelRatioF(self) -> float:
        return self.devicePixelRatio()

    def update(self, *region: Any) -> None:
        """Items ask for this at each change. Only `draw` makes a frame."""

    def draw(self) -> None:
        if self.isExposed():
            QCoreApplication.sendEvent(self, QPaintEvent(QRect(QPoint(), self.size())))
