"""Reactions, speeds and energy as arrows, labels and bars, for any view to draw."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hapticd.ar import READOUTS
from hapticd.base.errors import InputError
from hapticd.mechanisms.instant import Colour, Instant, Line
from hapticd.meshes.x3d_nodes import Floats

FORCE, SPEED, SHORTFALL = (1.0, 0.62, 0.2), (0.3, 0.85, 1.0), (1.0, 0.42, 0.42)
ENERGIES = {
    "Kinetic": SPEED,
    "Gravity": (0.55, 0.9, 0.45),
    "Springs": (0.9, 0.6, 1.0),
    "Total": (1.0, 1.0, 1.0),
}
SHORT = 5e-4  # m of shortfall that is worth showing
PATIENCE = 4.0  # s for which a scale must be far too large before it shrinks
STILL, STEADY = 5e-4, 0.05  # m/s and rad/s below which there is nothing to say


class Callout(NamedTuple):
    point: Floats  # in the world
    text: str
    colour: Colour

    @property
    def key(self) -> tuple[Colour, str]:
        """The same from frame to frame."""
        return self.colour, self.text.partition(" ")[0]


class Bar(NamedTuple):
    name: str
    value: float  # J
    colour: Colour


class Notes(NamedTuple):
    arrows: list[Line]  # the tail, the tip, and then the strokes of the head
    labels: list[Callout]
    bars: list[Bar]
    full_bar: float  # J
    legend: list[tuple[str, Colour]]  # the scales, in words


@dataclass
class Scale:
    """A round value that holds all recent ones. It grows at once, and seldom shrinks."""

    least: float
    full: float = 0.0
    _needed: float = 0.0  # the last time at which the values were not far below it
    _peak: float = 0.0  # since then

    def fit(self, value: float, time: float) -> float:
        self._peak = max(self._peak, value, self.least)
        if value > self.full / 5 or not 0 <= time - self._needed < PATIENCE or not self.full:
            small = self._peak <= self.full / 5
            self.full = _round_up(self._peak) if small else max(self.full, _round_up(self._peak))
            self._needed, self._peak = time, 0.0
        return self.full


@dataclass
class Scales:
    """What one view remembers from frame to frame."""

    length: float = 0.1  # m, of an arrow at full scale
    force: Scale = field(default_factory=lambda: Scale(0.01))
    speed: Scale = field(default_factory=lambda: Scale(0.1))
    energy: Scale = field(default_factory=lambda: Scale(0.001))


def annotate(instant: Instant, shown: Collection[str], scales: Scales | None = None) -> Notes:
    """The readouts for an instant. Pass the same `scales` for each frame of a video."""
    if unknown := sorted(set(shown) - set(READOUTS)):
        raise InputError(f"There is no readout {unknown[0]!r}. Choose from {', '.join(READOUTS)}.")
    scales, notes = scales or Scales(), Notes([], [], [], 0.0, [])

    def point_out(
        rows: list[tuple[Floats, Floats, str]], scale: Scale, what: str, unit: str, colour: Colour
    ) -> None:
        rows = [row for row in rows if np.isfinite(row[:2]).all()]
        largest = max((math.hypot(*vector) for _, vector, _ in rows), default=0.0)
        full = scale.fit(largest, instant.time)
        for tail, vector, text in rows:
            tip = tail + vector * (scales.length / full)
            if math.hypot(*vector) > full / 100:
                notes.arrows.append(Line(_arrow(tail, tip, scales.length / 10), colour))
            notes.labels.append(Callout(tip, text, colour))
        length = quantity(scales.length, "m", "g")
        notes.legend.append((f"{what}: {length} of arrow is {quantity(full, unit, 'g')}", colour))

    if instant.shortfall > SHORT and len(instant.hand) > 1:
        notes.arrows.append(Line(instant.hand, SHORTFALL))
        text = f"Out of reach by {quantity(instant.shortfall, 'm')}"
        notes.labels.append(Callout(instant.hand[-1], text, SHORTFALL))
    if "reactions" in shown and instant.reactions:
        forces = [
            (point, force, f"{joint} {quantity(math.hypot(*force), 'N')}")
            for joint, point, force in instant.reactions
        ]
        point_out(forces, scales.force, "Reactions", "N", FORCE)
    if "speeds" in shown:
        point_out(_speeds(instant), scales.speed, "Speeds", "m/s", SPEED)
    if "energy" in shown and math.isfinite(total := sum(instant.energy)):
        values = [*instant.energy, total]
        bars = zip(ENERGIES, values, ENERGIES.values(), strict=True)
        full = scales.energy.fit(max(map(abs, values)), instant.time)
        notes = notes._replace(bars=[Bar(*each) for each in bars], full_bar=full)
        notes.legend.append((f"Energy: a full bar is {quantity(full, 'J', 'g')}", (1.0, 1.0, 1.0)))
    return notes


def quantity(value: float, unit: str, style: str = "") -> str:
    """Format a value to three figures, in thousandths of the unit if it is below 1."""
    if abs(value) < 0.9995:
        value, unit = value * 1000, f"m{unit}"
    decimals = (abs(value) < 99.95) + (abs(value) < 9.995)
    text = format(round(value, decimals) + 0.0, style or f".{decimals}f")
    return f"{text.replace('-', '−')} {unit}"


def _speeds(instant: Instant) -> list[tuple[Floats, Floats, str]]:
    rows = []
    for body in range(1, len(instant.names)):
        speed, spin = math.hypot(*instant.velocities[body]), math.hypot(*instant.spins[body])
        words = [quantity(speed, "m/s")] * (speed > STILL) + [f"{spin:.1f} rad/s"] * (spin > STEADY)
        if words:
            text = f"{instant.names[body]} {', '.join(words)}"
            rows.append((instant.centres[body], instant.velocities[body], text))
    return rows


def _arrow(tail: Floats, tip: Floats, head: float) -> Floats:
    """An arrow as one polyline, with four barbs so that its head shows from any side."""
    length = math.dist(tail, tip)
    x, y, z = along = (tip - tail) / length
    flat = math.hypot(x, y)
    east, north = (x / flat, y / flat) if flat else (1.0, 0.0)
    sides = np.array([[-north, east, 0], [-z * east, -z * north, flat]])
    barbs = tip + min(head, length / 2) * (0.35 * np.vstack([sides, -sides]) - along)
    return np.array([tail, tip, barbs[0], barbs[2], tip, barbs[1], barbs[3], tip])


def _round_up(value: float) -> float:
    """Round up to 1, 2 or 5 times a power of ten."""
    decade = 10.0 ** math.floor(math.log10(value))
    return next(step * decade for step in (1, 2, 5, 10) if step * decade >= value * (1 - 1e-9))
