"""The cameras on the rover, and its keys."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QPainter, QWindow

from hapticd_gui.cockpit.cameras import Cameras
from hapticd_gui.drawing import Canvas, dash, frame, image_of, outline
from hapticd_gui.theme import BLUE, GREY
from hapticd_gui.widgets import label, row

if TYPE_CHECKING:
    from hapticd_gui.rover.world import MarsWorld

CHASE, ORBIT, PLAN = "Chase", "Orbit", "Plan"
KEYS = {"W": "forward", "S": "back", "A": "left", "D": "right", "0": "brake"}
SPAN = 12.0  # of the vehicle's reach, along the plan's shorter side


class MarsMap(Canvas):
    """The rover from above, with north up."""

    world: "MarsWorld | None" = None

    def show_world(self, world: "MarsWorld") -> None:
        self.world = world

    def paint(self, painter: QPainter) -> None:
        if (world := self.world) is None:
            return
        span, middle, terrain = SPAN * world.reach, world.position[:2], world.terrain
        scale = min(self.width(), self.height()) / span
        half, boxes = np.array([self.width(), self.height()]) / scale / 2, terrain.boxes[..., :2]
        shown = ((boxes[:, 0] < middle + half) & (boxes[:, 1] > middle - half)).all(axis=1)
        frame(painter, QRectF(self.rect()), tuple(middle), (span, span))
        for pixels, (low, high) in zip(terrain.pictures[shown], boxes[shown], strict=True):
            side = len(pixels)
            inner = QRectF(0.5, 0.5, side - 1, side - 1)  # its pixels are at its points
            painter.drawImage(QRectF(*low, *high - low), image_of(pixels), inner)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        dash(painter, np.array([*world.path, middle]))
        outline(painter, ((world.poses[part], piece) for part, piece in world.pieces))
        painter.resetTransform()
        metres, bottom = max(round(span / 4), 1), self.height() - 12
        painter.setPen(Qt.GlobalColor.white)
        painter.fillRect(12, bottom, round(metres * scale), 3, Qt.GlobalColor.white)
        painter.drawText(QPoint(12, bottom - 5), f"{metres} m; north is up")


def commands(held: set[int]) -> tuple[float, float, float]:
    """The throttle, the steering and the brake."""
    forward, back, left, right, brake = (ord(key) in held for key in KEYS)
    return forward - back, left - right, brake


class MarsViewer(Cameras):
    names = CHASE, ORBIT, PLAN

    def __init__(self, flat: bool) -> None:
        super().__init__(MarsMap(), set(map(ord, KEYS)), only_flat=flat)
        self.caps = {key: label(key) for key in KEYS}
        for key, cap in reversed(self.caps.items()):
            self.footing.insertWidget(0, row(cap, label(f"{KEYS[key]}  ", faint=True)))
        self.hint.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.keys.moved.connect(self._light)
        self._light(set())

    def _make_solid(self) -> QWindow:
        from hapticd_gui.rover.scene import MarsView

        return MarsView()

    def _switch(self) -> None:
        super()._switch()
        if self.solid is not None:
            self.solid.chasing = self.choice.currentText() == CHASE

    def _light(self, held: set[int]) -> None:
        for key, cap in self.caps.items():
            lit = f"color: white; background: {BLUE};" * (ord(key) in held)
            cap.setStyleSheet(f"border: 1px solid {GREY}; border-radius: 3px; padding: 1px; {lit}")
