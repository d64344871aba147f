"""The service's one or two devices, which start, stop and fail as one."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hapticd.device import Device
from hapticd.errors import DeviceError, FaultError, InputError
from hapticd.files import check_target
from hapticd.servo.faults import Cause
from hapticd.status import Applied, Moment, RecordingStatus, Status


class Rig:
    """Each method answers for the first device. Their faults are linked by `open_together`."""

    def __init__(self, devices: Sequence[Device]) -> None:
        self.devices = tuple(devices)
        self.first, *self.others = devices

    def device(self, index: int) -> Device:
        if index >= len(self.devices):
            raise InputError(
                f"There is no device number {index}: the service has {len(self.devices)}, "
                "and they count from 0."
            )
        return self.devices[index]

    def statuses(self) -> list[Status]:
        """The first has the fault that stopped them all, and names a device that had it alone."""
        first, *others = (device.status() for device in self.devices)
        own = [
            each.fault.replace(message=f"{each.device}: {each.fault.message}")
            for each in (first, *others)
            if each.fault and each.fault.cause != Cause.OTHER_DEVICE.label
        ]
        if others and len(own) == 1:
            first = first.replace(state="fault", fault=own[0])
        return [first, *others]

    def start(self, seconds: float | None) -> Applied:
        if self.others and (fault := self.statuses()[0].fault):
            raise FaultError(fault.cause, fault.message)
        applied = self.first.start(seconds)
        try:
            for device in self.others:
                device.start(seconds)
        except BaseException:
            self.stop()
            raise
        return applied

    def stop(self) -> Moment:
        try:
            return self.first.stop()
        finally:
            for device in self.others:
                device.stop()

    def emergency_stop(self) -> Moment:
        for device in self.others:  # none waits for another's tick
            device.mount.servo.trip(Cause.EMERGENCY_STOP)
        moment = self.first.emergency_stop()
        for device in self.others:
            device.mount.servo.next_tick()
        return moment

    def reset(self) -> Moment:
        moment, *_ = [device.reset() for device in self.devices]
        return moment

    def limit(self, **limits: float) -> Applied:
        for device in self.devices:  # so that a refusal changes neither
            device.profile.limits.lowered(**limits)
        applied, *_ = [device.limit(**limits) for device in self.devices]
        return applied

    def record(self, path: Path, overwrite: bool) -> RecordingStatus:
        """The second device's file is NAME-2."""
        paths = [path.with_stem(f"{path.stem}-{n}") for n, _ in enumerate(self.others, 2)]
        for each in paths:
            check_target(each, overwrite)
        status = self.first.record(path, overwrite=overwrite)
        try:
            for device, each in zip(self.others, paths, strict=True):
                device.record(each, overwrite=overwrite)
        except BaseException:
            self.first.stop_recording()
            raise
        return status

    def stop_recording(self) -> RecordingStatus:
        for device in self.others:
            with suppress(DeviceError):  # nothing was recorded, which the first says too
                device.stop_recording()
        return self.first.stop_recording()
