"""A connection to the service, with the same methods as a device in this process."""

import base64
import io
import logging
import math
import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from hapticd.anchor import Anchor, Pull
from hapticd.controller import Controller, Stream
from hapticd.errors import DeviceError, HapticError, InputError
from hapticd.levers.link import FeedLink
from hapticd.levers.profile import LeverProfile
from hapticd.progress import Progress, silent
from hapticd.relief import Relief
from hapticd.rows import Rows
from hapticd.scene import library
from hapticd.scene.calibration import Calibration
from hapticd.scene.measurement import Conditions
from hapticd.scene.model import Model, explained
from hapticd.scene.portable import portable, portable_changes
from hapticd.scene.reach import USUAL_SPEED
from hapticd.scene.scene import Part, Renderable, Scene
from hapticd.scene.stability import Verdict
from hapticd.scene.texture import Texture, unpack_raw
from hapticd.service import protocol as p
from hapticd.service.caller import PATIENCE, Caller
from hapticd.status import Applied, Calibrated, Moment, RecordingStatus
from hapticd.tasks import find_task

if TYPE_CHECKING:
    from hapticd.laws import ForceLaw

log = logging.getLogger(__name__)

M = TypeVar("M", bound=Model)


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
        self._lease, self._token = lease, token
        self._verdict: Verdict | None = None
        self._recording = False
        self._name = name or f"{Path(sys.argv[0]).name[:100] or 'python'} ({os.getpid()})"
        self._caller = Caller(host, port, heartbeat=lease.seconds / 5)
        self._call = self._caller.call
        try:
            self.profile = self._caller.greet(token, self._name).profile
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with suppress(HapticError):
            if self._recording and self.status().controller == self._name:
                self.stop()
                self.stop_recording()
        with suppress(HapticError):
            if self._caller.beating:
                self.release()
        self._caller.close()

    def take_control(self) -> None:
        """Now, rather than when it is first needed."""
        self._call("acquire", p.Nothing, seconds=self._lease.seconds)
        self._caller.beating = True

    def release(self) -> None:
        """Give up control, so that another client can take it. The force fades."""
        self._caller.beating = self._recording = False
        self._call("release", p.Nothing)

    def status(self) -> p.ServiceStatus:
        return self.status_within(PATIENCE)

    def status_within(self, seconds: float) -> p.ServiceStatus:
        return self._call("status", p.ServiceStatus, seconds)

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

    def find(self, name: str | None, *, kind: str | None = None) -> Scene:
        """A scene, texture or soil in the service's library, as a scene."""
        found = self._call("scene", p.SceneChoice, name=name, kind=kind)
        # A mesh may be on that machine only.
        with explained(f"{name or 'The scene'}, whose files must be in this machine's library too"):
            return Scene.model_validate(found.scene, extra="ignore")

    def check(self, scene: Renderable, *, speed: float = USUAL_SPEED) -> Verdict:
        return self._call("check", Verdict, scene=portable(scene), speed=speed)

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
        return self._apply("load", scene=portable(scene), level=level)

    def change(self, part: Part = "object", index: int = 0, **values: Any) -> Applied:
        return self._apply("change", part=part, index=index, values=portable_changes(values))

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

        return FeedLink(self._caller.peer, self._token, begin, end)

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
        return self._caller.telemetry()

    def events(self) -> Stream[list[dict[str, Any]]]:
        return self._caller.events()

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
        raw = unpack_raw(io.BytesIO(base64.b64decode(job.raw or "")), self._caller.address)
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
