"""The signal as it would be played."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6 import QtWidgets as W
from PySide6.QtGui import QShowEvent

from hapticd.errors import HapticError
from hapticd.scene.model import explained
from hapticd.scene.profile import Profile
from hapticd_gui import dialogs
from hapticd_gui.forms import Form
from hapticd_gui.identification import fields
from hapticd_gui.plot import Plot
from hapticd_gui.session import Session
from hapticd_gui.widgets import Notice, button, label, row

if TYPE_CHECKING:
    from hapticd_calibration.preview import Preview

KINDS = "Table (*.csv);;MATLAB (*.mat);;Sound (*.wav)"


class Design(W.QWidget):
    def __init__(self, session: Session, forms: dict[str, Form]) -> None:
        super().__init__()
        self._session, self._forms = session, forms
        self.preview: Preview | None = None
        self._stale, self._working = True, False
        self.summary, self.problem = label(wrap=True), Notice()
        self.summary.setSizePolicy(W.QSizePolicy.Policy.Expanding, W.QSizePolicy.Policy.Preferred)
        self.time = Plot("One period", "Time (s)", "Force (N)", legend=False)
        self.spectrum = Plot("Its spectrum", "Frequency (Hz)", "Amplitude (mN)", legend=False)
        self._export = button("&Export the signal…", self._ask)
        self._export.setEnabled(False)
        layout = W.QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(row(self.summary, self._export))
        layout.addWidget(self.problem)
        layout.addWidget(self.time, 1)
        layout.addWidget(self.spectrum, 1)
        for form in (forms["multisine"], forms["shaking"]):
            form.changed.connect(self._outdated)
            form.loaded.connect(self._outdated)
        session.profile_changed.connect(self._outdated)

    def showEvent(self, event: QShowEvent) -> None:
        self._outdated()  # the limits may have changed

    def _outdated(self, *_: object) -> None:
        self._stale = True
        self._export.setEnabled(False)
        if self._working or not self.isVisible():
            return
        self._stale = False
        profile, status = self._session.profile, self._session.status
        if profile and status:
            profile = profile.replace(limits=status.limits)
        try:
            params = fields.response(self._forms)
        except HapticError as error:
            self._show(str(error))
        else:
            self._working = True
            self.summary.setText(self.summary.text() or "Designing the signal…")
            self._session.compute(partial(_designed, params, profile), self._show)

    def _show(self, found: "Preview | str") -> None:
        self._working = False
        if self._stale:
            self._outdated()
            return
        if isinstance(found, str):
            self.preview = None
            self.problem.say(found, "warning")
            for part in (self.summary, self.time, self.spectrum):
                part.clear()
            return
        self.preview = found
        self.problem.say("")
        self._export.setEnabled(True)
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
        if self.preview:
            write = partial(self._write, self.preview)
            dialogs.save_file(self, "Export the signal", Path("multisine.csv"), KINDS, write)

    def _write(self, found: "Preview", path: Path) -> None:
        def write() -> None:
            from hapticd_calibration.export import export_signal

            export_signal(found.signal, found.period, found.rate, found.periods, path, True)

        said = f"Wrote {found.periods} periods to {path}"
        self._session.compute(write, lambda _: self._session.log(said))


def _designed(params: dict[str, Any], profile: Profile | None) -> "Preview | str":
    """Or what is wrong with it."""
    from hapticd_calibration.preview import preview
    from hapticd_calibration.shaking import ResponseConditions

    try:
        with explained("The signal"):
            return preview(ResponseConditions.model_validate(params), profile)
    except HapticError as error:
        return str(error)
