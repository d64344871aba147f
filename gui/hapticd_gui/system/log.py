"""All that the panel and its service have said."""

import re
import time
from pathlib import Path

from PySide6 import QtWidgets as W

from hapticd.files import writing
from hapticd_gui import dialogs
from hapticd_gui.session import Session
from hapticd_gui.widgets import button, column

MOST_LINES = 5000
LONGEST = 20_000  # characters in one message
SERVICE_STAMP = re.compile(r"^[\d-]{10} [\d:,]{12} (INFO )?")


class Log(W.QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.text = W.QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setMaximumBlockCount(MOST_LINES)
        self.text.setAccessibleName("Log")
        layout = W.QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.text, 1)
        layout.addWidget(column(button("Save the &log…", self._ask), None))
        session.logged.connect(self._add)

    def _add(self, message: str) -> None:
        message = SERVICE_STAMP.sub("Service: ", message)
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
