"""The workspace from above, and the pages on which results are shown."""

from collections.abc import Sequence

import numpy as np
from PySide6 import QtWidgets as W
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPixmap, QResizeEvent

from hapticd.driver import Profile
from hapticd.servo import Rows
from hapticd_gui.plot import Floats, Plot
from hapticd_gui.theme import BLUE, GREEN, GREY, ORANGE, TINTS
from hapticd_gui.widgets import UNDER_TABS, Banner, WholeTable, column, heading, label, row, stack

Cells = Sequence[Sequence[str]]


def newest_pass(rows: Rows) -> Rows:
    """The last unbroken run of ticks with a mark, which a stroke or a cut gives them."""
    if not (marked := np.flatnonzero(rows["mark"])).size:
        return rows[:0]
    rows = rows[: marked[-1] + 1]
    before = np.flatnonzero(rows["mark"] != rows["mark"][-1])
    return rows[before[-1] + 1 if before.size else 0 :]


class Workspace(Plot):
    def __init__(self) -> None:
        super().__init__("Workspace from above", "x (mm)", "y (mm)", legend=False)
        self.adjust(lambda item: item.setAspectLocked(True))
        self.setToolTip("The path starts at the green dots. The orange dot is the probe.")

    def lay_out(self, profile: Profile, paths: Floats, fits: bool) -> None:
        """`paths` has, for each path, its points as x and y."""
        self.clear(simulated=profile.simulated)
        (left, near, _), (right, far, _) = profile.workspace_min, profile.workspace_max
        edge = np.array([[left, right, right, left, left], [near, near, far, far, near]]) * 1e3
        self.draw("Edge", edge[0], edge[1], GREY, style="dashed")
        if paths.size:
            apart = np.pad(paths * 1e3, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
            x, y = apart.reshape(-1, 2).T
            self.draw("Path", x, y, BLUE if fits else TINTS["danger"])
            self.draw("Start", apart[:, 0, 0], apart[:, 0, 1], GREEN, style="points")
        self.item.enableAutoRange()

    def follow(self, rows: Rows) -> None:
        if len(rows) and "Edge" in self.series:
            x, y, _ = np.round(rows["position"][-1] * 1e3, 1)
            if not np.array_equal(self.series.get("Probe", ()), [[x], [y]]):
                self.draw("Probe", [x], [y], ORANGE, style="points")


class _Yielding(W.QWidget):
    """Asks for only the least height at which its plots can be read."""

    def sizeHint(self) -> QSize:
        return QSize(0, self.minimumHeight())


def page(plots: W.QWidget, *words: W.QWidget) -> W.QScrollArea:
    """The words get all the room that they need, and the plots the rest. It seldom scrolls."""
    stack(holder := _Yielding(), plots)
    holder.setMinimumHeight(holder.fontMetrics().height() * 19)
    area = W.QScrollArea(widgetResizable=True)
    area.setFrameShape(W.QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(column((holder, 1), *words))
    return area


class ScaledImage(W.QScrollArea):
    """Fits an image to the view, and scrolls if that would make it too small to read."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.image, self._shown = QImage(), W.QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.setWidget(self._shown)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)

    def take(self, image: QImage | None) -> None:
        self.image = image or QImage()
        self.setVisible(image is not None)
        self._scale()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._scale()

    def _scale(self) -> None:
        if self.image.isNull():
            return
        room, ratio = self.viewport().size(), self.devicePixelRatioF()
        whole = self.image.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio).width()
        width = min(max(whole, self.image.width() // 2), room.width())
        smooth = Qt.TransformationMode.SmoothTransformation
        picture = QPixmap.fromImage(self.image.scaledToWidth(int(width * ratio), smooth))
        picture.setDevicePixelRatio(ratio)
        self._shown.setPixmap(picture)


class SampleFindings:
    """`top` stands over every page, and `widget` is the result's own.

    A `narrow` table has the notes beside it.
    """

    def __init__(self, plots: W.QWidget, *, narrow: bool) -> None:
        self.heading, self.warnings, self.trouble = heading(clipped=True), Banner(), Banner()
        self.figures, self.notes = WholeTable("Figures"), label(wrap=True, faint=True)
        self.notes.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.top = column(self.heading, self.trouble)
        parts = column(self.figures, None), column(self.notes, None)
        words = row((parts[0], 2), (parts[1], 3)) if narrow else column(*parts)
        self.widget = page(column(plots, margins=UNDER_TABS), self.warnings, words)
        self.clear()

    def clear(self) -> None:
        self.show([], [], [])

    def show(self, figures: Cells, warnings: Sequence[str], notes: Sequence[str]) -> None:
        self.figures.fill(figures)
        self.warnings.say("\n".join(warnings), "warning")
        self.notes.setText("\n".join(notes))
        self.trouble.say("")
