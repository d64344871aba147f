"""The scene in 3D. Importing this needs OpenGL."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np
import pyqtgraph.opengl as gl
from OpenGL.GL import GL_DEPTH_TEST
from PySide6.QtCore import QPointF, QTimer
from PySide6.QtGui import QColor, QGuiApplication, QMatrix4x4, QPalette, QQuaternion, QVector3D

from hapticd import Plane, Sandbox, Scene
from hapticd.driver import Profile
from hapticd.physics import Relief
from hapticd_gui.simulation import figures, looks
from hapticd_gui.simulation.figures import DrawnSolid, SolidMesh
from hapticd_gui.simulation.pose import DrawnProbe
from hapticd_gui.theme import BLUE, ORANGE, PURPLE
from hapticd_gui.view3d import items, shapes
from hapticd_gui.view3d.painted import PaintedRelief
from hapticd_gui.view3d.shapes import Floats
from hapticd_gui.view3d.view import Window3D

ARROW = 0.03  # m for the continuous force
STEEL = "#8f9aa6"


class SceneView(Window3D):
    _due: QTimer | None = None  # the next frame

    def __init__(self) -> None:
        super().__init__()
        self._due = QTimer(self, singleShot=True)
        self._due.timeout.connect(self.draw)
        self.opts["fov"] = 40
        self._scene = Scene()
        self._figures: Mapping[int, DrawnSolid] = {}
        self._bodies: dict[tuple[int, SolidMesh], Any] = {}  # kept, so that each is uploaded once
        self._terrains: dict[int, PaintedRelief] = {}
        self._framed: object = None
        self.show_scene(Scene(), None, {})

    def update(self, *region: Any) -> None:
        if self._due:
            self._due.start()

    def show_scene(
        self, scene: Scene, profile: Profile | None, solids: Mapping[int, DrawnSolid]
    ) -> None:
        low, high = np.array(
            (profile.workspace_min, profile.workspace_max) if profile else ([-0.1] * 3, [0.1] * 3)
        )
        self.clear()
        self._scene, self._terrains = scene, {}
        self._add_solids(solids)
        trays = [each for each in scene.objects if isinstance(each, Sandbox)]
        for index, each in enumerate(scene.objects):
            if isinstance(each, Sandbox):
                self._add_tray(index, each)
            elif isinstance(each, Plane):
                self._add_sheet(each, low, high)
        if not scene.objects:
            self.addItem(items.outline(low, high))
        for effect in scene.effects:
            if position := getattr(effect, "position", None):
                self.addItem(items.ball(0.003, position, PURPLE))
        self._probe = self._probe_mesh(digs=bool(trays))
        arrow = shapes.turned((0.0, 0.0007, 0.0007, 0.0022, 0.0), (0.0, 0.0, 0.8, 0.8, 1.0), 20)
        self._arrow = items.mesh(arrow, ORANGE)
        self._arrow.setGLOptions({GL_DEPTH_TEST: False})  # seen through the soil
        self._arrow.setDepthValue(1)
        self._trail = items.LinesItem(2)
        self._trail.tint(BLUE)
        for item in (self._probe, self._arrow, self._trail):
            item.hide()
            self.addItem(item)
        self._frame(trays, low, high)

    def _frame(self, trays: list[Sandbox], low: Floats, high: Floats) -> None:
        """The user's own viewpoint stays until there is something else to look at."""
        floor = self._scene.objects[0].position[2] if self._scene.objects else 0.0
        span = 1.25 * max(trays[0].size[:2]) if trays else 0.8 * max(high - low)
        if (subject := (span, *self._bodies)) == self._framed:
            return
        x, y, z = trays[0].position if trays else (*(low + high)[:2] / 2, floor)
        if self._figures:
            box = figures.bounds(self._figures.values()).clip(low, high)
            for each in self._scene.objects:  # what is buried takes no room
                if isinstance(each, Plane) and figures.is_floor(each.normal):
                    box[:, 2] = box[:, 2].clip(each.position[2])
            for tray in trays:
                half = np.array([*tray.size[:2], 0]) / 2
                box = np.vstack([box, tray.position - half, tray.position + half])
            x, y, z = (box.min(axis=0) + box.max(axis=0)) / 2
            span = max(0.9 * float(np.linalg.norm(np.ptp(box, axis=0))), 0.03)
        self.setCameraPosition(QVector3D(x, y, z + 0.05 * span), 1.75 * span, 36, -100)
        self._framed = subject

    def show_touched(self, touched: Set[int]) -> None:
        for (number, _), body in self._bodies.items():
            body.tint(looks.TOUCHED if number in touched else looks.SOLID)

    def show_terrain(self, index: int, relief: Relief) -> None:
        if index in self._terrains:
            self._terrains[index].reshape(relief, looks.soil(relief))

    def show_probe(self, pose: DrawnProbe) -> None:
        at, size = QVector3D(*pose.position), float(np.linalg.norm(pose.force))
        self._probe.setTransform(
            items.placed(at, QQuaternion.fromAxisAndAngle(0, 0, 1, pose.heading))
        )
        arrow = items.placed(at, QQuaternion.rotationTo(QVector3D(0, 0, 1), QVector3D(*pose.force)))
        arrow.scale(1, 1, ARROW * min(size, 3.0) + 1e-6)
        self._arrow.setTransform(arrow)
        trail = pose.trail + np.array([0, 0, 1e-3])
        self._trail.reshape(np.stack([trail[:-1], trail[1:]], axis=1))
        self._probe.show()
        self._trail.show()
        self._arrow.setVisible(size > 0.02)

    def under(self, point: QPointF) -> tuple[float, float] | None:
        """The x and y that a pixel shows."""
        port = self.getViewport()
        to_world = (self.projectionMatrix(port, port) * self.viewMatrix()).inverted()[0]
        x, y = 2 * point.x() / self.width() - 1, 1 - 2 * point.y() / self.height()
        eye = self.cameraPosition()
        ray = to_world.map(QVector3D(x, y, 0.9)) - eye
        start, way = (np.array([each.x(), each.y(), each.z()]) for each in (eye, ray))
        hit = figures.under(self._scene, self._figures.values(), start, way)
        return None if hit is None else (float(hit[0]), float(hit[1]))

    def paintGL(self) -> None:
        self.opts["bgcolor"] = QGuiApplication.palette().color(QPalette.ColorRole.Base).getRgbF()
        super().paintGL()

    def _add_solids(self, solids: Mapping[int, DrawnSolid]) -> None:
        kept, self._bodies, self._figures = self._bodies, {}, solids
        for number, (shape, solid) in solids.items():
            body = kept.get((number, shape)) or items.mesh(shape.corners, looks.SOLID)
            pose = np.eye(4)
            pose[:3, :3], pose[:3, 3] = solid.rotation(), solid.position
            body.place(pose)
            self._bodies[number, shape] = body
            self.addItem(body)

    def _add_tray(self, index: int, box: Sandbox) -> None:
        top, size = np.array(box.position), np.array(box.size)
        low = top - size * (0.5, 0.5, 1.0)
        self._terrains[index] = PaintedRelief(f"tray {index}")
        self.addItem(self._terrains[index])
        self.show_terrain(index, looks.level(box))
        self.addItem(items.block(low, low + size, "#9a8055", sides=5))

    def _add_sheet(self, plane: Plane, low: Floats, high: Floats) -> None:
        pixels, middle = looks.sheet(plane), (low + high) / 2
        normal = np.array(plane.normal) / np.linalg.norm(plane.normal)
        centre = middle + normal * (normal @ (plane.position - middle))
        place = items.placed(
            QVector3D(*centre), QQuaternion.rotationTo(QVector3D(0, 0, 1), QVector3D(*normal))
        )
        width, length = np.maximum(0.8 * (high - low)[:2], 0.02)
        place.translate(-width / 2, -length / 2, 0)
        sunk = [normal @ (centre - each.posed(each.shape.box)).T for each in self._figures.values()]
        if (depth := np.max(sunk, initial=0.0)) > 1e-3 and figures.is_floor(normal):
            slab = items.block(np.array([0, 0, -depth]), np.array([width, length, 0]), STEEL, 5)
            slab.setTransform(QMatrix4x4(place))  # to hide what is buried
            self.addItem(slab)
        place.scale(width / pixels.shape[1], length / pixels.shape[0], 1)
        sheet = gl.GLImageItem(pixels.transpose(1, 0, 2), smooth=True, glOptions="opaque")
        sheet.setTransform(place)
        self.addItem(sheet)

    def _probe_mesh(self, digs: bool) -> items.MeshItem:
        """In one piece, since each item costs a draw of its own."""
        probe, tool = self._scene.probe, self._scene.probe.tool()
        if probe.shape == "cylinder":
            tip = shapes.rod((tool.width / 2,) * 2, 0.0, tool.height)
        elif probe.shape == "ball" or not (digs or probe.shape == "blade"):
            tip = shapes.ball(probe.radius or 0.0015, 20)
        else:
            half, rake = np.array([tool.thickness, tool.width, 0]) / 2, np.radians(tool.rake_deg)
            sin, cos = np.sin(rake), np.cos(rake)
            blade = shapes.box(-half, half + np.array([0, 0, tool.height / sin]))[shapes.FACES]
            tip = blade @ np.array([[sin, 0, cos], [0, 1, 0], [-cos, 0, sin]])
        handle = shapes.rod((0.003, 0.004), 0.03 if digs else 0.018, 0.06)
        corners = np.concatenate([handle, shapes.rod((0.0012, 0.0012), 0.0, 0.03), tip])
        colours = np.array([QColor(each).getRgbF() for each in (BLUE, STEEL)])
        counts = len(handle), len(corners) - len(handle)
        return items.MeshItem(corners, colours.repeat(counts, axis=0)[:, None])
