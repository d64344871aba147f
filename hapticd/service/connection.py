"""One client's threads: they read, answer and publish, and hold up no other client."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from hapticd.errors import DeviceError
from hapticd.service.protocol import (
    MAX_LINE,
    Refusal,
)
from hapticd.service.requests import Requests, reply
from hapticd.service.subscriptions import Messages
from hapticd.service.wire import Wire, encode

if TYPE_CHECKING:
    from hapticd.service.server import Server

log = logging.getLogger(__name__)

PUBLISH = 0.02  # s between notifications
COMMAND_TIME = 0.0015  # s for which they wait after a line from the controller


class Connection:
    def __init__(self, server: "Server", wire: Wire, name: str) -> None:
        self.server, self.wire, self.name = server, wire, name
        self.trusted = not server.token
        self.requests = Requests(self)
        self._subscriptions: dict[str, Messages] = {}
        self._publisher: threading.Thread | None = None
        self._gone = threading.Event()
        self.present = True
        self._inbox: SimpleQueue[bytes | Refusal | None] = SimpleQueue()
        self._taken = 0  # bytes from the inbox, which bounds what waits in it

    def serve(self) -> None:
        threading.Thread(target=self._listen, name="hapticd-listener", daemon=True).start()
        why = "disconnected"
        try:
            try:
                while (line := self._inbox.get()) is not None:
                    if isinstance(line, Refusal):
                        raise line
                    self._taken += len(line) + 100
                    self.requests.answer(line)
            except Refusal as refusal:
                why = f"was dropped: {refusal}"
                self._leave("was dropped")
                self.wire.send(reply(None, error=refusal))
        except OSError as error:
            why = "was dropped: it does not read" if isinstance(error, TimeoutError) else why
        finally:
            self._leave("disconnected")
            self._gone.set()
            self.server.forget(self, why)

    def _listen(self) -> None:
        """Apart from the answering, so that a slow request delays neither a heartbeat nor the news
        that the client has gone."""
        received = 0
        try:
            for line in self.wire.lines(MAX_LINE):
                if self.server.lease.holder is self and b'"method"' in line:
                    self.server.lease.renew(self)
                    self.server.quiet_until = time.perf_counter() + COMMAND_TIME
                self._inbox.put(line)
                received += len(line) + 100
                while received - self._taken > 2 * MAX_LINE and not self._gone.wait(0.005):
                    pass
                if self._gone.is_set():
                    break
        except Refusal as refusal:
            self._inbox.put(refusal)
        except OSError:
            pass
        finally:
            self._leave("disconnected")
            self._inbox.put(None)

    def _leave(self, why: str) -> None:
        self.present = False
        with suppress(DeviceError):  # a stalled loop, which is already a fault
            self.server.lease.release(self, why)

    def subscribe(self, topic: str, messages: Messages | None) -> None:
        others = {name: each for name, each in self._subscriptions.items() if name != topic}
        self._subscriptions = others | ({topic: messages} if messages else {})
        if self._publisher is None:
            self._publisher = threading.Thread(target=self._publish, daemon=True)
            self._publisher.start()

    def _publish(self) -> None:
        try:
            while not self._gone.wait(PUBLISH):
                for topic, due in self._subscriptions.items():
                    messages = due()
                    while line := self._encode_next(topic, messages):
                        self.wire.send(line)
        except OSError as error:
            if isinstance(error, TimeoutError):
                log.warning("%r does not read what it subscribed to", self.name)
            self.wire.hang_up()

    def _encode_next(self, topic: str, messages: Iterator[dict[str, Any]]) -> bytes | None:
        """Publishers take turns, and let a command go first: all of them share the GIL."""
        with self.server.publishing:
            if (wait := self.server.quiet_until - time.perf_counter()) > 0:
                time.sleep(wait)
            params = next(messages, None)
            return encode({"jsonrpc": "2.0", "method": topic, "params": params}) if params else None
