"""Runs a command that opens the hardware itself, and puts its words and questions in the panel."""

import codecs
import re
import sys

from PySide6 import QtWidgets as W
from PySide6.QtCore import QProcess, QProcessEnvironment, QTimer, Signal

from hapticd_gui import dialogs
from hapticd_gui.launcher import PATIENCE
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import Banner, stack

PROGRAM = ("-m", "hapticd_gui.system.attached")
_PROMPT = re.compile(r"Press Enter[^:]*:\s*$")


class Errand(W.QWidget):
    """The panel's own service is closed meanwhile. Stop and Cancel interrupt the command."""

    done = Signal()

    def __init__(self, session: PanelSession) -> None:
        super().__init__()
        self._session, self.words = session, Banner()
        self._title, self._unfinished, self._cancelled = "", "", False
        self._said: list[str] = []  # since the last question
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._process = process = QProcess(self)
        environment = QProcessEnvironment.systemEnvironment()
        environment.insert("PYTHONIOENCODING", "utf-8")
        process.setProcessEnvironment(environment)
        process.readyReadStandardError.connect(self._hear)
        process.finished.connect(self._finished)
        self._deadline = QTimer(self, singleShot=True, interval=round(1e3 * PATIENCE))
        self._deadline.timeout.connect(process.kill)
        session.cancelled.connect(self._interrupt)
        session.closing.connect(self._abandon)
        stack(self, self.words)

    def run(self, title: str, *arguments: str) -> None:
        session = self._session
        if session.job or session.link == "connecting":
            return self.words.say(f"{session.job or 'Connecting'} has not finished.", "warning")
        if session.link == "connected" and not session.own:
            why = "This needs the hardware to itself. End the service, which was started elsewhere."
            return self.words.say(why, "warning")
        self._title, self._unfinished, self._said, self._cancelled = title, "", [], False
        self.words.say(f"{title} is running.")
        return session.lend(title, lambda: self._launch(arguments))

    def _launch(self, arguments: tuple[str, ...]) -> None:
        if not self._cancelled:
            self._process.start(sys.executable, [*PROGRAM, *arguments])
        if self._cancelled or not self._process.waitForStarted():
            self._finished(1)

    def _hear(self) -> None:
        text = self._decoder.decode(bytes(self._process.readAllStandardError().data()))
        *lines, self._unfinished = (self._unfinished + text).split("\n")
        for line in filter(None, map(str.strip, lines)):
            self._said.append(line.replace("Ctrl-C", "Esc"))
            self._session.log(self._said[-1])
            self.words.say(self._said[-1])
        if _PROMPT.search(self._unfinished) and not self._cancelled:
            question = " ".join([*self._said, _PROMPT.sub("", self._unfinished)]).strip()
            self._said, self._unfinished = [], ""
            self.words.say(f"{self._title} is waiting for you.")
            dialogs.ask(self, question, {"&Next": self._answer}, self._interrupt)

    def _answer(self) -> None:
        self.words.say(f"{self._title} is running.")
        self._process.write(b"\n")

    def _interrupt(self) -> None:
        if self._title and not self._cancelled:
            self._cancelled = True
            self._process.closeWriteChannel()
            self._deadline.start()

    def _abandon(self) -> None:
        self._process.blockSignals(True)
        self._interrupt()
        self._process.waitForFinished(round(1e3 * PATIENCE))

    def _finished(self, status: int) -> None:
        title, self._title = self._title, ""
        self._deadline.stop()
        for question in self.findChildren(W.QMessageBox):
            question.close()
        result = bytes(self._process.readAllStandardOutput().data()).decode(errors="replace")
        warnings = [each for each in self._said if each.startswith("Warning: ")]
        if text := result.strip():
            text = "\n".join([text, *warnings])
        elif self._cancelled:
            text = f"{title} was cancelled."
        else:
            text = self._said[-1] if self._said else f"{title} ended with the status {status}."
        self.words.say(text, "warning" if status or warnings else "good")
        self._session.log(text)
        self._session.take_back()
        self.done.emit()
