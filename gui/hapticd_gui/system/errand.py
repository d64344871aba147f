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
from hapticd_gui.wording import BRIDGES, IN_USE, relabelled

PROGRAM = ("-m", "hapticd_gui.system.attached")
BEAT = 100  # ms
Needs = Literal["hardware", "service", "nothing"]
_PROMPT = re.compile(r"(Press Enter[^:\n]*:|, and press Enter\.)\s*$")


class Errand(W.QWidget):
    """Stop interrupts the command. If it uses a device, so do Cancel and a frozen window.

    If it needs the hardware, the panel's own service is closed meanwhile. If it needs the service,
    it is one more client, within the user's limits, and ends when the panel leaves that service.
    """

    changed = Signal()  # `running`

    def __init__(self, session: PanelSession, needs: Needs) -> None:
        super().__init__()
        self._session, self._needs, self.words = session, needs, Banner()
        self._title, self._unfinished, self._cancelled = "", "", False
        self._said: list[str] = []  # since the last question
        self._labels: Mapping[str, str] = {}
        self._limited: set[str] = set()  # so that a limit that is cleared goes back to the device's
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._process = process = QProcess(self)
        process.readyReadStandardError.connect(self._hear)
        process.finished.connect(self._finished)
        self._deadline = QTimer(self, singleShot=True, interval=round(1e3 * PATIENCE))
        self._deadline.timeout.connect(process.kill)
        self._heart = QTimer(self, interval=BEAT)
        self._heart.timeout.connect(self._beat)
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
        self._labels, self._limited = labels, set(session.caps)
        self.words.say(f"{title} is running.")
        self.changed.emit()
        if self._needs == "hardware":
            return session.lend(title, self._launch)
        if self._needs == "service":
            session.bridged = True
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
        if session.bridged:
            return IN_USE.format(BRIDGES)
        if any(each.fault for each in session.statuses):
            return "There is a fault. Press Reset first."
        return "The force is on. End that first." * session.running

    def _launch(self) -> None:
        if not self._cancelled:
            self._process.start(sys.executable, self._process.arguments())
        if self._cancelled or not self._process.waitForStarted():
            self._finished(1)
        elif self._needs != "nothing":
            self._heart.start()
            self._beat()
            self._process.waitForBytesWritten(BEAT)

    def _beat(self) -> None:
        session = self._session
        self._limited.update(session.caps)
        limits = session.allowed(session.profile, self._limited) if session.profile else {}
        self._process.write(f"{json.dumps(limits)}\n".encode())

    def _hear(self) -> None:
        data = bytes(self._process.readAllStandardError().data())
        text, asks = _PROMPT.subn("", self._unfinished + self._decoder.decode(data))
        *lines, self._unfinished = (text + "\n" * asks).split("\n")
        for line in filter(None, map(str.strip, lines)):
            line = relabelled(line.replace("Ctrl-C", "Esc"), self._labels)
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
            self._heart.stop()
            self._process.closeWriteChannel()
            self._deadline.start()

    def _abandon(self) -> None:
        self._process.blockSignals(True)
        self.end()
        self._process.waitForFinished(round(1e3 * PATIENCE))

    def _finished(self, status: int) -> None:
        title, self._title = self._title, ""
        self._deadline.stop()
        self._heart.stop()
        if self._needs == "service":
            self._session.bridged = False
        for question in self.findChildren(W.QMessageBox):
            question.close()
        result = bytes(self._process.readAllStandardOutput().data()).decode(errors="replace")
        warnings = [each for each in self._said if each.startswith("Warning: ")]
        if text := _without_fields(result, self._labels):
            ended = [f"{title} has ended."] * (self._needs == "service")  # its status follows
            text = "\n".join([*ended, text, *warnings])
        elif self._cancelled:
            text = f"{title} was cancelled."
        else:
            last = self._said[-1:] or [f"{title} ended with the status {status}."]
            text = "\n".join(dict.fromkeys([*last, *warnings]))
        self.words.say(text, "warning" if status or warnings else "good")
        self._session.log(text)
        if self._needs == "hardware":
            self._session.take_back()
        self.changed.emit()


def _without_fields(result: str, labels: Mapping[str, str]) -> str:
    """The page's own fields show those values. Columns of spaces need a terminal's font."""
    lines = (line for line in result.splitlines() if line.partition(" = ")[0] not in labels)
    return relabelled(re.sub(": +", ": ", "\n".join(lines).strip()), labels)


def _alike(one: str, other: str) -> bool:
    """Whether they differ only in their numbers."""
    return re.sub(r"[\d.]+", "", one) == re.sub(r"[\d.]+", "", other)
