"""What every driver must do, as checks that run against a stand-in for its device.

@pytest.mark.parametrize("check", conformance.CHECKS)
def test_conformance(check, my_rig):
    check(my_rig)
"""

import json
import math
import operator
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Protocol, TypeVar

from hapticd.base.errors import FaultError
from hapticd.effects import ConstantForce, Spring
from hapticd.native import Atomic, Struct, hook
from hapticd.physics.source import Law, Output, ProbeState
from hapticd.runtime.controller import Controller
from hapticd.runtime.device import Device, open
from hapticd.scene.program import Program
from hapticd.scene.scene import Scene
from hapticd.service.client import connect

__all__ = ["CHECKS", "Rig"]

T = TypeVar("T")
Triple = tuple[float, float, float]
PATIENCE = 20.0  # s


class Rig(Protocol):
    """The device's side, in our frame and units. Convert without using the driver's own code."""

    name: str  # to open, in this process or in a child with the same environment
    positions: list[Triple]  # reachable ones that differ on every axis; the first is where it is

    def move(self, position: Triple) -> None: ...

    def force(self) -> Triple:
        """What the motors are giving now."""

    def unplug(self) -> None: ...

    def replug(self) -> None: ...


CHECKS: list[Callable[[Rig], None]] = []


def _check(function: Callable[[Rig], None]) -> Callable[[Rig], None]:
    CHECKS.append(function)
    return function


def _until(condition: Callable[[], T], what: str) -> T:
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited in vain for {what}.")
        time.sleep(0.002)
    return result


def _stays(condition: Callable[[], object], what: str, seconds: float = 0.3) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        if not condition():
            raise AssertionError(f"Expected {what} throughout.")
        time.sleep(0.002)


def _push(rig: Rig, device: Controller) -> None:
    """A force that differs on every axis, in sign too, and wait for the motors to give it."""
    size, axes = device.profile.limits.continuous_force, device.profile.axes
    force = [
        size * share * (axis in axes) for axis, share in zip("xyz", (0.6, -0.4, 0.2), strict=True)
    ]
    device.load(Scene(effects=[ConstantForce(force=force)]))
    device.start()
    _until(lambda: math.dist(rig.force(), force) <= 0.08 * size, f"the force {force}")


def _off(rig: Rig) -> bool:
    return not any(rig.force())


@contextmanager
def _pushing(rig: Rig) -> Iterator[Device]:
    with open(rig.name, wait="sleep") as device:
        _push(rig, device)
        yield device


@_check
def positions_are_in_our_frame(rig: Rig) -> None:
    with open(rig.name, wait="sleep") as device:
        near = max(3 * device.profile.resolution, 1e-6)

        def read_as(position: Triple) -> bool:
            return math.dist(device.status().position, position) <= near

        for position in rig.positions:
            rig.move(position)
            _until(partial(read_as, position), f"the position {position}")
        _stays(lambda: _off(rig), "zero force before a start")
        _until(lambda: device.status().exchange_rate, "a measured exchange rate")
        if fault := device.status().fault:
            raise AssertionError(f"Opening it and moving it gave the fault {fault.cause}.")


@_check
def a_hand_at_rest_is_no_fault(rig: Rig) -> None:
    with _pushing(rig) as device:
        pushing = []

        def running() -> bool:
            pushing.append(not _off(rig))
            return device.status().state == "running"

        _stays(running, "a running device", 1.2)
        if sum(pushing) < 0.9 * len(pushing):  # the computer itself may stall now and then
            raise AssertionError(f"Force was on {sum(pushing) / len(pushing):.0%} of the time.")


@_check
def a_spring_pulls_towards_its_centre(rig: Rig) -> None:
    """It is left to the firmware, if the driver does that."""
    centre, away = rig.positions[:2]
    with open(rig.name, wait="sleep") as device:
        size, axes = device.status().limits.continuous_force, device.profile.axes
        rig.move(away)
        _until(lambda: math.dist(device.status().position, away) < 0.002, f"the position {away}")
        time.sleep(0.05)  # a rig's move may be a jump, which would still read as overspeed
        back = [(a - b) * (axis in axes) for axis, a, b in zip("xyz", centre, away, strict=True)]
        stiffness = min(0.5 * size / math.hypot(*back), 0.5 * device.profile.stable_stiffness)
        spring = Spring(position=centre, stiffness=stiffness, max_force=size, firmware=True)
        device.load(Scene(effects=[spring]))
        device.start()
        half = 0.5 * stiffness * math.hypot(*back) ** 2
        _until(lambda: sum(map(operator.mul, rig.force(), back)) > half, "a pull to the centre")


@_check
def every_ending_leaves_zero_force(rig: Rig) -> None:
    with _pushing(rig) as device:
        for end in (device.stop, device.emergency_stop):
            end()
            _until(lambda: _off(rig), "zero force")
            device.reset()
            _stays(lambda: _off(rig), "zero force after a reset")
            _push(rig, device)
    _until(lambda: _off(rig), "zero force after closing")


@_check
def unplugging_is_a_fault_and_replugging_resumes_nothing(rig: Rig) -> None:
    with _pushing(rig) as device:
        rig.unplug()
        fault = _until(lambda: device.status().fault, "a fault")
        if fault and fault.cause not in ("unplugged", "stale_device", "device_error"):
            raise AssertionError(f"Unplugging was reported as {fault.cause}.")
        rig.replug()
        _until(lambda: _off(rig), "zero force")
        _stays(lambda: _off(rig) and device.status().fault, "a latched fault, and zero force")
        try:
            device.start()
        except FaultError:
            return
        raise AssertionError("It started without a reset.")


@_check
def closing_an_unplugged_device_does_not_hang(rig: Rig) -> None:
    with _pushing(rig) as device:
        rig.unplug()
        _until(lambda: device.status().fault, "a fault")
        closing = threading.Thread(target=device.close, daemon=True)
        closing.start()
        _until(lambda: not closing.is_alive(), "the device to close")
        rig.replug()


class _Hang(Struct):
    released: Atomic


@hook
def _hang(hang: _Hang, probe: ProbeState, output: Output) -> None:
    while not hang.released.load():
        pass


@_check
def a_hung_tick_leaves_zero_force(rig: Rig) -> None:
    hang = _Hang()
    with _pushing(rig) as device:
        try:
            program = Program(scene=device.scene, limits=device.status().limits)
            device.station.servo.load({0: Law(_hang, hang, hang)}, description=program)
            _until(lambda: _off(rig), "zero force while the tick hangs")
            _until(lambda: device.status().fault, "a fault")
        finally:
            hang.released.store(1)
        _stays(lambda: _off(rig), "zero force once it runs again")


@_check
def killing_the_service_leaves_zero_force(rig: Rig) -> None:
    command = ["-m", "hapticd", "serve", "--port=0", "--wait=sleep", "--json", "--device", rig.name]
    with subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE) as service:
        try:
            assert service.stdout is not None
            with connect(port=json.loads(service.stdout.readline())["port"], lease=10) as client:
                _push(rig, client)
                service.kill()
                _until(lambda: _off(rig), "zero force after the kill")
        finally:
            service.kill()
