"""The force and the motion, while a measurement runs."""

from PySide6 import QtWidgets as W

from hapticd.scene.calibration import AXES
from hapticd_gui.plot import Plot
from hapticd_gui.session import Session
from hapticd_gui.widgets import label

SECONDS = 2.0
HINT = "The last two seconds of a measurement. One in virtual time has no trace."


class Live(W.QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.force = Plot("Force sent", "Time (s)", "Force (N)")
        self.position = Plot("Position", "Time (s)", "Position (mm)")
        self.load = Plot("Load cell", "Time (s)", "Force (N)", legend=False)
        self._following = False
        layout = W.QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(label(HINT, faint=True))
        for plot in (self.force, self.position, self.load):
            layout.addWidget(plot, 1)
        self.load.hide()
        session.frame.connect(self._draw)
        session.job_changed.connect(self._job_changed)

    def follow(self, *, simulated: bool, cell: bool) -> None:
        """Until the job ends. Only a simulated cell is in the telemetry."""
        self._following = True
        self.load.setVisible(cell)
        for plot in (self.force, self.position, self.load):
            plot.clear()
            plot.describe(simulated=simulated)

    def _job_changed(self) -> None:
        self._following &= self._session.job is not None

    def _draw(self, _: object) -> None:
        status = self._session.status
        if not (self._following and self.isVisible() and status and status.state == "running"):
            return
        if not len(rows := self._session.history.last(SECONDS).copy()):
            return
        times = rows["time"] - rows["time"][-1]
        for index, axis in enumerate(AXES):
            self.force.draw(axis, times, rows["force"][:, index], style="live")
            self.position.draw(axis, times, 1e3 * rows["position"][:, index], style="live")
        if self.load.isVisible():
            self.load.draw("Load", times, rows["load"], style="live")
