"""The traces behind a texture, and their histograms."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hapticd.base.errors import InputError
from hapticd.driver.profile import Profile
from hapticd.scene.texture import Texture
from hapticd.textures.importing import imported_traces
from hapticd.textures.sampling.course import Course
from hapticd.textures.sampling.legs import passes_of, traces_in, with_sensed
from hapticd.textures.sampling.statistics import Floats, Trace, pooled

USUAL_STIFFNESS = 2500.0  # N/m, the thesis's; it moves only where a stroke is trimmed
What = Literal["friction", "height"]
# Each quantity's label, and its factor from SI.
AXES: dict[What, tuple[str, float]] = {
    "friction": ("Friction coefficient", 1.0),
    "height": ("Levelled height (µm)", 1e6),
}


def traces_of(texture: Texture, profile: Profile | None = None) -> tuple[list[Trace], float]:
    """The traces in its raw data, if it has any, and the step in which their height was read.

    `profile` is used if it is that of the device that made the strokes.
    """
    if (record := texture.measurement) is None or not (raw := texture.raw()):
        return [], 0.0
    own = profile if profile and profile.name == record.device else None
    try:
        if (conditions := record.conditions) is None:
            traces = imported_traces(raw)
        else:
            stiffness = own.probe_stiffness if own else USUAL_STIFFNESS
            traces = _stroked(raw, Course(conditions, conditions.load or 1.0, stiffness))
        if not traces or not all(np.isfinite(column).all() for column in raw.values()):
            raise ValueError
        steps = np.diff(np.unique(raw.get("z", []))) if conditions is None else _large_steps(raw)
    except (KeyError, IndexError, TypeError, ValueError):
        raise InputError(
            f"The raw data beside the texture of {record.source} does not hold its strokes. "
            "Restore its .raw.npz file, or remove it."
        ) from None
    return traces, own.resolution if own else float(steps.min()) if steps.size else 0.0


def _stroked(raw: Mapping[str, NDArray[Any]], course: Course) -> list[Trace]:
    kinds = [("mark", "i8"), ("time", "f8"), ("dt", "f8"), ("position", "3f8"), ("drive", "3f8")]
    rows = np.zeros(len(raw["t"]), kinds)
    rows["mark"], rows["time"] = raw["stroke"], raw["t"]
    rows["dt"][1:] = np.diff(rows["time"]) * (np.diff(rows["mark"]) == 0)
    rows["position"] = np.column_stack([raw[axis] for axis in "xyz"])
    rows["drive"] = np.column_stack([raw[f"f{axis}"] for axis in "xyz"])
    if "sx" in raw:
        rows = with_sensed(rows, np.column_stack([raw[f"s{axis}"] for axis in "xyz"]))
    return traces_in(passes_of(course, rows)[0])


def _large_steps(raw: Mapping[str, NDArray[Any]]) -> Floats:
    """Those that make half of the vertical travel. An arm's other joints add small ones."""
    steps = np.sort(np.abs(np.diff(raw["z"]))[np.diff(raw["stroke"]) == 0])
    return np.asarray(steps[steps.cumsum() > steps.sum() / 2], float)


def bins(values: Floats, narrowest: float) -> list[float]:
    """Bins narrower than an encoder step would show the steps, not the surface."""
    low, high = np.quantile(values, [0.0002, 0.9998])
    width = max((high - low) / 40, narrowest, 1e-6)
    return list(np.arange(low - width, high + 2 * width, width))


class Spread(NamedTuple):
    """One quantity of a set of traces, as x and y to draw, in the units of `AXES`."""

    middle: tuple[Floats, Floats]  # the middle trace, against millimetres
    histogram: tuple[Floats, Floats]  # the bins' centres, and the probability density in each
    gaussian: tuple[Floats, Floats]


def spreads(sets: Sequence[Sequence[Trace]], step: float) -> Iterator[tuple[What, int, Spread]]:
    """Each quantity that each set has, with the set's index. All the sets share their bins."""
    for what, (_, factor) in AXES.items():
        every = pooled([trace for traces in sets for trace in traces], what) * factor
        for index, traces in enumerate(sets):
            if (values := pooled(traces, what) * factor).size:
                middle = traces[len(traces) // 2]
                along = middle.distance * 1e3, getattr(middle, what) * factor
                edges = bins(every, step * factor * (what == "height"))
                density, ends = np.histogram(values, edges, density=True)
                bars = (ends[1:] + ends[:-1]) / 2, density
                yield what, index, Spread(along, bars, gaussian(values))


def gaussian(values: Floats) -> tuple[Floats, Floats]:
    """The density with their mean and deviation. Empty if they do not vary."""
    std = values.std()
    z = np.linspace(-4, 4, 200 if std > 0 else 0)
    return values.mean() + std * z, np.exp(-z * z / 2) / (std * np.sqrt(2 * np.pi))
