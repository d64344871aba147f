"""All that the panel and its service have said."""

import time
from pathlib import Path

from PySide6 import QtWidgets as W

from hapticd.base import writing
from hapticd_gui import dialogs
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import button, row, stack

MOST_LINES = 5000
LONGEST = 20_000  # characters in one message


class LogView(W.QWidget):
    def __init__(self, session: PanelSession) -> None:
        super().__init__()
        self._session = session
        self.text = W.QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setMaximumBlockCount(MOST_LINES)
        self.text.setAccessibleName("Log")
        stack(self, (self.text, 1), row(None, button("Save the &log…", self._ask)))
        session.logged.connect(self._add)

    def _add(self, message: str) -> None:
        self.text.appendPlainText(f"{time.strftime('%H:%M:%S')}  {message[:LONGEST]}")

    def _ask(self) -> None:
        suggested = Path(time.strftime("hapticd-%Y%m%d-%H%M%S.log"))
        dialogs.save_file(self, "Save the log", suggested, "Logs (*.log *.txt)", self._save)

    def _save(self, path: Path) -> None:
        text = self.text.toPlainText() + "\n"

        def write() -> None:
            with writing(path, overwrite=True) as temporary:
                temporary.write_text(text, encoding="utf-8", errors="replace")

        self._session.compute(write, lambda _: self._session.log(f"Saved the log {path}"))
