"""A device in this process."""

import atexit
import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Literal

from hapticd.anchor import Anchor, Pull
from hapticd.controller import Controller, Stream
from hapticd.errors import DeviceError, InputError
from hapticd.jobs.coupling import couple
from hapticd.jobs.soil.survey import survey
from hapticd.laws import ForceLaw, with_laws
from hapticd.mount import Mount, partner
from hapticd.progress import Progress, silent
from hapticd.relief import Relief
from hapticd.rows import Rows
from hapticd.scene import library
from hapticd.scene.calibration import Calibration
from hapticd.scene.direction import DirectionCheck, allowed_limits
from hapticd.scene.measurement import Conditions
from hapticd.scene.model import explained
from hapticd.scene.packing import pack
from hapticd.scene.profile import Limits
from hapticd.scene.program import Program
from hapticd.scene.reach import USUAL_SPEED
from hapticd.scene.scene import Part, Renderable, Scene
from hapticd.scene.stability import Verdict, check_rate, judge
from hapticd.scene.texture import Texture
from hapticd.servo.clock import Wait
from hapticd.servo.driver import Driver, Simulator, Steerable, open_driver, owning
from hapticd.servo.port import guard_for
from hapticd.servo.stage import Stage
from hapticd.servo.state import State
from hapticd.signals import handle_signals
from hapticd.status import Applied, Calibrated, Moment, RecordingStatus, Status
from hapticd.tasks import find_task

log = logging.getLogger(__name__)

WaitName = Literal["sleep", "hybrid", "spin"]


def open(
    name: str = "sim",
    *,
    rate: float | None = None,
    wait: WaitName | None = None,
    limits: dict[str, float] | None = None,
    guard: bool = True,
    calibrated: bool = True,
) -> "Device":
    """Open a device and start its loop, with zero force. `limits` can only lower the profile's.

    With `calibrated` false, any profile that was measured for it is left out.
    """
    driver = open_driver(name)
    return Device(driver, rate=rate, wait=wait, limits=limits, guard=guard, calibrated=calibrated)


@contextmanager
def open_together(*names: str, **options: Any) -> Iterator[list["Device"]]:
    """Open several devices, with `open`'s options, so that a fault in one stops them all."""
    with ExitStack() as opened:
        devices = [opened.enter_context(open(name, **options)) for name in names]
        partner([device.mount for device in devices])
        yield devices


class Device(Controller):
    """The owner of a driver: its limits, its scene and its tasks. `Mount` keeps its loop."""

    _verdict: Verdict

    def __init__(
        self,
        driver: Driver,
        *,
        rate: float | None = None,
        wait: WaitName | None = None,
        limits: dict[str, float] | None = None,
        guard: bool = True,
        calibrated: bool = True,
    ) -> None:
        self._filling = 0
        with ExitStack() as opened:
            opened.callback(driver.close)
            opened.enter_context(owning(driver.profile))
            check = DirectionCheck.saved(driver.profile)
            self._limits = allowed_limits(driver.profile, check).lowered(**limits or {})
            self._nominal = driver.profile.replace(limits=self._limits)
            measured = Calibration.latest(driver.profile.name) if calibrated else None
            self.profile = measured.applied(self._nominal) if measured else self._nominal
            driver.profile = self.profile
            rate = self.profile.rate if rate is None else rate
            # For the service and the checks. It is no part of the public API.
            self.mount = Mount(driver, rate, Wait.named(wait), guard, check)
            self._apply(Scene(), ())
            opened.enter_context(self.mount.running())
            self._opened = opened.pop_all()
        atexit.register(self.close)
        handle_signals()

    def close(self) -> None:
        self.mount.closed = True
        atexit.unregister(self.close)
        self._opened.close()

    def status(self) -> Status:
        return self.mount.status(self._program.limits, self._verdict)

    @property
    def scene(self) -> Scene:
        """The one that is loaded."""
        return self._program.scene

    def telemetry(self) -> Stream[Rows]:
        return self.mount.port.samples.reader()

    def events(self) -> Stream[list[dict[str, Any]]]:
        return self.mount.monitor.events.reader()

    def check(self, scene: Renderable, *, speed: float = USUAL_SPEED) -> Verdict:
        return judge(Scene.of(scene), self.profile, self.mount.rate, speed)

    def calibrate(self, measured: Calibration, *, accept_spoiled: bool = False) -> Calibrated:
        if not accept_spoiled and any(each.spoiled for each in measured.response.values()):
            raise InputError("The run was spoiled. Repeat it, or accept it with --accept-spoiled.")
        with self.mount.alone():
            self.mount.idle()
            if (recording := self.mount.monitor.recording) and recording.active:
                raise DeviceError("A recording holds one profile. Stop it first.")
            whole = measured.after(Calibration.latest(self.profile.name))
            profile, file = whole.applied(self._nominal), whole.save()
            self.profile = self.mount.driver.profile = profile
            self.mount.port.channel.guard = guard_for(profile, self.mount.port.channel.guard.on)
            self._reapply()
            return Calibrated(file=str(file), profile=profile)

    def load(
        self, scene: Renderable, *, laws: Sequence[ForceLaw] = (), level: bool = True
    ) -> Applied:
        with self.mount.alone():
            return self._apply(Scene.of(scene), tuple(laws), level=level)

    def change(self, part: Part = "object", index: int = 0, **values: Any) -> Applied:
        with self.mount.alone():
            return self._apply(self.scene.changed(part, index, values), self._laws)

    def limit(self, **limits: float) -> Applied:
        with self.mount.alone():
            return self._apply(self.scene, self._laws, self.profile.limits.lowered(**limits))

    def start(self, seconds: float | None = None) -> Applied:
        if seconds is not None and not seconds > 0:
            raise InputError(f"The duration is {seconds:g} s. Give a positive one.")
        with self.mount.alone():
            self.mount.idle()
            if isinstance(self.mount.driver, Steerable):
                self.mount.driver.explore(bool(self._laws) or self.scene.varies)
            moment = self.mount.servo.start(math.inf if seconds is None else seconds)
            return Applied(**dict(moment), verdict=self._verdict)

    def steer(self, to: tuple[float, float] | None, *, press: bool = False) -> None:
        if not isinstance(driver := self.mount.driver, Steerable):
            raise DeviceError(f"{self.profile.name} has no simulated hand to steer.")
        with self.mount.alone():
            if self.mount.servo.state != State.RUNNING:  # there would be nothing to press on
                return
            if to is None:
                driver.explore(bool(self._laws) or self.scene.varies)
            elif not all(map(math.isfinite, to)):
                raise InputError(f"The hand cannot go to {to}.")
            else:
                driver.steer(*to, press)

    def couple(self, anchor: Anchor | None) -> Pull:
        with self.mount.alone():
            return couple(self.mount.servo, anchor)

    def stop(self) -> Moment:
        return self.mount.stop()

    def emergency_stop(self) -> Moment:
        return self.mount.emergency_stop()

    def reset(self) -> Moment:
        self.mount.check_open()
        return self.mount.servo.reset()

    def record(self, name: str | Path, *, overwrite: bool = False) -> RecordingStatus:
        self.mount.check_open()
        in_library = isinstance(name, str) and library.is_name(name)
        path = library.place("recording", str(name)) if in_library else Path(name)
        return self.mount.monitor.record(path, overwrite)

    def stop_recording(self) -> RecordingStatus:
        return self.mount.monitor.stop_recording()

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
        from hapticd.jobs.sampling import analysis, strokes  # brings in SciPy, which is slow

        if (specimen is None) == (virtual is None):
            raise InputError("Name either a specimen or a virtual texture to stroke.")
        texture = None if virtual is None else Texture.load(virtual)
        stage = self._stage(fast, confirm)
        setup = strokes.Setup.of(stage.profile, Conditions(**conditions))
        with stage.servo(setup.rate, lambda sim: sim.release(specimen, setup.conditions)) as servo:
            made = strokes.run_strokes(servo, setup, texture, confirmed=confirm, progress=progress)
        return analysis.analyse(made, specimen or "a rendered texture", progress)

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
        with explained(task):
            checked = found.params.model_validate(params, context={"folder": Path()})
        return found.run(self._stage(fast, confirm), checked, progress)

    def terrain(self, index: int | None = None) -> Relief:
        return survey(self.mount.servo, index)

    def _stage(self, fast: bool | None, confirmed: bool) -> Stage:
        self.mount.check_open()
        simulated = isinstance(self.mount.driver, Simulator)
        if fast and not simulated:
            raise InputError(f"{self.profile.name} is a real device, so it cannot work fast.")
        in_virtual_time = simulated and fast is not False
        borrow = None if in_virtual_time else self.mount.lender(self._reapply)
        profile = self.profile.replace(limits=self._limits)
        return Stage(profile, confirmed, borrow, self._nominal.mechanics)

    def _reapply(self) -> None:
        self._apply(self.scene, self._laws)

    def _apply(
        self,
        scene: Scene,
        laws: tuple[ForceLaw, ...],
        within: Limits | None = None,
        *,
        level: bool = False,
    ) -> Applied:
        check_rate(scene, self.mount.rate)
        filling = self._filling + level
        packed = with_laws(
            pack(scene, self.profile, self.mount.port.loaded.laws, filling), laws, self.profile
        )
        within = within or self._limits
        limits = within.within(scene.limits)
        names = [law.name for law in laws]
        program = Program(scene=scene, limits=limits, laws=names, filling=filling)
        moment = self.mount.servo.load(packed, limits=limits, description=program)
        self._filling = filling
        verdict = self.check(scene)  # afterwards, so that a live change does not wait for it
        if verdict.noteworthy and verdict != self._verdict:
            log.warning(verdict.message)
        self._program, self._laws, self._limits, self._verdict = program, laws, within, verdict
        return Applied(**dict(moment), verdict=verdict)
