"""Runs a command in a process of its own, and puts its words and questions in the panel."""

import codecs
import json
import re
import sys
from collections.abc import Mapping, Sequence
from typing import Literal

from PySide6 import QtWidgets as W
from PySide6.QtCore import QProcess, QProcessEnvironment, QTimer, Signal

from hapticd import Client
from hapticd_gui import dialogs
from hapticd_gui.launcher import PATIENCE
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import Banner, stack

PROGRAM = ("-m", "hapticd_gui.system.attached")
Needs = Literal["hardware", "service", "nothing"]
_PROMPT = re.compile(r"(Press Enter[^:\n]*:|, and press Enter\.)\s*$")


class Errand(W.QWidget):
    """Stop interrupts the command, and so does Cancel if it uses a device.

    If it needs the hardware, the panel's own service is closed meanwhile. If it needs the service,
    it is one more client, within the user's limits, and ends when the panel leaves that service.
    """

    changed = Signal()  # `running`

    def __init__(self, session: PanelSession, needs: Needs) -> None:
        super().__init__()
        self._session, self._needs, self.words = session, needs, Banner()
        self._title, self._unfinished, self._cancelled = "", "", False
        self._said: list[str] = []  # since the last question
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._process = process = QProcess(self)
        process.readyReadStandardError.connect(self._hear)
        process.finished.connect(self._finished)
        self._deadline = QTimer(self, singleShot=True, interval=round(1e3 * PATIENCE))
        self._deadline.timeout.connect(process.kill)
        (session.stopped if needs == "nothing" else session.cancelled).connect(self.end)
        if needs == "service":
            session.link_changed.connect(self.end)
        session.closing.connect(self._abandon)
        stack(self, self.words)

    @property
    def running(self) -> bool:
        return bool(self._title)

    def run(
        self, title: str, words: Sequence[str], arguments: Sequence[str], labels: Mapping[str, str]
    ) -> None:
        """`labels` are what its messages are to call its parameters."""
        session, options = self._session, list[str]()
        if why := self._obstacle():
            return self.words.say(why, "warning")
        environment = QProcessEnvironment.systemEnvironment()
        environment.insert("PYTHONIOENCODING", "utf-8")
        if self._needs == "service" and session.profile:
            limits = session.allowed(session.profile, session.caps)
            options += [f"--connect={session.target.host}:{session.port}"]
            options += [f"--limit={name}={value}" for name, value in limits.items()]
            if session.target.token:
                environment.insert("HAPTICD_TOKEN", session.target.token)
        self._process.setProcessEnvironment(environment)
        self._process.setArguments([*PROGRAM, json.dumps(labels), *words, *options, *arguments])
        self._title, self._unfinished, self._said, self._cancelled = title, "", [], False
        self.words.say(f"{title} is running.")
        self.changed.emit()
        if self._needs == "hardware":
            return session.lend(title, self._launch)
        if self._needs == "service":
            session.do(Client.release)  # the panel keeps control for a while after its own force
        return self._launch()

    def _obstacle(self) -> str:
        session, connected = self._session, self._session.link == "connected"
        if self.running:  # a dialog may have been left open
            return f"{self._title} has not finished."
        if self._needs == "nothing":
            return ""
        if session.job or session.link == "connecting":
            return f"{session.job or 'Connecting'} has not finished."
        if self._needs == "hardware":
            why = "This needs the hardware to itself. End the service, which was started elsewhere."
            return why * (connected and not session.own)
        if not connected:
            return "There is no service. Connect to one on the System tab."
        return "The force is on. End that first." * session.running

    def _launch(self) -> None:
        if not self._cancelled:
            self._process.start(sys.executable, self._process.arguments())
        if self._cancelled or not self._process.waitForStarted():
            self._finished(1)

    def _hear(self) -> None:
        data = bytes(self._process.readAllStandardError().data())
        text, asks = _PROMPT.subn("", self._unfinished + self._decoder.decode(data))
        *lines, self._unfinished = (text + "\n" * asks).split("\n")
        for line in filter(None, map(str.strip, lines)):
            line = line.replace("Ctrl-C", "Esc")
            if self._needs == "nothing":  # the panel's own force may be on
                line = line.removesuffix(" The force is off.")
            if self._needs == "service" and self._said and _alike(line, self._said[-1]):
                self._said.pop()  # a status, which would fill the log
            else:
                self._session.log(line)
            self._said.append(line)
            self.words.say(line)
        if asks and not self._cancelled:
            question, self._said = " ".join(self._said).removesuffix(".") + ".", []
            self.words.say(f"{self._title} is waiting for you.")
            dialogs.ask(self, question, {"&Next": self._answer}, self.end)

    def _answer(self) -> None:
        self.words.say(f"{self._title} is running.")
        self._process.write(b"\n")

    def end(self) -> None:
        if self._title and not self._cancelled:
            self._cancelled = True
            self._process.closeWriteChannel()
            self._deadline.start()

    def _abandon(self) -> None:
        self._process.blockSignals(True)
        self.end()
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
        if self._needs == "hardware":
            self._session.take_back()
        self.changed.emit()


def _alike(one: str, other: str) -> bool:
    """Whether they differ only in their numbers."""
    return re.sub(r"[\d.]+", "", one) == re.sub(r"[\d.]+", "", other)
