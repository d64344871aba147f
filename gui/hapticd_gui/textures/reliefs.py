"""Patches of relief from above, all to one scale. Their names are also the plots' legend."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QImage, QLinearGradient, QPainter, QPalette

from hapticd import textures
from hapticd_gui.drawing import Canvas, image_of
from hapticd_gui.theme import SERIES

GAP = 8  # pixels
WIDTH, HEIGHT = 0.015, 150e-6  # m: the usual scale, which suits every shipped sandpaper


class Scale(NamedTuple):
    width: float = WIDTH  # m, of a patch
    height: float = HEIGHT  # m above the mean that is white, and below it that is black

    @classmethod
    def of(cls, portraits: Sequence["textures.Portrait"]) -> "Scale":
        """It moves only by powers of ten, so textures that are chosen in turn share it too."""
        rough = [each for each in portraits if each.texture.relief_std() > 0]
        if not rough:
            return cls()
        width = 3 * max(each.feature_size for each in rough)
        height = 2 * max(each.texture.relief_std() for each in rough)
        return cls(WIDTH * _decade(width / WIDTH), HEIGHT * _decade(height / HEIGHT))


def _decade(least: float) -> float:
    return float(10.0 ** math.ceil(math.log10(least) - 1e-9))


def _length(metres: float) -> str:
    return f"{metres * 1e3:.3g} mm" if metres >= 0.9995e-3 else f"{metres * 1e6:.3g} µm"


class ReliefImage(NamedTuple):
    scale: Scale
    image: QImage  # with y upwards, and white highest
    caption: str

    @classmethod
    def of(cls, portrait: "textures.Portrait", scale: Scale) -> "ReliefImage":
        heights, rms = portrait.relief(scale.width)[1], portrait.texture.relief_std()
        grey = 128 + 127 * np.clip((heights[::-1] - heights.mean()) / scale.height, -1, 1)
        unseen = ", too fine to see" * bool(heights.std() < 0.1 * rms)
        caption = f"{_length(rms)} rms{unseen}" if rms else "No relief"
        return cls(scale, image_of(grey.round().astype(np.uint8)), caption)


class Reliefs(Canvas):
    def __init__(self) -> None:
        super().__init__()
        self.shown: Sequence[tuple[str, ReliefImage]] = ()
        self.setAccessibleName("Relief")
        self.setToolTip("From above, all to one scale. White is highest.")
        self.setMinimumSize(200, 160)

    def take(self, reliefs: Sequence[tuple[str, ReliefImage]]) -> None:
        self.shown = reliefs
        self.update()

    def paint(self, painter: QPainter) -> None:
        if not self.shown:
            return
        columns, line = max(range(1, len(self.shown) + 1), key=self._side), self._line
        side, rows = self._side(columns), math.ceil(len(self.shown) / columns)
        width, height = (self.width() - GAP) // columns, side + 2 * line + GAP
        top = (self.height() - rows * height - 2 * line) // 2
        for index, (name, relief) in enumerate(self.shown):
            row, column = divmod(index, columns)
            cell = QRect(GAP + column * width, top + row * height, width - GAP, side)
            self._paint(painter, cell, name, relief, SERIES[index])
        self._paint_key(painter, top + rows * height, side, self.shown[0][1].scale)

    @property
    def _line(self) -> int:
        return self.fontMetrics().height() + 2

    def _side(self, columns: int) -> int:
        tall = (self.height() - GAP - 2 * self._line) // math.ceil(len(self.shown) / columns)
        return min((self.width() - GAP) // columns, tall - 2 * self._line) - GAP

    def _paint(
        self, painter: QPainter, cell: QRect, name: str, relief: ReliefImage, tint: str
    ) -> None:
        line, colour, elided = self._line, self.palette().color, self.fontMetrics().elidedText
        square = QRect(cell.x(), cell.y() + line, cell.height(), cell.height())
        painter.drawImage(square, relief.image)
        painter.fillRect(cell.x(), cell.y() + line // 2 - 6, 10, 10, QColor(tint))
        painter.setPen(colour(QPalette.ColorRole.Text))
        name = elided(name, Qt.TextElideMode.ElideLeft, cell.width() - 14)
        painter.drawText(cell.adjusted(14, 0, 0, 0), name)
        painter.setPen(colour(QPalette.ColorRole.PlaceholderText))
        painter.drawText(QRect(cell.x(), square.bottom() + 2, cell.width(), line), relief.caption)

    def _paint_key(self, painter: QPainter, top: int, side: int, scale: Scale) -> None:
        """A bar of length, and under it the greys of height."""
        line, bar, ink = self._line, round(side / 3), self.palette().color(QPalette.ColorRole.Text)
        greys = QLinearGradient(GAP, 0, GAP + bar, 0)
        greys.setColorAt(0, QColor("black"))
        greys.setColorAt(1, QColor("white"))
        painter.fillRect(GAP, top + line // 2 - 3, bar, 4, ink)
        painter.fillRect(QRect(GAP, top + line + 3, bar, line - 8), greys)
        painter.setPen(ink)
        for index, text in enumerate((_length(scale.width / 3), f"±{_length(scale.height)} high")):
            painter.drawText(QRect(2 * GAP + bar, top + index * line, self.width(), line), text)
