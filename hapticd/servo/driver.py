"""What a device driver provides, and how one is found."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import cast

from hapticd.errors import DeviceError
from hapticd.native import Hook, Struct, Vec
from hapticd.physics.source import Condition, Quaternion
from hapticd.scene import library
from hapticd.scene.measurement import Conditions
from hapticd.scene.model import Model
from hapticd.scene.profile import Profile
from hapticd.scene.soil import Soil


class Reading(Struct):
    """Filled by a driver each tick, in SI units: x right, y away from the user, z up."""

    position: Vec
    orientation: Quaternion
    buttons: int
    age: float  # s since the device measured this
    load: float  # N, on a load cell that the driver reads itself
    fault: int  # a Cause, for trouble in reading or in the last write


class Demand(Struct):
    """What the safety stage allows. Forces are in the profile's `force_unit`."""

    force: Vec
    # For a profile with `firmware_effects`. Each saturation holds for every axis alone.
    spring: Condition
    damper: Condition
    live: bool  # from a start to a stop or a fault, for a device whose motors must be switched on


class Driver(ABC):
    """A device. The two hooks run inside the tick, so they must not block or allocate."""

    profile: Profile
    read: Hook  # void read(state, Reading, double dt); it sets every field on every tick
    write: Hook  # void write(state, Demand, double dt)

    @abstractmethod
    def zero(self) -> None:
        """Cut the force now. Any thread may call this, even while the tick is stuck."""

    def close(self) -> None:
        """Release the device. The loop has ended."""
        self.zero()

    def exchanges(self) -> int | None:
        """How many times it has really exchanged data with the device. None if on every tick."""
        return None

    def explain(self) -> str:
        """More about the fault that `read` reports: the vendor's error, and the remedy."""
        return ""


class Scheduler(Driver):
    """A device whose library owns the servo thread."""

    @abstractmethod
    def begin(self, beat: Hook, rate: float) -> None:
        """Have the library's thread `call(beat, 0, 0)` at `rate`. That runs one whole tick."""

    @abstractmethod
    def end(self) -> None:
        """Return once `beat` is not running, and will not be called again."""


@dataclass(frozen=True)
class Bed:
    """Where a simulated tray lies, and the blade that cuts it."""

    surface: float  # m, its z
    width: float  # m, of the blade
    wall: Vec  # where the blade would meet the tray's end
    seed: int


class Steerable(Driver):
    """A device in a simulated hand."""

    @abstractmethod
    def explore(self, exploring: bool) -> None:
        """Whether the hand feels for a surface and strokes it. Ticks may be running."""

    @abstractmethod
    def steer(self, x: float, y: float, press: bool) -> None:
        """Have the hand go here instead, until the next `explore`. Ticks may be running."""


class Simulator(Steerable):
    """A simulated device, in a world that can be set up while no tick runs."""

    @abstractmethod
    def hold(self) -> None:
        """Start afresh, with the stylus in a resting hand."""

    @abstractmethod
    def release(self, specimen: str | None, conditions: Conditions) -> None:
        """Start afresh, with the stylus free at the origin, over a specimen if one is named."""

    @abstractmethod
    def fill_tray(self, soil: Soil, bed: Bed) -> None:
        """Start afresh, with a blade on the free stylus, over a levelled tray."""

    @abstractmethod
    def clamp(self, along: Vec) -> None:
        """Start afresh, with the tip fixed to a load cell that reads along a unit vector."""


class Found(Model):
    """Something that a driver could open, or the reason why there is nothing."""

    name: str  # to give to `open`, such as "hid:0"
    description: str
    problem: str | None = None  # why it cannot be used, and the remedy


@dataclass(frozen=True)
class Plugin:
    """What a `hapticd.drivers` entry point names."""

    open: Callable[[str | None], Driver]  # given what follows the colon in "driver:which"
    find: Callable[[], list[Found]]  # it must move nothing, and disturb no device in use
    twin: Callable[[Profile], Simulator] | None = None
    specimens: tuple[str, ...] = ()  # the names that its twin can stroke


def driver_names() -> list[str]:
    return sorted({point.name for point in entry_points(group="hapticd.drivers")})


@cache
def plugin(name: str) -> Plugin:
    for point in entry_points(group="hapticd.drivers", name=name):
        try:
            return cast(Plugin, point.load())
        except ImportError as error:
            raise DeviceError(f"The driver {name} cannot be loaded: {error}.") from None
    names = ", ".join(driver_names())
    raise DeviceError(f"There is no device named {name!r:.100}. Choose from {names}.")


def find_all() -> list[Found]:
    """What every driver can see. One that is broken says so, and hides no other."""
    found = []
    for name in driver_names():
        try:
            nothing = Found(name=name, description="No device", problem="None is attached.")
            found += plugin(name).find() or [nothing]
        except Exception as error:
            found.append(Found(name=name, description="A broken driver", problem=str(error)))
    return found


def open_driver(name: str) -> Driver:
    driver, _, which = name.partition(":")
    return plugin(driver).open(which or None)


@contextmanager
def owning(profile: Profile) -> Iterator[None]:
    """Keep other programs off a real device. The system lets go of it if this one dies."""
    if profile.simulated:
        yield
        return
    import filelock

    path = library.home() / "locks" / f"{profile.slug}.lock"
    lock = filelock.FileLock(path, timeout=0, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise DeviceError(
            f"{profile.name} is open in another program. If that is `hapticd serve`, use --connect."
        ) from None
    except OSError as error:
        raise DeviceError(f"Cannot lock {path}: {error.strerror}. Check HAPTICD_HOME.") from None
    try:
        yield
    finally:
        lock.release()


def twin_of(profile: Profile) -> Simulator:
    """A simulated device with the mechanics in `profile`, in a world of its own."""
    make = plugin("sim").twin
    assert make is not None
    return make(profile)
