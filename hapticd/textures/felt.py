"""What a hand felt, and whether it felt the same on a specimen and on its rendering."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any, NamedTuple

from numpy.typing import NDArray
from pydantic import PrivateAttr

from hapticd.base.errors import InputError
from hapticd.base.model import Model
from hapticd.base.text import aligned
from hapticd.textures.octaves import OCTAVES

DECIBELS, DRAG = 3.0, 0.05  # by which two may differ, and still agree
AGREEMENT = (
    f"They agree if each band that the device carries is within {DECIBELS:g} dB, "
    f"and the drag within {DRAG * 100:g} %."
)


class Felt(Model):
    source: str
    device: str
    simulated: bool
    actuator: str | None = None
    speed: float  # m/s
    load: float  # N
    seconds: float
    edges: tuple[float, ...] = OCTAVES  # Hz
    levels: tuple[float, ...]  # dB over 1 m/s² rms between each two edges, summed over `axes`
    axes: str = "xyz"  # those that the accelerometer measured
    carried: float  # Hz, up to which this device renders a texture
    drag: float | None  # N against the travel, the arm's own friction included
    clipped: int  # ticks
    gaps: int = 0  # samples of a voice coil's signal that were late or lost
    _columns: Mapping[str, NDArray[Any]] = PrivateAttr(default_factory=dict)

    def columns(self) -> Mapping[str, NDArray[Any]]:
        """Every sample. They are not sent through the service."""
        return self._columns

    @property
    def judged_to(self) -> float:
        """Hz, the top of the last band that is carried whole."""
        return max(edge for edge in self.edges if edge <= max(self.carried, self.edges[0]))

    def bands(self) -> list[str]:
        return [f"{low:g} to {high:g} Hz" for low, high in pairwise(self.edges)]

    def summary(self) -> str:
        levels = [
            [band, f"{level:.1f}"] for band, level in zip(self.bands(), self.levels, strict=True)
        ]
        return "\n".join(
            [
                f"A hand on {self.source}, with {self.device}{' (simulated)' * self.simulated}, "
                f"at {self.speed * 1e3:g} mm/s and {self.load:g} N",
                aligned([["Acceleration", "dB over 1 m/s²"], *levels]),
                *[f"It was measured in {' and '.join(self.axes)} only."] * (self.axes != "xyz"),
                *[f"Drag: {self.drag or 0:.3f} N"] * (self.drag is not None),
                f"The device renders textures up to {self.carried:g} Hz.",
            ]
        )


class Comparison(NamedTuple):
    table: list[list[str]]  # with a heading row
    verdict: str
    agrees: bool


def compare_felt(specimen: Felt, rendered: Felt) -> Comparison:
    """They agree if the drag does, and every band that the rendering device carries."""
    if specimen.axes != rendered.axes:
        raise InputError(
            f"The specimen was measured in {specimen.axes}, and the rendering in {rendered.axes}. "
            "Use one accelerometer for both."
        )
    table, wrong = [["", "Specimen", "Rendered", "Difference", ""]], []
    bands = zip(specimen.bands(), specimen.edges[1:], specimen.levels, rendered.levels, strict=True)
    for band, top, real, made in bands:
        off = top <= rendered.carried and abs(made - real) > DECIBELS
        remark = "differs" if off else "" if top <= rendered.carried else "not carried"
        table.append([band, f"{real:.1f} dB", f"{made:.1f} dB", f"{made - real:+z.1f} dB", remark])
        wrong += [f"from {band}"] * off
    if specimen.drag and rendered.drag is not None:
        off = abs(gap := rendered.drag / specimen.drag - 1) > DRAG
        drags = f"{specimen.drag:.3f} N", f"{rendered.drag:.3f} N", f"{gap:+z.1%}"
        table.append(["Drag", *drags, "differs" * off])
        wrong += ["in its drag"] * off
    wrong += [f"in {rendered.clipped} clipped ticks"] * bool(rendered.clipped)
    top = rendered.judged_to
    device = f"{rendered.device}{' (simulated)' * rendered.simulated}"
    device += " with its voice coil" * bool(rendered.actuator)
    if top < rendered.edges[1]:
        return Comparison(table, f"{device} carries none of these bands.", False)
    outcome = f"differs {', '.join(wrong)}" if wrong else f"feels as the specimen did to {top:g} Hz"
    rest = " A voice coil is needed above that." * (not wrong and top < rendered.edges[-1])
    rest += " The drag was not compared." * (table[-1][0] != "Drag")
    return Comparison(table, f"On {device}, the rendered texture {outcome}.{rest}", not wrong)
