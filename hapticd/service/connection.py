"""One client's threads: one reads and one answers, and they hold up no other client."""

import threading
from contextlib import suppress
from queue import SimpleQueue

from hapticd.base.errors import DeviceError
from hapticd.service.guest import Guest
from hapticd.service.hub import Hub
from hapticd.service.protocol import MAX_LINE, MAX_STRANGER_LINE, Refusal
from hapticd.service.requests import Requests, reply


class Connection:
    def __init__(self, hub: Hub, guest: Guest) -> None:
        self._hub, self._guest, self._requests = hub, guest, Requests(hub, guest)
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
                    self._requests.answer(line)
                    if self._hub.lease.holder is self._guest:
                        self._hub.turns.go_on()
            except Refusal as refusal:
                why = f"was dropped: {refusal}"
                self._leave("was dropped")
                self._guest.wire.send(reply(None, refusal))
        except OSError as error:
            why = "was dropped: it does not read" if isinstance(error, TimeoutError) else why
        finally:
            self._leave("disconnected")
            self._guest.gone.set()
            self._hub.forget(self._guest, why)

    def _listen(self) -> None:
        """Apart from the answering, so that a slow request delays neither a heartbeat nor the news
        that the client has gone."""
        received, gone = 0, self._guest.gone
        try:
            for line in self._guest.wire.lines(MAX_LINE):
                if self._hub.lease.holder is self._guest and b'"method"' in line:
                    self._hub.lease.renew(self._guest)
                    self._hub.turns.give_way()
                self._inbox.put(line)
                received += len(line) + 100
                while received - self._taken > self._read_ahead() and not gone.is_set():
                    gone.wait(0.005)
                if gone.is_set():
                    break
        except Refusal as refusal:
            self._inbox.put(refusal)
        except OSError:
            pass
        finally:
            self._leave("disconnected")
            self._inbox.put(None)

    def _read_ahead(self) -> int:
        return 2 * MAX_LINE if self._guest.trusted else MAX_STRANGER_LINE

    def _leave(self, why: str) -> None:
        self._guest.present = False
        with suppress(DeviceError):  # a stalled loop, which is already a fault
            self._hub.lease.release(self._guest, why)
