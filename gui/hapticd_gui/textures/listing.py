"""This machine's textures as a list, under the one that is being made."""

import html
from collections.abc import Collection, Mapping

from PySide6 import QtWidgets as W
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor

from hapticd.errors import HapticError
from hapticd.jobs.textures.catalogue import parts
from hapticd.scene import library
from hapticd.scene.texture import Texture
from hapticd_gui.sampling.reader import caught
from hapticd_gui.theme import GREY, TINTS

Stock = Mapping[str, Texture | HapticError]
DRAFT = "/"  # its key, which no file's name can be


def stock() -> Stock:
    """One that cannot be read does not hide the others."""
    entries = sorted(library.entries("texture").items())
    return {name: caught(Texture.load, path) for name, path in entries}


class Listing(W.QTreeWidget):
    def __init__(self) -> None:
        super().__init__(columnCount=2)
        self.setRootIsDecorated(False)
        self.setHeaderHidden(True)
        self.setAccessibleName("Textures")
        self.setSelectionMode(W.QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, W.QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, W.QHeaderView.ResizeMode.ResizeToContents)
        self.rows = {DRAFT: W.QTreeWidgetItem(self)}
        font = self.font()
        font.setItalic(True)
        self.rows[DRAFT].setFont(0, font)
        self.show_draft("", "")

    @property
    def chosen(self) -> list[str]:
        """In the list's order."""
        return [key for key, item in self.rows.items() if item.isSelected()]

    def choose(self, keys: Collection[str]) -> None:
        """Without a signal."""
        with QSignalBlocker(self):
            for key, item in self.rows.items():
                item.setSelected(key in keys)

    def show_draft(self, name: str, mark: str) -> None:
        self._write(self.rows[DRAFT], name, mark, TINTS["warning"])
        self.rows[DRAFT].setHidden(not name)

    def fill(self, textures: Stock) -> None:
        """What was chosen stays so."""
        chosen = self.chosen
        with QSignalBlocker(self):
            while self.topLevelItemCount() > 1:
                self.takeTopLevelItem(1)
        self.rows = {DRAFT: self.rows[DRAFT]}
        for name, texture in textures.items():
            item = self.rows[name] = W.QTreeWidgetItem(self)
            if isinstance(texture, HapticError):
                self._write(item, name, "unreadable", TINTS["danger"])
                item.setToolTip(1, f"<p>{html.escape(str(texture))}</p>")
            else:
                record = texture.measurement
                self._write(item, name, "simulated" * bool(record and record.simulated), GREY)
                item.setToolTip(0, "; ".join(parts(texture)))
        self.choose(chosen)

    def _write(self, item: W.QTreeWidgetItem, name: str, mark: str, colour: str) -> None:
        item.setText(0, name)
        item.setText(1, mark)
        item.setForeground(1, QColor(colour))
