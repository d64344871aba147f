"""The scene in 3D. Importing this needs OpenGL."""

from functools import cache
from typing import Any

import numpy as np
import pyqtgraph.opengl as gl
from numpy.typing import ArrayLike, NDArray
from OpenGL.GL import GL_DEPTH_TEST
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QColor, QMatrix4x4, QMouseEvent, QPalette, QQuaternion, QVector3D

from hapticd.relief import Relief
from hapticd.scene.profile import Profile
from hapticd.scene.sandbox import Sandbox
from hapticd.scene.scene import Scene
from hapticd.scene.solids import Plane
from hapticd_gui.simulation import looks
from hapticd_gui.simulation.pose import Pose
from hapticd_gui.theme import BLUE, GREY, ORANGE, PURPLE

ARROW = 0.03  # m for the continuous force
MOST_VERTICES = 130  # along a terrain's side
STEEL = "#8f9aa6"
_CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)], float)
_EDGES = [end for a in range(8) for bit in (1, 2, 4) if not a & bit for end in (a, a | bit)]
_SIDES = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)


class Solid(gl.GLViewWidget):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.opts["fov"] = 40
        self._scene, self._floor = Scene(), 0.0
        self._terrains: dict[int, Any] = {}
        self._framed: object = None
        self._dragged = QPointF()
        self.show_scene(Scene(), None)
        self.changeEvent(QEvent(QEvent.Type.PaletteChange))

    def show_scene(self, scene: Scene, profile: Profile | None) -> None:
        low, high = np.array(
            (profile.workspace_min, profile.workspace_max) if profile else ([-0.1] * 3, [0.1] * 3)
        )
        self.clear()
        self._scene, self._terrains = scene, {}
        self._floor = scene.objects[0].position[2] if scene.objects else 0.0
        trays = [each for each in scene.objects if isinstance(each, Sandbox)]
        for index, each in enumerate(scene.objects):
            if isinstance(each, Sandbox):
                self._add_tray(index, each)
            else:
                self._add_sheet(each, low, high)
        if not scene.objects:
            self.addItem(_outline(low, high))
        for effect in scene.effects:
            if position := getattr(effect, "position", None):
                self.addItem(_ball(0.003, position, PURPLE))
        self._probe = self._add_probe(digs=bool(trays))
        self._arrow, head = (
            _rod((0.0007,) * 2, 0.0, 0.8, ORANGE),
            _rod((0.0022, 0.0), 0.8, 1.0, ORANGE),
        )
        head.setParentItem(self._arrow)
        for part in (self._arrow, head):  # seen through the soil
            part.setGLOptions({GL_DEPTH_TEST: False})
            part.setDepthValue(1)
        self._trail = gl.GLLinePlotItem(color=QColor(BLUE), width=2, glOptions="opaque")
        for item in (self._probe, self._arrow, self._trail):
            item.hide()
            self.addItem(item)
        span = 1.25 * max(trays[0].size[:2]) if trays else 0.8 * max(high - low)
        if span != self._framed:  # otherwise the user's own viewpoint stays
            x, y, z = trays[0].position if trays else (*(low + high)[:2] / 2, self._floor)
            self.setCameraPosition(QVector3D(x, y, z + 0.05 * span), 1.75 * span, 36, -100)
            self._framed = span

    def show_terrain(self, index: int, relief: Relief) -> None:
        if index not in self._terrains:
            return
        step = -(-max(relief.z.shape) // MOST_VERTICES)
        x, y = np.meshgrid(relief.x[::step], relief.y[::step])
        points = np.stack([x, y, relief.z[::step, ::step]], axis=-1).reshape(-1, 3)
        colours = looks.soil(relief)[::step, ::step].reshape(-1, 4)
        self._terrains[index].setMeshData(
            vertexes=points, faces=_grid(*x.shape), vertexColors=colours
        )

    def show_probe(self, pose: Pose) -> None:
        at, size = QVector3D(*pose.position), float(np.linalg.norm(pose.force))
        self._probe.setTransform(_placed(at, QQuaternion.fromAxisAndAngle(0, 0, 1, pose.heading)))
        arrow = _placed(at, QQuaternion.rotationTo(QVector3D(0, 0, 1), QVector3D(*pose.force)))
        arrow.scale(1, 1, ARROW * min(size, 3.0) + 1e-6)
        self._arrow.setTransform(arrow)
        self._trail.setData(pos=pose.trail + np.array([0, 0, 1e-3]))
        self._probe.show()
        self._trail.show()
        self._arrow.setVisible(size > 0.02)

    def under(self, point: QPointF) -> tuple[float, float] | None:
        """The x and y that a pixel shows, at the first object's height."""
        port = self.getViewport()
        to_world = (self.projectionMatrix(port, port) * self.viewMatrix()).inverted()[0]
        x, y = 2 * point.x() / self.width() - 1, 1 - 2 * point.y() / self.height()
        eye = self.cameraPosition()
        ray = to_world.map(QVector3D(x, y, 0.9)) - eye
        if ray.z() * (self._floor - eye.z()) <= 0:
            return None
        hit = eye + ray * ((self._floor - eye.z()) / ray.z())
        return hit.x(), hit.y()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._dragged = event.position() - self._dragged, event.position()
        if event.buttons() & Qt.MouseButton.MiddleButton:
            self.pan(moved.x(), moved.y(), 0, relative="view")
        elif event.buttons():
            self.orbit(-moved.x() / 2, moved.y() / 2)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.setBackgroundColor(self.palette().color(QPalette.ColorRole.Base))

    def _add_tray(self, index: int, box: Sandbox) -> None:
        top, size = np.array(box.position), np.array(box.size)
        low = top - size * (0.5, 0.5, 1.0)
        self._terrains[index] = gl.GLMeshItem(computeNormals=False)
        self.addItem(self._terrains[index])
        self.show_terrain(index, looks.level(box))
        self.addItem(_block(low, low + size, "#9a8055", sides=5))

    def _add_sheet(self, plane: Plane, low: NDArray[np.float64], high: NDArray[np.float64]) -> None:
        pixels, middle = looks.sheet(plane), (low + high) / 2
        normal = np.array(plane.normal) / np.linalg.norm(plane.normal)
        centre = middle + normal * (normal @ (plane.position - middle))
        place = _placed(
            QVector3D(*centre), QQuaternion.rotationTo(QVector3D(0, 0, 1), QVector3D(*normal))
        )
        width, length = np.maximum(0.8 * (high - low)[:2], 0.02)
        place.translate(-width / 2, -length / 2, 0)
        place.scale(width / pixels.shape[1], length / pixels.shape[0], 1)
        sheet = gl.GLImageItem(pixels.transpose(1, 0, 2), smooth=True, glOptions="opaque")
        sheet.setTransform(place)
        self.addItem(sheet)

    def _add_probe(self, digs: bool) -> Any:
        probe, tool = self._scene.probe, self._scene.probe.tool()
        handle = _rod((0.003, 0.004), 0.03 if digs else 0.018, 0.06, BLUE)
        parts = [_rod((0.0012, 0.0012), 0.0, 0.03, STEEL)]
        if probe.shape == "cylinder":
            parts.append(_rod((tool.width / 2,) * 2, 0.0, tool.height, STEEL))
        elif probe.shape == "ball" or not (digs or probe.shape == "blade"):
            parts.append(_ball(probe.radius or 0.0015, (0, 0, 0), STEEL))
        else:
            half = np.array([tool.thickness, tool.width, 0]) / 2
            length = tool.height / np.sin(np.radians(tool.rake_deg))
            parts.append(_block(-half, half + np.array([0, 0, length]), STEEL))
            parts[-1].rotate(tool.rake_deg - 90, 0, 1, 0)
        for part in parts:
            part.setParentItem(handle)
        return handle


def _placed(at: QVector3D, turn: QQuaternion) -> QMatrix4x4:
    matrix = QMatrix4x4()
    matrix.translate(at)
    matrix.rotate(turn)
    return matrix


def _mesh(points: NDArray[Any], faces: NDArray[Any], colour: str) -> Any:
    """Lit once, as it is made, by the sun that lights the soil."""
    corners = points[faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    lit = np.abs(normals @ (-0.45, -0.55, 0.7)) / (np.linalg.norm(normals, axis=1) + 1e-30)
    colours = np.ones((len(faces), 4))
    colours[:, :3] = np.outer(0.55 + 0.5 * lit, QColor(colour).getRgbF()[:3]).clip(0, 1)  # type: ignore[index]
    return gl.GLMeshItem(
        vertexes=points, faces=faces, faceColors=colours, smooth=False, computeNormals=False
    )


def _rod(radii: tuple[float, float], bottom: float, top: float, colour: str) -> Any:
    turn = np.linspace(0, 2 * np.pi, 21)
    rings = zip((0.0, *radii, 0.0), (bottom, bottom, top, top), strict=True)
    points = [(r * np.cos(angle), r * np.sin(angle), z) for r, z in rings for angle in turn]
    return _mesh(np.array(points), _grid(4, len(turn)), colour)


def _ball(radius: float, at: ArrayLike, colour: str) -> Any:
    sphere = gl.MeshData.sphere(10, 16, radius)
    return _mesh(sphere.vertexes() + np.asarray(at), sphere.faces(), colour)


def _block(low: NDArray[Any], high: NDArray[Any], colour: str, sides: int = 6) -> Any:
    faces = _SIDES[:sides, [[0, 1, 2], [0, 2, 3]]].reshape(-1, 3)
    return _mesh(low + _CORNERS * (high - low), faces, colour)


def _outline(low: NDArray[Any], high: NDArray[Any]) -> Any:
    points = (low + _CORNERS * (high - low))[_EDGES]
    return gl.GLLinePlotItem(pos=points, color=QColor(GREY), mode="lines", glOptions="opaque")


@cache
def _grid(rows: int, columns: int) -> NDArray[np.uint32]:
    """Two triangles for each cell."""
    first = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    return np.array(first + np.array([0, 1, columns, 1, columns + 1, columns]), "u4").reshape(-1, 3)
