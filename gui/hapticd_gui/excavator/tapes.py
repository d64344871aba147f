"""A task's lines on the ground, such as the one over a buried pipe."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPainter

from hapticd_gui.drawing import polygon
from hapticd_gui.view3d.shapes import Convex, box

if TYPE_CHECKING:
    from hapticd.excavator import Tape, Worksite

MOST_PEGS = 24  # along a side


def pegged(tapes: Sequence["Tape"], worksite: "Worksite") -> list[Convex]:
    """In 3D each is a tape on pegs, which stay when the ground under them is dug."""
    size, pieces = worksite.bucket.length, []
    peg, tape = box((-1, -1, -25), (1, 1, 10)) * 0.012 * size, box((-2, -2, 2), (2, 2, 3))
    for each in tapes:
        for start, end in pairwise(each.points):
            count = min(round(float(np.hypot(*end - start)) / size) + 2, MOST_PEGS)
            x, y = np.linspace(start, end, count).T
            places = np.column_stack([x, y, worksite.heights_at(x, y)])
            pieces += [Convex(at + peg, each.colour) for at in places]
            pieces += [
                Convex(np.vstack([at + 0.015 * size * tape for at in ends]), each.colour)
                for ends in pairwise(places)
            ]
    return pieces


def draw(painter: QPainter, tapes: Sequence["Tape"]) -> None:
    """From above."""
    for each in tapes:
        painter.setPen(pg.mkPen(each.colour, width=3))
        painter.drawPolyline(polygon(each.points))
