"""A figure of a rover's drive."""

import math
from array import array

import numpy as np

from hapticd.base.plots import INK, REAL, VIRTUAL, Figure
from hapticd.mars import Land
from hapticd.rover.simulator import State

POINTS = 300  # along each side of the map
LABELS = ("Speed (m/s)", "Tilt (°)", "Steering load (N m)", "Bumps (m/s²)")


class Track:
    def __init__(self) -> None:
        self._values = array("d")

    def add(self, state: State) -> None:
        felt = state.speed, state.tilt_deg, state.steering_load, state.bumps
        self._values.extend((state.time, *state.position[:2], *felt))

    def figure(self, vehicle: str, land: Land) -> Figure:
        time, x, y, *series = np.array(self._values).reshape(-1, 3 + len(LABELS)).T
        figure = Figure(figsize=(14, 6), layout="constrained")
        title = f"{vehicle} (simulated). {land.description}"
        figure.suptitle(title, parse_math=False, wrap=True)
        axes = figure.subplot_mosaic([["map", label] for label in LABELS])
        stride = math.ceil((1.2 * max(np.ptp(x), np.ptp(y)) + 10) / POINTS / land.pitch)
        columns, rows = (
            round((each.min() + each.max()) / 2 / land.pitch)
            + stride * np.r_[-POINTS:POINTS:2] // 2
            for each in (x, y)
        )
        ground = axes["map"]
        heights = land.grid(columns, rows)
        shown = ground.pcolormesh(columns * land.pitch, rows * land.pitch, heights, cmap="YlOrBr_r")
        shown.set_rasterized(True)
        figure.colorbar(shown, label="Height (m)", shrink=0.7)
        ground.plot(x, y, "o-", color=REAL, markevery=[0], markerfacecolor=INK)
        ground.set(xlabel="East (m)", ylabel="North (m)", aspect="equal")
        for label, values in zip(LABELS, series, strict=True):
            axes[label].plot(time, values, color=VIRTUAL, linewidth=0.8)
            axes[label].set_title(label, loc="left", fontsize="medium")
            axes[label].spines[["top", "right"]].set_visible(False)
        axes[LABELS[-1]].set_xlabel("Time (s)")
        return figure
