"""The base class of the tabs: their forms, their unsaved work, and files dropped on them."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QMessageBox, QPushButton, QWidget

from hapticd import InputError
from hapticd_gui import dialogs
from hapticd_gui.forms import Form
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import Act, stack


class Tab(QWidget):
    def __init__(self, session: PanelSession) -> None:
        super().__init__()
        self.session = session
        self.forms: dict[str, Form] = {}  # what a configuration holds, by the name of its table

    def fill(self, content: QWidget) -> None:
        stack(self, content, margins=(8, 4, 8, 8))

    def bind_f5(self, go: QPushButton) -> QPushButton:
        """Let that key press the tab's main button."""
        self.addAction("", QKeySequence("F5"), go.click).setAutoRepeat(False)
        go.setToolTip("F5")
        return go

    def unsaved(self) -> str | None:
        """What would be lost, as in "The sample of P50"."""
        return None

    def save(self, then: Act | None = None) -> None:
        """Ask where to save that. `then` is called only once it is on disk."""
        raise NotImplementedError

    def unless_unsaved(self, then: Act) -> None:
        """Go on at once if nothing would be lost, and otherwise ask."""
        if (stale := self.findChild(QMessageBox, "unsaved")) is not None:
            stale.setObjectName("")
            stale.close()  # its answer would come to mean a newer result
        if (what := self.unsaved()) is None:
            then()
            return
        choices = {"Save…": lambda: self.save(then), "Discard": then}
        dialogs.ask(self, f"{what} has not been saved.", choices).setObjectName("unsaved")

    def once_clear(self, instruction: str, then: Act) -> None:
        """Ask the user to confirm before a real device moves by itself."""
        if (profile := self.session.profile) is None or profile.simulated:
            then()
        else:
            dialogs.ask(self, f"{instruction} {profile.name} will move by itself.", {"Go": then})

    # Files that are dropped on it

    def take_drops(self, take: Callable[..., object], *, several: bool = False) -> None:
        """`take` is given their paths."""
        self._take_dropped, self._several = take, several
        self.setAcceptDrops(True)

    def can_take_drops(self) -> bool:
        return True

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(self.can_take_drops() and bool(_paths(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # after a move, its source would delete it
        event.accept()
        if len(paths := _paths(event)) == 1 or self._several:
            self._take_dropped(*paths)
        else:
            self.session.report(InputError("Drop one file at a time."))


def _paths(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
