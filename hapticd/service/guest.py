"""What the service knows of one connection."""

import logging
import secrets
import threading
import time
from pathlib import Path

from hapticd.service.accounts import written
from hapticd.service.admission import Peer
from hapticd.service.logs import NOTICE
from hapticd.service.wire import Wire

log = logging.getLogger(__name__)


class Guest:
    def __init__(self, wire: Wire, peer: Peer, trusted: bool) -> None:
        self.wire, self.peer = wire, peer
        self.trusted = trusted  # otherwise it can at most stop
        self.name, self.since = written(peer.there), time.monotonic()
        self.nonce = secrets.token_hex()  # for its proof of the token
        self.proven = False  # it has sent a request, so it is not a web page or a stray program
        self.last = False  # the connection ends once this line is answered
        self.present = True  # it has not hung up
        self.gone = threading.Event()  # its last request has been answered
        self._process: int | None = None

    def follow(self, pid: int) -> None:
        """Watch its process, on Linux."""
        self._process = pid if _has_memory(pid) else None

    @property
    def dying(self) -> bool:
        """A killed process gives back its memory before it hangs up, which takes 0.1 ms a MB."""
        return self._process is not None and _has_memory(self._process) is False

    def note(self, deed: str) -> None:
        """Log who did what cannot be undone, or what changes how hard the device may push."""
        log.log(NOTICE, "%r (%s) %s", self.name, self.peer.origin, deed)


def _has_memory(pid: int) -> bool | None:
    """None if the system does not say."""
    try:
        return not Path(f"/proc/{pid}/statm").read_bytes().startswith(b"0 ")
    except OSError:
        return None
