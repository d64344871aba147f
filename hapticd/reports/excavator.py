"""Figures of an excavator and its work."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hapticd.excavator.linkage import rods, sweeps
from hapticd.excavator.machine import OUTLINE, Machine
from hapticd.excavator.simulator import State
from hapticd.relief import Relief
from hapticd.reports.plots import INK, REAL, VIRTUAL, blank

PARTS = {
    "separation": "Separation",
    "penetration": "Penetration",
    "secondary": "Secondary separation",
    "pressing": "On the outside",
}


def working_range(title: str, machine: Machine) -> Figure:
    figure = blank(title, 1, 2, 5.5, width_ratios=[3, 2])
    side, forces = figure.axes
    boom, stick, bucket = (each.angles[::48] for each in sweeps(machine))
    turns = np.cumsum(np.meshgrid(boom, stick, bucket), axis=0).reshape(3, -1)
    tips = complex(*machine.boom.foot) + [link.length for link in machine.links] @ np.exp(
        1j * turns
    )
    side.plot(tips.real, tips.imag, ".", color="#e4eef5", rasterized=True)
    for share in (0.08, 0.75):
        _arm(
            side,
            machine,
            [
                0,
                *(np.quantile(each, q) for each, q in ((boom, share), (stick, 0.6), (bucket, 0.5))),
            ],
        )
    side.axhline(0, color="#8a6d3b")
    side.set(xlabel="From the swing axis (m)", ylabel="Height (m)", aspect="equal")
    for name, sweep, link in zip(
        ("Boom", "Stick", "Bucket"), sweeps(machine), machine.links, strict=True
    ):
        area = link.cylinder.areas()[0]
        forces.plot(
            np.degrees(sweep.angles), machine.pressure * area * sweep.levers() / 1e3, label=name
        )
    forces.set(xlabel="Joint angle (°)", ylabel="Moment at the relief pressure (kN m)", ylim=0)
    forces.legend(frameon=False)
    return figure


def _arm(axes: Axes, machine: Machine, angles: Sequence[float]) -> None:
    bars = rods(machine, angles)
    for name, ends in bars.items():
        axes.plot(np.real(ends), np.imag(ends), ".-", color=VIRTUAL if " " in name else INK)
    pin, tip = bars["bucket"]
    outline = pin + (tip - pin) * np.array(OUTLINE)
    axes.fill(outline.real, outline.imag, color=REAL, zorder=2)


def shift(title: str, log: Sequence[State], relief: Relief, original: np.ndarray) -> Figure:
    """The site afterwards, and the first cut."""
    figure = blank(title, 1, 2, 4.6)
    site, forces = figure.axes
    change = relief.z - original
    most = max(np.abs(change).max(), 1e-3)
    image = site.pcolormesh(relief.x, relief.y, change, cmap="RdBu_r", vmin=-most, vmax=most)
    image.set_rasterized(True)
    figure.colorbar(image, label="Change of height (m)")
    site.plot(*log[-1].origin[:2], "+", color=INK)
    site.set(xlabel="x (m)", ylabel="y (m)", aspect="equal")
    start = next((state.time for state in log if state.contact.mode), 0.0)
    cut = [state for state in log if -0.5 < state.time - start < 5]
    for part, label in PARTS.items():
        sizes = [getattr(state.contact, part) / 1e3 for state in cut]
        forces.plot([state.time for state in cut], sizes, label=label, linewidth=0.9)
    forces.set(xlabel="Time (s)", ylabel="Resistance in the first cut (kN)")
    figure.legend(loc="outside lower right", ncols=4, frameon=False)
    return figure
