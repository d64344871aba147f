"""What has been measured, beside the device's saved profile."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6 import QtWidgets as W

from hapticd.scene.calibration import Calibration
from hapticd.status import Calibrated
from hapticd_calibration import comparison
from hapticd_gui import dialogs
from hapticd_gui.connection import LOOPBACK
from hapticd_gui.session import Session
from hapticd_gui.widgets import Notice, Table, button, label, row

Then = Callable[[], object] | None


class ProfileView(W.QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.new: Calibration | None = None  # measured, and not yet saved
        self._saved: Calibration | None = None
        self._warnings: list[str] = []
        self.state, self.notice, self.table = label(wrap=True), Notice(), Table("Profile")
        self.state.setSizePolicy(W.QSizePolicy.Policy.Expanding, W.QSizePolicy.Policy.Preferred)
        self._save = button("Save the &profile", self.save)
        self._save.setToolTip("As a new dated file, used from now on. No earlier one is replaced.")
        layout = W.QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(row(self.state, self._save))
        layout.addWidget(self.notice)
        layout.addWidget(self.table, 1)
        session.profile_changed.connect(self._read)
        session.link_changed.connect(self._enable)
        session.job_changed.connect(self._enable)
        self._refresh()

    def add(self, measured: Calibration, warnings: Sequence[str] = (), shaken: str = "") -> None:
        """An axis that was `shaken` again loses its earlier response, even if this one failed."""
        if earlier := self.new:
            kept = {axis: each for axis, each in earlier.response.items() if axis != shaken}
            earlier = earlier.replace(response=kept)
        self.new = _unless_empty(measured.after(earlier))
        self._warnings += warnings
        self._refresh()

    def forget(self) -> None:
        self.new, self._warnings = None, []
        self._refresh()

    def save(self, then: Then = None) -> None:
        if (new := self.new) is None:
            return
        sound = {axis: each for axis, each in new.response.items() if not each.spoiled}
        if not (spoiled := sorted(new.response.keys() - sound.keys())):
            self._calibrate(new, then)
            return
        choices = {"Save it anyway": partial(self._calibrate, new, then)}
        if rest := _unless_empty(new.replace(response=sound)):
            choices["Save the rest"] = partial(self._calibrate, rest, then)
        text = f"The run along {', '.join(spoiled)} was spoiled, so its figures may be wrong."
        dialogs.ask(self, text, choices)

    def _calibrate(self, measured: Calibration, then: Then) -> None:
        new = self.new

        def saved(done: Calibrated) -> None:
            if self.new is new:
                self.forget()
            self._session.log(f"Saved the profile {done.file}")
            self._session.profile_changed.emit()
            if then:
                then()

        self._session.do(lambda client: client.calibrate(measured, accept_spoiled=True), saved)

    def _read(self) -> None:
        def found(saved: Calibration | None) -> None:
            self._saved = saved
            self._refresh()

        found(None)
        if (profile := self._session.profile) and self._session.target.host in LOOPBACK:
            self._session.compute(partial(Calibration.latest, profile.name), found)

    def _enable(self) -> None:
        self._save.setEnabled(self._session.ready and self.new is not None)

    def _refresh(self) -> None:
        both = {"Saved": self._saved, "New": self.new}
        shown = {name: each for name, each in both.items() if each}
        rows = comparison.rows(*shown.values()) if shown else []
        for place, name in enumerate(shown, 1):
            rows[0][place] = f"{name}: {rows[0][place]}"
        if len(shown) == 2:  # what is new comes first
            rows[1:] = sorted(rows[1:], key=lambda cells: not cells[2])
        self.table.fill(rows)
        remarks = [*self._warnings, *comparison.remarks(*shown.values())]
        self.notice.say("\n".join(dict.fromkeys(remarks)), "warning")
        profile = self._session.profile
        if self.new:
            state = "The new figures are not in use until they are saved."
        elif profile and profile.calibrated:
            state = f"The profile of {profile.calibrated} is in use."
            state += " It is in the service's library." * (self._saved is None)
        else:
            state = "Nothing is measured yet. Measure the response, then friction, then the wall."
        self.state.setText(state)
        self._enable()


def _unless_empty(measured: Calibration) -> Calibration | None:
    return measured if measured.response or measured.friction or measured.wall else None
