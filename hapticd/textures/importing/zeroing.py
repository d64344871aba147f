"""Tells from a log's forces whether their sensor was zeroed.

A surface cannot pull, and with no load it cannot drag. An offset breaks one of these wherever the
load changes. Under one steady load it cannot be seen.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from hapticd.textures.importing.reversals import FEWEST_ROWS, usual
from hapticd.textures.sampling.statistics import Floats

MOST_BLOCKS = 400  # of rows, whose means are looked at
NOTHING = 0.04  # of the usual force
PULL = 0.1  # of the usual load; less, with the other sign, may be drift or adhesion
APART = 0.25  # of the greater: loads, or frictions, that differ by this are not the same
INTERCEPT = 0.15  # of the usual load
SLICK = 1.2  # the most friction that a small step from a quiet load is believed to have


def small_offset(raw: Mapping[str, Floats]) -> dict[str, float]:
    """What each force reads in the air, where that is under `PULL` and yet would show."""
    names = [name for name in ("fx", "fy", "fz") if name in raw]
    size = max(FEWEST_ROWS, len(raw["fz"]) // MOST_BLOCKS)
    if (count := len(raw["fz"]) // size) < 8:
        return {}
    rows = np.array([raw[name][: count * size].reshape(count, size) for name in names])
    means = rows.mean(axis=2)
    level = usual(np.abs(means[-1]))
    air = (np.abs(means) < PULL * level).all(axis=0)
    if not max(3, 0.01 * count) <= air.sum() < count:
        return {}
    low, offset, high = np.quantile(means[:, air], [0.25, 0.5, 0.75], axis=1)
    if (high - low).max() > NOTHING * level / 4:
        return {}
    # In deviations of the noise, which has a mean of its own in a force that is logged as a size.
    doubt = np.where(rows.min(axis=(1, 2)) < 0, 5 / np.sqrt(size * air.sum()), 2)
    doubt *= np.median(rows[:, air].std(axis=2), axis=1)
    drag = np.linalg.norm(means[:-1, ~air], axis=0).mean()
    return {
        name: float(value)
        for name, value, least in zip(names, offset, doubt, strict=True)
        if abs(value) > max(least, 0.005 * (level if name == "fz" else drag))
    }


def find_offset(raw: Mapping[str, Floats]) -> str | None:
    """What shows an offset, in words, if anything does."""
    size = max(FEWEST_ROWS, len(raw["fz"]) // MOST_BLOCKS)
    if (count := len(raw["fz"]) // size) < 8:
        return None

    def blocks(name: str) -> Floats:
        return raw[name][: count * size].reshape(count, size)

    load = blocks("fz").mean(axis=1)
    load = load * np.copysign(1, load.sum())
    level = usual(np.abs(load))
    if not np.isfinite(level):
        return None
    air = np.abs(load) < NOTHING * level
    air &= np.ptp(blocks("fz"), axis=1) < level / 2
    zeroed = air.sum() >= max(3, 0.01 * count)
    # Beside a true zero, a brief pull is the probe sticking as it lifts.
    if (load < -PULL * level).sum() > (air.sum() / 2 if zeroed else 0.004 * count):
        least, most = np.sort(blocks("fz").mean(axis=1))[[0, -1]]
        return f"the load changes sign, from {least:.3g} to {most:.3g} N"
    if not zeroed and "z" in raw and (off := _off_surface(raw, blocks("z").mean(axis=1), load)):
        return off
    if not (lateral := [blocks(name) for name in ("fx", "fy") if name in raw]):
        return None
    means = np.column_stack([each.mean(axis=1) for each in lateral])
    shaking = np.linalg.norm([each.std(axis=1) for each in lateral], axis=0)
    if zeroed:
        # A force that is logged as a size has a mean in the air, which is only its noise.
        noise = np.min(lateral) >= 0 and np.median(means[air]) < 2 * np.median(shaking[air])
        return None if noise else _drag_in_air(means, air, load > level / 2)
    drag = np.linalg.norm(lateral, axis=0).mean(axis=1)
    return (
        _odd_plateau(load, level, means, drag, shaking)
        or _intercept(load, level, drag)
        or _drag_at_rest(means, level, shaking)
    )


def _off_surface(raw: Mapping[str, Floats], height: Floats, load: Floats) -> str | None:
    """At its highest the probe is far clear of the surface, and still reads a steady load."""
    reach = max((float(np.ptp(raw[name])) for name in "xy" if name in raw), default=np.inf)
    high = height > np.quantile(height, 0.1) + 2e-3 + 0.1 * reach
    if high.sum() < max(3, 0.01 * len(load)):
        return None
    above, below = np.median(load[high]), np.median(load[~high])
    steady = np.median(np.abs(load[high] - above)) < NOTHING * below
    if steady and abs(above - below) > APART * max(above, below):
        return f"the load is {above:.3g} N with the probe lifted"
    return None


def _drag_in_air(means: Floats, air: NDArray[np.bool_], pressed: NDArray[np.bool_]) -> str | None:
    offset = np.median(means[air], axis=0)
    drag = means[pressed] - offset
    size = np.linalg.norm(drag, axis=1).mean() if pressed.any() else 0.0
    steady = np.median(np.linalg.norm(means[air] - offset, axis=1)) < np.linalg.norm(offset) / 3
    # Strokes both ways have their offset fitted, unless it hides their turns.
    both_ways = size and np.linalg.norm(drag.mean(axis=0)) < 0.8 * size
    if steady and np.linalg.norm(offset) > (0.5 if both_ways else 2 * NOTHING) * size > 0:
        return f"the lateral force is {np.linalg.norm(offset):.3g} N with no load"
    return None


def _drag_at_rest(means: Floats, level: float, shaking: Floats) -> str | None:
    """The log begins and ends with one quiet lateral force, and the strokes lie to one side."""
    count = max(3, len(means) // 50)
    ends = np.r_[:count, -count:0]
    rest = means[ends].mean(axis=0)
    still = np.abs(means[ends] - rest).max() < NOTHING * level / 2
    moved = means[np.linalg.norm(means - rest, axis=1) > NOTHING * level] - rest
    if not still or len(moved) < 2 * count or np.median(shaking[ends]) >= APART * shaking.mean():
        return None
    size = np.linalg.norm(moved, axis=1).mean()
    if np.linalg.norm(moved.mean(axis=0)) > 0.8 * size and np.linalg.norm(rest) > APART * size:
        return (
            f"the lateral force rests at {np.linalg.norm(rest):.3g} N before and after the strokes"
        )
    return None


def _odd_plateau(
    load: Floats, level: float, means: Floats, drag: Floats, shaking: Floats
) -> str | None:
    """The forces hold still at the least or greatest load, with a friction unlike the rest's."""
    fewest = max(3, 0.02 * len(load))
    for end in np.quantile(load, [0.01, 0.99], method="nearest"):
        own = np.abs(load - end) < NOTHING * level / 2
        step = np.abs(load - end)
        spread = np.linalg.norm(means - np.median(means[own], axis=0), axis=1)
        others = step > APART * np.maximum(load, end)
        if heavy := others.sum() < fewest:  # as under a tool that weighs more than it presses
            others = step > 2 * NOTHING * level
        others &= load > NOTHING * level
        if min(own.sum(), others.sum()) < fewest or end < NOTHING * level:
            continue
        if np.quantile(spread[own], 0.8) > NOTHING * level / 2:
            continue
        here, there = np.median(drag[own]) / end, np.median(drag[others] / load[others])
        quiet = np.median(shaking[own]) < APART * np.median(shaking[others])
        if heavy:  # a clean step, which a true friction could explain
            odd = own.sum() > 0.05 * len(load) > (~own & ~others).sum() / 2
            odd &= (0 if quiet else 3 * there) < np.median(spread[others] / step[others]) < SLICK
        else:
            odd = abs(here - there) > (APART if quiet else 2 * APART) * max(here, there)
        if odd:
            return (
                f"the load holds at {end:.3g} N with a friction of {here:.2f}, against "
                f"{there:.2f} at other loads, as if the probe were in the air at one of them"
            )
    return None


def _intercept(load: Floats, level: float, drag: Floats) -> str | None:
    """The drag follows the load along a straight line that misses the origin."""
    if load.std() < 0.1 * level or not drag.std() or np.corrcoef(load, drag)[0, 1] ** 2 < 0.9:
        return None
    slope, start = np.polyfit(load / level, drag, 1)
    if abs(start) <= INTERCEPT * abs(slope):
        return None
    # On skin and rubber it grows as a power of the load, from 2/3 to 1, which is bent.
    curves = np.abs(load / level) ** np.linspace(0.5, 1, 26)[:, None]
    bent = drag - curves * (curves @ drag / np.square(curves).sum(axis=1))[:, None]
    if np.linalg.norm(bent, axis=1).min() < 0.9 * np.linalg.norm(drag - slope * curves[-1] - start):
        return None
    return f"the drag follows the load, but would vanish at {-start / slope * level:.3g} N"
