"""A recording against time: where the hand was, what it felt, and when something was amiss."""

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from hapticd.errors import InputError
from hapticd.jobs.recording.format import Recording
from hapticd.reports.plots import blank
from hapticd.rows import Flag, Rows

STRETCHES = 2000  # at least, each drawn from its least value to its most, so that no spike is lost
FAULT = 3  # the `state` column's
SHADES = {"No fresh load": "0.6", "Clipped": "orange", "Fault": "red"}


def course(recording: Recording) -> Figure:
    if not {"flags", "state"} <= set(recording.dtype.names or ()):
        raise InputError(f"{recording.path} lacks some of a tick's columns.")
    table, profile = _envelope(recording), recording.header.profile
    times, shades = table[:, 0] - table[0, 0], table[:, 7:].T
    title = f"{recording.path.stem}: {profile.name}{' (simulated)' * profile.simulated}"
    figure = blank(title, 2, 1, 5.5, sharex=True)
    moved, felt = figure.axes
    for axes, values in ((moved, table[:, 1:4] * 1e3), (felt, table[:, 4:7])):
        for name in profile.axes:
            axes.plot(times, values[:, "xyz".index(name)], linewidth=0.9, label=name)
        for (label, colour), where in zip(SHADES.items(), shades, strict=True):
            if where.any():
                across = axes.get_xaxis_transform()
                axes.fill_between(
                    times, where > 0, color=colour, alpha=0.25, lw=0, transform=across, label=label
                )
        axes.margins(x=0)
    moved.legend(frameon=False, ncols=6, loc="lower right", bbox_to_anchor=(1, 1), borderpad=0)
    moved.set(ylabel="Position (mm)")
    unit = "N" if profile.force_unit == "newton" else "share of full scale"
    felt.set(xlabel="Time (s)", ylabel=f"Force ({unit})")
    return figure


def _envelope(recording: Recording) -> NDArray[np.float64]:
    """Two rows for each stretch of `_columns`."""
    if not (ticks := sum(map(len, recording.batches()))):
        raise InputError(f"{recording.path} holds no ticks to draw.")
    parts = []
    for rows in filter(len, recording.batches()):
        table, starts = _columns(rows), np.arange(0, len(rows), max(ticks // STRETCHES, 1))
        least, most = (pick.reduceat(table, starts) for pick in (np.fmin, np.fmax))
        least[:, 7:] = most[:, 7:]
        parts.append(np.hstack([least, most]).reshape(-1, table.shape[1]))
    return np.concatenate(parts)


def _columns(rows: Rows) -> NDArray[np.float64]:
    """Time, position, force, and whether each of `SHADES` holds."""
    flags, clipped = rows["flags"], Flag.PEAK | Flag.HEAT | Flag.SLEW
    shades = flags & Flag.STALE > 0, flags & clipped > 0, rows["state"] == FAULT
    return np.column_stack([rows["time"], rows["position"], rows["force"], *shades])
