"""A connection to the service, with the same methods as a device in this process."""

import base64
import io
import itertools
import json
import logging
import math
import os
import socket
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pydantic_core

from hapticd.anchor import Anchor, Pull
from hapticd.controller import Controller, Stream
from hapticd.errors import DeviceError, HapticError, InputError
from hapticd.history import History
from hapticd.jobs.progress import Progress, silent
from hapticd.levers.link import FeedLink
from hapticd.levers.profile import LeverProfile
from hapticd.meshes.gltf import self_contained
from hapticd.relief import Relief
from hapticd.rows import Rows, dtype_of
from hapticd.scene import library
from hapticd.scene.calibration import Calibration
from hapticd.scene.measurement import Conditions
from hapticd.scene.model import Model, explained
from hapticd.scene.reach import USUAL_SPEED
from hapticd.scene.scene import Part, Renderable, Scene
from hapticd.scene.soil import Soil
from hapticd.scene.solids import Faceted
from hapticd.scene.stability import Verdict
from hapticd.scene.texture import Texture, unpack_raw
from hapticd.service import protocol as p
from hapticd.service.wire import Wire
from hapticd.status import Applied, Calibrated, Moment, RecordingStatus
from hapticd.tasks import find_task

if TYPE_CHECKING:
    from hapticd.laws import ForceLaw

log = logging.getLogger(__name__)

M = TypeVar("M", bound=Model)
PATIENCE = 60.0  # s for a reply
KEPT_MESSAGES = 400  # of each subscription: 8 s


def connect(
    host: str = p.HOST,
    port: int = p.PORT,
    *,
    token: str | None = None,
    name: str | None = None,
    lease: float = p.LEASE,
) -> "Client":
    """Connect to `hapticd serve`. Control is taken when it is first needed.

    If this process freezes, the force is zero within `lease` seconds. `token` defaults to the
    variable HAPTICD_TOKEN.
    """
    return Client(
        host, port, token or os.environ.get("HAPTICD_TOKEN"), name, p.Acquire(seconds=lease)
    )


class Client(Controller):
    def __init__(
        self, host: str, port: int, token: str | None, name: str | None, lease: p.Acquire
    ) -> None:
        self._address, self._lease, self._token = f"{host}:{port}", lease, token
        try:
            self._wire = Wire(socket.create_connection((host, port), timeout=5), PATIENCE)
            self._peer = self._wire.peer
        except (OSError, OverflowError, UnicodeError) as error:
            raise DeviceError(
                f"No service answers at {self._address} ({error}). Start one with `hapticd serve`."
            ) from None
        self._verdict: Verdict | None = None
        self._numbers = itertools.count(1)
        self._pending: dict[int, Future[dict[str, Any]]] = {}
        self._histories: dict[str, History[tuple[int, Any]]] = {}
        self._totals = {"telemetry": 0, "events": 0}
        self._closed, self._in_control, self._recording = threading.Event(), False, False
        threading.Thread(target=self._listen, name="hapticd-listener", daemon=True).start()
        threading.Thread(target=self._beat, name="hapticd-heartbeat", daemon=True).start()
        try:
            self._name = name = (
                name or f"{Path(sys.argv[0]).name[:100] or 'python'} ({os.getpid()})"
            )
            welcome = self._call("hello", p.Welcome, token=token, name=name, protocol=p.PROTOCOL)
        except BaseException:
            self.close()
            raise
        self.profile, self._dtype = welcome.profile, dtype_of(welcome.layout)

    def close(self) -> None:
        with suppress(HapticError):
            if self._recording and self.status().controller == self._name:
                self.stop()
                self.stop_recording()
        with suppress(HapticError):
            if self._in_control:
                self.release()
        self._wire.hang_up()
        self._closed.wait(1.0)

    def take_control(self) -> None:
        """Now, rather than when it is first needed."""
        self._call("acquire", p.Nothing, seconds=self._lease.seconds)
        self._in_control = True

    def release(self) -> None:
        """Give up control, so that another client can take it. The force fades."""
        self._in_control = self._recording = False
        self._call("release", p.Nothing)

    def status(self, *, patience: float = PATIENCE) -> p.ServiceStatus:
        return self._call("status", p.ServiceStatus, patience)

    def library(self) -> p.Library:
        """The names that the service knows."""
        return self._call("library", p.Library)

    def devices(self) -> p.Devices:
        """What is attached to the service's machine."""
        return self._call("devices", p.Devices)

    @property
    def scene(self) -> Scene:
        """The one that is loaded."""
        return self.find(None)

    def find(self, name: str | None, kind: str | None = None) -> Scene:
        """A scene, texture or soil in the service's library, as a scene."""
        found = self._call("scene", p.SceneChoice, name=name, kind=kind)
        # A mesh may be on that machine only.
        with explained(f"{name or 'The scene'}, whose files must be in this machine's library too"):
            return Scene.model_validate(found.scene, extra="ignore")

    def check(self, scene: Renderable, *, speed: float = USUAL_SPEED) -> Verdict:
        return self._call("check", Verdict, scene=_portable(scene), speed=speed)

    def calibrate(self, measured: Calibration, *, accept_spoiled: bool = False) -> Calibrated:
        done = self._control(
            "calibrate", Calibrated, measured=measured, accept_spoiled=accept_spoiled
        )
        self.profile = done.profile
        return done

    def load(
        self, scene: Renderable, *, laws: "Sequence[ForceLaw]" = (), level: bool = True
    ) -> Applied:
        if laws:
            raise InputError("A force law runs only in the process that owns the device.")
        return self._apply("load", scene=_portable(scene), level=level)

    def change(self, part: Part = "object", index: int = 0, **values: Any) -> Applied:
        for key, load in (("texture", Texture.load), ("soil", Soil.load)):
            given = values.get(key)
            if isinstance(given, str | Path) and Path(given).is_file():
                given = load(given)
            if isinstance(given, Model):  # whole, so that nothing of the old one is kept
                values[key] = given.model_dump(mode="json")
        if isinstance(values.get("file"), str | Path):
            values["file"] = _shelved(values["file"])
        return self._apply("change", part=part, index=index, values=values)

    def limit(self, **limits: float) -> Applied:
        return self._control("limit", Applied, **limits)

    def start(self, seconds: float | None = None) -> Applied:
        return self._control(
            "start", Applied, **{} if seconds in (None, math.inf) else {"seconds": seconds}
        )

    def steer(
        self, to: tuple[float, float] | None, *, press: bool = False, device: int = 0
    ) -> None:
        """`device` 1 is the service's second. A joystick's hand presses its first button."""
        self._control("steer", p.Nothing, to=to, press=press, device=device)

    def unplug(self, device: int = 0) -> None:
        """Pull a simulated joystick's cable. It needs no control."""
        self._call("unplug", p.Nothing, device=device)

    def couple(self, anchor: Anchor | None) -> Pull:
        return self._call("couple", Pull, anchor=anchor)

    def feed(self, profile: LeverProfile | str | Path | None = None, *, port: int = 0) -> FeedLink:
        """Make the service's devices a machine's levers, open its force feed, and start the force.

        `profile` may be a file here, or a name in the service's library. `port` is the feed's.
        """
        if isinstance(profile, Path) or (
            isinstance(profile, str) and library.is_file(Path(profile))
        ):
            profile = LeverProfile.load(Path(profile))

        def begin() -> p.FeedOpened:
            self.take_control()
            self._call("close_feed", Moment)
            opened = self._call("open_feed", p.FeedOpened, profile=profile, port=port)
            self.start()
            return opened

        def end() -> None:
            self._call("close_feed", Moment)

        return FeedLink(self._peer, self._token, begin, end)

    def stop(self) -> Moment:
        return self._call("stop", Moment)

    def emergency_stop(self) -> Moment:
        return self._call("emergency_stop", Moment)

    def reset(self) -> Moment:
        return self._control("reset", Moment)

    def record(self, name: str | Path, *, overwrite: bool = False) -> RecordingStatus:
        status = self._control("record", RecordingStatus, name=str(name), overwrite=overwrite)
        self._recording = True
        return status

    def stop_recording(self) -> RecordingStatus:
        self._recording = False
        return self._control("stop_recording", RecordingStatus)

    def telemetry(self) -> Stream[Rows]:
        empty = np.zeros(0, self._dtype)
        return _Subscription(
            self._history("telemetry"), self._closed, lambda parts: np.concatenate([empty, *parts])
        )

    def events(self) -> Stream[list[dict[str, Any]]]:
        return _Subscription(
            self._history("events"), self._closed, lambda parts: [*itertools.chain(*parts)]
        )

    def sample(
        self,
        specimen: str | None = None,
        *,
        virtual: Texture | str | None = None,
        fast: bool | None = None,
        confirm: bool = False,
        progress: Progress = silent,
        **conditions: Any,
    ) -> Texture:
        if isinstance(virtual, str | Path) and Path(virtual).is_file():
            virtual = Texture.load(virtual)
        options = {"specimen": specimen, "virtual": virtual, "fast": fast, "confirm": confirm}
        job = self._control("sample", p.Job, conditions=Conditions(**conditions), **options)
        job = self._finished(job, progress)
        raw = unpack_raw(io.BytesIO(base64.b64decode(job.raw or "")), self._address)
        return Texture.model_validate(job.texture, extra="ignore").with_raw(raw)

    def perform(
        self,
        task: str,
        /,
        *,
        fast: bool | None = None,
        confirm: bool = False,
        progress: Progress = silent,
        **params: Any,
    ) -> Any:
        found = find_task(task)
        with explained(task):  # here, where the files that it names are
            given = found.params.model_validate(params, context={"folder": Path()}).plain()
        job = self._control("perform", p.Job, task=task, params=given, fast=fast, confirm=confirm)
        return found.result.model_validate(self._finished(job, progress).result, extra="ignore")

    def terrain(self, index: int | None = None) -> Relief:
        return self._call("terrain", p.Terrain, index=index).relief()

    def _finished(self, job: p.Job, progress: Progress) -> p.Job:
        try:
            while job.state == "running":
                progress(job.stage, job.fraction)
                time.sleep(0.05)
                job = self._call("job", p.Job, job=job.job, raw=True)
        except BaseException:
            with suppress(HapticError):
                self._call("cancel", p.Job, job=job.job)
            raise
        if job.state != "done":
            raise job.error.error() if job.error else DeviceError("The work was cancelled.")
        return job

    def _apply(self, method: str, **params: Any) -> Applied:
        applied = self._control(method, Applied, **params)
        if applied.verdict.noteworthy and applied.verdict != self._verdict:
            log.warning(applied.verdict.message)
        self._verdict = applied.verdict
        return applied

    def _control(self, method: str, result: type[M], /, **params: Any) -> M:
        try:
            return self._call(method, result, **params)
        except p.Refusal as refusal:
            if refusal.code != p.Code.NOT_IN_CONTROL:
                raise
        self.take_control()
        return self._call(method, result, **params)

    def _call(
        self, method: str, result: type[M], patience: float = PATIENCE, /, **params: Any
    ) -> M:
        number = next(self._numbers)
        future = self._pending[number] = Future()
        try:
            if self._closed.is_set():
                raise ConnectionError("it is closed")
            plain = pydantic_core.to_jsonable_python(
                params, fallback=lambda v: np.array(v).tolist()
            )
            self._wire.send(
                _line({"jsonrpc": "2.0", "id": number, "method": method, "params": plain})
            )
            reply = future.result(patience)
        except OSError as error:
            why = str(error) or "it does not answer"
            raise DeviceError(f"Lost the service at {self._address}: {why}.") from None
        finally:
            del self._pending[number]
        if "error" in reply:
            raise p.Problem.model_validate(reply["error"], extra="ignore").error()
        return result.model_validate(reply["result"], extra="ignore")  # a newer one may add keys

    def _history(self, topic: str) -> History[tuple[int, Any]]:
        if topic not in self._histories:
            self._histories[topic] = History(KEPT_MESSAGES)
            self._call("subscribe", p.Nothing, topic=topic, packed=True)
        return self._histories[topic]

    def _listen(self) -> None:
        why = "it closed the connection"
        try:
            for line in self._wire.lines(1 << 30):
                message = pydantic_core.from_json(line)
                if future := self._pending.get(message.get("id")):
                    future.set_result(message)
                elif (topic := message.get("method")) in self._histories:
                    self._notified(topic, message["params"])
                elif "error" in message:
                    why = message["error"]["message"].rstrip(".")
        except (OSError, ValueError, AttributeError, HapticError) as error:
            why = f"it broke off, or is not hapticd ({error})"
        finally:
            self._closed.set()
            self._wire.close()
            for future in list(self._pending.values()):
                if not future.done():
                    future.set_exception(ConnectionError(why))

    def _notified(self, topic: str, params: dict[str, Any]) -> None:
        items = params.get("events") or np.frombuffer(
            base64.b64decode(params["packed"]), self._dtype
        )
        self._totals[topic] += len(items)
        self._histories[topic].add((self._totals[topic] + params["dropped"], items))

    def _beat(self) -> None:
        with suppress(OSError):
            while not self._closed.wait(self._lease.seconds / 5):
                if self._in_control:
                    self._wire.send({"jsonrpc": "2.0", "method": "heartbeat"})


class _Subscription:
    """Each message comes with the count of items up to its end, lost ones included."""

    def __init__(
        self, history: History[tuple[int, Any]], closed: threading.Event, join: Any
    ) -> None:
        last, start = history.since(max(history.count - 1, 0))
        self._messages, self._closed, self._join = history.reader(start), closed, join
        self._seen, self.dropped = last[-1][0] if last else 0, 0

    def read(self) -> Any:
        closed, messages = self._closed.is_set(), self._messages.read()
        if closed and not messages:
            raise DeviceError("The connection to the service is closed.")
        for total, items in messages:
            self.dropped += total - self._seen - len(items)
            self._seen = total
        return self._join([items for _, items in messages])


def _line(request: dict[str, Any]) -> bytes:
    try:
        return json.dumps(request, allow_nan=False).encode() + b"\n"
    except ValueError:
        raise InputError(f"{request['method']}: every number must be finite.") from None


def _portable(scene: Renderable) -> Any:
    """A file here is sent whole. Any other text is a name in the service's library."""
    if isinstance(scene, str) and not Path(scene).is_file():
        return scene
    whole = Scene.of(scene)
    objects = [
        each.replace(file=_shelved(each.file))
        if isinstance(each, Faceted) and Path(each.file).is_absolute()
        else each
        for each in whole.objects
    ]
    return whole.replace(objects=objects).plain()


def _shelved(file: str | Path) -> str:
    """A mesh is too large to send, and a service reads no path. So it is put in the library."""
    if not library.is_file(path := Path(file)):
        return str(file)
    content = self_contained(path) if path.suffix.lower() == ".gltf" else b""
    return library.adopt("mesh", path, content)
