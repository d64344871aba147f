"""The System tab: the service, its device, and the log."""

from dataclasses import replace

from PySide6 import QtWidgets as W

from hapticd import DeviceError
from hapticd.base import library
from hapticd_gui.connection import LOOPBACK, Hardware, Target
from hapticd_gui.forms import Choice, Form, Number, TextField
from hapticd_gui.quantities import loop_rate
from hapticd_gui.session import PanelSession
from hapticd_gui.system.devices import DeviceList
from hapticd_gui.system.direction import DirectionTest
from hapticd_gui.system.facts import Facts
from hapticd_gui.system.limits import LimitsEditor
from hapticd_gui.system.log import LogView
from hapticd_gui.system.setup import setup_pages
from hapticd_gui.tab import Tab
from hapticd_gui.widgets import (
    UNDER_TABS,
    Banner,
    button,
    column,
    group,
    label,
    sidebar,
    split,
    tabbed,
)

USUAL, NONE = Target(), "None"
FOREIGN = (
    "The panel did not start this service, so it cannot change its device or rate. "
    "Start it again with `hapticd serve --device NAME --rate HZ`."
)


class SystemTab(Tab):
    def __init__(self, session: PanelSession) -> None:
        super().__init__(session)
        self.connection = Form(
            TextField("host", "Host", USUAL.host, "The machine that runs the service."),
            Number(
                "port",
                "Port",
                USUAL.port,
                "If no service answers on this machine, the panel starts one. 0 is any free port.",
                low=0,
                high=65535,
            ),
        )
        self.secret = Form(  # not among the forms, so no configuration holds it
            TextField("token", "Token", "", "For a service that asks for one. It is never saved.")
        )
        self.secret.widgets["token"].setEchoMode(W.QLineEdit.EchoMode.Password)
        self.secret.widgets["token"].setPlaceholderText("None")
        self.device = Form(
            Choice(
                "name",
                "Device to open",
                str(USUAL.device),
                "A name from the list, or DRIVER:WHICH.",
                editable=True,
            ),
            Choice(
                "second",
                "Second device",
                NONE,
                "Another stylus, or the right lever. Two of a kind are as sim:left and sim:right.",
                editable=True,
            ),
            Choice(
                "actuator",
                "Voice coil",
                NONE,
                "On the first device: a calibrated one, sim, or a new WAV file for its signal.",
                editable=True,
            ),
            loop_rate("Rate", tip="Of the servo loop. Auto is the device's usual one."),
        )
        self.devices, self.log, self.facts = DeviceList(session), LogView(session), Facts(session)
        self.limits, self.direction = LimitsEditor(session), DirectionTest(self)
        self.forms = {
            "connection": self.connection,
            "device": self.device,
            "limits": self.limits.form,
        }
        self.notice = Banner()
        self.setup = setup_pages(session, lambda: self._hardware().device, self._play)
        self._connect = button("Co&nnect", self._open_connection)
        self._open = button("&Open the device", self._open_device, primary=True)
        self._asked_for: str | None = None

        controls = sidebar(
            group("Device", self.device, self.notice, self._open),
            group("Lower limits", self.limits),
            group("Service", self.connection, self.secret, self._connect),
            characters=54,
        )
        about = (
            "Checks that each axis runs the right way. Until then a real device has little force."
        )
        directions = column(label(about, wrap=True, faint=True), self.direction, margins=UNDER_TABS)
        self.checks = tabbed({"Directions": sidebar(directions), **self.setup})
        self.checks.setUsesScrollButtons(False)
        checks = group("Checks and setup", self.checks)
        top = split("system-devices", (group("Devices", self.devices), 1), (checks, 1))
        state = split(
            "system-loop", (column(group("Loop", self.facts), None), 1), (group("Log", self.log), 1)
        )
        rest = split("system-state", (top, 2), (state, 1), vertical=True)
        self.fill(split("system", (controls, 0), (rest, 1)))

        self.devices.listed.connect(self._offer)
        self.setup["Voice coil"].running.connect(lambda _: self._offer_coils())
        self._offer([str(USUAL.device)])
        self.devices.chosen.connect(lambda name: self.device.choose("name", name))
        session.link_changed.connect(self._linked)
        session.job_changed.connect(self._enable)
        self.device.updated.connect(self._show_rate)
        self._enable()

    def begin(self, address: tuple[str, int] | None, device: str | None) -> None:
        """Open the session from the forms. What is given here comes first."""
        if address:
            self.connection.fill({"host": address[0], "port": address[1]})
        if device:
            self.device.fill({"name": device})
        self._asked_for, target = device, self._target()
        self.session.open(replace(target, port=address[1]) if address else target)

    def _target(self) -> Target:
        host, token = self.connection["host"] or USUAL.host, self.secret["token"] or None
        return self._with_device(Target(host, self.connection["port"], token))

    def _with_device(self, target: Target) -> Target:
        return replace(target, device=self._hardware(), rate=self.device["rate"])

    def _hardware(self) -> Hardware:
        name, *more = (self.device[key].strip() for key in ("name", "second", "actuator"))
        given = (None if each in ("", NONE) else each for each in more)
        return Hardware(name or str(USUAL.device), *given)

    def _offer(self, names: list[str]) -> None:
        self.device.offer("name", names)
        self.device.offer("second", [NONE, *names])
        self._offer_coils()

    def _offer_coils(self) -> None:
        self.device.offer("actuator", [NONE, "sim", *library.entries("actuator")])

    def _play(self, report: str) -> None:
        self.device.fill({"name": report, "second": NONE, "actuator": NONE})
        if self._open.isEnabled():
            self._open_device()

    def _open_connection(self) -> None:
        new, old = self._target(), self.session.target
        self.session.open(new, restart=(new.host, new.port) != (old.host, old.port))

    def _open_device(self) -> None:
        target = self._with_device(self.session.target)
        self._asked_for = self._hardware().device
        self.session.open(target, restart=True)

    def _linked(self) -> None:
        session = self.session
        self._show_rate()
        if session.link == "connecting":
            self.connection.fill({"host": session.target.host, "port": session.target.port})
        else:
            asked, self._asked_for = self._asked_for, None
            if asked and session.profile and not session.own and asked != session.profile.name:
                session.report(
                    DeviceError(
                        f"A service was already running, with {session.profile.name}, so {asked} "
                        "was not opened. End that service, or use another port."
                    )
                )
        self._enable()

    def _show_rate(self) -> None:
        """The usual rate is known only of the device that is open."""
        profile = self.session.profile
        same = profile and profile.name == self._hardware().device
        self.device.in_use("rate", profile.rate if profile and same else None)

    def _enable(self) -> None:
        session = self.session
        free = session.link != "connecting" and session.job is None
        foreign = session.link == "connected" and not session.own
        remote = session.target.host not in LOOPBACK
        self._connect.setEnabled(free)
        self._open.setEnabled(free and not foreign and not remote and session.link != "none")
        self.notice.say(FOREIGN if foreign or remote else "")
