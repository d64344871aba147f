"""What is attached to the service's machine, and why any of it is unusable."""

from PySide6 import QtWidgets as W
from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent

from hapticd import Client
from hapticd.runtime import Devices
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import TextTable, button, row, stack


class DeviceList(W.QWidget):
    listed = Signal(list)  # the usable names
    chosen = Signal(str)

    def __init__(self, session: PanelSession) -> None:
        super().__init__()
        self._session = session
        self._found = Devices(devices=[], open="")
        self.table = TextTable("Devices")
        self.table.setSelectionMode(W.QAbstractItemView.SelectionMode.SingleSelection)
        self.table.itemSelectionChanged.connect(self._diagnose)
        self.diagnosis = W.QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.diagnosis.setAccessibleName("Diagnosis")
        self.diagnosis.setPlaceholderText("Choose a device to see why it can or cannot be used.")
        self.diagnosis.setMaximumHeight(4 * self.fontMetrics().height())
        self._again = button("Loo&k again", self._look)
        stack(self, (self.table, 1), row((self.diagnosis, 1), self._again))
        session.link_changed.connect(self._linked)
        self._linked()

    def showEvent(self, event: QShowEvent) -> None:
        self._linked()

    def _linked(self) -> None:
        """Asking every driver is slow, and other commands would wait, so only when it is seen."""
        connected = self._session.link == "connected"
        self._again.setEnabled(connected)
        if not connected:
            self._found = self._found.replace(open="")
            self._tabulate()
        elif self.isVisible() and not self._found.open:
            self._look()

    def _look(self) -> None:
        self._session.do(Client.devices, self._show, key="devices")

    def _show(self, found: Devices) -> None:
        usable_first = sorted(found.devices, key=lambda each: bool(each["problem"]))
        self._found = found.replace(devices=usable_first)
        self._tabulate()
        self.listed.emit([each["name"] for each in found.devices if not each["problem"]])

    def _tabulate(self) -> None:
        rows = [["Name", "State", "Description"]]
        status = self._session.status
        opened = (self._found.open, status and status.second and status.second.device)
        for each in self._found.devices:
            usable = "Unusable" if each["problem"] else "Usable"
            state = "Open" if each["name"] in opened else usable
            rows.append([each["name"] or "", state, each["description"] or ""])
        self.table.fill(rows)
        self.diagnosis.clear()

    def _diagnose(self) -> None:
        for index in self.table.selectionModel().selectedRows():
            each = self._found.devices[index.row()]
            verdict = each["problem"] or "Nothing is wrong with it."
            self.diagnosis.setPlainText(f"{each['name']}: {each['description']}\n{verdict}")
            if not each["problem"]:
                self.chosen.emit(each["name"])
