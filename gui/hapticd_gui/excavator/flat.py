"""The site from the side and from above, which needs no OpenGL."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QColor, QPainter

from hapticd.excavator import extent
from hapticd_gui.drawing import Canvas, dash, fill, frame, image_of, outline, polygon
from hapticd_gui.excavator import cabin, load, props, tapes
from hapticd_gui.excavator.dash import pictures
from hapticd_gui.view3d.camera import about_z
from hapticd_gui.view3d.marks import CLEAN
from hapticd_gui.view3d.scenery import Climate
from hapticd_gui.view3d.shapes import Convex, Floats

if TYPE_CHECKING:
    from hapticd_gui.excavator.world import ExcavatorWorld

CLIMATE = Climate()
DUMPED = QColor.fromRgbF(*CLIMATE.dumped).name()
MOST_PIXELS = 320  # along the plan's picture of the ground
_SIDEWAYS = np.eye(4)[[0, 2, 1, 3]] * [[1], [1], [-1], [1]]  # from the machine's right


def section(world: "ExcavatorWorld") -> Floats:
    """The side view's frame, which is upright however the machine leans. Its x starts at the
    point that is nearest to the swing axis."""
    x, y = world.poses["upper"][:2, 0]
    turn = about_z(math.atan2(y, x))
    aside = np.subtract(world.state.tip, world.state.origin) @ turn[:3, 1]
    turn[:2, 3] = world.state.origin[:2] + aside * turn[:2, 1]
    return turn


class SiteDrawing(Canvas):
    """The side view is an upright section along the arm and through the teeth."""

    world: "ExcavatorWorld | None" = None

    def show_world(self, world: "ExcavatorWorld") -> None:
        self.world, self._drawn = world, -1
        names = [name for name in world.bodies if name not in cabin.INSIDE]
        self._pieces = [(name, piece) for name in names for piece in world.bulk(name)]
        self._step = step = -(-max(world.tiles.z.shape) // MOST_PIXELS)
        x, y, tops = world.tiles.x[::step], world.tiles.y[::step, None], dict[str, Floats]()
        for each in world.excavator.worksite.site.buried or ():
            tops[each.shape] = np.maximum(extent(each, x, y)[1], tops.get(each.shape, -np.inf))
        self._tops = [(z, [*bytes.fromhex(props.COLOURS[kind][1:])]) for kind, z in tops.items()]

    def paint(self, painter: QPainter) -> None:
        if (world := self.world) is None:
            return
        painter.setRenderHints(QPainter.RenderHint.Antialiasing)
        width, height = self.width(), self.height()
        if width > 1.7 * height:
            side, plan = QRectF(0, 0, 0.6 * width, height), QRectF(0, 0, 0.4 * width, height)
            plan.moveLeft(side.right())
        else:
            side, plan = QRectF(0, 0, width, 0.55 * height), QRectF(0, 0, width, 0.45 * height)
            plan.moveTop(side.bottom())
        self._side(painter, side, world)
        self._plan(painter, plan, world)
        painter.resetTransform()
        painter.setClipping(False)
        ratio = self.devicePixelRatioF()
        for image, corner in pictures(world.state, world.warnings.shown, width, height, ratio):
            area = QRectF(corner, QSizeF(image.size()) / ratio)
            area.moveBottom(height - area.top())  # since the machine is at the top
            painter.drawImage(area, image)

    def _side(self, painter: QPainter, area: QRectF, world: "ExcavatorWorld") -> None:
        state, reach = world.state, world.excavator.specs["max_reach"]
        turn = section(world)
        middle = 0.32 * reach, min(state.origin[2] + 0.22 * reach, state.tip[2] + 0.5 * reach)
        frame(painter, area, middle, (1.45 * reach, 1.12 * reach))
        along = np.linspace(-2 * reach, 2.5 * reach, 900)
        x, y = turn[:2, 3:] + turn[:2, :1] * along
        ground = np.column_stack([along, world.excavator.worksite.heights_at(x, y)])
        below = [(along[end], state.origin[2] - 3 * reach) for end in (-1, 0)]
        self._buried(painter, world, turn, along)
        onto = _SIDEWAYS @ np.linalg.inv(turn)
        if world.truck:
            ahead, _, aside = (onto @ world.truck.pose)[:3, 3]
            if ahead > abs(aside):  # the arm is within 45° of it
                self._truck(painter, world, onto)
        fill(painter, np.vstack([ground, below]), QColor.fromRgbF(*CLIMATE.dirt))
        self._machine(painter, world, onto)
        if len(clods := world.falling.places):
            painter.setPen(pg.mkPen(DUMPED, width=3))
            painter.drawPoints(polygon(clods @ onto[:2, :3].T + onto[:2, 3]))
        if world.trench and (inside := world.trench.contains(x, y)).any():
            dash(painter, np.column_stack([along, world.trench.grade_at(x, y)])[inside])

    def _plan(self, painter: QPainter, area: QRectF, world: "ExcavatorWorld") -> None:
        tiles, span = world.tiles, 2.1 * world.excavator.specs["max_reach"]
        if self._drawn != (version := tiles.versions.sum() + world.marks.versions.sum()):
            step = self._step
            made = tiles.surface(*(np.arange(0, size, step) for size in tiles.z.shape))
            colours = 255 * made[..., 3:4] * (made[..., 4:] @ CLIMATE.materials())
            apart = step * world.marks.fine
            colours *= world.marks.light[::apart, ::apart, None] / CLEAN
            for top, colour in self._tops:
                colours[top > tiles.z[::step, ::step]] = colour
            self._ground, self._drawn = image_of(colours.clip(0, 255).astype(np.uint8)), version
        frame(painter, area.adjusted(6, 6, -6, -6), world.state.origin[:2], (span, span))
        ground = QRectF(tiles.x[0], tiles.y[0], np.ptp(tiles.x), np.ptp(tiles.y))
        painter.drawImage(ground, self._ground)
        tapes.draw(painter, world.tapes)
        if world.trench:
            dash(painter, world.trench.corners()[[0, 1, 2, 3, 0], :2])
        self._truck(painter, world, np.eye(4))
        self._machine(painter, world, np.eye(4))

    def _buried(
        self, painter: QPainter, world: "ExcavatorWorld", turn: Floats, along: Floats
    ) -> None:
        """What lies within the bucket's width of the section. The ground is then drawn over it."""
        left = np.linspace(-0.5, 0.5, 5)[:, None] * world.machine.bucket.width
        x, y = (row[3] + row[0] * along + row[1] * left for row in turn[:2])
        for each in world.excavator.worksite.site.buried or ():
            low, high = extent(each, x, y)
            edges = np.column_stack([along, low.min(axis=0), high.max(axis=0)])
            if len(edges := edges[edges[:, 1] <= edges[:, 2]]):
                shape = np.vstack([edges[:, :2], edges[::-1, ::2]])
                fill(painter, shape, QColor(props.COLOURS[each.shape]))

    def _truck(self, painter: QPainter, world: "ExcavatorWorld", onto: Floats) -> None:
        """Its load is drawn last, as if its sides were clear."""
        if truck := world.truck:
            outline(painter, [(onto @ truck.pose, piece) for piece in truck.pieces])
            if volume := world.state.contact.truck_load:
                heap = truck.load(volume).reshape(-1, 3)
                heap = heap[heap[:, 2] >= min(heap[:, 2].max(), 0)]
                heap = np.vstack([heap, heap * (1, 1, 0)])
                if len(heap) > 4:
                    outline(painter, [(onto @ truck.pose, Convex(heap, DUMPED))])

    def _machine(self, painter: QPainter, world: "ExcavatorWorld", onto: Floats) -> None:
        seen = [(onto @ world.poses[name], piece) for name, piece in self._pieces]
        if (full := world.state.contact.fill) > 0.005:
            heap = load.surface(world.machine.bucket, full).reshape(-1, 3)
            seen.append((onto @ world.poses["bucket"], Convex(heap, DUMPED)))
        outline(painter, seen)
