"""The rover from above, with north up, which needs no OpenGL."""

from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from hapticd_gui.cockpit.drawing import dash, frame, outline

if TYPE_CHECKING:
    from hapticd_gui.rover.world import World

SPAN = 12.0  # of the vehicle's reach, along the shorter side


class Plan(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.world: World | None = None

    def show_world(self, world: "World") -> None:
        self.world = world

    def follow(self) -> None:
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if (world := self.world) is None:
            return
        span, middle, terrain = SPAN * world.reach, world.position[:2], world.terrain
        scale = min(self.width(), self.height()) / span
        half, boxes = np.array([self.width(), self.height()]) / scale / 2, terrain.boxes[..., :2]
        shown = ((boxes[:, 0] < middle + half) & (boxes[:, 1] > middle - half)).all(axis=1)
        with QPainter(self) as painter:
            frame(painter, QRectF(self.rect()), tuple(middle), (span, span))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for pixels, (low, high) in zip(terrain.pictures[shown], boxes[shown], strict=True):
                side = len(pixels)
                image = QImage(pixels.data, side, side, QImage.Format.Format_RGBX8888)
                inner = QRectF(0.5, 0.5, side - 1, side - 1)  # its pixels are at its points
                painter.drawImage(QRectF(*low, *high - low), image, inner)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            dash(painter, np.array([*world.track, middle]))
            outline(painter, ((world.poses[part], piece) for part, piece in world.pieces))
            painter.resetTransform()
            metres, bottom = max(round(span / 4), 1), self.height() - 12
            painter.setPen(Qt.GlobalColor.white)
            painter.fillRect(12, bottom, round(metres * scale), 3, Qt.GlobalColor.white)
            painter.drawText(QPoint(12, bottom - 5), f"{metres} m; north is up")
