"""A mechanism in 3D, over its video or from anywhere. Importing this needs OpenGL."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from OpenGL import GL
from PySide6.QtCore import QRectF, Qt, QTimer
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QVector3D, QWheelEvent

from hapticd.ar import SUN, Layout
from hapticd.mechanisms import Line
from hapticd_gui.mechanisms.screening import ReadyShot, Screening
from hapticd_gui.mechanisms.shadow import DeskShadow
from hapticd_gui.mechanisms.writing import Writing
from hapticd_gui.theme import LETTERBOX
from hapticd_gui.view3d.backdrop import Backdrop
from hapticd_gui.view3d.items import LinesItem, MeshItem
from hapticd_gui.view3d.pinhole import Sight
from hapticd_gui.view3d.shapes import FACES, Floats, box
from hapticd_gui.view3d.view import Window3D, from_qt, to_qt

DESK, RULES = (0.42, 0.45, 0.5), (0.52, 0.55, 0.6)
RULE = 0.05  # m between the lines on the desk


class MechanismView(Window3D):
    def __init__(self) -> None:
        super().__init__()
        self.picture: ReadyShot | None = None
        self.orbiting, self.sun = False, QVector3D(*SUN)
        self._backdrop, self._rules = Backdrop(), LinesItem(1)
        self._desk, self._shadow = MeshItem(np.empty((0, 3, 3)), lit=False), DeskShadow(())
        self._layout = Layout(())
        self._lines, self._dots = LinesItem(2), LinesItem(4, dots=True)
        self._cards = MeshItem(np.empty((0, 3, 3)), lit=False)
        for item in (self._desk, self._rules):  # it hides nothing that hangs below it
            item.updateGLOptions({GL.GL_DEPTH_TEST: False})
        self._bodies: dict[int, MeshItem] = {}
        self._bounds = np.zeros((2, 3))
        self._redraw = QTimer(self, interval=50, singleShot=True)  # if no frame comes first
        self._redraw.timeout.connect(self.follow)
        self.setBackgroundColor(QColor(LETTERBOX))

    def prepare_for(self, screening: Screening) -> None:
        self.clear()
        self.picture = None
        parts, bounds = screening.show.parts, np.array(screening.show.bounds)
        self._bodies = {
            number: MeshItem.of_parts([part for part in parts if part.body == number])
            for number in {part.body for part in parts}
        }
        self._shadow, self._layout = DeskShadow(self._bodies.values()), Layout(parts)
        self._rules.reshape(rules := _ruled(bounds), (*RULES, 1))
        top = box(rules.min(axis=(0, 1)), rules.max(axis=(0, 1)))[FACES[-2:]]
        self._desk.reshape(top, (*DESK, 1))
        under = self._backdrop, self._desk, self._rules, self._cards, self._shadow
        items: list[Any] = [*under, self._lines, self._dots, *self._bodies.values()]
        for order, item in enumerate(items):
            item.setDepthValue(order)
            self.addItem(item)
        if not np.array_equal(bounds, self._bounds):
            self._bounds, size = bounds, max(math.dist(*bounds), 0.2)
            middle = QVector3D(*bounds.mean(axis=0))
            self.setCameraPosition(middle, 1.5 * size, elevation=25, azimuth=-65)

    def take(self, picture: ReadyShot | None) -> None:
        self.picture = picture
        if picture:
            self._backdrop.take(picture.image, picture.camera)
            for number, body in self._bodies.items():
                body.place(picture.shot.instant.poses[number])
            lines = [*picture.shot.instant.lines, *picture.notes.arrows]
            self._lines.reshape(*_strokes([each for each in lines if not each.dotted], 2))
            self._dots.reshape(*_strokes([each for each in lines if each.dotted], 1))
            self._cards.reshape(*picture.cards())
        self.follow()

    def follow(self) -> None:
        self._redraw.stop()
        picture = self.picture
        located = picture is not None and (self.orbiting or picture.shot.sighting.view is not None)
        self._shadow.setVisible(located)
        for item in (self._lines, self._dots, *self._bodies.values()):
            item.setVisible(located)
        self._backdrop.setVisible(picture is not None and not self.orbiting)
        for item in (self._desk, self._rules, self._cards):
            item.setVisible(located and self.orbiting)
        self.draw()

    def sight(self) -> Sight:
        port = self.getViewport()
        matrix = from_qt(self.projectionMatrix(port, port) * self.viewMatrix())
        return Sight(matrix, (self.width(), self.height()))

    def viewMatrix(self) -> Any:
        if self.orbiting or self.picture is None:
            return super().viewMatrix()
        return to_qt(self.picture.camera.view())

    def projectionMatrix(self, region: Any, viewport: Any) -> Any:
        if self.orbiting or self.picture is None:
            return super().projectionMatrix(region, viewport)
        return to_qt(self.picture.camera.projection(self.pane))

    def paintGL(self) -> None:
        super().paintGL()
        if (picture := self.picture) is None:
            return
        whole = area = QRectF(0, 0, self.width(), self.height())
        with QPainter(self) as painter:
            if not self.orbiting:
                area = QRectF(*picture.camera.box((self.width(), self.height())))
                for bar in (
                    QRectF(whole.topLeft(), area.topRight()),
                    QRectF(whole.topLeft(), area.bottomLeft()),
                    QRectF(area.topRight(), whole.bottomRight()),
                    QRectF(area.bottomLeft(), whole.bottomRight()),
                ):
                    painter.fillRect(bar, QColor(LETTERBOX))
            writing = Writing(painter, area)
            writing.captions(picture.shot.captions)
            if self._lines.visible():
                writing.legend(picture.notes.legend)
                if picture.notes.labels:
                    sight = self.sight()
                    self._layout.avoid(picture.shot.instant, sight.places, picture.outlines())
                    writing.labels(picture.notes.labels, sight, self._layout)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.orbiting and not event.buttons() & Qt.MouseButton.LeftButton:  # that is the hand's
            super().mouseMoveEvent(event)
            self._redraw.start()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.orbiting:
            super().wheelEvent(event)
            self._redraw.start()


def _strokes(lines: Sequence[Line], ends: int) -> tuple[Floats, Floats]:
    """Segments, or with one end dots; and their colours."""
    runs = [
        each.points[np.arange(len(each.points) + 1 - ends)[:, None] + range(ends)] for each in lines
    ]
    colours = np.array([(*each.colour, 1) for each in lines]).reshape(-1, 1, 4)
    counts = np.array([len(run) for run in runs], int)
    return np.concatenate([np.empty((0, ends, 3)), *runs]), colours.repeat(counts, axis=0)


def _ruled(bounds: Floats) -> Floats:
    reach = np.abs(bounds[:, :2]).max() + RULE
    rule = RULE * 10 ** max(np.floor(np.log10(reach / RULE / 2)), 0)
    steps = rule * np.arange(-(count := np.ceil(reach / rule)), count + 1)
    along = np.array([[[at, steps[0], -1e-3], [at, steps[-1], -1e-3]] for at in steps])
    return np.concatenate([along, along[..., [1, 0, 2]]])
