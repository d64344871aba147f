"""Chooses whose forces the plots show, and follows the second device's while it is chosen."""

from collections.abc import Callable
from contextlib import suppress

from hapticd import HapticError
from hapticd.servo import Rows
from hapticd_gui.history import RecentTicks
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import chooser


class SecondDevice:
    def __init__(self, session: PanelSession) -> None:
        self._session, self._history = session, RecentTicks()
        self._read: Callable[[], Rows] | None = None
        self.choice = chooser("Plots", self._choose)
        self.choice.addItems(["The first device's forces", "The second device's forces"])
        self.choice.hide()
        session.link_changed.connect(self._relinked)

    def ticks(self) -> RecentTicks | None:
        """Its newest, if it is chosen."""
        if self._read is None:
            return None
        with suppress(HapticError):  # the session reports a lost service
            self._history.extend(self._read())
        return self._history

    def _relinked(self) -> None:
        status = self._session.status
        self.choice.setCurrentIndex(0)
        self.choice.setVisible(bool(status and status.second))

    def _choose(self) -> None:
        def subscribed(read: Callable[[], Rows]) -> None:
            self._history.clear()
            self._read = read if self.choice.currentIndex() == 1 else None

        self._read = None
        if self.choice.currentIndex() == 1:
            self._session.do(lambda client: client.telemetry(1).read, subscribed)
