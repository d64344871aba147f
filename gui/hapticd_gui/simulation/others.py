"""While another client has the force on, its scene is the one to show."""

import time

from PySide6.QtCore import QObject, Signal

from hapticd.client import Client
from hapticd.errors import InputError
from hapticd.scene.scene import Scene
from hapticd_gui.connection import NAME
from hapticd_gui.session import Session

LOOK = 1.0  # s between looks at it


class Others(QObject):
    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.name: str | None = None  # of that client
        self.scene, self.problem = Scene(), ""
        self._session, self._looked = session, 0.0

    def follow(self, running: bool) -> None:
        status, before = self._session.status, self.name
        if not (status and running and status.controller not in (None, NAME)):
            self.name, self.scene, self.problem = None, Scene(), ""
        elif before is None or time.monotonic() - self._looked > LOOK:
            self.name, self._looked = str(status.controller), time.monotonic()
            self._session.do(_look, self._found, key="foreign")
        if before and not self.name:
            self.changed.emit()

    def _found(self, found: tuple[Scene, str]) -> None:
        if self.name and found != (self.scene, self.problem):
            self.scene, self.problem = found
            self.changed.emit()


def _look(client: Client) -> tuple[Scene, str]:
    try:
        return client.scene, ""
    except InputError as error:
        return Scene(), str(error)
