"""While another client has the force on, its scene is the one to show."""

import time
from collections.abc import Callable

from pydantic import ValidationError
from PySide6.QtCore import QObject, Signal

from hapticd.client import Client
from hapticd.errors import InputError
from hapticd.scene.scene import Scene
from hapticd_gui.connection import NAME
from hapticd_gui.session import Session

LOOK = 1.0  # s between looks at it


def fetched(ask: Callable[[], Scene]) -> Scene:
    """A scene from the service, which may name a file that only its machine has."""
    try:
        return ask()
    except ValidationError as error:
        if not (files := [each["input"] for each in error.errors() if "file" in each["loc"]]):
            raise
        raise InputError(
            f"The scene's file {files[0]!r:.100} is on the service's machine. To show it, copy "
            "it into the `meshes` folder of this machine's library."
        ) from None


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
        return fetched(lambda: client.scene), ""
    except InputError as error:
        return Scene(), str(error)
