"""The protocol and the folder: what will be run, whether it can be, and who has come."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6 import QtWidgets as W
from PySide6.QtCore import QSettings, Signal

from hapticd import Client, InputError, experiments
from hapticd.base import library
from hapticd.experiments import Protocol, StudyFolder, check_for_study, forecast
from hapticd_gui.experiment import wording
from hapticd_gui.session import PanelSession
from hapticd_gui.theme import Tone
from hapticd_gui.widgets import STYLED, Banner, TextTable, button, group, label, row, stack
from hapticd_gui.wording import SI, worded

INTRO = (
    "Choose a Protocol on the left, such as friction-jnd, and press Pilot to try it on simulated "
    "observers. Or drop a protocol, a study's folder or a table of answers here."
)


@dataclass
class ChosenProtocol:
    protocol: Protocol
    source: str  # its name in the library, or its file; empty if it is the folder's own
    trials: int
    seconds: float


class StudyView(W.QWidget):
    changed = Signal()
    picked = Signal(str)  # a participant's code

    def __init__(self, session: PanelSession) -> None:
        super().__init__()
        self.plan: ChosenProtocol | None = None
        self.folder: StudyFolder | None = None
        self.renderable = self.clashes = self.share = False
        self._session, self._given = session, False  # the folder is the user's own choice
        self._memory = QSettings(str(library.home() / "panel.ini"), QSettings.Format.IniFormat)
        self.summary = label(INTRO, wrap=True)
        self.verdict, self.trouble, self.where = Banner(), Banner(), label(wrap=True, faint=True)
        self.design, self.people = TextTable("Design"), TextTable("Participants")
        self.people.fill([wording.PARTICIPANT])
        self.people.cellClicked.connect(self._pick)
        design = group("Design", self.summary, self.verdict, self.design)
        self.repair, self.repaired = button("Repair the logs", self._repair), Banner()
        self.repair.setToolTip("Rebuild them from what can be verified. The old files are kept.")
        self.repair.hide()
        trouble = row((self.trouble, 1), self.repair)
        people = group("Participants", self.where, trouble, self.repaired, self.people)
        stack(self, (design, 1), (people, 1), margins=STYLED)
        session.link_changed.connect(self.check)
        session.profile_changed.connect(self.check)

    def choose_protocol(self, source: str | Path) -> None:
        """Load a protocol, with its default folder unless the user has chosen one."""
        held = self.folder.path if self.folder and self._given else None

        def read() -> tuple[ChosenProtocol, StudyFolder]:
            protocol = Protocol.load(source)
            folder = StudyFolder.read(
                held or library.home() / "studies" / library.slug(protocol.name)
            )
            return ChosenProtocol(protocol, str(source), *forecast(protocol)), folder

        self._session.compute(read, lambda both: self._take(*both, bool(held)), key="study")

    def choose_folder(self, path: Path, *, given: bool = True) -> None:
        """Use this folder, and the protocol of any study that it holds."""
        path, plan = path.absolute(), self.plan

        def read() -> tuple[ChosenProtocol | None, StudyFolder]:
            folder = StudyFolder.read(path)
            if (own := folder.protocol) and (plan is None or _differ(own, plan.protocol)):
                return ChosenProtocol(own, "", *forecast(own)), folder
            return plan, folder

        self._session.compute(read, lambda both: self._take(*both, given), key="study")

    def remember(self) -> None:
        """Store the folder's path now, so that the panel reopens it after a crash."""
        if self.folder:
            self._memory.setValue("study", str(self.folder.path))
            self._memory.sync()

    def refresh(self) -> None:
        def listed(folder: StudyFolder) -> None:
            if self.folder and self.folder.path == folder.path:
                self._list(folder)

        if self.folder:
            self._session.compute(
                partial(StudyFolder.read, self.folder.path), listed, key="participants"
            )
        elif not self.plan and (last := str(self._memory.value("study", ""))):
            self.choose_folder(Path(last), given=False)

    def check(self) -> None:
        def judged(verdict: tuple[str, Tone]) -> None:
            if plan is self.plan:
                self._judge(*verdict)

        if (plan := self.plan) is None or (self._session.job and self._session.status):
            return
        if self._session.link == "connected":
            study = self.folder.path if self.folder else None
            self._session.do(partial(_verdict, plan.protocol, study), judged, key="protocol")
        else:
            self._judge("With no service, the stimuli cannot be checked.", "plain")

    def _judge(self, text: str, tone: Tone) -> None:
        self.renderable = tone in ("good", "warning")
        self.verdict.say(text, tone)
        self.changed.emit()

    def _take(self, plan: ChosenProtocol | None, folder: StudyFolder, given: bool) -> None:
        self.plan, self._given, self.renderable = plan, given, False
        if plan:
            about = wording.summary(plan.protocol, plan.trials, plan.seconds)
            self.summary.setText(f"{plan.protocol.name}\n{about}")
            self.design.fill(wording.design(plan.protocol))
            self.verdict.say("Checking every stimulus on the device…")
        self._list(folder)
        self.check()

    def _list(self, folder: StudyFolder) -> None:
        if self.folder and self.folder.path != folder.path:
            self.repaired.say("")
        self.folder = folder
        warnings = [each for person in folder.participants for each in person.warnings]
        self.repair.setVisible(bool(folder.damage or warnings))
        self.clashes = bool(self.plan and _differ(folder.protocol, self.plan.protocol))
        clash = (
            "Those in this folder had another protocol, or other textures. Choose a new folder, "
            "or choose this one again to go on with theirs."
        )
        problems = [clash] * self.clashes + [worded(each) for each in folder.damage]
        self.trouble.say(
            "\n".join(problems or folder.cautions), "danger" if problems else "warning"
        )
        self.where.setText(f"In {folder.path}")
        self.people.fill([wording.PARTICIPANT, *map(wording.participant, folder.participants)])
        self.changed.emit()

    def _repair(self) -> None:
        def said(text: str, tone: Tone) -> None:
            self.repaired.say(text, tone)
            self.refresh()

        if folder := self.folder:
            self._session.compute(
                lambda: experiments.repair.repair(folder.path),
                lambda done: said("\n".join(done) or "No log needs repair.", "plain"),
                lambda error: said(worded(error), "danger"),
            )

    def _pick(self, row: int) -> None:
        if self.folder:
            self.picked.emit(self.folder.participants[row].header.participant)


def _differ(held: Protocol | None, chosen: Protocol) -> bool:
    return held is not None and held.plain() != chosen.plain()


def _verdict(protocol: Protocol, study: Path | None, client: Client) -> tuple[str, Tone]:
    try:
        warnings = check_for_study(protocol, client, study).warnings
    except InputError as error:
        return worded(error, units=SI), "danger"
    text = f"{client.profile.name} can render every stimulus."
    if warnings:
        text += f" The protocol accepts {len(warnings)} warning(s), such as: {warnings[0]}"
    return text, "warning" if warnings else "good"
