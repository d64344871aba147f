"""An analysis, part by part, with the report's own tables and figures."""

from typing import TYPE_CHECKING, NamedTuple

from PySide6 import QtWidgets as W
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap, QResizeEvent

from hapticd_gui.widgets import Table, label, split

if TYPE_CHECKING:
    from hapticd.experiments.analysis import Analysis


class Part(NamedTuple):
    title: str
    text: str
    rows: list[list[str]]
    picture: QImage | None


def drawn(analysis: "Analysis") -> list[Part]:
    """For a worker thread."""
    from hapticd.reports.experiments import sections
    from hapticd.reports.page import as_png

    parts = []
    for each in sections(analysis):
        picture = QImage.fromData(as_png(each.figure)) if each.figure else None
        rows = [[*row] for row in each.table]
        parts.append(Part(each.title, each.text, rows, picture))
    return parts


class Picture(W.QScrollArea):
    """Whole, unless that would make it too small to read."""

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


class Findings(W.QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._parts: list[Part] = []
        self.which, self.text = W.QComboBox(), label(wrap=True, faint=True)
        self.which.setAccessibleName("Part")
        self.which.setSizePolicy(W.QSizePolicy.Policy.Ignored, W.QSizePolicy.Policy.Fixed)
        self.which.currentIndexChanged.connect(self._show)
        self.table, self.picture = Table("Results"), Picture()
        layout = W.QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.which)
        layout.addWidget(self.text)
        layout.addWidget(split("findings", (self.picture, 5), (self.table, 2), vertical=True), 1)

    def take(self, parts: list[Part]) -> None:
        self._parts = parts
        self.which.clear()
        self.which.addItems([each.title for each in parts])
        self.which.setCurrentIndex(next((n for n, each in enumerate(parts) if each.picture), 0))

    def _show(self, index: int) -> None:
        if index >= 0:
            part = self._parts[index]
            self.text.setText(part.text)
            self.table.fill(part.rows)
            self.picture.take(part.picture)
