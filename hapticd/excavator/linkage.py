"""Cylinders, linkages and kinematics. Points in the arm's plane are complex: x + z i."""

import cmath
import math
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hapticd.errors import InputError

if TYPE_CHECKING:
    from hapticd.excavator.machine import Machine

Floats = NDArray[np.float64]
JOINTS = ("swing", "boom", "stick", "bucket")
STEPS = 2049


class Sweep(NamedTuple):
    """A joint over its cylinder's stroke, in the order of rising angle."""

    angles: Floats  # rad
    lengths: Floats  # m, from pin to pin
    areas: tuple[float, float]  # m² that the oil pushes on as the angle rises, and as it falls

    def levers(self) -> Floats:
        return np.abs(np.gradient(self.lengths, self.angles))


def _apex(a: Any, b: Any, from_a: Any, from_b: Any) -> Any:
    """Where two circles meet, on the left of the way from a to b. NaN if they do not."""
    apart = np.abs(b - a)
    with np.errstate(invalid="ignore", divide="ignore"):
        turn = np.arccos((from_a**2 + apart**2 - from_b**2) / (2 * from_a * apart))
        return a + (b - a) / apart * from_a * np.exp(1j * turn)


def _rod_end(machine: "Machine", joint: int, length: Any) -> Any:
    """From the joint's pin, in the frame of the link before."""
    link, bucket = machine.links[joint - 1], machine.bucket
    before = machine.links[joint - 2].length if joint > 1 else 0.0
    foot, ear = complex(*link.cylinder.foot) - before, abs(complex(*link.ear))
    if joint == 1:  # it pushes from below
        return _apex(0, foot, ear, length)
    if joint == 2:
        return _apex(foot, 0, length, ear)
    return _apex(foot, complex(*bucket.pivot) - before, length, bucket.rocker)


@lru_cache(maxsize=16)
def sweeps(machine: "Machine") -> tuple[Sweep, ...]:
    """Of boom, stick and bucket."""
    found = []
    for joint, link in enumerate(machine.links, 1):
        lengths = link.cylinder.closed + np.linspace(0, link.cylinder.stroke, STEPS)
        ear = _rod_end(machine, joint, lengths)
        if joint == 3:
            ear = _apex(ear, 0, machine.bucket.coupler, abs(complex(*link.ear)))
        way = 1 if joint == 1 else -1
        angles = np.unwrap(np.angle(ear))[::way] - cmath.phase(complex(*link.ear))
        if not (np.diff(angles) > 0).all():
            raise InputError(
                f"the {JOINTS[joint]}'s cylinder cannot make its whole stroke: the linkage comes "
                "apart or goes over centre. Check its pins, `closed` and `stroke`"
            )
        angles += math.remainder(angles[STEPS // 2], math.tau) - angles[STEPS // 2]
        push, pull = link.cylinder.areas()
        found.append(Sweep(angles, lengths[::way], (push, pull) if joint == 1 else (pull, push)))
    return tuple(found)


def inverse(machine: "Machine", tip: ArrayLike, pitch: float, *, nearest: bool = False) -> Floats:
    """The four angles that put the tip there, with the line from pin to tip at `pitch`.

    A pose beyond the cylinders is refused or, with `nearest`, each joint stops at its end.
    """
    x, y, z = np.asarray(tip, float)
    boom, stick, bucket = (link.length for link in machine.links)
    wrist = complex(math.hypot(x, y), z) - complex(*machine.boom.foot) - cmath.rect(bucket, pitch)
    bend = (abs(wrist) ** 2 - boom**2 - stick**2) / (2 * boom * stick)
    elbow = -math.acos(min(max(bend, -1), 1))
    shoulder = cmath.phase(wrist) - cmath.phase(boom + cmath.rect(stick, elbow))
    low, high = np.array([sweep.angles[[0, -1]] for sweep in sweeps(machine)]).T
    middle = (low + high) / 2
    wanted = (np.array([shoulder, elbow, pitch - shoulder - elbow]) - middle + math.pi) % math.tau
    wanted += middle - math.pi
    held = np.clip(wanted, low, high)
    if not nearest and not (abs(bend) <= 1 + 1e-12 and np.allclose(held, wanted, 0, 1e-9)):
        raise InputError(
            f"The tip cannot reach ({x:g}, {y:g}, {z:g}) at a pitch of {math.degrees(pitch):.0f}°."
        )
    return np.array([math.atan2(y, x), *held])


def rods(machine: "Machine", angles: ArrayLike) -> dict[str, tuple[complex, complex]]:
    """The two ends of each link, cylinder and bar, from the swing axis at the ground."""
    pin, facing, before = complex(*machine.boom.foot), 1 + 0j, 0.0
    found = {}
    joints = zip(machine.links, sweeps(machine), np.asarray(angles)[1:], strict=True)
    for joint, (link, sweep, angle) in enumerate(joints, 1):
        end = pin + facing * _rod_end(machine, joint, np.interp(angle, sweep.angles, sweep.lengths))
        found[f"{JOINTS[joint]} cylinder"] = (
            pin + facing * (complex(*link.cylinder.foot) - before),
            end,
        )
        if joint == 3:
            found["rocker"] = pin + facing * (complex(*machine.bucket.pivot) - before), end
            found["coupler"] = end, pin + facing * cmath.rect(1, angle) * complex(*link.ear)
        facing, before = facing * cmath.rect(1, angle), link.length
        found[JOINTS[joint]] = pin, (pin := pin + facing * link.length)
    return found


def specs(machine: "Machine") -> dict[str, float]:
    """Forces are ISO 6015's: at the tip, the most over the stroke, with no weight or friction."""
    (boom, stick, bucket), (first, second, third) = sweeps(machine), machine.links
    torques = [machine.pressure * each.areas[1] * each.levers().max() for each in (stick, bucket)]
    tips = second.length + third.length * np.exp(1j * bucket.angles[::16])
    # From the boom's foot, in the boom's frame.
    wrists = first.length + second.length * np.exp(1j * stick.angles[::16])
    reaches = first.length + np.exp(1j * stick.angles[::16, None]) * tips
    lowest, highest = np.exp(1j * boom.angles[[0, -1]])
    x, z = machine.boom.foot
    return {
        "bucket_force": float(torques[1] / third.length),
        "stick_force": float(torques[0] / np.abs(tips[bucket.levers()[::16].argmax()])),
        "max_depth": float(-z - (reaches * lowest).imag.min()),
        "max_reach": x + math.sqrt(max(np.abs(reaches).max() ** 2 - z**2, 0)),
        "max_height": float(z + (reaches * highest).imag.max()),
        "dump_height": float(z + (wrists * highest).imag.max() - third.length),
    }
