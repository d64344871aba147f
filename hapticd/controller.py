"""The API that a device in this process and a connection to the service share."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar

from hapticd.anchor import Anchor, Pull
from hapticd.errors import DeviceError, FaultError
from hapticd.progress import Progress, silent
from hapticd.relief import Relief
from hapticd.rows import Rows
from hapticd.scene.calibration import Calibration
from hapticd.scene.profile import Profile
from hapticd.scene.reach import USUAL_SPEED
from hapticd.scene.scene import Part, Renderable
from hapticd.scene.stability import Verdict
from hapticd.scene.texture import Texture
from hapticd.status import Applied, Calibrated, Counts, Moment, RecordingStatus, Status

if TYPE_CHECKING:
    from hapticd.laws import ForceLaw

T = TypeVar("T", covariant=True)


class Stream(Protocol[T]):
    @property
    def dropped(self) -> int:
        """How many items were lost because `read` was not called often enough."""

    def read(self) -> T:
        """What has arrived since the last call."""


class Controller(ABC):
    """Use it in a `with` block: however the block ends, the force is zero."""

    profile: Profile

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def status(self) -> Status: ...

    @abstractmethod
    def check(self, scene: Renderable, *, speed: float = USUAL_SPEED) -> Verdict:
        """Whether this device can render a scene quietly, and its textures at a stroke's speed."""

    @abstractmethod
    def calibrate(self, measured: Calibration, *, accept_spoiled: bool = False) -> Calibrated:
        """Add measurements to the device's newest dated profile, save that anew, and use it."""

    @abstractmethod
    def load(
        self, scene: Renderable, *, laws: "Sequence[ForceLaw]" = (), level: bool = True
    ) -> Applied:
        """Set what there is to feel. While force is on, the old scene fades into the new.

        With `level` false, a sandbox that stays in place keeps its furrows.
        """

    @abstractmethod
    def change(self, part: Part = "object", index: int = 0, **values: Any) -> Applied:
        """Change keys of one object or effect, or of the probe, in the loaded scene."""

    @abstractmethod
    def limit(self, **limits: float) -> Applied:
        """Hold the force below the limits with which the device was opened."""

    @abstractmethod
    def start(self, seconds: float | None = None) -> Applied:
        """Ramp the force up. It fades again after `seconds`, if given."""

    @abstractmethod
    def steer(self, to: tuple[float, float] | None, *, press: bool = False) -> None:
        """Send a simulated device's hand to an x and y. With None, it strokes by itself again."""

    @abstractmethod
    def couple(self, anchor: Anchor | None) -> Pull:
        """Report the point that the scene's coupling holds, or let go. Returns its pull."""

    @abstractmethod
    def stop(self) -> Moment:
        """Fade the force to zero."""

    @abstractmethod
    def emergency_stop(self) -> Moment:
        """Cut the force at once, and latch a fault. Any thread may call this."""

    @abstractmethod
    def reset(self) -> Moment:
        """Clear a fault. The force stays at zero until the next start."""

    @abstractmethod
    def record(self, name: str | Path, *, overwrite: bool = False) -> RecordingStatus:
        """Record every tick from now on, to a name in the library or, in-process, to a path."""

    @abstractmethod
    def stop_recording(self) -> RecordingStatus: ...

    @abstractmethod
    def telemetry(self) -> Stream[Rows]:
        """Every tick from now on."""

    @abstractmethod
    def events(self) -> Stream[list[dict[str, Any]]]:
        """Contacts, slips, changes of state, faults and the like, from now on."""

    @abstractmethod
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
        """Stroke a specimen, or a rendered texture, and fit a texture to what the probe saw.

        A simulated device works in virtual time unless `fast` is false. A real one moves by
        itself, and so needs `confirm`. The other keywords are the fields of `Conditions`.
        """

    @abstractmethod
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
        """Have the device do a task, such as "soil". `fast` and `confirm` are as for `sample`."""

    @abstractmethod
    def terrain(self, index: int | None = None) -> Relief:
        """The surface of the sandbox that is object number `index`, or of the first sandbox."""

    def render(
        self,
        scene: Renderable,
        seconds: float | None = None,
        *,
        laws: "Sequence[ForceLaw]" = (),
        progress: Progress = silent,
    ) -> Counts:
        """Load a scene, and let it be felt for `seconds` or until something stops it."""
        self.load(scene, laws=laws)
        self.start(seconds)
        try:
            while (status := self.status()).state in ("running", "stopping"):
                progress("Rendering", status.run.seconds / seconds if seconds else None)
                time.sleep(0.01)
        except BaseException:
            self.stop()
            raise
        if status.fault:
            raise FaultError(status.fault.cause, status.fault.message)
        if status.run.ended_by == "lease":
            raise DeviceError("The force faded early: no heartbeat reached the service in time.")
        return status.run
