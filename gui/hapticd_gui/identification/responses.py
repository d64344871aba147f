"""The run that was measured, any file that was opened, and their files."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6 import QtWidgets as W

from hapticd.errors import InputError
from hapticd_calibration.results import Analysis
from hapticd_gui import dialogs
from hapticd_gui.identification.analysis import AnalysisView
from hapticd_gui.session import Session
from hapticd_gui.widgets import Notice, button, row

if TYPE_CHECKING:
    from hapticd_calibration.shaking import ResponseResult

KINDS = "Runs and tables (*.npz *.csv *.tsv *.txt *.mat);;All files (*)"
EMPTY = "Measure the response, open a saved run, or drop a file here."


class Responses(W.QWidget):
    def __init__(self, session: Session, ask_for_file: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self.run: ResponseResult | None = None
        self._on_disk: ResponseResult | None = None
        self._opened: list[Analysis] = []
        self._file = ""
        self._listed: list[Analysis] = []
        self.choice, self.notice, self.view = W.QComboBox(), Notice(), AnalysisView()
        self.choice.setAccessibleName("Analysis")
        self.choice.setSizePolicy(W.QSizePolicy.Policy.Ignored, W.QSizePolicy.Policy.Fixed)
        self.choice.currentIndexChanged.connect(self._present)
        self._save = button("&Save the run…", self.save)
        self._report = button("Write a repor&t…", self._ask_for_report)
        buttons = row(button("&Open…", ask_for_file), self._save, self._report)
        top = W.QHBoxLayout()
        top.addWidget(self.choice, 1)
        top.addWidget(buttons)
        layout = W.QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addLayout(top)
        layout.addWidget(self.notice)
        layout.addWidget(self.view, 1)
        self._list(None)

    @property
    def unsaved(self) -> bool:
        return self.run is not None and self.run is not self._on_disk

    def measured(self, run: "ResponseResult | None", axis: str) -> None:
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

    def _present(self, *_: object) -> None:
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

    def save(self, then: Callable[[], object] | None = None) -> None:
        if (run := self.run) is None:
            return

        def write(path: Path) -> Path:
            from hapticd_calibration.storage import save_records

            save_records(run.records(), path, overwrite=True)
            return path

        def written(path: Path) -> None:
            self._on_disk = run
            self._session.log(f"Saved the run {path}")
            if then:
                then()

        def chosen(path: Path) -> None:
            self._session.compute(partial(write, path), written)

        dialogs.save_file(self, "Save the run", Path("run.npz"), "Runs (*.npz)", chosen)

    def _ask_for_report(self) -> None:
        """Of the run or of the file, whichever is shown."""
        measured = list(self.run.analyses if self.run else ())
        analyses = measured if self.choice.currentIndex() < len(measured) else self._opened

        def chosen(folder: Path) -> None:
            self._session.compute(
                partial(_write_report, folder, analyses),
                lambda page: self._session.log(f"Wrote {page}"),
            )

        dialogs.save_file(self, "Name the report's folder", Path("report"), "Folder (*)", chosen)


def _write_report(folder: Path, analyses: list[Analysis]) -> Path:
    from hapticd_calibration.report import write_analysis_report

    return write_analysis_report(folder, analyses, overwrite=True)


def _in_fields(text: str) -> str:
    return re.sub(r"--rate\b( HZ)?", "the File's rate", text)


def analyse_file(path: Path, how: dict[str, Any], given: dict[Any, float]) -> list[Analysis]:
    """`how` names a table's columns and rate. A saved run has its own."""
    from hapticd_calibration.analysis import analyze
    from hapticd_calibration.reading import read_records

    if path.suffix.lower() == ".npz":
        how = {}
    elif not how.keys() >= {"input", "output"}:
        raise InputError(
            f"{path} is not a saved run. Give its Input column and Output column, under Other "
            "files, and open it again."
        )
    try:
        records, warnings = read_records(path, **how)
    except InputError as error:
        raise InputError(_in_fields(str(error))) from None
    warnings = tuple(map(_in_fields, warnings))
    analyses, failures = [], []
    for record in records:
        try:
            analyses.append(analyze(record, given=given or None))
        except InputError as error:
            cause = str(error).removeprefix(f"{record.source}: ")
            failures.append(f"{path}{f', axis {record.axis}' * bool(record.axis)}: {cause}")
    if not analyses:
        raise InputError(" ".join(failures))
    return [each.replace(warnings=(*warnings, *failures, *each.warnings)) for each in analyses]
