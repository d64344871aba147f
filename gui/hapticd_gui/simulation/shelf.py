"""The library as a list to choose from."""

from typing import NamedTuple

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from hapticd.runtime import Library
from hapticd_gui.glyphs import checked
from hapticd_gui.widgets import plain_tip
from hapticd_gui.wording import by_number


class ShelfItem(NamedTuple):
    kind: str  # "textures", "soils", "scenes" or "recordings"
    name: str


class Shelf(QTreeWidget):
    chosen = Signal(object)  # a ShelfItem

    def __init__(self) -> None:
        super().__init__()
        self.setHeaderHidden(True)
        self.setAccessibleName("Library")
        self.setIndentation(8)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("sandpaper-p220-anchored") + 26)
        self.items_by_entry: dict[ShelfItem, QTreeWidgetItem] = {}
        self.currentItemChanged.connect(self._choose)

    def _choose(self) -> None:
        if self.entry:
            self.chosen.emit(self.entry)

    @property
    def entry(self) -> ShelfItem | None:
        current = self.currentItem()
        return next((entry for entry, item in self.items_by_entry.items() if item is current), None)

    def stock(self, library: Library) -> None:
        selected = self.entry
        with QSignalBlocker(self):
            self.clear()
            self.items_by_entry = {}
            for kind in ("textures", "soils", "scenes", "recordings"):
                if names := getattr(library, kind):
                    self._add(kind, names)
        self.point_at(selected)

    def point_at(self, entry: ShelfItem | None) -> None:
        """Select that item, or none, without emitting a signal."""
        with QSignalBlocker(self):
            if item := entry and self.items_by_entry.get(entry):
                self.setCurrentItem(item)
            else:
                self.setCurrentIndex(self.rootIndex())

    def _add(self, kind: str, names: list[str]) -> None:
        heading = QTreeWidgetItem(self, [kind.capitalize()])
        font = self.font()
        font.setBold(True)
        heading.setFont(0, font)
        heading.setFlags(Qt.ItemFlag.ItemIsEnabled)
        for name in sorted(names, key=by_number):
            item = QTreeWidgetItem(heading, [checked(name)])
            item.setToolTip(0, plain_tip(name))
            self.items_by_entry[ShelfItem(kind, name)] = item
        heading.setExpanded(True)
