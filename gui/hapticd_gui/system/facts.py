"""Details of the service and its loop, beyond those in the strip."""

from PySide6 import QtWidgets as W
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent

from hapticd_gui.session import PanelSession
from hapticd_gui.strip import NONE
from hapticd_gui.widgets import label

NAMES = (
    *("Service", "Rate asked for", "Exchange rate", "Granted"),
    *("In control", "Dropped telemetry", "Profile"),
    *("Second device", "Voice coil"),
)


class Facts(W.QWidget):
    def __init__(self, session: PanelSession) -> None:
        super().__init__()
        self._session = session
        self.values = {name: label(NONE, wrap=True) for name in NAMES}
        layout = W.QFormLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setVerticalSpacing(3)
        layout.setHorizontalSpacing(16)
        for name, value in self.values.items():
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            layout.addRow(label(name, faint=True), value)
        session.status_changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible():
            for value, text in zip(self.values.values(), self._texts(), strict=True):
                value.setText(text)

    def _texts(self) -> list[str]:
        session = self._session
        status, profile = session.status, session.profile
        if status is None or profile is None:
            return [NONE] * len(NAMES)
        second, run = status.second, status.run
        troubles = (
            f"{run.coil_clipped:,} ticks clipped, {run.coil_late:,} samples late, "
            f"{run.coil_lost:,} lost"
        )
        whose = "the panel's own" if session.own else "started elsewhere"
        return [
            f"{session.target.host}:{session.port}, {whose}",
            f"{status.rate:,.0f} Hz, of at most {profile.max_rate:,.0f}",
            NONE if status.exchange_rate is None else f"{status.exchange_rate:,.0f} Hz",
            status.granted,
            status.controller or "Nobody",
            f"{session.dropped:,} ticks",
            f"Measured {profile.calibrated}" if profile.calibrated else "The driver's, unmeasured",
            f"{second.device}: {second.state}, {second.missed:,} missed ticks" if second else NONE,
            f"{status.actuator}: {troubles}" if status.actuator else NONE,
        ]
