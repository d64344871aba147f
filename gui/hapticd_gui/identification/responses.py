"""Lists the analyses of the measured run and of an opened file, and saves or reports them."""

from pathlib import Path
from typing import Any

from PySide6 import QtWidgets as W

import hapticd_calibration as calibration
from hapticd import InputError
from hapticd_calibration import Analysis
from hapticd_gui import dialogs
from hapticd_gui.forms import parsed
from hapticd_gui.identification.analysis import AnalysisView
from hapticd_gui.identification.fields import FIELDS
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import UNDER_TABS, Act, Banner, button, chooser, row, stack
from hapticd_gui.wording import worded

KINDS = f"All files (*);;Runs (*.npz);;{dialogs.TABLES}"
EMPTY = "Measure the response, open a saved run, or drop a file here."


class Responses(W.QWidget):
    def __init__(self, session: PanelSession, ask_for_file: Act) -> None:
        super().__init__()
        self._session = session
        self.run: calibration.ResponseResult | None = None
        self._on_disk: calibration.ResponseResult | None = None
        self._opened: list[Analysis] = []
        self._file = ""
        self._listed: list[Analysis] = []
        self.choice = chooser("Analysis", self._present)
        self.notice, self.view = Banner(), AnalysisView()
        self.choice.setSizePolicy(W.QSizePolicy.Policy.Ignored, W.QSizePolicy.Policy.Fixed)
        self._save = button("&Save the run…", self.save)
        self._report = button("Write a repor&t…", self._ask_for_report)
        top = row((self.choice, 1), button("&Open…", ask_for_file), self._save, self._report)
        stack(self, top, self.notice, (self.view, 1), margins=UNDER_TABS)
        self._list(None)

    @property
    def unsaved(self) -> bool:
        return self.run is not None and self.run is not self._on_disk

    def measured(self, run: "calibration.ResponseResult | None", axis: str) -> None:
        self.run = run
        analyses = run.analyses if run else ()
        self._list(next((each for each in analyses if each.axis == axis), None))

    def opened(self, path: Path, analyses: list[Analysis]) -> None:
        """It is listed after the measured run, which stays."""
        self._opened, self._file = analyses, path.name
        self._list(analyses[0])

    def _list(self, chosen: Analysis | None) -> None:
        measured = self.run.analyses if self.run else ()
        self._listed = [*measured, *self._opened]
        self.choice.clear()
        for index, each in enumerate(self._listed):
            origin = f"Measured on {each.source}" if index < len(measured) else self._file
            marks = " (simulated)" * each.simulated + " (spoiled)" * bool(each.spoiled)
            self.choice.addItem(origin + f", axis {each.axis}" * bool(each.axis) + marks)
            if each is chosen:
                self.choice.setCurrentIndex(index)
        self.choice.setEnabled(bool(self._listed))
        self._report.setEnabled(bool(self._listed))
        self._save.setEnabled(self.run is not None)
        self._present()

    def _present(self) -> None:
        index = self.choice.currentIndex()
        analysis = self._listed[index] if index >= 0 else None
        self.view.present(analysis)
        failures = self.run.failures if self.run else {}
        remarks = [f"Measured axis {axis}: {why}" for axis, why in failures.items()]
        if analysis:
            remarks += [*(f"Spoiled: {why}" for why in analysis.spoiled), *analysis.warnings]
        if remarks:
            self.notice.say("\n".join(remarks), "warning")
        else:
            self.notice.say("" if analysis else EMPTY)

    def save(self, then: Act | None = None) -> None:
        if (run := self.run) is None:
            return

        def written() -> None:
            self._on_disk = run

        write = self._session.saver(run.save, "Saved the run", written, then)
        dialogs.save_file(self, "Save the run", Path("run.npz"), "Runs (*.npz)", write)

    def _ask_for_report(self) -> None:
        """Ask where to write a report of the run or the file, whichever is shown."""
        measured = list(self.run.analyses if self.run else ())
        analyses = measured if self.choice.currentIndex() < len(measured) else self._opened

        def chosen(folder: Path) -> None:
            self._session.compute(
                lambda: calibration.write_analysis_report(folder, analyses, overwrite=True),
                lambda page: self._session.log(f"Wrote {page}"),
            )

        dialogs.save_file(self, "Name the report's folder", Path("report"), "Folder (*)", chosen)


def analyse_file(path: Path, options: dict[str, Any], given: dict[Any, float]) -> list[Analysis]:
    """`options` say how to read a table. A saved run has its own."""
    saved = path.suffix.lower() == ".npz"
    how = {} if saved else parsed(options)
    if not saved and not how.keys() >= {"input", "output"}:
        raise InputError(
            f"{path} is not a saved run. Give its Input column and Output column, under Other "
            "files, and open it again."
        )
    labels = {field.key: field.label for field in FIELDS["response_file"]}
    try:
        analyses, warnings, failures = calibration.analyze_file(path, given, **how)
    except InputError as error:
        raise InputError(worded(error, labels)) from None
    problems = [worded(each, labels) for each in failures]
    if not analyses:
        raise InputError(" ".join(problems))
    return [each.replace(warnings=(*warnings, *problems, *each.warnings)) for each in analyses]
