"""What has been measured, beside the device's saved profile."""

from collections.abc import Sequence
from functools import partial

from PySide6 import QtWidgets as W

from hapticd import Calibration
from hapticd.runtime import Calibrated
from hapticd_calibration import new_beside_saved
from hapticd_gui import dialogs
from hapticd_gui.connection import LOOPBACK
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import (
    UNDER_TABS,
    Act,
    Banner,
    WholeTable,
    button,
    label,
    row,
    sidebar,
    stack,
)

AXES = "xyz"
ORDER = "Mode Flat Delay Mass Viscous Coulomb Weight Stiffest Softest Rate"  # by their first words


class ProfileView(W.QWidget):
    def __init__(self, session: PanelSession) -> None:
        super().__init__()
        self._session = session
        self.new: Calibration | None = None  # measured, and not yet saved
        self._saved: Calibration | None = None
        self._warnings: list[str] = []
        self._notes: list[str] = []  # which need no action
        self.state, self.notice, self.table = label(wrap=True), Banner(), WholeTable("Profile")
        self.notes = label(wrap=True, faint=True)
        self._save = button("Save the &profile", self.save)
        self._save.setToolTip("As a new dated file, used from now on. No earlier one is replaced.")
        top = row((self.state, 1), self._save)
        stack(self, top, self.notice, (sidebar(self.table, self.notes), 1), margins=UNDER_TABS)
        session.profile_changed.connect(self._read)
        session.link_changed.connect(self._enable)
        session.job_changed.connect(self._enable)
        self._refresh()

    def add(
        self,
        measured: Calibration,
        warnings: Sequence[str] = (),
        notes: Sequence[str] = (),
        shaken: str = "",
    ) -> None:
        """An axis that was `shaken` again loses its earlier response, even if this one failed."""
        if earlier := self.new:
            kept = {axis: each for axis, each in earlier.response.items() if axis != shaken}
            earlier = earlier.replace(response=kept)
        self.new = _unless_empty(measured.after(earlier))
        self._warnings += warnings
        self._notes += notes
        self._refresh()

    def forget(self) -> None:
        self.new, self._warnings, self._notes = None, [], []
        self._refresh()

    def save(self, then: Act | None = None) -> None:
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

    def _calibrate(self, measured: Calibration, then: Act | None) -> None:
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
        rows, remarks = new_beside_saved(self._saved, self.new)
        table, fresh = _by_axis(rows, new=self.new is not None)
        self.table.fill(table)
        for place in fresh:
            if item := self.table.item(*place):
                font = item.font()
                font.setBold(True)
                item.setFont(font)
        self.table.horizontalHeader().setSectionResizeMode(W.QHeaderView.ResizeMode.Stretch)
        merged = self.new.after(self._saved) if self.new else self._saved
        responses = merged.response.items() if merged else ()
        spoiled = [
            f"The run along {axis} was spoiled. Measure it again."
            for axis, each in responses
            if each.spoiled
        ]
        self.notice.say("\n".join(dict.fromkeys([*self._warnings, *spoiled])), "warning")
        origins = map(", at ".join, zip(*(cells[1:3] for cells in rows[:2]), strict=True))
        self.notes.setText("\n".join([*(f"{each}." for each in origins), *self._notes, *remarks]))
        profile = self._session.profile
        if self.new:
            state = "The new figures, in bold, are not in use until they are saved."
        elif profile and profile.calibrated:
            state = f"The profile of {profile.calibrated} is in use."
            state += " It is in the service's library." * (self._saved is None)
        else:
            state = "Nothing is measured yet. Measure the response, then friction, then the wall."
        self.state.setText(state)
        self._enable()


def _by_axis(rows: list[list[str]], *, new: bool) -> tuple[list[list[str]], list[tuple[int, int]]]:
    """`new_beside_saved`'s table with a column for each axis, and the places of new figures."""
    cells: dict[str, dict[str, tuple[str, bool]]] = {}
    for name, *values in rows[2:]:
        axis, figure = name.split(" ", 1) if name[1] == " " else ("z", name)  # the weight
        if figure.endswith("(N/m)"):  # as the fields have it
            figure = figure.replace("N/m", "N/mm")
            values[:2] = (each and f"{float(each) / 1e3:.4g}" for each in values[:2])
        before, now, change = (
            values if values[1:] else ("", *values, "") if new else (*values, "", "")
        )
        text = (
            f"{now}  (was {before}{', ' * bool(change)}{change})"
            if now and before
            else now or before
        )
        cells.setdefault(figure[0].upper() + figure[1:], {})[axis] = text, bool(now)
    order = sorted(cells, key=lambda figure: (ORDER.find(figure.split()[0]), figure))
    table = [[name, *(cells[name].get(axis, ("",))[0] for axis in AXES)] for name in order]
    fresh = [
        (line, 1 + AXES.index(axis))
        for line, name in enumerate(order)
        for axis, (_, measured) in cells[name].items()
        if measured
    ]
    return [["", *AXES], *table] * bool(table), fresh


def _unless_empty(measured: Calibration) -> Calibration | None:
    return measured if measured.response or measured.friction or measured.wall else None
