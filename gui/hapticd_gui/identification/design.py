"""Previews and exports the multisine that a measurement would play."""

from pathlib import Path

import numpy as np
from PySide6 import QtWidgets as W
from PySide6.QtGui import QShowEvent

import hapticd_calibration as calibration
from hapticd_gui import dialogs
from hapticd_gui.background import Newest
from hapticd_gui.forms import Form, values_of
from hapticd_gui.identification import fields
from hapticd_gui.plot import Plot
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import UNDER_TABS, Banner, button, label, row, stack
from hapticd_gui.wording import worded

KINDS = "Table (*.csv);;MATLAB (*.mat);;Sound (*.wav)"


class Design(W.QWidget):
    def __init__(self, session: PanelSession, forms: dict[str, Form]) -> None:
        super().__init__()
        self._session, self._forms = session, forms
        self.preview: calibration.Preview | None = None
        self._designing = Newest(session, key="design")
        self.summary, self.problem = label(wrap=True), Banner()
        self.time = Plot("One period", "Time (s)", "Force (N)", legend=False)
        self.spectrum = Plot("Its spectrum", "Frequency (Hz)", "Amplitude (mN)", legend=False)
        self._export = button("&Export the signal…", self._ask)
        self._export.setEnabled(False)
        top = row((self.summary, 1), self._export)
        stack(self, top, self.problem, (self.time, 1), (self.spectrum, 1), margins=UNDER_TABS)
        for form in (forms["multisine"], forms["shaking"]):
            form.updated.connect(self._outdated)
        session.profile_changed.connect(self._outdated)

    def showEvent(self, event: QShowEvent) -> None:
        self._outdated()  # the limits may have changed

    def _outdated(self) -> None:
        self._designing.abandon()
        self._export.setEnabled(False)
        if not (tab := self.parentWidget()) or not tab.isVisible():  # the fields show its values
            return
        profile, status = self._session.profile, self._session.status
        if profile and status:
            profile = profile.replace(limits=status.limits)
        values = values_of(self._forms)

        def design() -> "calibration.Preview":
            return calibration.preview_signal(fields.response(values), profile)

        self.summary.setText(self.summary.text() or "Designing the signal…")
        self._designing.compute(design, self._show, self._refuse)

    def _refuse(self, error: Exception) -> None:
        self.preview = None
        self.problem.say(worded(error), "warning")
        for part in (self.summary, self.time, self.spectrum):
            part.clear()

    def _show(self, found: "calibration.Preview") -> None:
        self.preview = found
        self.problem.say("")
        self._export.setEnabled(True)
        top = found.signal.band[1] if found.signal.band else found.rate / 2
        for key, value in {"rate": found.rate, "high": top, "peak": found.signal.peak or 1}.items():
            self._forms["multisine"].in_use(key, value)
        self.summary.setText(
            f"{found.lines:,} lines at {found.rate:,.0f} Hz, with a peak of "
            f"{found.signal.peak or 1:g} N and a crest factor of {found.crest_factor:.2f}. "
            f"A run takes {found.seconds:.1f} s an axis."
        )
        times = np.arange(len(found.period)) / found.rate
        self.time.draw("Force", times, found.period, style="live")
        self.spectrum.draw("Force", found.hertz, 1e3 * found.amplitudes, style="live")
        self.spectrum.item.setYRange(0, 1.1e3 * found.amplitudes.max(), padding=0.02)

    def _ask(self) -> None:
        if found := self.preview:
            write = self._session.saver(found.export, f"Wrote {found.periods} periods to")
            dialogs.save_file(self, "Export the signal", Path("multisine.csv"), KINDS, write)
