"""What the service and its clients agree on: limits, errors, and the messages' shapes."""

import base64
from enum import IntEnum
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, Strict, StrictBool

from hapticd.anchor import Anchor
from hapticd.errors import DeviceError, FaultError, HapticError, InputError
from hapticd.levers.datagram import Flaw, State
from hapticd.levers.opened import FeedOpened as FeedOpened
from hapticd.relief import Relief
from hapticd.rows import Layout
from hapticd.scene.calibration import Calibration
from hapticd.scene.measurement import Conditions
from hapticd.scene.model import Coordinate, Model, Number, Positive
from hapticd.scene.profile import Profile
from hapticd.scene.reach import USUAL_SPEED
from hapticd.scene.scene import Part
from hapticd.status import Status

PROTOCOL = 1
HOST, PORT = "127.0.0.1", 4444
LEASE = 0.5  # s

MAX_LINE = 1 << 20  # bytes
MAX_DEPTH = 32
MAX_BATCH = 100
MAX_CLIENTS = 32
MAX_WAITING = 32  # connections that have not been admitted, or that may only stop
REQUEST_RATE = 2000  # a second on one connection, and in one burst; a kilobyte counts as a request
SEND_PATIENCE = 5.0  # s for which a client may leave the service unable to send


class Code(IntEnum):
    NOT_JSON = -32700
    NOT_A_REQUEST = -32600
    NO_SUCH_METHOD = -32601
    BAD_PARAMETERS = -32602
    INTERNAL = -32603
    DEVICE = -32000
    FAULT = -32001
    NOT_IN_CONTROL = -32002
    NOT_ADMITTED = -32003
    OVER_LIMIT = -32004


class Refusal(DeviceError):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Problem(Model):
    """JSON-RPC's error object."""

    code: int
    message: str
    data: dict[str, str] | None = None

    @classmethod
    def of(cls, error: HapticError) -> "Problem":
        if isinstance(error, FaultError):
            data = {"cause": error.cause, "explanation": error.explanation}
            return cls(code=Code.FAULT, message=str(error), data=data)
        usual = Code.BAD_PARAMETERS if isinstance(error, InputError) else Code.DEVICE
        return cls(code=error.code if isinstance(error, Refusal) else usual, message=str(error))

    def error(self) -> HapticError:
        if self.code == Code.FAULT and self.data:
            return FaultError(self.data["cause"], self.data["explanation"])
        if self.code == Code.BAD_PARAMETERS:
            return InputError(self.message)
        return Refusal(self.code, self.message)


Name = Annotated[str, Field(max_length=200)]
Count = Annotated[int, Strict(), Field(ge=0)]
Port = Annotated[Count, Field(le=65535)]  # 0 picks a free one


class Nothing(Model):
    pass


class Hello(Model):
    token: str | None = Field(default=None, repr=False)
    name: Name | None = None  # shown to other clients, and in the log
    protocol: int = PROTOCOL


class Welcome(Model):
    protocol: int
    version: str
    profile: Profile
    layout: Layout  # of a telemetry row


class OpenFeed(Model):
    profile: Any = Field(default=None, description="A lever profile's name, or its keys.")
    port: Port = 0


class FeedStatus(Model):
    """Packets are counted from the feed's opening."""

    port: int
    state: State | Literal["silent"]  # as in the last reply, if that is recent
    sender: str | None  # the latest
    accepted: int
    paused: int  # of those, the ones whose time had not changed
    dropped: dict[Flaw, int]


class ServiceStatus(Status):
    second: Status | None = None  # the right-hand device, if there are two
    feed: FeedStatus | None = None  # while one is open
    controller: str | None
    clients: int
    job: int | None  # the one that is running
    clock: float  # s, on the service's monotonic clock, as `ticks` was read


class Devices(Model):
    devices: list[dict[Literal["name", "description", "problem"], str | None]]
    open: str


class Library(Model):
    scenes: list[str]
    textures: list[str]
    soils: list[str]
    recordings: list[str]
    levers: list[str] = Field(default_factory=list)


class Acquire(Model):
    seconds: Annotated[Number, Field(ge=0.1, le=10)] = LEASE


class SceneChoice(Model):
    scene: Any = Field(description="A name in the library, or a scene with a scene file's keys.")


class Find(Model):
    name: Name | None = None  # in the library; with none, the scene that is loaded
    kind: Literal["scene", "texture", "soil"] | None = None  # the first of these, if several


class Check(SceneChoice):
    speed: Positive = USUAL_SPEED  # m/s, of a stroke over its textures


class Load(SceneChoice):
    level: StrictBool = True  # false keeps the furrows of a sandbox that stays in place


class Change(Model):
    values: dict[str, Any]
    part: Part = "object"
    index: Count = 0


class Steer(Model):
    to: tuple[Coordinate, Coordinate] | None = None  # x and y; with none, it strokes by itself
    press: StrictBool = False  # on a joystick, its first button
    device: Count = 0


class Unplug(Model):
    device: Count = 0


class Couple(Model):
    anchor: Anchor | None = None  # with none, it lets go


class Start(Model):
    seconds: Positive | None = None


class Calibrate(Model):
    measured: Calibration
    accept_spoiled: StrictBool = False


class Record(Model):
    name: Name
    overwrite: StrictBool = False


class Sample(Model):
    specimen: Name | None = None
    virtual: Any = Field(default=None, description="A texture's name, or a texture.")
    fast: StrictBool | None = None
    confirm: StrictBool = False
    conditions: Conditions = Field(default_factory=Conditions)
    save_as: Name | None = None  # a name in the service's library
    overwrite: StrictBool = False


class Perform(Model):
    task: Name
    params: dict[str, Any] = Field(default_factory=dict)
    fast: StrictBool | None = None
    confirm: StrictBool = False


class TerrainChoice(Model):
    index: Count | None = None  # of the object; the first sandbox if not given


class Terrain(Model):
    x: list[float]
    y: list[float]
    z: str = Field(description="Row after row of little-endian float32, in Base64.")
    loose: str = Field(description="The depth of soil that has been moved, in the same way.")
    mass: float

    @classmethod
    def of(cls, relief: Relief) -> "Terrain":
        z, loose = (base64.b64encode(grid.astype("<f4").data).decode() for grid in relief[2:4])
        return cls(x=relief.x.tolist(), y=relief.y.tolist(), z=z, loose=loose, mass=relief.mass)

    def relief(self) -> Relief:
        z, loose = (
            np.frombuffer(base64.b64decode(text), "<f4").reshape(len(self.y), -1).astype(float)
            for text in (self.z, self.loose)
        )
        return Relief(np.array(self.x), np.array(self.y), z, loose, self.mass)


class JobChoice(Model):
    job: Count
    raw: StrictBool = False


class Job(Model):
    job: int
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    stage: str = "Starting"
    fraction: float | None = None
    error: Problem | None = None
    result: dict[str, Any] | None = None  # of `perform`
    texture: dict[str, Any] | None = None  # of `sample`
    raw: str | None = Field(default=None, description="The raw strokes: an .npz file, in Base64.")


class Subscribe(Model):
    topic: Literal["telemetry", "events"]
    fields: Annotated[tuple[Name, ...], Field(max_length=32)] = (
        "tick",
        "time",
        "position",
        "force",
    )
    every: Annotated[Count, Field(ge=1, le=100_000)] = (
        1  # keep each tick that is a multiple of this
    )
    packed: StrictBool = False  # whole rows in Base64, instead of `fields` as lists
    device: Count = 0


class Unsubscribe(Model):
    topic: Literal["telemetry", "events"]


class Telemetry(Model):
    """The parameters of the `telemetry` notification."""

    dropped: int  # ticks, since subscribing
    columns: dict[str, list[Any]] | None = None
    packed: str | None = None


class Events(Model):
    """The parameters of the `events` notification."""

    dropped: int
    events: list[dict[str, Any]]
