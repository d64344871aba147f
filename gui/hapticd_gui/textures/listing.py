"""This machine's textures as a list, under the one that is being made."""

import html
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

from PySide6 import QtWidgets as W
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor

from hapticd import HapticError, Texture
from hapticd.base import library
from hapticd.textures import parts
from hapticd_gui.theme import GREY, TINTS
from hapticd_gui.wording import by_number, worded

Stock = Mapping[str, Texture | HapticError]
DRAFT = "/"  # its key, which no file's name can be
T = TypeVar("T")


def caught(work: Callable[..., T], *arguments: Any) -> T | HapticError:
    try:
        return work(*arguments)
    except HapticError as error:
        return error


def stock() -> Stock:
    """Every texture in the library, or the error that it gives."""
    entries = library.entries("texture")
    return {name: caught(Texture.load, entries[name]) for name in sorted(entries, key=by_number)}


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
        """The keys of the selected rows, in the list's order."""
        return [key for key, item in self.rows.items() if item.isSelected()]

    def choose(self, keys: Collection[str]) -> None:
        """Select these rows, without emitting a signal."""
        with QSignalBlocker(self):
            for key, item in self.rows.items():
                item.setSelected(key in keys)

    def show_draft(self, name: str, mark: str) -> None:
        self._write(self.rows[DRAFT], name, mark, TINTS["warning"])
        self.rows[DRAFT].setHidden(not name)

    def fill(self, textures: Stock) -> None:
        """List these textures, keeping the selection."""
        chosen = self.chosen
        with QSignalBlocker(self):
            while self.topLevelItemCount() > 1:
                self.takeTopLevelItem(1)
        self.rows = {DRAFT: self.rows[DRAFT]}
        for name, texture in textures.items():
            item = self.rows[name] = W.QTreeWidgetItem(self)
            if isinstance(texture, HapticError):
                self._write(item, name, "unreadable", TINTS["danger"])
                item.setToolTip(1, f"<p>{html.escape(worded(texture))}</p>")
            else:
                record = texture.measurement
                self._write(item, name, "simulated" * bool(record and record.simulated), GREY)
                item.setToolTip(0, f"{name}: {'; '.join(parts(texture))}")
        self.choose(chosen)

    def _write(self, item: W.QTreeWidgetItem, name: str, mark: str, colour: str) -> None:
        item.setText(0, name)
        item.setText(1, mark)
        item.setForeground(1, QColor(colour))
