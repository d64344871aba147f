"""Writing the loop's ticks and commands to a file, from outside the loop."""

import json
import os
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any

from hapticd._version import __version__
from hapticd.errors import HapticError
from hapticd.files import check_target
from hapticd.history import Follower
from hapticd.jobs.recording.format import Header, chunk
from hapticd.rows import layout_of
from hapticd.scene.model import Model
from hapticd.servo.servo import Entry, Servo
from hapticd.servo.snapshot import Snapshot
from hapticd.status import RecordingStatus


class Recorder:
    """Records from the tick at which `start` was taken, which may be some seconds ago."""

    def __init__(
        self,
        path: Path,
        overwrite: bool,
        servo: Servo,
        start: Snapshot,
        events: Follower[dict[str, Any]],
    ) -> None:
        check_target(path, overwrite)
        port = servo.ports[0]
        self._servo, self._events = servo, events
        self._samples = port.samples.reader(start.tick)
        self._orders = servo.journal.reader(start.orders)
        self._dropped = {"ticks": 0, "commands": 0, "events": 0}
        self.status = RecordingStatus(
            file=str(path), active=True, first_tick=start.tick, ticks=0, dropped=0, error=None
        )
        header = Header(
            version=__version__,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            profile=port.driver.profile,
            rate=servo.rate,
            guard=port.channel.guard.on,
            layout=layout_of(port.samples.rows.dtype),
            first_tick=start.tick,
            state=start.plain(Model.plain),
        )
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("wb", buffering=0)
        except OSError as error:
            raise HapticError(f"Cannot write {path}: {error.strerror}.") from None
        self._append(header.chunk())
        if self.status.error:
            raise HapticError(self.status.error)

    def drain(self, *, last: bool = False) -> None:
        """Write what is new, and flush it to the disk. An error ends only the recording."""
        if not self.status.active:
            return
        rows = self._samples.read()
        with self._servo.sending:  # so that every order behind those rows is in the journal
            orders = self._orders.read()
        log = [*map(_command, orders), *self._events.read()]
        lost = (self._samples.dropped, self._orders.dropped, self._events.dropped)
        for (what, before), count in zip(self._dropped.items(), lost, strict=True):
            if count > before:
                log.append({"dropped": f"{count - before} {what}", "what": what})
                self._dropped[what] = count
        # A scene can be large, so each has a chunk to itself.
        parts = [list(run) for _, run in groupby(log, lambda each: "program" in each and id(each))]
        chunks = [chunk(b"L", json.dumps(part).encode()) for part in parts]
        chunks.append(chunk(b"T", rows.tobytes()))
        if last:
            chunks.append(chunk(b"L", json.dumps([{"end": True}]).encode()))
        self._append(b"".join(chunks))
        if self.status.active:
            ticks, dropped = self.status.ticks + len(rows), sum(self._dropped.values())
            self.status = self.status.replace(ticks=ticks, dropped=dropped, active=not last)
        if last:
            self._file.close()

    def _append(self, content: bytes) -> None:
        try:
            rest = memoryview(content)
            while rest:
                rest = rest[self._file.write(rest) :]
            os.fsync(self._file.fileno())
        except OSError as error:
            message = (
                f"The recording to {self.status.file} has stopped: {error.strerror}. "
                f"Its first {self.status.ticks} ticks are kept."
            )
            self.status = self.status.replace(active=False, error=message)
            self._file.close()


def _command(entry: Entry) -> dict[str, Any]:
    details = {k: v.plain() if isinstance(v, Model) else v for k, v in entry.details.items()}
    return {"command": entry.order.name.lower(), **entry.moment.plain(), **details}
