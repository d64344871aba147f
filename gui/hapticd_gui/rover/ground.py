"""The streamed terrain, and the rover's tracks and shadow on it. Importing this needs OpenGL."""

from collections.abc import Sequence

import numpy as np
from OpenGL import GL
from pyqtgraph.opengl.GLGraphicsItem import GLGraphicsItem
from PySide6.QtGui import QVector3D

from hapticd.mars import CELLS, Land
from hapticd_gui.rover.looks import CLIMATE, SUN
from hapticd_gui.rover.terrain import ATLAS, SIDE, corner
from hapticd_gui.rover.tracks import MOST, Tracks
from hapticd_gui.rover.world import MarsWorld
from hapticd_gui.view3d import pictures
from hapticd_gui.view3d.items import MeshItem, Vertices, set_uniforms, vec3
from hapticd_gui.view3d.shapes import Floats, grid, shifted
from hapticd_gui.view3d.view import from_qt, to_qt

STRIDE, SOFTWARE_STRIDE = 2, 8
HAZE = 1500.0  # m, in which the air hides all but 1/e of the ground
_PLACE = f"""
    uniform mat4 u_mvp;
    uniform vec3 u_origin;
    attribute vec3 a_place;
    attribute vec2 a_picture;
    varying vec4 v_places;
    varying float v_haze;
    void main() {{
        vec3 near = a_place - u_origin;
        vec2 metres = near.xy * {Land.pitch!r};
        v_places = vec4(a_picture, near.xy / {CELLS}.0);
        v_haze = 1.0 - exp(-length(metres) / {HAZE});
        gl_Position = u_mvp * vec4(metres, near.z, 1.0);
    }}
"""
_PAINT = f"""
    uniform sampler2D u_atlas, u_grain;
    varying vec4 v_places;
    varying float v_haze;
    void main() {{
        float grain = 2.0 * texture2D(u_grain, v_places.zw).r;
        vec3 lit = grain * texture2D(u_atlas, v_places.xy).rgb;
        gl_FragColor = vec4(mix(lit, {vec3(CLIMATE.haze)}, v_haze), 1.0);
    }}
"""
# The sheet is drawn a little nearer the eye than it is, since the ground's triangles are not its.
_LAY = """
    uniform mat4 u_projection, u_view, u_light;
    attribute vec4 a_place;
    varying vec2 v_shadow;
    void main() {
        v_shadow = 0.5 + 0.5 * (u_light * a_place).xy;
        gl_Position = u_projection * ((u_view * a_place) * vec4(0.85, 0.85, 0.85, 1.0));
    }
"""
_DARKEN = """
    uniform sampler2D u_shadows;
    varying vec2 v_shadow;
    void main() {
        gl_FragColor = vec4(0.1, 0.04, 0.04, 0.5 - 0.5 * texture2D(u_shadows, v_shadow).r);
    }
"""
_PRINT = """
    uniform mat4 u_projection, u_view;
    attribute vec4 a_place;
    attribute vec2 a_marks;
    varying vec4 v_marks;
    void main() {
        vec4 seen = u_view * vec4(a_place.xyz, 1.0);
        // Far away, cleats are finer than pixels, and would shimmer.
        v_marks = vec4(a_place.w, a_marks, clamp(1.3 - length(seen.xyz) / 12.0, 0.0, 1.0));
        gl_Position = u_projection * (seen * vec4(0.85, 0.85, 0.85, 1.0));
    }
"""
_CLEATS = """
    varying vec4 v_marks;
    void main() {
        float side = abs(v_marks.y), ridge = abs(fract(v_marks.x + 0.35 * side) - 0.5);
        float dark = 0.3 + v_marks.w * 0.6 * (0.25 - ridge);
        gl_FragColor = vec4(0.16, 0.06, 0.04, dark * v_marks.z * min(5.0 - 5.0 * side, 1.0));
    }
"""


class MarsGround(GLGraphicsItem):  # type: ignore[misc]
    """The view's origin is at `origin` on the land: whole tiles east and north, and whole metres
    up."""

    def __init__(self, world: MarsWorld) -> None:
        super().__init__()
        self.setGLOptions("opaque")
        self.updateGLOptions({GL.GL_CULL_FACE: True})
        self.world, self.origin, self.uploaded = world, np.zeros(3), 0  # bytes of new tiles
        self._vertices, self._versions = Vertices(3, 2), np.empty(0, int)

    def prepare(self) -> None:
        view, terrain = self.view(), self.world.terrain
        if "atlas" not in view.textures:
            view.textures["grain"] = pictures.tiled(self.world.grain, coarse=view.in_software)
            view.textures["atlas"] = pictures.smooth(np.zeros((*ATLAS[::-1], 4), np.uint8))
        if first := not len(self._versions):
            self._vertices.store(terrain.vertices)
            self._versions = 0 * terrain.versions
        for slot in np.flatnonzero(self._versions != terrain.versions).tolist():
            pictures.patch(view.textures["atlas"], *corner(slot), terrain.pictures[slot])
            if not first:
                self._vertices.store(terrain.vertices[slot], at=slot * SIDE**2)
                self.uploaded += terrain.vertices[slot].nbytes + terrain.pictures[slot].nbytes
        self._versions = terrain.versions.copy()

    def paint(self) -> None:
        self.setupGLState()
        view, mvp, shift = self.view(), self.mvpMatrix(), shifted(-self.origin)
        stride = SOFTWARE_STRIDE if view.in_software else STRIDE
        indices = self.world.terrain.triangles(from_qt(mvp) @ shift, self.world.position, stride)
        pictures.bind(view.textures["atlas"], view.textures["grain"])
        program = view.program(_PLACE, _PAINT, ("a_place", "a_picture"))
        cells = np.rint(self.origin / (Land.pitch, Land.pitch, 1))
        set_uniforms(program, u_mvp=mvp, u_origin=QVector3D(*cells))
        GL.glUniform1i(program.uniformLocation("u_grain"), 1)
        self._vertices.draw(program, indices)


class TracksItem(GLGraphicsItem):  # type: ignore[misc]
    """They lie on the ground as the shadow does, and the oldest quarter fades away."""

    def __init__(self, tracks: Tracks) -> None:
        super().__init__()
        self.setGLOptions("translucent")
        self.origin, self._tracks, self._vertices = np.zeros(3), tracks, Vertices(4, 2)
        self._stored: object = None

    def paint(self) -> None:
        if not (count := min(self._tracks.laid, MOST)):
            return
        if (wanted := (self._tracks.laid, *self.origin)) != self._stored:
            self._stored, rows = wanted, np.empty((count, 2, 2, 6), np.float32)
            rows[..., :4], rows[..., 4] = self._tracks.pieces() - (*self.origin, 0), (-1, 1)
            rows[..., 5] = (4 * np.arange(MOST - count, MOST) / MOST).clip(max=1)[:, None, None]
            self._vertices.store(
                np.ascontiguousarray(rows.reshape(-1, 4, 6)[:, grid(2, 2).ravel()])
            )
        self.setupGLState()
        program = self.view().program(_PRINT, _CLEATS, ("a_place", "a_marks"))
        set_uniforms(program, u_projection=self.projectionMatrix(), u_view=self.modelViewMatrix())
        GL.glDepthMask(False)
        self._vertices.draw(program, 6 * count)
        GL.glDepthMask(True)


class Shadow(GLGraphicsItem):  # type: ignore[misc]
    """A small sheet that lies on the ground, so that the rest of it pays nothing."""

    POINTS = 9  # along its side

    def __init__(self, casters: Sequence[MeshItem]) -> None:
        super().__init__()
        self.setGLOptions("translucent")
        self._casters, self._vertices = casters, Vertices(3)
        self._picture: pictures.Shadows | None = None
        self._indices = grid(self.POINTS, self.POINTS).ravel()

    def cast(self, world: MarsWorld, origin: Floats) -> None:
        slant, light, half = SUN[:2] / SUN[2], np.eye(4), 1.5 * world.reach
        x, y, z = world.position
        light[:2, 2], light[2, 2] = -slant, 0.5
        light[:3, 3] = light[:3, :3] @ (origin - world.position)
        light[:3] /= half
        middle = (x, y) - slant * (z - world.land.heights(x, y))
        east, north = np.meshgrid(*(middle[:, None] + np.linspace(-half, half, self.POINTS)))
        sheet = np.dstack([east, north, world.land.heights(east, north)]) - origin
        self._sheet, self._light = sheet.astype(np.float32), to_qt(light)

    def prepare(self) -> None:
        self._picture = self._picture or pictures.Shadows()
        self._picture.draw(self._light, self._casters)
        self._vertices.store(self._sheet)

    def paint(self) -> None:
        assert self._picture is not None
        self.setupGLState()
        pictures.bind(self._picture.texture())
        program = self.view().program(_LAY, _DARKEN, ("a_place",))
        set_uniforms(program, u_projection=self.projectionMatrix(), u_view=self.modelViewMatrix())
        set_uniforms(program, u_light=self._light)
        GL.glDepthMask(False)
        self._vertices.draw(program, self._indices)
        GL.glDepthMask(True)
