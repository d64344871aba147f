"""A small height field under a picture of its colours."""

import numpy as np
from numpy.typing import NDArray
from pyqtgraph.opengl.GLGraphicsItem import GLGraphicsItem

from hapticd.physics import Relief
from hapticd_gui.view3d import pictures
from hapticd_gui.view3d.items import Vertices, set_uniforms
from hapticd_gui.view3d.shapes import grid

VERTICES, SOFTWARE_VERTICES = 256, 48  # the most along a side
_PLACE = """
    uniform mat4 u_mvp;
    attribute vec4 a_place;
    attribute vec2 a_picture;
    varying vec2 v_picture;
    void main() {
        v_picture = a_picture;
        gl_Position = u_mvp * a_place;
    }
"""
_PAINT = """
    uniform sampler2D u_colours;
    varying vec2 v_picture;
    void main() { gl_FragColor = texture2D(u_colours, v_picture); }
"""


class PaintedRelief(GLGraphicsItem):  # type: ignore[misc]
    """In software, triangles cost far more than pixels. So the shape is coarse, and the picture,
    which has every cell's light, gives the detail."""

    def __init__(self, name: str) -> None:
        """Items of one `name` take turns with one texture, which lasts as long as the view."""
        super().__init__()
        self.setGLOptions("opaque")
        self._name, self._vertices, self._indices = name, Vertices(3, 2), np.empty(0, np.uint32)
        self._fresh: tuple[Relief, NDArray[np.uint8]] | None = None

    def reshape(self, relief: Relief, colours: NDArray[np.uint8]) -> None:
        """`colours` are RGBA, for each cell."""
        self._fresh = relief, colours
        self.update()

    def paint(self) -> None:
        view = self.view()
        if self._name not in view.textures:
            view.textures[self._name] = pictures.smooth(np.zeros((1, 1, 4), np.uint8))
        if self._fresh:
            (relief, colours), self._fresh = self._fresh, None
            pictures.replace(view.textures[self._name], colours)
            self._store(relief, SOFTWARE_VERTICES if view.in_software else VERTICES)
        self.setupGLState()
        pictures.bind(view.textures[self._name])
        program = view.program(_PLACE, _PAINT, ("a_place", "a_picture"))
        set_uniforms(program, u_mvp=self.mvpMatrix())
        self._vertices.draw(program, self._indices)

    def _store(self, relief: Relief, most: int) -> None:
        kept = (np.linspace(0, size - 1, min(size, most)).round() for size in relief.z.shape)
        rows, columns = np.meshgrid(*(each.astype(int) for each in kept), indexing="ij")
        place = relief.x[columns], relief.y[rows], relief.z[rows, columns]
        picture = (columns + 0.5) / len(relief.x), (rows + 0.5) / len(relief.y)
        self._vertices.store(np.stack([*place, *picture], axis=-1, dtype=np.float32))
        self._indices = grid(*rows.shape).ravel()
