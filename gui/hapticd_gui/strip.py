"""The strip above the tabs: the device's state, the stop button, and any fault or error."""

import math

import numpy as np
from PySide6 import QtWidgets as W
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent, QPalette

from hapticd.runtime import Status
from hapticd_gui import glyphs
from hapticd_gui.session import PanelSession
from hapticd_gui.theme import BLUE, RED, TINTS, Tone, translucent
from hapticd_gui.widgets import Banner, button, plain_tip, row, stack

NONE = "–"
_STATES: dict[str, tuple[str, Tone]] = {  # of two devices' states, the later one is shown
    "idle": ("Force off", "plain"),
    "stopping": ("Stopping", "plain"),
    "running": ("Force on", "good"),
    "fault": ("Fault", "danger"),
    "connecting": ("Connecting", "warning"),
    "lent": ("In a check", "warning"),
    "lost": ("No service", "danger"),
    "none": ("No service", "plain"),
}


class VitalSign(W.QWidget):
    """A value under its caption, perhaps over a bar. It keeps its width as the value changes."""

    def __init__(self, caption: str, widest: str) -> None:
        super().__init__()
        self.caption, self.value = caption, NONE
        self.share: float | None = None
        self.tone: Tone = "plain"
        self._large = self.font()
        self._large.setPointSizeF(1.3 * self._large.pointSizeF())
        self._large.setBold(True)
        metrics = QFontMetrics(self._large)
        self.setMinimumSize(
            metrics.horizontalAdvance(widest) + 16,
            self.fontMetrics().height() + metrics.height() + 16,
        )
        self.setAccessibleName(caption)

    def read(self, value: str, tone: Tone = "plain", share: float | None = None) -> None:
        if (value, tone, share) != (self.value, self.tone, self.share):
            self.value, self.tone, self.share = value, tone, share
            self.setAccessibleDescription(value)
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colour, inner = self.palette().color, QRectF(self.rect()).adjusted(8, 4, -8, -4)
        tint = QColor(TINTS[self.tone])
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour(QPalette.ColorRole.Base))
            painter.drawRoundedRect(self.rect(), 4, 4)
            if self.tone != "plain":
                painter.setBrush(translucent(TINTS[self.tone], 70))
                painter.drawRoundedRect(self.rect(), 4, 4)
            if self.share is not None:
                bar = QRectF(inner.left(), inner.bottom() - 4, inner.width(), 4)
                painter.fillRect(bar, QColor(128, 128, 128, 70))
                bar.setWidth(bar.width() * min(self.share, 1.0))
                painter.fillRect(bar, QColor(BLUE) if self.tone == "plain" else tint)
            painter.setPen(colour(QPalette.ColorRole.PlaceholderText))
            painter.drawText(inner, self.caption)
            inner.setTop(inner.top() + self.fontMetrics().height())
            painter.setFont(self._large)
            painter.setPen(colour(QPalette.ColorRole.Text))
            elide = painter.fontMetrics().elidedText
            painter.drawText(
                inner, elide(self.value, Qt.TextElideMode.ElideMiddle, int(inner.width()))
            )


class Strip(W.QWidget):
    def __init__(self, session: PanelSession) -> None:
        super().__init__()
        self._session = session
        self._readings: list[VitalSign] = []
        self.device = self._add("Device", "openhaptics:0")
        self.state = self._add("State", "Connecting")
        self.rate = self._add("Loop rate", "8,000 Hz")
        self.missed = self._add("Missed ticks", "00,000 (0.00 %)")
        self.force = self._add("Force", "00.00 of 00.0 N")
        self.clipped = self._add("Clipped ticks", "000,000,0")
        self.faded = self._add("Faded ticks", "000,000,0")
        self.heat = self._add("Motor heat", "100 % hot")
        self.faded.setToolTip("Part of a texture was left out, as too fine for the speed and rate.")
        self.stop = button("STOP  (Esc)", session.stop)
        self.stop.setAccessibleName("Stop")
        self.stop.setToolTip("Cut the force at once. If it was on, a reset is needed afterwards.")
        self.stop.setSizePolicy(W.QSizePolicy.Policy.Fixed, W.QSizePolicy.Policy.Preferred)
        self.stop.setStyleSheet(
            f"QPushButton {{ background: {RED}; color: white; font-weight: bold; font-size: 15pt;"
            "  border-radius: 4px; padding: 0 26px; border: 2px solid transparent; }"
            "QPushButton:hover { background: #e53935; }"
            "QPushButton:focus { border-color: #ffb3b0; }"
        )
        self.trouble, self.error = Banner(), Banner()
        self.reset = button("&Reset", lambda: session.do(lambda client: client.reset()))
        self.reconnect = button("Re&connect", lambda: session.open(session.target))
        self.dismiss = button("Dismiss", lambda: self.show_error(""))
        self._trouble = row((self.trouble, 1), self.reset, self.reconnect)
        self._error = row((self.error, 1), self.dismiss)
        self.advice = Banner()
        self._advice = row((self.advice, 1), button("Dismiss", lambda: self._advice.hide()))
        stack(self, row(*self._readings, self.stop), self._trouble, self._error, self._advice)
        self._advice.hide()
        glyphs.watch.lacking.connect(self._advise, Qt.ConnectionType.QueuedConnection)
        self.setSizePolicy(W.QSizePolicy.Policy.Preferred, W.QSizePolicy.Policy.Maximum)
        session.status_changed.connect(self._refresh)
        session.job_changed.connect(self._refresh)
        session.link_changed.connect(self._linked)
        session.failed.connect(self.show_error)
        self.show_error("")
        self._refresh()

    def _add(self, caption: str, widest: str) -> VitalSign:
        self._readings.append(VitalSign(caption, widest))
        return self._readings[-1]

    def _linked(self) -> None:
        if self._session.link != "lost":  # what went wrong just before may still matter
            self.show_error("")

    def _advise(self) -> None:
        if not self.advice.text():  # once is enough
            self.advice.say(glyphs.ADVICE, "warning")
            self._advice.show()

    def show_error(self, text: str) -> None:
        self.error.say(text, "warning")
        self._error.setVisible(bool(text))

    def _refresh(self) -> None:
        session, status = self._session, self._session.status
        lent = session.link == "none" and session.job is not None  # and so it may be moving
        devices = session.statuses
        states: list[str] = [each.state for each in devices] or ["lent" if lent else session.link]
        self.state.read(*_STATES[max(states, key=list(_STATES).index)])
        trouble: tuple[str, Tone] = (session.why, "danger")
        if session.link == "connecting":
            trouble = ("Connecting. A service's first start compiles, for up to a minute.", "plain")
        elif status and status.fault:
            trouble = (f"{status.fault.message} No force is commanded until a reset.", "danger")
        self.trouble.say(*trouble)
        self._trouble.setVisible(bool(trouble[0]))
        self.reset.setVisible(bool(status and status.fault))
        self.reconnect.setVisible(session.link == "lost")
        if status is None:
            for reading in self._readings:
                if reading is not self.state:
                    reading.read(NONE)
            return

        self.device.caption = "Device" + " (simulated)" * all(each.simulated for each in devices)
        self.device.read(" + ".join(each.device for each in devices))
        self.device.setToolTip(plain_tip(self.device.value))
        rate = session.true_rate
        slow = rate is not None and rate < 0.98 * status.rate
        self.rate.read(NONE if rate is None else f"{rate:,.0f} Hz", "warning" if slow else "plain")
        self._read_the_worse(devices)

    def _read_the_worse(self, devices: list[Status]) -> None:
        share, missed = max((s.missed / max(s.missed + s.ticks, 1), s.missed) for s in devices)
        self.missed.read(
            f"{missed:,} ({share * 100:.2f} %)", "warning" if share > 0.01 else "plain"
        )
        recent = np.linalg.norm(self._session.history.last(0.15)["force"], axis=1)
        forces = float(recent.max(initial=0.0)), math.hypot(*devices[-1].force)
        force, status = max(
            zip(forces, devices, strict=False), key=lambda pair: pair[0] / pair[1].limits.peak_force
        )
        limit, unit = status.limits.peak_force, " N" * (status.force_unit == "N")
        tone: Tone = "warning" if force > status.limits.continuous_force else "plain"
        self.force.read(f"{force:.2f} of {limit:.3g}{unit}", tone, force / limit)
        for reading, count in (
            (self.clipped, max(each.run.clipped for each in devices)),
            (self.faded, max(each.run.faded for each in devices)),
        ):
            reading.read(f"{count:,}", "warning" if count else "plain")
        heat = max(each.heat for each in devices)
        self.heat.read(f"{heat * 100:.0f} %", "warning" if heat > 0.8 else "plain", heat)
