"""The site in 3D. Importing this needs OpenGL."""

import math

import numpy as np
from OpenGL import GL
from PySide6.QtGui import QColor, QVector3D

from hapticd.excavator import StakedTask
from hapticd_gui.excavator import cabin, carriage, dash, load, props, tapes
from hapticd_gui.excavator.world import ExcavatorWorld
from hapticd_gui.view3d import items, scenery, shapes
from hapticd_gui.view3d.assembly import Assembly
from hapticd_gui.view3d.camera import Viewpoint
from hapticd_gui.view3d.ground import GroundItem
from hapticd_gui.view3d.items import MeshItem
from hapticd_gui.view3d.overlay import Overlay
from hapticd_gui.view3d.shapes import Convex, Floats, box, grid, shifted
from hapticd_gui.view3d.view import Window3D

CLIMATE = scenery.Climate()
CASTERS = ("tracks", "upper", "boom", "stick", "bucket")
STAKE, STRING, PLUMB = "#ff5a1f", "#ffffff", "#37e0ff"


class SiteView(Window3D):
    def __init__(self) -> None:
        super().__init__()
        self.world: ExcavatorWorld | None = None
        self.head, self.sun = Viewpoint(upright=0.74), QVector3D(*scenery.SUN)
        self._overlays = Overlay(self), Overlay(self)
        self.setBackgroundColor(QColor.fromRgbF(*CLIMATE.haze))

    def show_world(self, world: ExcavatorWorld) -> None:
        machine, reach = world.machine, world.excavator.specs["max_reach"]
        self.clear()
        self.ground = GroundItem(world.tiles, world.marks, CLIMATE, 3 * machine.bucket.length)
        opaque = {**world.bodies, **world.yard}
        self._glass = MeshItem.of(opaque.pop("glass"))
        self.bodies = Assembly(opaque)
        self._shoes, self._load = MeshItem(np.empty((0, 3, 3))), MeshItem(np.empty((0, 3, 3)))
        self._shoes.tint("#55504a")
        self._plumb = items.mesh(shapes.rod((0.007 * machine.bucket.length,) * 2, 0, 1), PLUMB)
        self._run, self._fill = (math.nan, math.nan), math.nan
        self._carried = math.nan
        self._falling = MeshItem(np.empty((0, 3, 3)))
        self._falling.updateGLOptions({GL.GL_CULL_FACE: True})
        self.ground.setDepthValue(0.5)  # after the machine, which hides some of it
        self._shoes.updateGLOptions({GL.GL_CULL_FACE: True})
        moving = self.bodies, self._glass, self._shoes, self._load, self._plumb, self._falling
        for item in (*moving, self.ground, self.ground.sky):
            self.addItem(item)
        self._casters = {name: MeshItem.of(world.bulk(name)) for name in CASTERS}
        for body in self._casters.values():
            body.hide()
            self.addItem(body)
        self._furnish(world)
        if world.tapes:
            self.addItem(MeshItem.of(tapes.pegged(world.tapes, world.excavator.worksite)))
        if world.trench:
            self._stake_out(world, world.trench)
        sizes, self._origin = world.sizes, QVector3D(*world.state.origin)
        self._eye, self.head.near = shifted(sizes.in_cab(cabin.EYE)), 0.1 * sizes.wheel
        if self.world is None or self.world.machine != machine:
            self._middle = QVector3D(0.27 * reach, 0, 0.15 * reach)
            self.setCameraPosition(self._origin + self._middle, 1.7 * reach, 14, -58)
        else:  # the user's own viewpoint stays
            self.setCameraPosition(self._origin + self._middle)
        self.world = world

    def follow(self) -> None:
        if (world := self.world) is None:
            return
        state, machine = world.state, world.machine
        self.bodies.arrange(world.poses)
        for name, item in (("glass", self._glass), ("tracks", self._shoes), ("bucket", self._load)):
            item.place(world.poses[name])
        self._glass.setVisible(self.seat is None)
        self.bodies.hidden = ("operator",) if self.seat else ()
        self.head.pose = world.poses["upper"] @ self._eye
        origin = QVector3D(*state.origin)
        self.opts["center"] += origin - self._origin
        self.opts["elevation"], self._origin = max(self.opts["elevation"], 2), origin
        for name, body in self._casters.items():
            body.place(world.poses[name])
        self.ground.shade(list(self._casters.values()))
        below, plumb = world.ground_under(*state.tip[:2]), np.eye(4)
        plumb[:3, 3], plumb[2, 2] = below, max(state.tip[2] - below[2], 1e-6)
        self._plumb.place(plumb)
        if state.tracks != self._run:
            self._run = state.tracks
            self._shoes.reshape(carriage.shoes(machine, world.sizes, state.tracks))
        if state.contact.fill != self._fill:
            self._fill = state.contact.fill
            self._load.reshape(*_clods(load.surface(machine.bucket, self._fill), 0.012))
            self._load.setVisible(self._fill > 0.005)
        if world.truck and state.contact.truck_load != self._carried:
            self._carried = state.contact.truck_load
            self._cargo.reshape(*_clods(world.truck.load(self._carried), 0.0))
            self._cargo.setVisible(self._carried > 0.001 * world.truck.capacity)
        self._falling.setVisible(bool(len(shades := world.falling.shades)))
        if len(shades):
            colours = np.column_stack([np.outer(shades, CLIMATE.dumped), np.ones_like(shades)])
            self._falling.reshape(world.falling.triangles(), colours.repeat(4, axis=0)[:, None])
        self.draw()

    def paintGL(self) -> None:
        super().paintGL()
        if (world := self.world) and not (self.seat and all(self.displays)):  # not a side monitor
            ratio = self.devicePixelRatio()
            shown = dash.pictures(
                world.state, world.warnings.shown, self.width(), self.height(), ratio
            )
            for overlay, (image, corner) in zip(self._overlays, shown, strict=False):
                overlay.draw(image, round(corner.x() * ratio), round(corner.y() * ratio))

    def _furnish(self, world: ExcavatorWorld) -> None:
        if pieces := props.obstacles(world.excavator.worksite.site):
            self.addItem(MeshItem.of(pieces))
        if world.truck:
            body = Assembly({"truck": world.truck.pieces})
            body.place(world.truck.pose)
            self._cargo = MeshItem(np.empty((0, 3, 3)))
            self._cargo.setParentItem(body)
            self.addItem(body)

    def _stake_out(self, world: ExcavatorWorld, trench: StakedTask) -> None:
        size, pieces = world.machine.bucket.length, []
        corners = [world.ground_under(x, y) for x, y, _ in trench.corners()]
        post, line = box((-1, -1, -20), (1, 1, 18)) * 0.02 * size, box((-1, -1, 7), (1, 1, 9))
        for here, there in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            string = np.vstack([end + 0.008 * size * line for end in (here, there)])
            pieces += [Convex(here + post, STAKE), Convex(string, STRING)]
        self.addItem(MeshItem.of(pieces))


def _clods(surface: Floats, bumps: float) -> tuple[Floats, Floats]:
    """Its triangles and their colours, made uneven by a share of its length."""
    rough = np.random.default_rng(0).normal(size=(*surface.shape[:2], 1))
    faces = grid(*surface.shape[:2])
    surface[1:-1, 1:-1, 2:] += bumps * np.ptp(surface[..., 0]) * rough[1:-1, 1:-1]
    colours = np.dstack([CLIMATE.dumped * (1 - 0.09 * rough), np.ones_like(rough)])
    return surface.reshape(-1, 3)[faces], colours.reshape(-1, 4)[faces]
