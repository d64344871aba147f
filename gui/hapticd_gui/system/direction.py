"""The guided check that each axis runs the right way."""

import threading
from functools import partial

from PySide6 import QtWidgets as W

from hapticd import Client, runtime
from hapticd.base import Progress
from hapticd_gui import dialogs
from hapticd_gui.connection import LOOPBACK
from hapticd_gui.forms import Form
from hapticd_gui.quantities import percent
from hapticd_gui.tab import Tab
from hapticd_gui.widgets import Banner, button, stack

TITLE = "The direction test"
_RISK = "Of full scale, for a device with no rating. A wheel can break a wrist."
ALLOW = percent("allow", "Allowed force", tip=_RISK, low=1, step=5, absent="As it is")


class DirectionTest(W.QWidget):
    def __init__(self, tab: Tab) -> None:
        super().__init__()
        self._session = session = tab.session
        self.form = Form(ALLOW)  # in no configuration: loading one must not make a wheel stronger
        self._awaits_restart = False  # a second test would then reverse a correction
        self.obstacle, self.outcome = Banner(), Banner()
        self._start = button("&Test the directions", self._begin)
        stack(self, self.form, self._start, self.obstacle, self.outcome)
        session.link_changed.connect(self._refresh)
        session.job_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        session, profile, why = self._session, self._session.profile, ""
        self._awaits_restart &= session.link != "lost" and not session.own
        if session.target.host not in LOOPBACK:
            why = "The result is kept on the device's machine. Run `hapticd devices test` there."
        elif profile and not profile.axes:
            why = f"{profile.name} has no motors, so there is nothing to test."
        self.obstacle.say(why)
        self._start.setEnabled(session.ready and not why and not self._awaits_restart)
        self.form.in_use("allow", profile.limits.peak_force if profile else None)
        self.form.setVisible(profile is not None and profile.force_unit == "fraction")
        if session.job is None:
            for question in self.findChildren(W.QMessageBox):
                question.close()

    def _begin(self) -> None:
        allow = None if self.form.isHidden() else self.form["allow"]
        self.outcome.say("")
        self._session.begin(TITLE, partial(self._check, allow), self._passed)

    def _check(self, allow: float | None, client: Client, progress: Progress) -> list[str]:
        """Run the test and save its result. Returns what it found, in sentences."""

        def ask(instruction: str) -> None:
            answered = threading.Event()
            self._session.post(self._ask, instruction, answered)
            while not answered.wait(0.1):
                progress("Waiting for you", None)
            progress("Testing", None)

        progress("Testing", None)
        check = runtime.check_directions(client, None if client.profile.simulated else ask, allow)
        progress("Saving", None)
        check.save(profile := client.profile)
        words = [f"{check.device}{' (simulated)' * profile.simulated} passed."]
        words += check.findings()
        if check.axes and check.firmware_effects is None:
            words.append(
                "To try a second axis, and the firmware's springs, close the device and run "
                f"`hapticd devices test {check.device}`."
            )
        if profile.force_unit == "fraction":
            words.append(f"It may use {check.allow:.0%} of full scale.")
        return words

    def _ask(self, instruction: str, answered: threading.Event) -> None:
        def cancelled() -> None:
            if self._session.job == TITLE:
                self._session.cancel()

        dialogs.ask(self, f"{instruction}.", {"&Next": answered.set}, cancelled)

    def _passed(self, words: list[str]) -> None:
        session = self._session
        words.append(
            "It is opened again with this result."
            if session.own
            else "Start the service again for this to take effect, before any other test."
        )
        self.outcome.say(" ".join(words), "good" if session.own else "warning")
        session.log(self.outcome.text())
        if session.own:
            session.open(session.target, restart=True)
        else:
            self._awaits_restart = True
            self._refresh()
