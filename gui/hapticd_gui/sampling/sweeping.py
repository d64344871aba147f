"""The panel's side of a sweep: its fields, its progress and its page."""

import re
from pathlib import Path

from hapticd import Client, InputError, base, textures
from hapticd.base import Progress
from hapticd.driver import Profile
from hapticd_gui.sampling import specimens
from hapticd_gui.sampling.reader import Values
from hapticd_gui.sampling.views import Cells


def planned(folder: Path, profile: Profile, values: Values) -> "textures.Sweep":
    scales = {key: values.get(f"maps_{key}") for key in textures.OF_A_MAP if profile.simulated}
    stroked = specimens.conditions(values, profile, "any").replace(
        accelerometer=None, load_cell=None, also=None, **scales
    )
    grits = _graded(values["specimens"])
    return textures.Sweep(
        folder,
        profile,
        grits,
        stroked,
        speeds=values.get("speeds") or (),
        loads=values.get("loads") or (),
        repeats=values["repeats"],
    )


def make(
    sweep: "textures.Sweep", visit: tuple[int, str], client: Client, fast: bool, progress: Progress
) -> None:
    def report(stage: str, fraction: float | None) -> None:
        progress(f"repeat {visit[0]} of {sweep.repeats}, {visit[1]}", fraction)

    fast = fast or specimens.is_map(visit[1], sweep.profile)
    with specimens.device_for(visit[1], client) as device:
        for plan in sweep.left(visit):
            report("Starting", None)  # so that nothing more moves after a cancel
            sweep.make(visit, plan, device, fast, report)


def reported(sweep: "textures.Sweep") -> tuple[Cells, str, bytes]:
    """The table, its caption and a PNG."""
    results, figure = sweep.report()
    figure.set_size_inches(11, 3)  # in one row, as the panel's page is wide and low
    grid = figure.add_gridspec(1, len(figure.axes))
    for index, axes in enumerate(figure.axes):
        axes.set_subplotspec(grid[index])
    return *textures.described(results), base.as_png(figure)


def has_maps(text: str) -> bool:
    names = (item.partition("=")[0].strip() for item in re.split("[,;]", text))
    return any(map(specimens.is_map, filter(None, names)))


def _graded(text: str) -> "dict[str, textures.Grit | None]":
    graded = {}
    for item in filter(str.strip, re.split("[,;]", text)):
        name, _, grit = map(str.strip, item.partition("="))
        graded[name] = textures.grit_in(grit or Path(name).name)
        if not name or (grit and graded[name] is None):
            raise InputError("Write a grit with its scale, as in emery=P80 or garnet=CAMI100.")
    if not graded:
        raise InputError("Name the Specimens, with commas between them.")
    return graded
