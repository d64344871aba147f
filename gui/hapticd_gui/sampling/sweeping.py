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
    for name in grits:
        if specimens.is_map(name, profile) and not Path(name).exists():
            raise InputError(f'There is no file {name}. Put "quotes" around a path with a comma.')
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
    table, caption = textures.described(results)
    names = {row[0]: Path(row[0]).name for row in table}
    if len(set(names.values())) == len(names):  # or only their folders tell them apart
        table = [[names[first], *rest] for first, *rest in table]
    return table, caption, base.as_png(figure)


def has_maps(text: str) -> bool:
    return any(specimens.is_map(name) for name, _ in _items(text) if name)


def quoted(path: Path) -> str:
    return f'"{path}"' if re.search("[,;=]", str(path)) else str(path)


def _items(text: str) -> list[tuple[str, str]]:
    """Each specimen, and the grit that it is given."""
    found = re.findall(r'\s*(?:"([^"]*)"\s*|([^,;=]*))(?:=([^,;]*))?', text)
    return [
        (path or name.strip(), grit.strip()) for path, name, grit in found if path or name or grit
    ]


def _graded(text: str) -> "dict[str, textures.Grit | None]":
    graded = {}
    for name, grit in _items(text):
        graded[name] = textures.grit_in(grit or Path(name).name)
        if not name or (grit and graded[name] is None):
            raise InputError("Write a grit with its scale, as in emery=P80 or garnet=CAMI100.")
    if not graded:
        raise InputError("Name the Specimens, with commas between them.")
    return graded
