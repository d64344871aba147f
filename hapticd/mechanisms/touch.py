"""A device's probe that takes hold of a mechanism: the slow half of the coupling."""

import itertools
import math
from contextlib import suppress

import numpy as np

from hapticd.anchor import Anchor, Ledger
from hapticd.controller import Controller
from hapticd.errors import HapticError, InputError
from hapticd.mechanisms.instant import Line
from hapticd.mechanisms.simulation import Simulation
from hapticd.meshes.x3d_nodes import Floats
from hapticd.pacing import CATCH_UP
from hapticd.scene.effects import Coupling
from hapticd.scene.scene import Scene

REACH = 0.02  # m from a body, within which the probe takes hold where it is
SHAKE, SHAKE_RATE = 0.015, 4.0  # m, rad/s
LOOSE, HOLDING = (1.0, 1.0, 1.0), (0.2, 1.0, 0.55)
_grips = itertools.count(1)


class Touch:
    """For one thread at a time. It loads the device's scene, and starts the force.

    A free probe's travel is magnified to cover the mechanism. While it holds on, a millimetre is a
    millimetre, so masses and springs are felt as they are.
    """

    def __init__(
        self, simulation: Simulation, device: Controller, coupling: Coupling | None = None
    ) -> None:
        profile = device.profile
        if profile.force_unit != "newton" or not profile.axes:
            raise InputError(
                f"{profile.name} gives no force in newtons, so it cannot render a mechanism's "
                "masses. Use a rated device, such as `sim`."
            )
        self._simulation, self._device = simulation, device
        low, high = np.array([profile.workspace_min, profile.workspace_max])
        lowest, highest = np.array(simulation.bounds)
        self._origin, self._centre = (low + high) / 2, (lowest + highest) / 2
        self._zoom = np.maximum((highest - lowest) / np.where(high > low, high - low, np.inf), 1)
        self._held: tuple[int, Floats] | None = None
        self._anchor: Anchor | None = None
        self._saturated = False
        self._grip, self._shift, self._owed = 0, np.zeros(3), 0.0
        if device.status().state == "running":
            device.stop()
        self.verdict = device.load(Scene(effects=(coupling or Coupling(),))).verdict
        device.start()
        self.pull = self._grabbed_at = device.couple(None)
        self._taken = self.pull.ledger

    @property
    def grabbed(self) -> bool:
        return self._held is not None

    @property
    def probe(self) -> Floats:
        """In the mechanism's world."""
        if self._held:
            return np.asarray(self.pull.position + self._shift)
        return np.asarray(self._centre + (self.pull.position - self._origin) * self._zoom)

    def device_point(self, point: Floats) -> Floats:
        """Where the device must be for the probe to be at a point of the world."""
        if self._held:
            return np.asarray(point - self._shift)
        return np.asarray(self._origin + (point - self._centre) / self._zoom)

    def lines(self) -> tuple[Line, ...]:
        """Three rings at its reach, and a plumb line to the desk that tells how far away it is."""
        turn, place = np.linspace(0, 2 * np.pi, 25), self.probe
        colour = HOLDING if self._held else LOOSE
        ring = REACH * np.c_[np.cos(turn), np.sin(turn), 0 * turn]
        rings = (Line(place + np.roll(ring, axis, axis=1), colour) for axis in range(3))
        return *rings, Line(np.linspace(place, place * (1, 1, 0), 10), colour, dotted=True)

    def captions(self) -> list[str]:
        """What a viewer must be told."""
        said = ["Simulated haptic device"] * self._device.profile.simulated
        if not self.pull.live:
            said.append("The device's force is off.")
        if self._saturated:
            said.append("The coupling is at its greatest force, and yields.")
        return said

    def grab(self, *, anywhere: bool = True) -> None:
        """The nearest body, or else the handle. That frees it, so no marker can make a force."""
        if self._held or not self.pull.live:
            return
        simulation = self._simulation
        body, point, distance = simulation.nearest(self.probe)
        self._held = (body, point) if anywhere and distance < REACH else simulation.handle
        simulation.release()
        self._shift = simulation.local(*self._held).position - self.pull.position
        self._grabbed_at = self.pull
        self._begin()

    def shake(self) -> None:
        """Have a simulated hand move what it holds from side to side."""
        if self._held and self._device.profile.simulated:
            x, y, _ = self._grabbed_at.position
            angle = SHAKE_RATE * (self.pull.ledger.time - self._grabbed_at.ledger.time)
            self._device.steer((x + SHAKE * math.sin(angle), y))

    def let_go(self) -> None:
        self._held = self._anchor = None
        self._simulation.pull(None)

    def close(self) -> None:
        self.let_go()
        with suppress(HapticError):  # a device that is gone has no force either
            self._device.stop()

    def turn(self, seconds: float) -> None:
        """Exchange with the loop, and step. While held, the mechanism keeps the loop's time."""
        before, self.pull = self.pull, self._device.couple(self._anchor)
        self._saturated = self.pull.saturated > before.saturated
        pressed, was_pressed = self.pull.buttons & 1, before.buttons & 1
        if not self.pull.live or pressed < was_pressed:
            self.let_go()
        if self._held and 0 <= self.pull.ledger.time - self._taken.time <= CATCH_UP:
            self._follow(self._held, self.pull.ledger)
        else:
            self._simulation.pull(None)
            self._simulation.advance(seconds)
            if self._held:  # the force has faded meanwhile
                self._begin()
        if pressed > was_pressed:
            self.grab()

    def _begin(self) -> None:
        self._grip, self._taken, self._owed = next(_grips), self.pull.ledger, 0.0
        self._report()

    def _follow(self, held: tuple[int, Floats], ledger: Ledger) -> None:
        """Two steady forces in turn give both the speed and the travel that the loop gave."""
        simulation, taken, step = self._simulation, self._taken, self._simulation.timestep
        elapsed = ledger.time - taken.time
        steps = int((elapsed + self._owed) / step)
        if steps < 2:
            return
        first, second = steps // 2 * step, (steps - steps // 2) * step
        impulse = np.subtract(ledger.impulse, taken.impulse)
        shove = np.subtract(ledger.shove, taken.shove) - np.multiply(taken.impulse, elapsed)
        early = (2 * shove / elapsed - impulse * second / (first + second)) if elapsed else impulse
        for seconds, share in ((first, early), (second, impulse - early)):
            simulation.pull(*held, share / seconds)
            simulation.advance(seconds)
        self._taken, self._owed = ledger, self._owed + elapsed - steps * step
        self._report()

    def _report(self) -> None:
        assert self._held is not None
        position, velocity, acceleration, mobility = self._simulation.local(*self._held)
        sizes, axes = np.linalg.eigh(mobility)  # rounding must not leave a negative mass
        self._anchor = Anchor(
            grip=self._grip,
            taken=self._taken,
            position=(position + velocity * self._owed).tolist(),
            velocity=(velocity + acceleration * self._owed).tolist(),
            acceleration=acceleration.tolist(),
            mobility=(axes * sizes.clip(0) @ axes.T).tolist(),
        )
