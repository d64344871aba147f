"""The protocol's methods. Their annotations and docstrings are its schema."""

import base64
import hmac
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast, get_type_hints

from hapticd._version import __version__
from hapticd.anchor import Pull
from hapticd.errors import InputError
from hapticd.levers.profile import LeverProfile
from hapticd.progress import Progress
from hapticd.rows import layout_of
from hapticd.scene import library
from hapticd.scene.model import FORMAT, Model, explained, without_format
from hapticd.scene.profile import Caps
from hapticd.scene.scene import Scene
from hapticd.scene.solids import Plane
from hapticd.scene.stability import Verdict
from hapticd.scene.texture import Texture, check_texture_target, pack_raw
from hapticd.service import protocol as p
from hapticd.service.subscriptions import subscription
from hapticd.service.wire import encode
from hapticd.servo.driver import find_all
from hapticd.status import Applied, Calibrated, Moment, RecordingStatus
from hapticd.tasks import find_task

if TYPE_CHECKING:
    from hapticd.service.connection import Connection

F = TypeVar("F", bound=Callable[..., Model])
# Who may call: anyone; any admitted client, past all limits; the same, within them; the controller.
Access = Literal["open", "stop", "watch", "control"]


@dataclass(frozen=True)
class Method:
    handler: Callable[["Connection", Any], Model]
    access: Access
    params: type[Model]
    result: type[Model]


METHODS: dict[str, Method] = {}


def method(access: Access, name: str | None = None) -> Callable[[F], F]:
    def register(handler: F) -> F:
        hints = get_type_hints(handler, localns={"Connection": object})
        METHODS[name or handler.__name__] = Method(
            handler, access, hints["params"], hints["return"]
        )
        return handler

    return register


@method("open")
def hello(client: "Connection", params: p.Hello) -> p.Welcome:
    """Give a name, and the token. It must come first if the service has a token."""
    server, given = client.server, (params.token or "").encode()
    if server.token and not hmac.compare_digest(given, server.token.encode()):
        raise p.Refusal(p.Code.NOT_ADMITTED, "The token is missing or wrong.")
    if params.protocol > p.PROTOCOL:
        raise InputError(f"This service speaks protocol {p.PROTOCOL}. Upgrade it.")
    client.trusted, client.name = True, params.name or client.name
    server.admit(client)  # if there is room; otherwise it can still stop
    return p.Welcome(
        protocol=p.PROTOCOL,
        version=__version__,
        profile=server.device.profile,
        layout=layout_of(server.device.telemetry().read().dtype),
    )


@method("watch")
def status(client: "Connection", params: p.Nothing) -> p.ServiceStatus:
    """The state, the counts, the fault if there is one, and who is in control."""
    server, holder = client.server, client.server.lease.holder
    clock, (first, *others) = time.perf_counter(), server.rig.statuses()
    return p.ServiceStatus(
        clock=clock,
        **dict(first),
        second=others[0] if others else None,
        feed=server.feeds.status(),
        controller=holder and holder.name,
        clients=server.clients,
        job=server.jobs.running,
    )


@method("watch")
def devices(client: "Connection", params: p.Nothing) -> p.Devices:
    """What is attached and why any of it is unusable, and the one that this service has open."""
    return p.Devices(
        devices=[each.model_dump() for each in find_all()], open=client.server.device.profile.name
    )


@method("watch", "library")
def list_library(client: "Connection", params: p.Nothing) -> p.Library:
    """The names that `load`, `sample` and `open_feed` accept, and the recordings."""
    kinds: tuple[library.Kind, ...] = ("scene", "texture", "soil", "recording", "lever")
    return p.Library(**{f"{kind}s": sorted(library.entries(kind)) for kind in kinds})


@method("watch", "scene")
def find_scene(client: "Connection", params: p.Find) -> p.SceneChoice:
    """A scene in the library, or the loaded one, with its textures and soils written out."""
    if params.name is None:
        return p.SceneChoice(scene=client.server.device.scene.plain())
    return p.SceneChoice(scene=Scene.find(params.name, None, params.kind).plain())


@method("watch")
def check(client: "Connection", params: p.Check) -> Verdict:
    """Whether the device can render a scene quietly. Nothing is loaded."""
    return client.server.device.check(_scene(params.scene), speed=params.speed)


@method("watch")
def subscribe(client: "Connection", params: p.Subscribe) -> p.Nothing:
    """Receive `telemetry` or `events` notifications, fifty times a second."""
    client.subscribe(params.topic, subscription(client.server.rig.device(params.device), params))
    return p.Nothing()


@method("watch")
def unsubscribe(client: "Connection", params: p.Unsubscribe) -> p.Nothing:
    """End a subscription."""
    client.subscribe(params.topic, None)
    return p.Nothing()


@method("watch")
def acquire(client: "Connection", params: p.Acquire) -> p.Nothing:
    """Take control. The force is zero within `seconds` of the holder's last request."""
    client.server.lease.acquire(client, params.seconds)
    return p.Nothing()


@method("control")
def heartbeat(client: "Connection", params: p.Nothing) -> p.Nothing:
    """Keep control. Any other request does too."""
    return p.Nothing()


@method("watch")
def release(client: "Connection", params: p.Nothing) -> p.Nothing:
    """Give up control, if this client has it. The force fades."""
    client.server.lease.release(client, "gave up control")
    return p.Nothing()


@method("control")
def load(client: "Connection", params: p.Load) -> Applied:
    """Set the first device's scene. While force is on, the old one fades into it."""
    rig = client.server.idle_rig()
    applied = rig.first.load(_scene(params.scene), level=params.level)
    for device in rig.others:
        if device.scene.effects and not client.server.feeds.status():  # a closed feed's lever
            device.load(Scene())
    return applied


@method("control")
def change(client: "Connection", params: p.Change) -> Applied:
    """Change keys of one object or effect, or of the probe."""
    device = client.server.idle_device()
    _refuse_nulls({key: value for key, value in params.values.items() if key != "texture"})
    scene = device.scene.changed(params.part, params.index, params.values, None)
    if params.values.keys() & {"texture", "soil"} and len(encode(scene)) > 2 * p.MAX_LINE:
        raise InputError("The change would make the scene larger than 2 MiB.")
    return device.load(scene, level=False)


@method("control")
def limit(client: "Connection", params: Caps) -> Applied:
    """Hold the force below the service's own limits. This replaces the last such call."""
    _refuse_nulls(params.model_dump(exclude_unset=True))
    return client.server.idle_rig().limit(**params.plain())


@method("control")
def start(client: "Connection", params: p.Start) -> Applied:
    """Ramp the force up. It fades again after `seconds`, if given."""
    _refuse_nulls(params.model_dump(exclude_unset=True))
    return client.server.idle_rig().start(params.seconds)


@method("control")
def steer(client: "Connection", params: p.Steer) -> p.Nothing:
    """Send a simulated device's hand to a place, hovering or pressing, until the next start."""
    client.server.idle_rig().device(params.device).steer(params.to, press=params.press)
    return p.Nothing()


@method("control")
def couple(client: "Connection", params: p.Couple) -> Pull:
    """Report the point of a mechanism that the scene's coupling holds, and hear how it pulled."""
    return client.server.idle_device().couple(params.anchor)


@method("control")
def open_feed(client: "Connection", params: p.OpenFeed) -> p.FeedOpened:
    """Make each device a lever, and take loads by UDP until control ends. `start` comes next."""
    client.server.jobs.require_idle()
    if isinstance(params.profile, str):
        profile = LeverProfile.load(params.profile, folder=None)
    else:
        with explained("profile"):
            profile = LeverProfile.model_validate({} if params.profile is None else params.profile)
    return client.server.feeds.open(profile, params.port)


@method("control")
def close_feed(client: "Connection", params: p.Nothing) -> Moment:
    """Close the feed, and fade the force to zero."""
    client.server.feeds.close()
    return client.server.idle_rig().stop()


@method("stop")
def stop(client: "Connection", params: p.Nothing) -> Moment:
    """Fade the force to zero, and cancel any job."""
    client.server.jobs.cancel()
    return client.server.rig.stop()


@method("stop")
def emergency_stop(client: "Connection", params: p.Nothing) -> Moment:
    """Cut the force at once, latch a fault, and cancel any job."""
    client.server.jobs.cancel()
    return client.server.rig.emergency_stop()


@method("watch")
def unplug(client: "Connection", params: p.Unplug) -> p.Nothing:
    """Pull a simulated joystick's cable, to rehearse that fault. It lasts until a restart."""
    device = client.server.rig.device(params.device)
    if (pull := getattr(device.mount.driver, "unplug", None)) is None:
        raise InputError(f"{device.profile.name} is no simulated joystick, so it stays plugged in.")
    pull()
    return p.Nothing()


@method("control")
def reset(client: "Connection", params: p.Nothing) -> Moment:
    """Clear a fault. The force stays at zero."""
    return client.server.rig.reset()


@method("control")
def calibrate(client: "Connection", params: p.Calibrate) -> Calibrated:
    """Add a task's `calibration` to the device's dated profile, and use that from now on."""
    device = client.server.idle_device()
    return device.calibrate(params.measured, accept_spoiled=params.accept_spoiled)


@method("control")
def record(client: "Connection", params: p.Record) -> RecordingStatus:
    """Record every tick to a name in the library. It goes on if the client is lost."""
    path = library.place("recording", params.name)
    return client.server.rig.record(path, params.overwrite)


@method("control")
def stop_recording(client: "Connection", params: p.Nothing) -> RecordingStatus:
    """Close the recording."""
    return client.server.rig.stop_recording()


@method("control")
def sample(client: "Connection", params: p.Sample) -> p.Job:
    """Begin stroking a specimen or a rendered texture. Follow it with `job`, or by events."""
    device = client.server.device
    with explained("virtual"):
        plane = Plane.model_validate({"texture": params.virtual}, context={"folder": None})
    path = None if params.save_as is None else library.place("texture", params.save_as)
    if path:
        check_texture_target(path, params.overwrite)

    def work(progress: Progress) -> Texture:
        texture = device.sample(
            params.specimen,
            virtual=plane.texture,
            fast=params.fast,
            confirm=params.confirm,
            progress=progress,
            **dict(params.conditions),
        )
        if path:
            texture.save(path, overwrite=params.overwrite)
        return texture

    return client.server.jobs.begin(work)


@method("control")
def perform(client: "Connection", params: p.Perform) -> p.Job:
    """Begin a task, such as `soil`. Follow it with `job`, or by events."""
    device = client.server.device
    with explained(params.task):
        checked = find_task(params.task).params.model_validate(
            params.params, context={"folder": None}
        )

    def work(progress: Progress) -> Model:
        options = {"fast": params.fast, "confirm": params.confirm, **dict(checked)}
        return cast(Model, device.perform(params.task, progress=progress, **options))

    return client.server.jobs.begin(work)


@method("watch")
def terrain(client: "Connection", params: p.TerrainChoice) -> p.Terrain:
    """A sandbox's surface as it is now."""
    return p.Terrain.of(client.server.device.terrain(params.index))


@method("watch")
def job(client: "Connection", params: p.JobChoice) -> p.Job:
    """A job's progress and, once it is done, its texture or other result."""
    found, result = client.server.jobs.get(params.job)
    if not isinstance(result, Texture):
        return found.replace(result=result and result.plain())
    raw = base64.b64encode(pack_raw(result.raw())).decode() if params.raw else None
    return found.replace(texture=result.plain(), raw=raw)


@method("control")
def cancel(client: "Connection", params: p.JobChoice) -> p.Job:
    """End a job, and wait for the device to be free."""
    jobs = client.server.jobs
    if jobs.running == params.job:
        jobs.cancel()
        jobs.wait()
    return jobs.get(params.job)[0]


def _refuse_nulls(values: dict[str, Any]) -> None:
    """MATLAB, among others, writes NaN as null. It must not come to mean "no limit"."""
    for name, value in values.items():
        if value is None:
            raise InputError(f"`{name[:60]}` is null, or was not finite. Give a value, or omit it.")


def _scene(choice: object) -> Scene:
    """Only the library is reached: never another path on this machine."""
    if isinstance(choice, str):
        return Scene.find(choice, None)
    if not isinstance(choice, dict):
        raise InputError("`scene` is a name in the library, or an object with a scene's keys.")
    fields = without_format({"format": FORMAT, **choice}, "scene")
    with explained("scene"):
        return Scene.model_validate(fields, context={"folder": None})
