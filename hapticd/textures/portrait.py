"""How a texture looks and feels: its relief, and the forces along an ideal stroke."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from hapticd.base.model import Model, Number
from hapticd.driver.profile import Rate
from hapticd.runtime.offline import render
from hapticd.runtime.scripted import IDEAL
from hapticd.scene.feel import ARMS, EDGES
from hapticd.scene.reach import USUAL_SPEED
from hapticd.scene.scene import Scene
from hapticd.scene.solids import Plane
from hapticd.scene.texture import Texture
from hapticd.scene.waves import Dots, Grating, Sines, sines_of
from hapticd.textures.bands import Floats, bands, edges_within, middles
from hapticd.textures.catalogue import parts
from hapticd.textures.octaves import decibels

STIFFNESS = IDEAL.surface_stiffness
SECONDS = 16.0
PIXELS = 200
FELT = slice(4, 14)  # the half-octaves of a feel that lie from 16 to 512 Hz
ARM_NAMES = ("Light, stiff arm", "Heavy, soft arm")


class Stroke(Model):
    speed: Annotated[Number, Field(ge=1e-4, le=1)] = USUAL_SPEED  # m/s
    load: Annotated[Number, Field(gt=0, le=50)] = 1.0  # N
    rate: Rate = 8000.0
    heading_deg: Annotated[Number, Field(ge=-360, le=360)] = 0.0


@dataclass(frozen=True)
class Portrait:
    name: str
    texture: Texture
    distance: Floats  # m
    normal: Floats  # N
    drag: Floats  # N, against the travel
    hertz: Floats  # the middles of third-octave bands
    normal_bands: Floats  # N rms
    drag_bands: Floats
    source_bands: Floats | None  # what the measured heights would give; NaN beyond their range

    def figures(self) -> dict[str, float]:
        power = self.normal_bands**2
        return {
            "friction_mean": float(self.drag.mean() / self.normal.mean()),
            "height_rms": self.texture.relief_std(),
            "normal_rms": float(self.normal.std()),
            "drag_rms": float(self.drag.std()),
            "centroid_hz": float(self.hertz @ power / power.sum()) if power.sum() > 1e-18 else 0.0,
        }

    @property
    def feature_size(self) -> float:
        """A length over which the texture repeats, or varies, once."""
        match self.texture.pattern:
            case Grating(wavelength=length) | Dots(spacing=length):
                return length
        if spectrum := self.texture.spectrum:
            frequency = np.hypot(spectrum.frequency_x, spectrum.frequency_y)
            slopes = np.cumsum((frequency * np.square(spectrum.amplitude))[np.argsort(frequency)])
            return float(2 / np.sort(frequency)[np.searchsorted(slopes, slopes[-1] / 2)])
        return 6 * self.texture.correlation_length

    def patch(self, width: float = 0.0) -> tuple[Floats, Floats]:
        """`relief`, as near to `width` as it can be while it shows the texture's features."""
        return self.relief(min(max(width, 5 * self.feature_size), 30 * self.feature_size))

    def relief(self, width: float) -> tuple[Floats, Floats]:
        """The places along a side of a square, and the heights on it, with rows along x."""
        side, texture = np.linspace(0, width, PIXELS), self.texture
        points = np.column_stack(
            [*(each.ravel() for each in np.meshgrid(side, side)), np.zeros(PIXELS**2)]
        )
        heights = np.zeros(len(points))
        for part in texture.ordered():
            sines = sines_of(part, texture.seed, texture.direction_deg)
            shown = np.abs(sines.frequency[:, :2]).max(axis=1) * side[1] < 0.5
            sines = Sines(*(column[shown] for column in sines))
            heights += np.concatenate([sines.at(rows) for rows in np.array_split(points, 20)])
        if texture.height and texture.height_std:  # read by the tick itself, a pixel at a time
            depth, scene = (
                10 * texture.height_std,
                Scene(objects=(Plane(texture=texture.gaussian()),)),
            )
            path = np.column_stack([np.arange(len(points)) / 1000, points - [0, 0, depth]])
            heights += render(scene, path, rate=1000)["fz"] / STIFFNESS - depth
        return side, heights.reshape(PIXELS, PIXELS)


def portray(name: str, texture: Texture, stroke: Stroke) -> Portrait:
    angle, z = math.radians(stroke.heading_deg), -stroke.load / STIFFNESS
    heading = np.array([math.cos(angle), math.sin(angle)])
    path = [[0, 0, 0, z], [SECONDS, *heading * stroke.speed * SECONDS, z]]
    rows = render(Scene(objects=(Plane(texture=texture),)), path, rate=stroke.rate)
    steady = rows["t"] > 1
    normal, drag = rows["fz"][steady], -(heading @ [rows["fx"], rows["fy"]])[steady]
    edges = edges_within(1.0, stroke.rate / 2)
    normal_bands, drag_bands = (bands(each, 1 / stroke.rate, edges)[1] for each in (normal, drag))
    source = _source(texture, stroke.heading_deg - texture.direction_deg, edges / stroke.speed)
    distance = np.arange(len(normal)) * stroke.speed / stroke.rate
    return Portrait(
        name, texture, distance, normal, drag, middles(edges), normal_bands, drag_bands, source
    )


def _source(texture: Texture, angle_deg: float, edges: Floats) -> Floats | None:
    """The bands that the measured heights would give, if they were measured along this axis."""
    record = texture.measurement
    raw = texture.raw() if record and record.method in ("profile", "height map") else {}
    z, axis = raw.get("z"), {0: "x", 90: "y"}.get(round(angle_deg) % 180)
    if z is None or axis not in raw:
        return None
    z, pitch = z.T if axis == "y" else z, float(np.ptp(raw[axis])) / (len(raw[axis]) - 1)
    known = (edges[:-1] * pitch * z.shape[-1] >= 4) & (edges[1:] * pitch <= 0.5)
    return np.where(known, bands(np.nan_to_num(z), pitch, edges)[1] * STIFFNESS, np.nan)


def portrait_rows(portraits: Sequence[Portrait]) -> list[list[str]]:
    """A row each, below a row of headings."""
    varying = "Relief (µm rms)", "Load (mN rms)", "Drag (mN rms)"
    rows = [["", "Friction", *varying, "Centroid (Hz)", "Made of"]]
    for each in portraits:
        friction, height, normal, drag, centroid = each.figures().values()
        numbers = (f"{friction:z.3f}", f"{height * 1e6:.4g}", f"{normal * 1e3:.1f}")
        more = (f"{drag * 1e3:.1f}", f"{centroid:.0f}", "; ".join(parts(each.texture)))
        rows.append([label(each), *numbers, *more])
    return rows


def feel_at(texture: Texture, stroke: Stroke) -> dict[str, Any] | None:
    """What an equalised texture is to give a hand, on each arm of reference."""
    if not (texture.shakes and (feel := texture.feel)):
        return None
    keys, arms = texture.intended(), []
    gains = feel.gains(keys.friction_std or 0.0, keys.height_std or 0.0)[:, None]
    by_speed, by_load = _weights(stroke.speed, feel.speeds), _weights(stroke.load, feel.loads)
    for name, arm in zip(ARM_NAMES, ARMS, strict=True):
        drag, rms = feel.on(arm)
        rms = np.einsum("s,l,sldb->db", by_speed, by_load, rms)[:, FELT] * gains
        levels = decibels((rms**2).sum(axis=0).reshape(-1, 2).sum(axis=1))
        share = by_speed @ drag @ by_load / by_speed.sum() / by_load.sum()
        newtons = float(share * (keys.friction_mean or 0.0) * stroke.load)
        arms.append({"arm": name, "levels": levels.round(1).tolist(), "drag": newtons})
    return {"edges": EDGES[FELT.start : FELT.stop + 1 : 2].tolist(), "arms": arms}


def _weights(value: float, places: Sequence[float]) -> Floats:
    """Of each place, as the tick interpolates: from silence at 0, and level beyond the last."""
    return np.array([np.interp(value, [0, *places], [0, *row]) for row in np.eye(len(places))])


def feel_overview(texture: Texture, stroke: Stroke) -> tuple[list[list[str]], list[str]]:
    """`feel_at` as a table with a heading row, and a note on it. Both may be empty."""
    if (feel := feel_at(texture, stroke)) is None:
        return [], []
    bands = (f"{low:g}-{high:g} Hz" for low, high in pairwise(feel["edges"]))
    table = [["In a hand (dB)", *bands, "Drag (N)"]]
    for each in feel["arms"]:
        levels = (f"{level:.1f}" for level in each["levels"])
        table.append([each["arm"], *levels, f"{each['drag']:.3f}"])
    return table, [
        "A moving hand gets this texture's feel in place of the ideal stroke's variation: the "
        "stylus's acceleration, in dB over 1 m/s² rms, and the drag. Motors carry the bands below "
        "their arm's resonance, and a voice coil the rest."
    ]


def label(portrait: Portrait) -> str:
    record = portrait.texture.measurement
    return portrait.name + " (simulated)" * bool(record and record.simulated)
