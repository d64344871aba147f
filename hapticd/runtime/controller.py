"""Every command that a device takes, declared once.

`Device` runs these methods, `Client` sends them to the service, and the service runs them for it.
A client imports this module, so it must not import compiled code at its top.
"""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol, Self, TypeVar, cast

from pydantic import StrictBool

from hapticd.base import library
from hapticd.base.errors import DeviceError, InputError, Parameter
from hapticd.base.files import check_target
from hapticd.base.model import Model, Positive, explained
from hapticd.base.progress import Progress, silent
from hapticd.driver.calibration import Calibration
from hapticd.driver.faults import Cause
from hapticd.driver.profile import LOWERABLE, Profile
from hapticd.runtime import forms
from hapticd.runtime.anchor import Pull
from hapticd.runtime.command import Command, Local, command
from hapticd.runtime.forms import Count, Name
from hapticd.runtime.status import (
    Applied,
    Calibrated,
    Counts,
    Devices,
    Library,
    Moment,
    Permit,
    RecordingStatus,
    Status,
    permitted,
)
from hapticd.scene.measurement import Conditions
from hapticd.scene.reach import USUAL_SPEED
from hapticd.scene.scene import Part, Renderable, Scene
from hapticd.scene.stability import Verdict
from hapticd.scene.texture import Texture, check_texture_target
from hapticd.servo.rows import Rows

if TYPE_CHECKING:
    from hapticd.runtime.laws import ForceLaw
    from hapticd.runtime.station import Station

T = TypeVar("T", covariant=True)
Laws = Annotated[
    "Sequence[ForceLaw]", Local("A force law runs only in the process that owns the device.")
]
Reports = Annotated[Progress, Local()]


class Stream(Protocol[T]):
    @property
    def dropped(self) -> int:
        """How many items were lost because `read` was not called often enough."""

    def read(self) -> T:
        """What has arrived since the last call."""


class Controller:
    """Use it in a `with` block: however the block ends, the force is zero.

    `device` counts its devices from 0. Where None is allowed, that means all of them, and the
    result is the first one's.
    """

    _folder: Path | None = Path()  # in which named files are sought; None is the library alone

    def __init__(self, stations: "Sequence[Station]", permit: Permit = permitted) -> None:
        self._stations, self._permit = stations, permit

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the devices."""

    # Looking

    @property
    def profile(self) -> Profile:
        return self.profile_of()

    @property
    def scene(self) -> Scene:
        """The one that is loaded."""
        return self.find(None)

    @command("watch", "profile")
    def profile_of(self, device: Count = 0) -> Profile:
        """The device's ratings, limits and default stiffnesses."""
        return self._one(device).profile

    @command("watch")
    def status(self, device: Count = 0) -> Status:
        """The state and the counts. The first device's has the fault that stopped them all."""
        status = self._one(device).status()
        causes = (Cause.NONE, Cause.OTHER_DEVICE)
        own = [each.status() for each in self._stations if each.servo.cause not in causes]
        if device == 0 and len(own) == 1 < len(self._stations) and (fault := own[0].fault):
            named = fault.replace(message=f"{own[0].device}: {fault.message}")
            return status.replace(state="fault", fault=named)
        return status

    @command("watch")
    def devices(self) -> Devices:
        """What is attached and why any of it is unusable, and the first that is open."""
        from hapticd.driver.interface import find_all

        return Devices(devices=[each.model_dump() for each in find_all()], open=self.profile.name)

    @command("watch")
    def library(self) -> Library:
        """The names that `load`, `sample` and `open_feed` accept, and the recordings."""
        kinds: tuple[library.Kind, ...] = ("scene", "texture", "soil", "recording", "lever")
        return Library(**{f"{kind}s": sorted(library.entries(kind)) for kind in kinds})

    @command("watch", "scene")
    def find(
        self,
        name: Name | None = None,
        *,
        kind: forms.SceneKind = None,
        device: Count = 0,
    ) -> forms.WholeScene:
        """A scene, texture or soil in the library, as a scene. With no name, the loaded one."""
        return self._one(device).scene if name is None else Scene.find(name, None, kind)

    @command("watch")
    def check(
        self,
        scene: forms.AnyScene,
        *,
        speed: Positive = USUAL_SPEED,
        device: Count = 0,
        prepare: StrictBool = False,
    ) -> Verdict:
        """Whether the device can render a scene safely, and its textures at a stroke's speed.

        With `prepare`, all that the scene needs is compiled now, so that loading it will not wait.
        """
        station, scene = self._one(device), Scene.of(scene)
        if prepare:
            station.prepare(scene)
        return station.judge(scene, speed)

    @command("watch")
    def terrain(self, index: Count | None = None, *, device: Count = 0) -> forms.Ground:
        """The surface of the sandbox that is object number `index`, or of the first sandbox."""
        from hapticd.runtime.survey import survey

        return survey(self._one(device).servo, index)

    def telemetry(self, device: int = 0) -> Stream[Rows]:
        """Every tick from now on."""
        return self._one(device).servo.port.samples.reader()

    def events(self, device: int = 0) -> Stream[list[dict[str, Any]]]:
        """Contacts, slips, changes of state, faults and the like, from now on."""
        return self._one(device).monitor.events.reader()

    # What there is to feel

    @command("control")
    def load(
        self,
        scene: forms.AnyScene,
        *,
        laws: Laws = (),
        level: StrictBool = True,
        allow_unsafe: StrictBool = False,
        device: Count | None = 0,
    ) -> Applied:
        """Set what there is to feel. While force is on, the old scene fades into the new.

        With `level` false, a sandbox that stays in place keeps its furrows. A scene whose verdict
        has a problem is refused, unless `allow_unsafe` is true.
        """
        whole = Scene.of(scene)
        with self._alone(device) as stations:
            return self._load(
                {each: (whole, tuple(laws)) for each in stations}, level, allow_unsafe
            )

    @command("control")
    def change(
        self,
        part: Part = "object",
        index: Count = 0,
        *,
        allow_unsafe: StrictBool = False,
        device: Count | None = 0,
        **values: forms.Changes,
    ) -> Applied:
        """Change keys of one object or effect, or of the probe, in the loaded scene."""
        with self._alone(device) as stations:
            changed = {
                each: (each.scene.changed(part, index, values, self._folder), each.laws)
                for each in stations
            }
            if self._folder is None and values.keys() & {"texture", "soil"}:
                forms.check_size(changed[stations[0]][0])
            return self._load(changed, False, allow_unsafe)

    @command("control")
    def limit(self, *, device: Count | None = None, **limits: forms.Limit) -> Applied:
        """Set the limits that are named, up to those with which it was opened. The rest stay."""
        with self._alone(device) as stations:
            for each in stations:  # so that a refusal changes none
                each.profile.limits.lowered(**limits)
            applied = [each.limit(limits) for each in stations]
            self._note_limits("set the limits", stations[0])
        return applied[0]

    @command("control")
    def calibrate(
        self, measured: Calibration, *, accept_spoiled: StrictBool = False, device: Count = 0
    ) -> Calibrated:
        """Add measurements to the device's newest dated profile, save that anew, and use it."""
        if not accept_spoiled and any(each.spoiled for each in measured.response.values()):
            spoiled = "The run was spoiled. Repeat it, or accept it with "
            raise InputError(spoiled, Parameter("accept_spoiled"), ".")
        with self._alone(device) as (station,):
            done = station.calibrate(measured)
        self._note(f"calibrated {station.profile.name}, in {done.file}")
        return done

    # The force

    @command("control")
    def start(self, seconds: forms.Duration = None, *, device: Count | None = None) -> Applied:
        """Ramp the force up. It fades again after `seconds`, if given."""
        if seconds is not None and not seconds > 0:
            raise InputError(f"The duration is {seconds:g} s. Give a positive one.")
        with self._alone(device) as stations, ExitStack() as started:
            if any(each.servo.cause for each in self._stations):
                self.status().raise_fault()
            applied = []
            for each in stations:
                applied.append(each.start(seconds or math.inf))
                started.callback(each.stop)  # should another fail to start
            started.pop_all()
        return applied[0]

    @command("stop")
    def stop(self, *, device: Count | None = None) -> Moment:
        """Fade the force to zero, and end any task. An unknown `device` means all of them."""
        first, *others = self._each(device if device in range(len(self._stations)) else None)
        with ExitStack() as stopping:  # each is stopped, though another fails
            for each in others:
                stopping.callback(each.stop)
            return first.stop()

    @command("stop")
    def emergency_stop(self, *, device: Count | None = None) -> Moment:
        """Cut every device's force at once, whichever is named, and latch a fault.

        Any thread may call this.
        """
        for each in self._stations:
            each.trip()
        moment, *_ = [each.servo.next_tick() for each in self._stations]
        return moment

    @command("control", beside_job=True)
    def reset(self, *, device: Count | None = None) -> Moment:
        """Clear a fault. The force stays at zero until the next start."""
        stations = self._each(device)
        cause = stations[0].servo.cause
        for each in stations:
            each.check_open()
        moment, *_ = [each.servo.reset(self._permit) for each in stations]
        self._note(f"reset the fault {cause.label}" if cause else "reset, with no fault")
        return moment

    @command("control", acquires=False)
    def couple(self, anchor: forms.Report, *, device: Count = 0) -> Pull:
        """Report the point that the scene's coupling holds, or let go. Returns its pull."""
        from hapticd.runtime.coupling import couple

        with self._alone(device) as (station,):
            return couple(station.servo, anchor)

    def render(
        self,
        scene: Renderable,
        seconds: float | None = None,
        *,
        laws: "Sequence[ForceLaw]" = (),
        allow_unsafe: bool = False,
        progress: Progress = silent,
        device: int | None = 0,
    ) -> Counts:
        """Load a scene, and let it be felt for `seconds` or until something stops it."""
        self.load(scene, laws=laws, allow_unsafe=allow_unsafe, device=device)
        self.start(seconds, device=device)
        try:
            while (status := self.status(device or 0)).state in ("running", "stopping"):
                progress("Rendering", status.run.seconds / seconds if seconds else None)
                time.sleep(0.01)
        except BaseException:
            self.stop(device=device)
            raise
        if device is None:  # the first alone was watched, and may have been stopped alone
            self.stop()
        status.raise_fault()
        if status.run.ended_by == "lease":
            raise DeviceError("The force faded early: no heartbeat reached the service in time.")
        return status.run

    # Simulated devices

    @command("control")
    def steer(self, to: forms.Goal, *, press: StrictBool = False, device: Count = 0) -> None:
        """Send a simulated hand to an x and y, or with None let it stroke by itself.

        With `press` it presses down, or on a joystick presses the first button.
        """
        with self._alone(device) as (station,):
            station.steer(to, press)

    @command("watch")
    def unplug(self, device: Count = 0) -> None:
        """Pull a simulated joystick's cable, to rehearse that fault. It lasts until a restart."""
        station = self._one(device)
        name, pull = station.profile.name, getattr(station.driver, "unplug", None)
        if pull is None:
            raise InputError(f"{name} is no simulated joystick, so it stays plugged in.")
        pull()
        self._note(f"unplugged {name}")

    # Recordings

    @command("control", beside_job=True)
    def record(
        self, name: forms.Target, *, overwrite: StrictBool = False, device: Count | None = None
    ) -> RecordingStatus:
        """Record every tick from now on, to a name in the library or, in-process, to a path.

        A second device's file is NAME-2. A recording goes on if its client is lost.
        """
        in_library = isinstance(name, str) and library.is_name(name)
        path, stations = (
            library.place("recording", str(name)) if in_library else Path(name),
            self._each(device),
        )
        paths = [path, *(path.with_stem(f"{path.stem}-{n + 1}") for n in range(1, len(stations)))]
        for other in paths[1:]:
            check_target(other, overwrite)
        with ExitStack() as begun:
            statuses = []
            for each, file in zip(stations, paths, strict=True):
                each.check_open()
                with self._replacing(file):
                    statuses.append(each.monitor.record(file, overwrite))
                begun.callback(each.monitor.stop_recording)  # should another fail to begin
            begun.pop_all()
        return statuses[0]

    @command("control", beside_job=True)
    def stop_recording(self, *, device: Count | None = None) -> RecordingStatus:
        """Close the recording."""
        stations = self._each(device)
        recorded = [each for each in stations if each.monitor.recording] or stations
        status, *_ = [each.monitor.stop_recording() for each in recorded]
        return status

    # Tasks

    @command("control", job=True)
    def sample(
        self,
        specimen: forms.Specimen = None,
        *,
        virtual: forms.AnyTexture = None,
        fast: StrictBool | None = None,
        confirm: StrictBool = False,
        save_as: forms.TextureName = None,
        overwrite: StrictBool = False,
        progress: Reports = silent,
        device: Count = 0,
        **conditions: forms.Condition,
    ) -> Texture:
        """Stroke a specimen, or a rendered texture, and fit a texture to what the probe saw.

        A simulated device works in virtual time unless `fast` is false. A real one moves by
        itself, and so needs `confirm`. `save_as` is a name in the library. The other keywords are
        the fields of `Conditions`.
        """
        if path := save_as and library.place("texture", save_as):
            check_texture_target(path, overwrite)
        given = {
            "specimen": specimen and str(specimen),
            "virtual": virtual,
            "conditions": Conditions(**conditions),
        }
        texture: Texture = self._perform(
            "texture", given, fast=fast, confirm=confirm, progress=progress, device=device
        )
        if path:
            with self._replacing(path):
                texture.save(path, overwrite=overwrite)
        return texture

    def perform(
        self,
        task: str,
        /,
        *,
        fast: bool | None = None,
        confirm: bool = False,
        progress: Progress = silent,
        device: int = 0,
        **params: Any,
    ) -> Any:
        """Have the device do a task, such as "soil". `fast` and `confirm` are as for `sample`."""
        checked = _checked(task, params, Path())  # here, where the files that it names are
        given = {key: getattr(checked, key) for key in checked.model_fields_set}
        return self._perform(
            task, given, fast=fast, confirm=confirm, progress=progress, device=device
        )

    @command("control", "perform", job=True)
    def _perform(
        self,
        task: Name,
        params: forms.TaskParams = None,
        *,
        fast: StrictBool | None = None,
        confirm: StrictBool = False,
        progress: Reports = silent,
        device: Count = 0,
    ) -> Any:
        """Have the device do a task, such as `soil`."""
        from hapticd.runtime.tasks import find_task

        checked = _checked(task, params or {}, self._folder)
        stage = self._one(device).stage(fast, confirm, self._permit)
        return find_task(task).run(stage, checked, progress)

    # What the commands share

    def _run(self, command: Command, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if command.access != "stop":  # nothing may get a stop refused
            command.check(command.bound(args, keywords))
        return command.function(self, *args, **keywords)

    def _note(self, deed: str) -> None:
        """Of something that cannot be undone, or that changes how hard a device may push."""

    def _one(self, device: int) -> "Station":
        if device not in range(count := len(self._stations)):
            known = "only device is 0" if count == 1 else f"devices are 0 to {count - 1}"
            raise InputError(f"There is no device number {device}. The {known}.")
        return self._stations[device]

    def _each(self, device: int | None) -> "Sequence[Station]":
        return self._stations if device is None else [self._one(device)]

    @contextmanager
    def _alone(self, device: int | None) -> "Iterator[Sequence[Station]]":
        with ExitStack() as held:
            for each in (stations := self._each(device)):
                held.enter_context(each.alone(self._permit))
            yield stations

    def _load(
        self,
        scenes: "dict[Station, tuple[Scene, tuple[ForceLaw, ...]]]",
        level: bool,
        allow_unsafe: bool,
    ) -> Applied:
        for each, (scene, _) in [*scenes.items()][1:] if not allow_unsafe else ():
            each.judge(scene).refuse_unsafe()  # so that a refusal changes none
        applied = []
        for each, (scene, laws) in scenes.items():
            before = each.scene.limits
            applied.append(each.load(scene, laws, level, allow_unsafe))
            if scene.limits != before:
                self._note_limits("changed the limits with a scene", each)
        return applied[0]

    def _note_limits(self, deed: str, station: "Station") -> None:
        listed = ", ".join(f"{name}={getattr(station.limits, name):g}" for name in LOWERABLE)
        self._note(f"{deed}: {listed}")

    @contextmanager
    def _replacing(self, path: Path) -> Iterator[None]:
        existed = path.exists()
        yield
        if existed:
            self._note(f"overwrote {path}")


def _checked(task: str, params: dict[str, Any], folder: Path | None) -> Model:
    from hapticd.runtime.tasks import find_task

    with explained(task):
        return cast(
            Model, find_task(task).params.model_validate(params, context={"folder": folder})
        )
