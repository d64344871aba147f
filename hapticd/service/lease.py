"""Control of the device: one holder at a time, for as long as it keeps speaking."""

import threading
import time
from collections.abc import Callable, Sequence

from hapticd.runtime.servo import Servo
from hapticd.service.guest import Guest
from hapticd.service.protocol import Code, Refusal


class Lease:
    """The loop holds the deadline too, so the force fades even if this process's Python hangs."""

    def __init__(
        self, servos: Sequence[Servo], on_change: Callable[[str | None, str], None]
    ) -> None:
        """`on_change` is told the new holder's name, and what happened."""
        self.holder: Guest | None = None
        self._servos, self._on_change = servos, on_change
        self._seconds = self._renewed = 0.0
        self._lock = threading.RLock()
        self._lend(0.0)

    def acquire(self, client: Guest, seconds: float) -> None:
        with self._lock:
            self.expire()
            if self.holder not in (None, client) or not client.present:
                raise self._refusal()
            fresh, self.holder, self._seconds = self.holder is None, client, seconds
            self.renew(client)
            if fresh:
                self._on_change(client.name, f"{client.name!r} took control")

    def renew(self, client: Guest) -> None:
        if self.holder is client:  # others never wait for the lock
            with self._lock:
                if self.holder is client:
                    self._renewed = time.monotonic()
                    self._lend(self._seconds)

    def require(self, client: Guest) -> None:
        if self.holder is not client:
            raise self._refusal()

    def release(self, client: Guest, why: str) -> None:
        with self._lock:
            if self.holder is client:
                self.holder = None
                self._lend(0.0)
                self._on_change(None, f"{client.name!r} {why}")
                for servo in self._servos:
                    servo.next_tick()  # which starts the fade, before anyone else can take over

    def expire(self) -> None:
        with self._lock:
            if self.holder and self.holder.dying:
                self.release(self.holder, "disconnected")
            elif self.holder and time.monotonic() - self._renewed > self._seconds:
                self.release(self.holder, "fell silent, and lost control")

    def _lend(self, seconds: float) -> None:
        for servo in self._servos:
            servo.lease(seconds)

    def _refusal(self) -> Refusal:
        holder = self.holder
        reason = f"{holder.name!r} is in control." if holder else "Call `acquire` first."
        return Refusal(Code.NOT_IN_CONTROL, f"This client does not have control. {reason}")
