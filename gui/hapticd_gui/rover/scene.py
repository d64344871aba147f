"""Mars in 3D. Importing this needs OpenGL."""

from typing import Any

import numpy as np
from OpenGL import GL
from PySide6.QtGui import QColor, QVector3D

from hapticd_gui.rover.ground import MarsGround, Shadow, TracksItem
from hapticd_gui.rover.looks import CLIMATE, SUN
from hapticd_gui.rover.world import MarsWorld
from hapticd_gui.view3d import scenery
from hapticd_gui.view3d.camera import Viewpoint
from hapticd_gui.view3d.items import MeshItem
from hapticd_gui.view3d.shapes import shifted
from hapticd_gui.view3d.view import Window3D, to_qt

SKY = 20_000.0  # m
ZOOM = (1.5, 3.5, 60.0)  # the camera's least, first and greatest distance, in the vehicle's reach


class MarsView(Window3D):
    """OpenGL's floats are short, so the view's origin follows the rover."""

    def __init__(self) -> None:
        super().__init__()
        self.world: MarsWorld | None = None
        self.chasing, self.sun = True, QVector3D(*SUN)
        self._eye = Viewpoint(near=0.25, drop=0.0, upright=0.5)
        self.setBackgroundColor(QColor.fromRgbF(*CLIMATE.haze))
        self.setCameraPosition(elevation=14, azimuth=-50)

    def show_world(self, world: MarsWorld) -> None:
        self.clear()
        self._bodies: dict[int, MeshItem] = {}  # by the number of one of its parts
        parts = world.rover.parts
        for body, number in {part.body: n for n, part in enumerate(parts)}.items():
            self._bodies[number] = MeshItem.of_parts([part for part in parts if part.body == body])
            self._bodies[number].updateGLOptions({GL.GL_CULL_FACE: True})
        self.ground, self._shadow = MarsGround(world), Shadow(list(self._bodies.values()))
        sky = MeshItem(*scenery.sky(CLIMATE, SKY), lit=False)
        self._tracks = TracksItem(world.tracks)
        items: list[Any] = [self.ground, self._tracks, self._shadow, *self._bodies.values(), sky]
        for order, item in enumerate(items):
            item.setDepthValue(order)
            self.addItem(item)
        if self.world is None or self.world.reach != world.reach:
            self.setCameraPosition(distance=ZOOM[1] * world.reach)
        self.world = world
        self.follow()

    def follow(self) -> None:
        if (world := self.world) is None:
            return
        steps = np.array([world.land.width(), world.land.width(), 1.0])
        self.ground.origin = self._tracks.origin = origin = steps * np.rint(world.position / steps)
        shift = shifted(-origin)
        for number, body in self._bodies.items():
            body.place(shift @ world.poses[number])
        self._shadow.cast(world, origin)
        distance = min(max(self.opts["distance"], ZOOM[0] * world.reach), ZOOM[2] * world.reach)
        self.opts["distance"], self.opts["elevation"] = distance, max(self.opts["elevation"], 0)
        orbiting = np.array(self.cameraPosition().toTuple())
        self._eye.pose = shift @ (world.chase(distance) if self.chasing else world.camera(orbiting))
        self.draw()

    def pan(self, *movement: Any, **options: Any) -> None:
        """The rover stays in the middle."""

    def viewMatrix(self) -> Any:
        return to_qt(self._eye.view(None))

    def projectionMatrix(self, region: Any, viewport: Any) -> Any:
        return to_qt(self._eye.projection(None, self.pane[0] / max(self.pane[1], 1)))
