"""Words over the 3D view, on dark plates that keep out of each other."""

from collections.abc import Iterable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from hapticd.ar import Callout, Layout, PixelBox, leader
from hapticd.mechanisms import Colour
from hapticd_gui.view3d.pinhole import Sight

PLATE, GAP = QColor(0, 0, 0, 185), 4
WHITE = (1.0, 1.0, 1.0)
_FLAGS = Qt.TextFlag.TextWordWrap.value


class Writing:
    """Writes one frame's text within `area`. Later text keeps clear of earlier text."""

    def __init__(self, painter: QPainter, area: QRectF) -> None:
        self._painter, self._area = painter, area.adjusted(GAP, GAP, -GAP, -GAP)
        self._taken: list[PixelBox] = []

    def captions(self, captions: Iterable[str]) -> None:
        corner = self._area.topLeft()
        for text in captions:
            box = self._box(text)
            box.moveTopLeft(corner)
            self._write(box, text, WHITE)
            corner = box.bottomLeft() + QPointF(0, 2)

    def legend(self, lines: Iterable[tuple[str, Colour]]) -> None:
        corner = self._area.bottomLeft()
        for text, colour in reversed(list(lines)):
            box = self._box(text)
            box.moveBottomLeft(corner)
            self._write(box, text, colour)
            corner = box.topLeft()

    def labels(self, labels: Iterable[Callout], sight: Sight, layout: Layout) -> None:
        area, plates = _pixels(self._area), []
        for label in labels:
            (point,), text = sight.places(label.point[None]).tolist(), label.text[:80]
            size = self._box(text).toAlignedRect().size()
            if box := layout.place(
                label.key, point, (size.width(), size.height()), area, self._taken
            ):
                self._painter.setPen(QColor.fromRgbF(*label.colour, 0.6))  # fainter than an arrow
                self._painter.drawLine(QPointF(*point), QPointF(*leader(point, box)))
                self._taken.append(box)
                plates.append((QRectF(QPointF(*box[:2]), size), text, label.colour))
        for plate in plates:  # last, so that no line strikes through a label
            self._write(*plate)

    def _box(self, text: str) -> QRectF:
        room = QRectF(0, 0, self._area.width() - 2 * GAP, self._area.height())
        return self._painter.boundingRect(room, _FLAGS, text).adjusted(0, 0, 2 * GAP + 1, 2)

    def _write(self, box: QRectF, text: str, colour: Colour) -> None:
        self._taken.append(_pixels(box))
        self._painter.fillRect(box, PLATE)
        self._painter.setPen(QColor.fromRgbF(*colour))
        self._painter.drawText(box.adjusted(GAP, 1, -GAP, 0), _FLAGS, text)


def _pixels(box: QRectF) -> PixelBox:
    return PixelBox(*(round(each) for each in (box.left(), box.top(), box.right(), box.bottom())))
