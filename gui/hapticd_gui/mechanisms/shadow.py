"""The bodies' shadows on the desk. Importing this needs OpenGL."""

from collections.abc import Collection

from OpenGL import GL
from pyqtgraph.opengl.GLGraphicsItem import GLGraphicsItem

from hapticd.ar import ONTO_DESK
from hapticd_gui.view3d.items import MeshItem, set_uniforms
from hapticd_gui.view3d.view import to_qt

_FLATTEN = """
    uniform mat4 u_flat, u_pose;
    attribute vec4 a_position;
    varying float v_height;
    void main() {
        vec4 place = u_pose * a_position;
        v_height = place.z;
        gl_Position = u_flat * place;
    }
"""
_DARKEN = """
    varying float v_height;
    void main() {
        if (v_height < -0.002) discard;
        gl_FragColor = vec4(0.0, 0.0, 0.0, 0.35);
    }
"""


class DeskShadow(GLGraphicsItem):  # type: ignore[misc]
    """Draw it after the desk and before the bodies."""

    def __init__(self, casters: Collection[MeshItem]) -> None:
        super().__init__()
        self.setGLOptions("translucent")
        self.updateGLOptions({GL.GL_DEPTH_TEST: False})
        self._casters = casters

    def paint(self) -> None:
        if self.modelViewMatrix().inverted()[0].column(3).z() <= 0:  # the eye is under the desk
            return
        self.setupGLState()
        program = self.view().program(_FLATTEN, _DARKEN, ("a_position",))
        set_uniforms(program, u_flat=self.mvpMatrix() * to_qt(ONTO_DESK))
        # The stencil lets each pixel be darkened once, however many triangles fall on it.
        GL.glStencilMask(0xFF)
        GL.glClear(GL.GL_STENCIL_BUFFER_BIT)
        GL.glEnable(GL.GL_STENCIL_TEST)
        GL.glStencilFunc(GL.GL_EQUAL, 0, 0xFF)
        GL.glStencilOp(GL.GL_KEEP, GL.GL_KEEP, GL.GL_INCR)
        for body in self._casters:
            set_uniforms(program, u_pose=body.transform())
            body.draw_with(program)
        GL.glDisable(GL.GL_STENCIL_TEST)
