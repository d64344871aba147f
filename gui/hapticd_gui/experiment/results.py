"""Piloting, analysing and exporting. The library does each, off the window's thread."""

import hashlib
import json
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6 import QtWidgets as W
from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices

from hapticd import HapticError, experiments
from hapticd.base import Progress, library
from hapticd_gui import dialogs
from hapticd_gui.experiment.findings import AnalysisPages, drawn
from hapticd_gui.session import PanelSession
from hapticd_gui.theme import Tone
from hapticd_gui.widgets import STYLED, Banner, button, row, stack
from hapticd_gui.wording import worded

Said = tuple[str, Tone]


class Results(W.QWidget):
    changed = Signal()  # `busy`

    def __init__(self, session: PanelSession) -> None:
        super().__init__()
        self._session, self.busy, self._cancel = session, False, threading.Event()
        self.share = False  # what is written may be read by other accounts
        self._shown: tuple[experiments.Analysis, Path] | None = None
        self.notice, self.about, self.findings = Banner(), Banner(), AnalysisPages()
        self.notice.say("Press Analyse for the study's results, or Pilot for simulated ones.")
        self.report = button("Open the repor&t", self._ask_for_report)
        top = row((self.about, 1), self.report)
        stack(self, self.notice, top, (self.findings, 1), None, margins=STYLED)
        self.findings.hide()
        self.report.hide()
        session.cancelled.connect(self._cancel.set)

    def _work(self, title: str, work: Callable[[Progress], Said]) -> None:
        def progress(stage: str, fraction: float | None) -> None:
            if self._cancel.is_set():
                raise HapticError(f"{title} was cancelled.")
            self._session.post(self.notice.say, f"{stage}: {fraction or 0:.0%}. Esc cancels.")

        def failed(error: Exception) -> None:
            self._rest((worded(error), "danger"))

        if self.busy or self._session.job:  # a dialog may have been left open
            self._session.report(HapticError(f"{title} must wait for the work in hand to end."))
            return
        self._cancel.clear()
        self._rest((f"{title}…", "plain"), busy=True)
        self._session.compute(partial(work, progress), self._rest, failed)

    def _rest(self, said: Said, *, busy: bool = False) -> None:
        self.busy = busy
        self.notice.say(*said)
        self.changed.emit()

    # Analysing

    def pilot(self, protocol: experiments.Protocol, observers: int) -> None:
        """Run a pilot in a folder named by a digest of its settings, so pilots never mix."""
        digest = hashlib.sha256(json.dumps([protocol.plain(), observers]).encode()).hexdigest()
        folder = library.home() / "pilots" / f"{library.slug(protocol.name)}-{digest[:8]}"

        def work(progress: Progress) -> Said:
            experiments.pilot(
                protocol, folder, observers=observers, share=self.share, progress=progress
            )
            return self._analyse(folder, progress)

        self._work("The pilot", work)

    def analyse(self, study: Path) -> None:
        self._work("The analysis", partial(self._analyse, study))

    def _analyse(self, study: Path, progress: Progress) -> Said:
        analysis = experiments.analyze(experiments.read_study(study), progress=progress)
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

    def _report(self, analysis: "experiments.Analysis", folder: Path, progress: Progress) -> Said:
        page = experiments.write_study(analysis, folder, overwrite=True, share=self.share)
        self._session.post(QDesktopServices.openUrl, QUrl.fromLocalFile(page))
        return f"Wrote {page}. If no browser opens, open that file.", "good"

    # Exporting

    def export(self, study: Path, *, bids: bool) -> None:
        def chosen(path: Path) -> None:
            self._work("The export", partial(_export, study, path, bids, self.share))

        if bids:
            suggested = study.parent / f"{library.slug(study.name)}-bids"
            dialogs.save_file(self, "Name the dataset's folder", suggested, "Folder (*)", chosen)
        else:
            dialogs.save_file(self, "Export", study / "trials.csv", "Tables (*.csv)", chosen)


def _export(study: Path, path: Path, bids: bool, share: bool, progress: Progress) -> Said:
    """The dialog has asked before anything is replaced."""
    people, targets = experiments.read_study(study), (None, path) if bids else (path, None)
    warnings = experiments.export_study(
        people, *targets, overwrite=True, share=share, progress=progress
    )
    return "\n".join([f"Wrote {path}.", *warnings]), "warning" if warnings else "good"
