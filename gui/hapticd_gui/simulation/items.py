"""What the 3D view is made of. Importing this needs OpenGL."""

from typing import Any

import numpy as np
import pyqtgraph.opengl as gl
from numpy.typing import ArrayLike
from pyqtgraph.opengl.shaders import FragmentShader, ShaderProgram, VertexShader
from PySide6.QtGui import QColor, QMatrix4x4, QQuaternion, QVector3D

from hapticd_gui.simulation import figures
from hapticd_gui.simulation.figures import CORNERS, FACES, Floats
from hapticd_gui.theme import GREY

_EDGES = [end for a in range(8) for bit in (1, 2, 4) if not a & bit for end in (a, a | bit)]
# A lamp over the viewer's left shoulder. It lights both sides, since meshes are wound either way.
_LAMP = """
    uniform mat4 u_mvp;
    uniform mat3 u_normal;
    attribute vec4 a_position;
    attribute vec3 a_normal;
    attribute vec4 a_color;
    varying vec4 v_color;
    void main() {
        float lit = abs(dot(normalize(u_normal * a_normal), vec3(-0.35, 0.45, 0.82)));
        v_color = vec4(a_color.rgb * (0.4 + 0.68 * lit), 1.0);
        gl_Position = u_mvp * a_position;
    }
"""
_PAINT = """
    #ifdef GL_ES
    precision mediump float;
    #endif
    varying vec4 v_color;
    void main() { gl_FragColor = v_color; }
"""
_LIT = ShaderProgram("hapticd", [VertexShader(_LAMP), FragmentShader(_PAINT)])


def placed(at: QVector3D, turn: QQuaternion) -> QMatrix4x4:
    matrix = QMatrix4x4()
    matrix.translate(at)
    matrix.rotate(turn)
    return matrix


def mesh(corners: Floats, colour: str) -> Any:
    return gl.GLMeshItem(vertexes=corners, color=QColor(colour), smooth=False, shader=_LIT)


def rod(radii: tuple[float, float], bottom: float, top: float, colour: str) -> Any:
    return mesh(figures.turned((0.0, *radii, 0.0), (bottom, bottom, top, top), 20), colour)


def ball(radius: float, at: ArrayLike, colour: str) -> Any:
    return mesh(figures.ball(radius, 20) + np.asarray(at), colour)


def block(low: Floats, high: Floats, colour: str, sides: int = 6) -> Any:
    return mesh((low + CORNERS * (high - low))[FACES[: 2 * sides]], colour)


def outline(low: Floats, high: Floats) -> Any:
    points = (low + CORNERS * (high - low))[_EDGES]
    return gl.GLLinePlotItem(pos=points, color=QColor(GREY), mode="lines", glOptions="opaque")
