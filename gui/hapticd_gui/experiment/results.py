"""Piloting, analysing and exporting. The library does each, off the window's thread."""

import hashlib
import json
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6 import QtWidgets as W
from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices

from hapticd.errors import HapticError
from hapticd.experiments import Protocol, pilot, read_study
from hapticd.progress import Progress
from hapticd.scene import library
from hapticd_gui import dialogs
from hapticd_gui.experiment.findings import Findings, drawn
from hapticd_gui.session import Session
from hapticd_gui.theme import Tone
from hapticd_gui.widgets import Notice, button

if TYPE_CHECKING:
    from hapticd.experiments.analysis import Analysis

Said = tuple[str, Tone]


class Results(W.QWidget):
    changed = Signal()  # `busy`

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.busy, self._cancel = session, False, threading.Event()
        self._shown: tuple[Analysis, Path] | None = None
        self.notice, self.about, self.findings = Notice(), Notice(), Findings()
        self.notice.say("Press Analyse for the study's results, or Pilot for simulated ones.")
        self.report = button("Open the repor&t", self._ask_for_report)
        heading, layout = W.QHBoxLayout(), W.QVBoxLayout(self)
        heading.addWidget(self.about, 1)
        heading.addWidget(self.report)
        layout.addWidget(self.notice)
        layout.addLayout(heading)
        layout.addWidget(self.findings, 1)
        layout.addStretch()
        self.findings.hide()
        self.report.hide()
        session.cancelled.connect(self._cancel.set)

    def _work(self, title: str, work: Callable[[Progress], Said]) -> None:
        post = self._session.post

        def progress(stage: str, fraction: float | None) -> None:
            if self._cancel.is_set():
                raise HapticError(f"{title} was cancelled.")
            post(partial(self.notice.say, f"{stage}: {fraction or 0:.0%}. Esc cancels."))

        def attempt() -> None:
            said: Said = (f"{title} failed.", "danger")
            try:
                said = work(progress)
            except HapticError as error:
                said = (str(error), "danger")
            finally:
                post(partial(self._rest, said, busy=False))

        if self.busy or self._session.job:  # a dialog may have been left open
            self._session.report(HapticError(f"{title} must wait for the work in hand to end."))
            return
        self._cancel.clear()
        self._rest((f"{title}…", "plain"), busy=True)
        self._session.compute(attempt)

    def _rest(self, said: Said, *, busy: bool) -> None:
        self.busy = busy
        self.notice.say(*said)
        self.changed.emit()

    # Analysing

    def pilot(self, protocol: Protocol, observers: int) -> None:
        """Its folder is named for all that settles it, so it never meets another's data."""
        digest = hashlib.sha256(json.dumps([protocol.plain(), observers]).encode()).hexdigest()
        folder = library.home() / "pilots" / f"{library.slug(protocol.name)}-{digest[:8]}"

        def work(progress: Progress) -> Said:
            pilot(protocol, folder, observers=observers, progress=progress)
            return self._analyse(folder, progress)

        self._work("The pilot", work)

    def analyse(self, study: Path) -> None:
        self._work("The analysis", partial(self._analyse, study))

    def _analyse(self, study: Path, progress: Progress) -> Said:
        from hapticd.experiments.analysis import analyze

        analysis = analyze(read_study(study), progress=progress)
        progress("Drawing", 1.0)
        parts = drawn(analysis)

        def show() -> None:
            self._shown = analysis, study
            text = " ".join([f"{analysis.title}, from {study.name}.", *analysis.notices])
            self.about.say(text, "warning" if analysis.notices else "plain")
            self.findings.take(parts)
            self.findings.show()
            self.report.show()

        self._session.post(show)
        return "", "plain"

    def _ask_for_report(self) -> None:
        if self._shown is None:
            return
        analysis, folder = self._shown[0], self._shown[1] / "report"
        write = partial(self._work, "The report", partial(self._report, analysis, folder))
        if folder.exists():
            dialogs.ask(self, f"{folder} holds an earlier report.", {"Replace": write})
        else:
            write()

    def _report(self, analysis: "Analysis", folder: Path, progress: Progress) -> Said:
        from hapticd.reports.experiments import write_study

        page = write_study(analysis, folder, overwrite=True)
        self._session.post(partial(QDesktopServices.openUrl, QUrl.fromLocalFile(page)))
        return f"Wrote {page}. If no browser opens, open that file.", "good"

    # Exporting

    def export(self, study: Path, *, bids: bool) -> None:
        def chosen(path: Path) -> None:
            self._work("The export", partial(_export, study, path, bids))

        if bids:
            suggested = study.parent / f"{library.slug(study.name)}-bids"
            dialogs.save_file(self, "Name the dataset's folder", suggested, "Folder (*)", chosen)
        else:
            dialogs.save_file(self, "Export", study / "trials.csv", "Tables (*.csv)", chosen)


def _export(study: Path, path: Path, bids: bool, progress: Progress) -> Said:
    """The dialog has asked before anything is replaced."""
    from hapticd.experiments import tidy
    from hapticd.experiments.bids import write_bids

    people = read_study(study)
    warnings = tidy.omissions(people)
    if bids:
        warnings += write_bids(people, path, overwrite=True, progress=progress)
    else:
        tidy.write_csv(people, path, overwrite=True)
    return "\n".join([f"Wrote {path}.", *warnings]), "warning" if warnings else "good"
