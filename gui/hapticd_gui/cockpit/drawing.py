"""Flat drawings in metres, with y up."""

from collections.abc import Iterable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from hapticd_gui.stage.shapes import Floats, Piece
from hapticd_gui.theme import BLUE, GREY


def frame(
    painter: QPainter, area: QRectF, middle: tuple[float, ...], span: tuple[float, float]
) -> None:
    painter.resetTransform()
    painter.setClipRect(area)
    scale = min(area.width() / span[0], area.height() / span[1])
    painter.translate(area.center())
    painter.scale(scale, -scale)
    painter.translate(-middle[0], -middle[1])


def _polygon(points: Floats) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


def fill(painter: QPainter, points: Floats, colour: QColor) -> None:
    painter.setPen(QPen(QColor(GREY) if colour.lightness() < 80 else colour.darker(150), 0))
    painter.setBrush(colour)
    painter.drawPolygon(_polygon(points))


def dash(painter: QPainter, points: Floats) -> None:
    pen = QPen(QColor(BLUE), 2, Qt.PenStyle.DashLine)
    pen.setCosmetic(True)
    painter.setPen(pen)
    painter.drawPolyline(_polygon(points))


def outline(painter: QPainter, seen: Iterable[tuple[Floats, Piece]]) -> None:
    """The furthest piece first. The third row of each matrix points at the viewer."""
    for matrix, piece in sorted(
        seen, key=lambda each: (each[1].points @ each[0][2, :3]).max() + each[0][2, 3]
    ):
        fill(painter, piece.silhouette(matrix), QColor(piece.colour))
