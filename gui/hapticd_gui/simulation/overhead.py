"""The scene from above. It needs no OpenGL."""

from collections.abc import Mapping, Set
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QPainter,
    QPaintEvent,
    QPalette,
    QPen,
    QPolygonF,
    QTransform,
)
from PySide6.QtWidgets import QWidget

from hapticd.relief import Relief
from hapticd.scene.profile import Profile
from hapticd.scene.sandbox import Sandbox
from hapticd.scene.scene import Scene
from hapticd.scene.solids import Plane
from hapticd_gui.session import Session
from hapticd_gui.simulation import figures, looks
from hapticd_gui.simulation.figures import Figure
from hapticd_gui.simulation.plan import Plan, plan
from hapticd_gui.simulation.pose import Pose
from hapticd_gui.stage.shapes import Floats
from hapticd_gui.theme import BLUE, GREY, ORANGE, PURPLE
from hapticd_gui.workers import Queue

ARROW = 0.025  # m for the continuous force


class Overhead(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._drafter = session, Queue()
        self._scene, self._space = Scene(), QRectF(-0.1, -0.06, 0.2, 0.12)
        self._pictures: dict[int, tuple[QRectF, QImage]] = {}
        self._pose: Pose | None = None
        self._touched: Set[int] = set()
        self._asked: object = None  # what the newest plan is of
        self._framed: tuple[object, Floats] | None = None  # which shapes, and their area
        self._plan: Plan | None = None
        self._solids: dict[frozenset[int], QImage] = {}  # the plan, by what is touched

    def show_scene(self, scene: Scene, profile: Profile, solids: Mapping[int, Figure]) -> None:
        low, high = profile.workspace_min, profile.workspace_max
        self._scene, self._space = scene, QRectF(QPointF(*low[:2]), QPointF(*high[:2]))
        self._pictures = {}
        for index, each in enumerate(scene.objects):
            if isinstance(each, Sandbox):
                self.show_terrain(index, looks.level(each))
            elif isinstance(each, Plane) and abs(each.normal[2]) > max(map(abs, each.normal[:2])):
                self._pictures[index] = self._space, _image(looks.sheet(each))
        self._draft(solids, np.array([low[:2], high[:2]]))
        self.update()

    def _draft(self, solids: Mapping[int, Figure], space: Floats) -> None:
        scene, shapes = self._scene, [each.shape for each in solids.values()]
        keys = ("position", "rotation_deg", "normal")
        poses = [getattr(each, key, None) for each in scene.objects for key in keys]
        if (asked := (shapes, poses, space.tolist())) == self._asked:
            return
        self._asked, framed, self._framed = asked, self._framed, None
        if not (framed and framed[0] == shapes):
            self._plan = framed = None
        if not solids:
            return
        area = figures.bounds(solids.values())[:, :2].clip(*space)
        area += np.array([[-1], [1]]) * max(0.1 * np.ptp(area, axis=0).max(), 0.002)
        if framed:  # it only grows, so that what is moved is seen to move
            area = np.array([np.minimum(area[0], framed[1][0]), np.maximum(area[1], framed[1][1])])
        self._framed = shapes, area

        def draft() -> None:
            self._session.post(partial(self._drafted, shapes, plan(scene, solids, area)))

        self._drafter.put(draft, "plan")

    def _drafted(self, shapes: object, drawn: Plan) -> None:
        if self._framed and self._framed[0] == shapes:
            self._plan, self._solids = drawn, {}
            self.update()

    def show_touched(self, touched: Set[int]) -> None:
        self._touched = touched
        self.update()

    def show_terrain(self, index: int, relief: Relief) -> None:
        if isinstance(box := self._scene.objects[index], Sandbox):
            (x, y, _), (width, length, _) = box.position, box.size
            place = QRectF(x - width / 2, y - length / 2, width, length)
            self._pictures[index] = place, _image(looks.soil(relief))

    def show_probe(self, pose: Pose) -> None:
        self._pose = pose
        self.update()

    def under(self, point: QPointF) -> tuple[float, float] | None:
        """The x and y that a pixel shows."""
        place = self._transform().inverted()[0].map(point)
        return place.x(), place.y()

    def _transform(self) -> QTransform:
        space = _rectangle(self._framed[1]) if self._framed else QRectF()
        for index, (place, _) in self._pictures.items():
            if not self._framed or isinstance(self._scene.objects[index], Sandbox):
                space |= place
        space = (self._space if space.isEmpty() else space).adjusted(-0.005, -0.005, 0.005, 0.005)
        scale = min(self.width() / space.width(), self.height() / space.height())
        centred = QTransform.fromTranslate(self.width() / 2, self.height() / 2).scale(scale, -scale)
        return centred.translate(-space.center().x(), -space.center().y())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self.palette().color(QPalette.ColorRole.Base))
            painter.setTransform(self._transform())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for place, image in self._pictures.values():
                painter.drawImage(place, image)
            if self._plan:
                self._paint_solids(painter, self._plan)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(_pen(GREY, 1))
            painter.drawRect(self._space)
            for index, each in enumerate(self._scene.objects):
                if isinstance(each, Plane) and index not in self._pictures:  # a wall, seen edge on
                    at, along = (
                        QPointF(*each.position[:2]),
                        QPointF(-each.normal[1], each.normal[0]),
                    )
                    painter.setPen(_pen(GREY, 3))
                    painter.drawLine(
                        at - along / along.manhattanLength(), at + along / along.manhattanLength()
                    )
            for effect in self._scene.effects:
                if position := getattr(effect, "position", None):
                    _dot(painter, QPointF(*position[:2]), PURPLE)
            if self._pose:
                self._paint_probe(painter, self._pose)

    def _paint_solids(self, painter: QPainter, drawn: Plan) -> None:
        if (touched := frozenset(self._touched)) not in self._solids:
            self._solids = dict(list(self._solids.items())[-3:])
            self._solids[touched] = _image(looks.solids(drawn.owner, drawn.light, touched))
        painter.drawImage(_rectangle(drawn.area), self._solids[touched])

    def _paint_probe(self, painter: QPainter, pose: Pose) -> None:
        at, tool = QPointF(*pose.position[:2]), self._scene.probe.tool()
        painter.setPen(_pen(BLUE, 1))
        painter.drawPolyline(QPolygonF([QPointF(x, y) for x, y, _ in pose.trail.tolist()]))
        painter.setPen(_pen(ORANGE, 3))
        painter.drawLine(at, at + QPointF(*pose.force[:2]) * ARROW)
        if (pressed := abs(pose.force[2]) * ARROW / 4) > 1e-4:  # a ring for the force towards us
            painter.setPen(_pen(ORANGE, 2))
            painter.drawEllipse(at, pressed, pressed)
        painter.setPen(_pen(BLUE, 4))
        if tool.round:
            painter.drawEllipse(at, tool.width / 2, tool.width / 2)
        elif any(isinstance(each, Sandbox) for each in self._scene.objects):
            angle = np.radians(pose.heading)
            half = QPointF(-np.sin(angle), np.cos(angle)) * (tool.width / 2)
            painter.drawLine(at - half, at + half)
        _dot(painter, at, BLUE)


def _rectangle(area: Floats) -> QRectF:
    return QRectF(QPointF(*area[0]), QPointF(*area[1]))


def _dot(painter: QPainter, at: QPointF, colour: str) -> None:
    pixel = 1 / painter.transform().m11()
    painter.setPen(_pen(colour, 4))
    painter.drawEllipse(at, 2 * pixel, 2 * pixel)


def _pen(colour: str, pixels: float) -> QPen:
    pen = QPen(QColor(colour), pixels, c=Qt.PenCapStyle.RoundCap)
    pen.setCosmetic(True)
    return pen


def _image(pixels: looks.Pixels) -> QImage:
    rows, columns, _ = pixels.shape
    return QImage(
        pixels.tobytes(), columns, rows, QImage.Format.Format_RGBA8888_Premultiplied
    ).copy()
