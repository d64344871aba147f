"""Edits a protocol's text, and checks it as it is typed."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6 import QtWidgets as W
from PySide6.QtCore import QTimer
from PySide6.QtGui import QFontDatabase, QShowEvent, QTextCursor, QTextFormat

from hapticd import InputError, base
from hapticd.base import library
from hapticd.experiments import Protocol, forecast
from hapticd_gui import dialogs
from hapticd_gui.experiment import wording
from hapticd_gui.session import PanelSession
from hapticd_gui.theme import TINTS, translucent
from hapticd_gui.widgets import STYLED, Act, Banner, TextTable, button, label, row, split, stack

PAUSE = 300  # ms without a key, after which the text is checked
FIRST = "friction-jnd"  # to start from


class Editor(W.QWidget):
    def __init__(self, session: PanelSession, use: Callable[[Path], None]) -> None:
        super().__init__()
        self._session, self._use = session, use
        self._path = Path()
        self._chosen: str | Path = FIRST
        self._shown: str | Path | None = None  # as it was chosen
        self.text, self.verdict, self.design = W.QPlainTextEdit(), Banner(), TextTable("Conditions")
        self.text.setAccessibleName("Protocol's text")
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.text.setTabChangesFocus(True)
        self.fault = button("Go to the fault", self._go_to_fault)
        self.fault.hide()
        self.where = label(faint=True, clipped=True)
        self.save = button("Save and use…", lambda: self.save_as(), primary=True)
        self._pause = QTimer(self, singleShot=True, interval=PAUSE)
        self._pause.timeout.connect(self._check)
        self.text.textChanged.connect(self._typed)
        self.text.cursorPositionChanged.connect(self._say_where)
        self.text.modificationChanged.connect(self._say_where)
        parts = split("editor", (self.text, 3), (self.design, 1), vertical=True)
        below = row((self.where, 1), self.fault, self.save)
        stack(self, self.verdict, (parts, 1), below, margins=STYLED)
        self.save.setEnabled(False)

    @property
    def modified(self) -> bool:
        return self.text.document().isModified()

    @property
    def elsewhere(self) -> bool:
        """Whether it holds another protocol than the chosen one."""
        return self._shown != self._chosen

    def follow(self, source: str | Path) -> None:
        """The chosen protocol is shown from now on, unless that would lose an edit."""
        self._chosen = source

    def edit(self) -> None:
        def read() -> tuple[Path, str]:
            path = library.locate("experiment", source)
            return path, base.read_text(path, base.MAX_TOML_BYTES, "a TOML")

        def take(both: tuple[Path, str]) -> None:
            if (self._shown, self.text.toPlainText()) == before or not self.modified:
                self._shown = source
                self._take(*both)

        source, before = self._chosen, (self._shown, self.text.toPlainText())
        self._session.compute(read, take, key="protocol's text")

    def showEvent(self, event: QShowEvent) -> None:
        if not (self.modified or event.spontaneous()):
            self.edit()  # another program may have changed the file

    def _take(self, path: Path, text: str) -> None:
        self._path = path
        if text != self.text.toPlainText():  # or the cursor and the undoing would be lost
            self.text.setPlainText(text)
        self.text.document().setModified(False)
        self._say_where()

    def _say_where(self) -> None:
        line = self.text.textCursor().blockNumber() + 1
        pending = ". The changes are not in use until they are saved." * self.modified
        self.where.setText(f"{self._path.name}, line {line}{pending}")

    def _mark(self, line: int | None) -> None:
        marks = []
        if line is not None:
            mark = W.QTextEdit.ExtraSelection()
            mark.cursor = QTextCursor(self.text.document().findBlockByNumber(line))
            mark.format.setBackground(translucent(TINTS["danger"], 60))
            mark.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
            marks.append(mark)
        self.text.setExtraSelections(marks)
        self.fault.setVisible(bool(marks))

    def _go_to_fault(self) -> None:
        for mark in self.text.extraSelections():
            self.text.setTextCursor(mark.cursor)
        self.text.centerCursor()
        self.text.setFocus()

    def _typed(self) -> None:
        self.save.setEnabled(False)
        self._pause.start()

    def _check(self) -> None:
        text, folder = self.text.toPlainText(), self._path.parent

        def read() -> tuple[Protocol, tuple[int, float]] | InputError:
            try:
                return (protocol := Protocol.parse(text, folder)), forecast(protocol)
            except InputError as error:
                return error

        def show(found: tuple[Protocol, tuple[int, float]] | InputError) -> None:
            if text != self.text.toPlainText():
                return
            self.design.setEnabled(not isinstance(found, InputError))
            self.save.setEnabled(not isinstance(found, InputError))
            self._mark(faulty_line(text, str(found)) if isinstance(found, InputError) else None)
            if isinstance(found, InputError):
                self.verdict.report(found)
            else:
                self.verdict.say(wording.summary(found[0], *found[1]), "good")
                self.design.fill(wording.design(found[0]))

        self._session.compute(read, show, key="protocol's check")

    def save_as(self, then: Act | None = None) -> None:
        """It is then the study's protocol, unless something else is to follow."""

        def chosen(path: Path) -> None:
            text = self.text.toPlainText()

            def saved(_: None) -> None:
                self._path = self._shown = path
                self._check()  # the files that it names are now sought beside this one
                self.text.document().setModified(text != self.text.toPlainText())
                self._say_where()
                (then or partial(self._use, path))()

            self._session.compute(partial(_write, path, text), saved)

        shipped = self._path.is_relative_to(library.SHIPPED)
        path = library.free_place("experiment", f"my-{self._path.stem}") if shipped else self._path
        dialogs.save_file(self, "Save the protocol", path, "Protocols (*.toml)", chosen)


def faulty_line(text: str, message: str) -> int | None:
    """The line, from 0, that an error is about: by its number, or by a key such as `a[2].b`."""
    lines = text.split("\n")
    if numbered := re.search(r"\(at line (\d+), column", message):
        return min(int(numbered[1]), len(lines)) - 1
    for table, number, key in re.findall(r"`(?:(\w+)\[(\d+)\]\.)?([\w.-]+)`", message):
        first, last = 0, len(lines)
        if table:
            heads = [n for n, each in enumerate(lines) if each.lstrip().startswith(f"[[{table}]]")]
            if len(heads) < int(number):
                continue
            first, last = [*heads, last][int(number) - 1 :][:2]
        name = re.compile(rf"(^|[{{,.])\s*{re.escape(key.rpartition('.')[2])}\s*=")
        if len(found := [n for n in range(first, last) if name.search(lines[n])]) == 1:
            return found[0]
    return None


def _write(path: Path, text: str) -> None:
    """The dialog has asked before anything is replaced."""
    library.check_name(path)
    with base.writing(path, overwrite=True) as temporary:
        temporary.write_text(text, encoding="utf-8")
