"""The protocol and the folder: what will be run, whether it can be, and who has come."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6 import QtWidgets as W
from PySide6.QtCore import QSettings, Signal

from hapticd.client import Client
from hapticd.errors import HapticError, InputError
from hapticd.experiments import Protocol, staging
from hapticd.experiments.logbook import LOG, Participant, read_participant
from hapticd.experiments.runner import forecast
from hapticd.scene import library
from hapticd_gui.experiment import wording
from hapticd_gui.session import Session
from hapticd_gui.theme import Tone
from hapticd_gui.widgets import Notice, Table, group, label


@dataclass
class Plan:
    protocol: Protocol
    source: str  # its name in the library, or its file; empty if it is the folder's own
    trials: int
    seconds: float


@dataclass
class Folder:
    path: Path
    participants: list[Participant] = field(default_factory=list)
    damage: list[str] = field(default_factory=list)

    @property
    def protocol(self) -> Protocol | None:
        return self.participants[0].header.protocol if self.participants else None

    def find(self, code: str) -> Participant | None:
        return next((each for each in self.participants if each.header.participant == code), None)


class Study(W.QWidget):
    changed = Signal()
    picked = Signal(str)  # a participant's code

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.plan: Plan | None = None
        self.folder: Folder | None = None
        self.renderable = self.clashes = False
        self._session, self._given = session, False  # the folder is the user's own choice
        self._memory = QSettings(str(library.home() / "panel.ini"), QSettings.Format.IniFormat)
        self.summary = label("Choose a protocol, or drop one or a study's folder here.", wrap=True)
        self.verdict, self.trouble, self.where = Notice(), Notice(), label(wrap=True, faint=True)
        self.design, self.people = Table("Design"), Table("Participants")
        self.people.fill([wording.PARTICIPANT])
        self.people.cellClicked.connect(self._pick)
        layout = W.QVBoxLayout(self)
        layout.addWidget(group("Design", self.summary, self.verdict, self.design), 1)
        layout.addWidget(group("Participants", self.where, self.trouble, self.people), 1)
        session.link_changed.connect(self.check)
        session.profile_changed.connect(self.check)

    def choose_protocol(self, source: str | Path) -> None:
        """It brings a folder of its own, unless the user has chosen one."""
        held = self.folder.path if self.folder and self._given else None

        def read() -> tuple[Plan, Folder]:
            protocol = Protocol.load(source)
            folder = _read(held or library.home() / "studies" / library.slug(protocol.name))
            return Plan(protocol, str(source), *forecast(protocol)), folder

        self._session.compute(read, lambda both: self._take(*both, bool(held)), key="study")

    def choose_folder(self, path: Path, *, given: bool = True) -> None:
        """One that holds a study brings its protocol."""
        path, plan = path.absolute(), self.plan

        def read() -> tuple[Plan | None, Folder]:
            folder = _read(path.parent if library.is_file(path / LOG) else path)
            if (own := folder.protocol) and (plan is None or _differ(own, plan.protocol)):
                return Plan(own, "", *forecast(own)), folder
            return plan, folder

        self._session.compute(read, lambda both: self._take(*both, given), key="study")

    def remember(self) -> None:
        """At once, so that the study is at hand after a crash."""
        if self.folder:
            self._memory.setValue("study", str(self.folder.path))
            self._memory.sync()

    def refresh(self) -> None:
        def listed(folder: Folder) -> None:
            if self.folder and self.folder.path == folder.path:
                self._list(folder)

        if self.folder:
            self._session.compute(partial(_read, self.folder.path), listed, key="participants")
        elif not self.plan and (last := str(self._memory.value("study", ""))):
            self.choose_folder(Path(last), given=False)

    def check(self) -> None:
        def judged(verdict: tuple[str, Tone]) -> None:
            if plan is self.plan:
                self._judge(*verdict)

        if (plan := self.plan) is None or (self._session.job and self._session.status):
            return
        if self._session.link == "connected":
            self._session.do(partial(_verdict, plan.protocol), judged, key="protocol")
        else:
            self._judge("With no service, the stimuli cannot be checked.", "plain")

    def _judge(self, text: str, tone: Tone) -> None:
        self.renderable = tone in ("good", "warning")
        self.verdict.say(text, tone)
        self.changed.emit()

    def _take(self, plan: Plan | None, folder: Folder, given: bool) -> None:
        self.plan, self._given, self.renderable = plan, given, False
        if plan:
            about = wording.summary(plan.protocol, plan.trials, plan.seconds)
            self.summary.setText(f"{plan.protocol.name}\n{about}")
            self.design.fill(wording.design(plan.protocol))
            self.verdict.say("Checking every stimulus on the device…")
        self._list(folder)
        self.check()

    def _list(self, folder: Folder) -> None:
        self.folder = folder
        self.clashes = bool(self.plan and _differ(folder.protocol, self.plan.protocol))
        clash = (
            "Those in this folder had another protocol, or other textures. Choose a new folder, "
            "or choose this one again to go on with theirs."
        )
        self.trouble.say("\n".join([clash] * self.clashes + folder.damage), "danger")
        self.where.setText(f"In {folder.path}")
        self.people.fill([wording.PARTICIPANT, *map(wording.participant, folder.participants)])
        self.changed.emit()

    def _pick(self, row: int) -> None:
        if self.folder:
            self.picked.emit(self.folder.participants[row].header.participant)


def _differ(held: Protocol | None, chosen: Protocol) -> bool:
    return held is not None and held.plain() != chosen.plain()


def _read(path: Path) -> Folder:
    """One participant's damaged log does not hide the rest."""
    if library.is_file(path):
        raise InputError(f"{path} is a file. Choose a folder for the study.")
    folder = Folder(path)
    for log in path.glob(f"sub-*/{LOG}"):
        try:
            folder.participants.append(read_participant(log.parent))
        except HapticError as error:
            folder.damage.append(str(error))
    folder.participants.sort(key=lambda each: each.header.number)
    return folder


def _verdict(protocol: Protocol, client: Client) -> tuple[str, Tone]:
    try:
        warnings = staging.check(protocol, client).warnings
    except InputError as error:
        return str(error), "danger"
    text = f"{client.profile.name} can render every stimulus."
    if not warnings:
        return text, "good"
    return (
        f"{text} The protocol accepts {len(warnings)} warning(s), such as: {warnings[0]}",
        "warning",
    )
