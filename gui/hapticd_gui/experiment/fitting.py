"""Fits psychometric curves to a table from anywhere, as `experiment fit` does."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6 import QtWidgets as W
from PySide6.QtGui import QImage

from hapticd import InputError, base, experiments
from hapticd_gui import dialogs
from hapticd_gui.experiment.findings import AnalysisPage, AnalysisPages
from hapticd_gui.forms import Choice, Number, TextField
from hapticd_gui.sampling.fields import PART, UNITS
from hapticd_gui.sampling.reader import FileImporter, Values
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import STYLED, Banner, button, column, label, row, sidebar, stack
from hapticd_gui.wording import worded

# fmt: off
FIELDS = (
    Number("guess_rate", "Guess rate", None,
           "0.5 for a choice of two with a right answer; 0 for a PSE, or for yes and no.",
           low=0, high=0.9, step=0.05, decimals=4, start=0.5, absent="Needed"),
    Number("lapse_rate", "Lapse rate", None, low=0, high=0.25, step=0.01, decimals=3,
           absent="Fitted"),
    Choice("scale", "Scale", "linear", "Of the levels.", options=("linear", "log")),
    TextField("columns", "Columns", tip="The name or number for level, response, n_correct, "
              "n_total, n_incorrect or participant: level=contrast, response=3"),
    TextField("by", "A curve for each", tip="Columns, with commas between them. With the "
              "participants' among them, there are means and tests too."),
    UNITS,
    PART,
)
# fmt: on
LABELS = {field.key: field.label for field in FIELDS} | {"by": "“A curve for each”"}
INTRO = (
    "Open or drop a table of your own: level, n_correct and n_total, or level and correct for "
    "each trial. What PsychoPy, Palamedes and psignifit save is read too."
)
KINDS = "Table (*.csv);;Picture (*.png)"


class Found(NamedTuple):
    table: "experiments.TableFit"
    png: bytes
    pages: list[AnalysisPage]
    warnings: list[str]

    def save(self, path: Path, *, overwrite: bool, share: bool) -> None:
        if path.suffix.lower() == ".png":
            with base.writing(path, overwrite, private=not share) as temporary:
                temporary.write_bytes(self.png)
        else:
            self.table.save(path, overwrite=overwrite, share=share)


class Fitting(W.QWidget):
    def __init__(self, session: PanelSession) -> None:
        super().__init__()
        self._session, self.share = session, False  # what is saved may be read by other accounts
        self.found: Found | None = None
        self.notice, self.findings = Banner(), AnalysisPages()
        self.notes = label(INTRO, wrap=True, faint=True)
        self.reader = FileImporter(session, FIELDS, self.notice, self._fit)
        self.reader.form.labels = LABELS
        self.reader.again.setText("Fit again")
        self.reader.again.setEnabled(False)
        buttons = row(button("Open a table…", self._ask), self.reader.again)
        self._save = button("Save the fit…", self._ask_to_save)
        self._save.setEnabled(False)
        controls = sidebar(buttons, self.reader.form, self.notes, footer=self._save)
        results = column(self.notice, (self.findings, 1), None)
        stack(self, row(controls, (results, 1)), margins=STYLED)
        self.findings.hide()

    def _ask(self) -> None:
        kinds = f"All files (*);;{dialogs.TABLES}"
        dialogs.open_file(self, "Open a table of answers", kinds, self.open)

    def open(self, path: Path) -> None:
        """The fields stay, since one study's tables are alike."""
        self.reader.files = [path]
        self.reader.again.setEnabled(True)
        self._fit()

    def _fit(self) -> None:
        self.findings.hide()
        self._save.setEnabled(False)
        self.notes.setText(INTRO)
        self.reader.read(fit_table, self._show)

    def _show(self, found: Found) -> None:
        self.found = found
        self.notice.say("\n".join(found.warnings), "warning")
        self.notes.setText("\n".join(f"Read {note}" for note in found.table.notes))
        self.findings.take(found.pages)
        self.findings.show()
        self._save.setEnabled(True)

    def _ask_to_save(self) -> None:
        if self.found:
            write = self._session.saver(partial(self.found.save, share=self.share), "Wrote")
            dialogs.save_file(self, "Save the fit", Path("fit.csv"), KINDS, write)


def fit_table(files: Sequence[Path], given: Values) -> Found:
    guess, lapse, log = given.get("guess_rate"), given.get("lapse_rate"), given["scale"] == "log"
    if guess is None:
        raise InputError(
            "Give the Guess rate, and press Fit again: 0.5 for a choice of two with a right "
            "answer; 0 for a PSE, or for yes and no."
        )
    by = [given["by"]] if "by" in given else []
    columns, units, part = given.get("columns", {}), given.get("units", {}), given.get("part")
    table = experiments.fit_table(files[0], guess, lapse, log, columns, by, units=units, part=part)
    fits, warnings = table.fits, [worded(each, LABELS) for each in table.warnings]
    for fit in fits:
        which = "".join(f"{name} {value}: " for name, value in fit.answers.labels.items())
        warnings += [which + each for each in ([fit.error] if fit.error else fit.warnings)]
    png = base.as_png(experiments.psychometric(files[0].name, fits, log))
    return Found(table, png, [*_pages(png, fits, table.person, guess, log)], warnings)


def _pages(
    png: bytes, fits: "Sequence[experiments.Fitted]", person: str | None, guess: float, log: bool
) -> Iterator[AnalysisPage]:
    text = "With 95 % intervals." + " The threshold is the PSE." * (not guess)
    text += " The width is in decades." * log
    yield AnalysisPage("The curves", text, experiments.curve_rows(fits), QImage.fromData(png))
    if person is None:
        return
    yield AnalysisPage("Means over participants", text, experiments.mean_rows(fits, person), None)
    for compared in experiments.effects(fits, person, guess, log):
        for table in experiments.effect_tables(compared, ""):
            yield AnalysisPage(table.title, table.text, table.rows, None)
