"""The user's own limits, which hold again after every connection."""

from collections.abc import Iterable
from functools import partial

from PySide6 import QtWidgets as W

from hapticd import Client
from hapticd_gui.forms import Form, Number
from hapticd_gui.session import PanelSession
from hapticd_gui.strip import NONE
from hapticd_gui.widgets import Banner, button, label, stack

_limit = partial(Number, low=0.01, high=100, step=0.1, decimals=2, unit="N")
FIELDS = (
    _limit("peak_force", "Peak force", tip="A longer force is shortened."),
    _limit(
        "continuous_force",
        "Continuous force",
        tip="What the force is held to once the motors are hot.",
    ),
    _limit(
        "slew",
        "Slew",
        tip="How fast the force may change.",
        low=1,
        high=100_000,
        step=100,
        decimals=0,
        unit="N/s",
    ),
    _limit("speed", "Speed", tip="Any faster is a fault, while force is on.", high=10, unit="m/s"),
)


class LimitsEditor(W.QWidget):
    def __init__(self, session: PanelSession) -> None:
        super().__init__()
        self._session = session
        self._owed: set[str] = set()  # left to a bridge, which may have ended before applying them
        self.form, self.notice = Form(*FIELDS), Banner()
        self.in_force = label(wrap=True, faint=True)
        self._apply = button("&Apply the limits", self.apply)
        stack(self, self.form, self.in_force, self.notice, self._apply)
        self.form.changed.connect(lambda _: self.notice.say("Not applied yet.", "warning"))
        self.form.loaded.connect(self._restore)
        session.link_changed.connect(self._restore)
        session.status_changed.connect(self._refresh)
        self._refresh()

    def apply(self) -> None:
        """Send the limits. One above the device's own is lowered to it, not refused."""
        before, self._session.caps = self._session.caps, self.form.values()
        self._send(before)

    def _send(self, before: Iterable[str]) -> None:
        """One that has since been cleared goes back to the device's."""
        wanted = self._session.caps
        if (profile := self._session.profile) is None:
            return
        lower = self._session.allowed(profile, wanted)
        over = [self.form.fields[key].label.lower() for key in wanted if wanted[key] > lower[key]]
        text = f"A limit can only be lowered, so the device's own holds for {', '.join(over)}."

        def applied(_: object) -> None:
            self.notice.say(text if over else "", "warning")
            said = ", ".join(f"{key} = {value:g}" for key, value in lower.items())
            self._session.log(f"Limits: {said}" if said else "Limits: the device's own")

        def send(client: Client) -> None:
            holder = self._session.clients.get(client.status().controller, client)
            holder.limit(device=None, **changed)

        self.notice.say("Not applied yet.", "warning")
        changed = self._session.allowed(profile, {*wanted, *before, *self._owed})
        if self._session.bridged:
            self._owed = set(changed)
            applied(None)
        else:
            self._owed = set()
            self._session.do(send, applied, key="limits")

    def _restore(self) -> None:
        self.notice.say("")
        if self.form.values() or self._session.caps:
            self.apply()

    def _refresh(self) -> None:
        profile, status = self._session.profile, self._session.status
        self._apply.setEnabled(self._session.ready)
        if self._owed and status and not (self._session.bridged or status.controller):
            self._send(())
        in_force = []
        for field in FIELDS:
            own = None
            if profile and status:
                unit = field.unit.replace("N", status.force_unit)
                own = getattr(profile.limits, field.key)
                own = own if unit == field.unit else f"{own:.3g} {unit}"
                in_force.append(f"{getattr(status.limits, field.key):.4g} {unit}")
            self.form.in_use(field.key, own)
        self.in_force.setText(f"In force: {', '.join(in_force) or NONE}")
