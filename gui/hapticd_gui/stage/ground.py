"""Terrain in vertex buffers, with the country round it and the shadows on it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from OpenGL import GL
from pyqtgraph.opengl.GLGraphicsItem import GLGraphicsItem
from PySide6.QtGui import QColor, QMatrix4x4, QVector3D, QVector4D
from PySide6.QtOpenGL import QOpenGLFramebufferObject

from hapticd_gui.stage import scenery
from hapticd_gui.stage.items import Body, Vertices, set_uniforms
from hapticd_gui.stage.scenery import Climate
from hapticd_gui.stage.tiles import Tiles
from hapticd_gui.stage.view import from_qt, to_qt

TRIANGLES, SOFTWARE_TRIANGLES = 400_000, 12_000  # the most in a view
SHADOW = 512  # pixels along the picture of the shadows
_PLACE = """
    uniform mat4 u_mvp, u_shadow;
    uniform vec4 u_scales;
    attribute vec4 a_place, a_shares;
    varying vec4 v_shares, v_at;
    varying float v_haze;
    void main() {
        vec4 place = vec4(a_place.xyz, 1.0);
        v_haze = 1.0 - exp(-max(length(place.xy) * u_scales.y - 0.08, 0.0));
        v_shares = a_shares * a_place.w * (1.0 - v_haze);
        // Height slides the texture, so that it does not run down a wall in streaks.
        v_at.xy = (place.xy + vec2(0.6, 0.8) * place.z) * u_scales.x;
        v_at.zw = 0.5 + 0.5 * (u_shadow * place).xy;
        gl_Position = u_mvp * place;
    }
"""
# The four textures are the channels of one, since a fetch is what costs most in software.
_BLEND = """
    uniform sampler2D u_textures, u_shadows;
    uniform mat4 u_materials;
    uniform vec3 u_haze;
    varying vec4 v_shares, v_at;
    varying float v_haze;
    void main() {
        vec4 colour = u_materials * (v_shares * texture2D(u_textures, v_at.xy));
        float sun = 1.2 + 0.8 * texture2D(u_shadows, v_at.zw).r;
        gl_FragColor = vec4(colour.rgb * sun + u_haze * v_haze, 1.0);
    }
"""
_MEADOW = """
    uniform sampler2D u_textures;
    uniform mat4 u_materials;
    uniform vec3 u_haze;
    varying vec4 v_shares, v_at;
    varying float v_haze;
    void main() {
        float grass = 2.0 * v_shares.x * texture2D(u_textures, v_at.xy).x;
        gl_FragColor = vec4(u_materials[0].rgb * grass + u_haze * v_haze, 1.0);
    }
"""


class Ground(GLGraphicsItem):  # type: ignore[misc]
    """Shadows fall straight down, so each shows where its body would land."""

    def __init__(self, tiles: Tiles, climate: Climate, grain: float) -> None:
        """`grain` is the metres in which the textures repeat."""
        super().__init__()
        self.setGLOptions("opaque")
        self.tiles, self.uploaded, self.triangles = tiles, 0, 0  # bytes so far; in the last view
        self._haze, half = QVector3D(*climate.haze), max(tiles.x.max(), tiles.y.max())
        self._scales = QVector4D(1 / grain, 1.3 / (scenery.HORIZON * half), 0, 0)
        self._materials = to_qt(np.vstack([climate.materials().T, np.zeros(4)]))
        self._country, self._rings = scenery.country(tiles.x, tiles.y, tiles.z)
        self._near, self._far = Vertices(4, 4), Vertices(4, 4)
        self._versions = tiles.versions.copy()
        self._casters: Sequence[Body] = ()
        self._overhead = QMatrix4x4()
        self._shadows: QOpenGLFramebufferObject | None = None
        self.sky = Body(*scenery.sky(climate, half), lit=False)
        self.sky.setDepthValue(1)  # last, so that little of it is painted

    def shade(self, casters: Sequence[Body], middle: Sequence[float], half: float) -> None:
        """They are all within `half` of `middle`."""
        self._casters, self._overhead = casters, QMatrix4x4()
        self._overhead.scale(1 / half, 1 / half, 0.2 / half)
        self._overhead.translate(-QVector3D(*middle))

    def prepare(self) -> None:
        shadows, vertices = self._shadows or self._begin(), self.tiles.vertices
        for number in np.flatnonzero(self._versions != self.tiles.versions):
            self._near.store(vertices[number], at=int(number) * vertices[0, ..., 0].size)
            self.uploaded += vertices[number].nbytes
        self._versions = self.tiles.versions.copy()
        shadows.bind()
        GL.glViewport(0, 0, SHADOW, SHADOW)
        GL.glClearColor(1, 1, 1, 1)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        for body in self._casters:
            body.draw(self._overhead, body.transform(), QColor("black"))

    def paint(self) -> None:
        assert self._shadows is not None
        self.setupGLState()
        stage, mvp = self.view(), self.mvpMatrix()
        GL.glActiveTexture(GL.GL_TEXTURE1)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self._shadows.texture())
        GL.glActiveTexture(GL.GL_TEXTURE0)
        GL.glBindTexture(GL.GL_TEXTURE_2D, stage.textures["ground"])
        camera = from_qt(self.projectionMatrix()), from_qt(self.modelViewMatrix())
        most = SOFTWARE_TRIANGLES if stage.in_software else TRIANGLES
        seen = self.tiles.seen(*camera, stage.pane[0], most)
        self.triangles = len(seen) // 3
        parts = (_BLEND, self._near, seen), (_MEADOW, self._far, self._rings)
        for shader, vertices, indices in parts:
            program = stage.program(_PLACE, shader, ("a_place", "a_shares"))
            set_uniforms(program, u_mvp=mvp, u_shadow=self._overhead, u_scales=self._scales)
            set_uniforms(program, u_materials=self._materials, u_haze=self._haze)
            GL.glUniform1i(program.uniformLocation("u_shadows"), 1)
            with vertices.feeding(program):
                GL.glDrawElements(GL.GL_TRIANGLES, len(indices), GL.GL_UNSIGNED_INT, indices)

    def _begin(self) -> QOpenGLFramebufferObject:
        self._near.store(self.tiles.vertices)
        self._far.store(self._country.astype(np.float32))
        if "ground" not in self.view().textures:
            self.view().textures["ground"] = _texture(scenery.textures(), self.view().in_software)
        self._shadows = QOpenGLFramebufferObject(SHADOW, SHADOW)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self._shadows.texture())
        for scaling in (GL.GL_TEXTURE_MIN_FILTER, GL.GL_TEXTURE_MAG_FILTER):
            GL.glTexParameteri(GL.GL_TEXTURE_2D, scaling, GL.GL_LINEAR)
        return self._shadows


def _texture(pixels: NDArray[np.uint8], coarse: bool) -> int:
    name, flat, rgba = int(GL.glGenTextures(1)), GL.GL_TEXTURE_2D, GL.GL_RGBA
    side = len(pixels)
    GL.glBindTexture(flat, name)
    GL.glTexImage2D(flat, 0, rgba, side, side, 0, rgba, GL.GL_UNSIGNED_BYTE, pixels)
    GL.glGenerateMipmap(flat)
    far = GL.GL_NEAREST_MIPMAP_NEAREST if coarse else GL.GL_LINEAR_MIPMAP_LINEAR
    GL.glTexParameteri(flat, GL.GL_TEXTURE_MIN_FILTER, far)
    GL.glTexParameteri(flat, GL.GL_TEXTURE_MAG_FILTER, GL.GL_NEAREST if coarse else GL.GL_LINEAR)
    return name
