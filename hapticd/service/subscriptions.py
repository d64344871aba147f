"""Telemetry and events for one client.

Nothing is queued: each message is read from the loop's own history just before it is sent, so a
slow client costs no memory, and is told how much it missed.
"""

import base64
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from hapticd.base.errors import InputError
from hapticd.runtime.controller import Stream
from hapticd.service.guest import Guest
from hapticd.service.wire import encode
from hapticd.servo.rows import Rows

log = logging.getLogger(__name__)

FIELDS = ("tick", "time", "position", "force")
MOST = 500  # ticks or events in one message
PUBLISH = 0.02  # s between notifications
COMMAND_TIME = 0.005  # s, the longest that they wait for the controller's answer

# Gives the parameters of each notification that is now due.
Messages = Callable[[], Iterator[dict[str, Any]]]


class Turns:
    """Publishers take turns, and let a command go first: all of them share the GIL."""

    def __init__(self) -> None:
        self._lock, self._quiet_until = threading.Lock(), 0.0
        self._answered = threading.Event()

    def give_way(self) -> None:
        self._answered.clear()
        self._quiet_until = time.perf_counter() + COMMAND_TIME

    def go_on(self) -> None:
        self._answered.set()

    def encode_next(
        self, topic: str, device: int, messages: Iterator[dict[str, Any]]
    ) -> bytes | None:
        with self._lock:
            if (wait := self._quiet_until - time.perf_counter()) > 0:
                self._answered.wait(wait)
            if (params := next(messages, None)) is None:
                return None
            params["device"] = device
            return encode({"jsonrpc": "2.0", "method": topic, "params": params})


class Publisher:
    """Its thread begins at the first subscription, and ends with the connection."""

    def __init__(self, guest: Guest, turns: Turns) -> None:
        self._guest, self._turns = guest, turns
        self._subscriptions: dict[tuple[str, int], Messages] = {}
        self._thread: threading.Thread | None = None

    def add(self, topic: str, device: int, messages: Messages) -> None:
        self._subscriptions = self._subscriptions | {(topic, device): messages}
        if self._thread is None:
            self._thread = threading.Thread(target=self._publish, daemon=True)
            self._thread.start()

    def remove(self, topic: str, device: int | None) -> None:
        self._subscriptions = {
            key: each
            for key, each in self._subscriptions.items()
            if key[0] != topic or device not in (None, key[1])
        }

    def _publish(self) -> None:
        try:
            while not self._guest.gone.wait(PUBLISH):
                for key, due in self._subscriptions.items():
                    messages = due()
                    while line := self._turns.encode_next(*key, messages):
                        self._guest.wire.send(line)
        except OSError as error:
            if isinstance(error, TimeoutError):
                log.warning("%r does not read what it subscribed to", self._guest.name)
            self._guest.wire.hang_up()


def events(stream: Stream[list[dict[str, Any]]]) -> Messages:
    def due() -> Iterator[dict[str, Any]]:
        events = stream.read()
        for first in range(0, len(events), MOST):
            yield {"dropped": stream.dropped, "events": events[first : first + MOST]}

    return due


def telemetry(stream: Stream[Rows], fields: Sequence[str], every: int, packed: bool) -> Messages:
    names = stream.read().dtype.names or ()
    if unknown := set(fields) - set(names):
        raise InputError(f"There is no field {min(unknown)!r}. Choose from {', '.join(names)}.")

    def due() -> Iterator[dict[str, Any]]:
        rows = stream.read()
        rows = rows[rows["tick"] % every == 0] if every > 1 else rows
        for first in range(0, len(rows), MOST):
            part = rows[first : first + MOST]
            if packed:
                yield {"dropped": stream.dropped, "packed": base64.b64encode(part.tobytes())}
            else:
                columns = {name: part[name].tolist() for name in fields}
                yield {"dropped": stream.dropped, "columns": columns}

    return due
