"""An analysis, part by part, with the report's own tables and figures."""

from typing import NamedTuple

from PySide6 import QtWidgets as W
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from hapticd import base, experiments
from hapticd_gui.sampling.views import ScaledImage
from hapticd_gui.widgets import TextTable, chooser, label, split, stack


class AnalysisPage(NamedTuple):
    title: str
    text: str
    rows: list[list[str]]
    picture: QImage | None


def drawn(analysis: "experiments.Analysis") -> list[AnalysisPage]:
    """Draw the report's sections. This is slow, so call it on a worker thread."""
    parts = []
    for each in experiments.sections(analysis):
        picture = QImage.fromData(base.as_png(each.figure)) if each.figure else None
        rows = [[*row] for row in each.table]
        parts.append(AnalysisPage(each.title, each.text, rows, picture))
    return parts


class AnalysisPages(W.QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._parts: list[AnalysisPage] = []
        self.which, self.text = chooser("Part", self._show), label(wrap=True, faint=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.which.setSizePolicy(W.QSizePolicy.Policy.Ignored, W.QSizePolicy.Policy.Fixed)
        self.table, self.picture = TextTable("Results"), ScaledImage()
        part = split("findings", (self.picture, 3), (self.table, 1), vertical=True)
        stack(self, self.which, self.text, (part, 1))

    def take(self, parts: list[AnalysisPage]) -> None:
        self._parts = parts
        self.which.clear()
        self.which.addItems([each.title for each in parts])
        self.which.setCurrentIndex(next((n for n, each in enumerate(parts) if each.picture), 0))

    def _show(self) -> None:
        if (index := self.which.currentIndex()) >= 0:
            part = self._parts[index]
            self.text.setText(part.text)
            self.table.fill(part.rows or [[]])
            self.table.setVisible(bool(part.rows))
            self.picture.take(part.picture)
