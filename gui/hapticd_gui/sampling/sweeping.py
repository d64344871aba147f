"""A sweep that is made a specimen at a time, in a folder that `sample sweep` can go on with."""

import re
from itertools import product
from pathlib import Path

from hapticd import Client, InputError, base, textures
from hapticd.base import Progress
from hapticd.driver import Profile
from hapticd.scene import Conditions
from hapticd_gui.sampling import specimens
from hapticd_gui.sampling.reader import Values
from hapticd_gui.sampling.views import Cells

RUNS, SHARED, TABLE, PICTURE = "runs.csv", "conditions.toml", "table.csv", "grit.png"
DERIVED = TABLE, PICTURE, "grit.pdf"  # the last is the command's
Visit = tuple[int, str]  # a repeat, from 1, and a specimen


class Sweep:
    """It is checked when it is made, so that nothing is refused part of the way through."""

    def __init__(self, folder: Path, profile: Profile, values: Values) -> None:
        self.folder, self.profile, self.repeats = folder, profile, values["repeats"]
        self._grits = _graded(values["specimens"])
        for name in self._grits if profile.simulated else ():
            if name not in (known := specimens.simulated()):
                raise InputError(
                    f"There is no simulated specimen {name!r}. Try {', '.join(known)}."
                )
        stroked = specimens.conditions(values, profile, "any")
        unused = {"speed", "load", "accelerometer", "load_cell"}
        given = {key: value for key, value in stroked.plain().items() if key not in unused}
        shared = Conditions(**given | {"model": "anchored", "fit": False})
        speeds, loads = values.get("speeds"), values.get("loads")
        each = product(speeds or [stroked.speed], loads or [stroked.load or profile.load])
        self._plans = [shared.replace(speed=v, load=f) for v, f in dict.fromkeys(each)]
        for plan in self._plans:
            textures.Setup.anew(profile, plan)
        self._settings = {"device": profile.name, **shared.plain()}
        del self._settings["speed"]
        self.runs = self._resumed() if (folder / RUNS).exists() else []
        for name in () if self.runs else (SHARED, *DERIVED):
            if (folder / name).exists():
                raise InputError(f"{folder / name} would be replaced. Choose a new folder.")

    def _resumed(self) -> "list[textures.Run]":
        stored, now = base.read_versioned(self.folder / SHARED), self._settings
        if changed := [key for key in stored | now if stored.get(key) != now.get(key)]:
            raise InputError(
                f"The runs in {self.folder} were made with another {', '.join(changed)}. Set the "
                f"fields as its {SHARED} has them, or choose another folder."
            )
        runs = textures.read_runs(self.folder / RUNS, self._grits)
        return [run.graded(self._grits.get(run.specimen)) for run in runs]

    def _left(self, visit: Visit) -> list[Conditions]:
        done = {(run.repeat, run.specimen, run.speed, run.load) for run in self.runs}
        return [each for each in self._plans if (*visit, each.speed, each.load) not in done]

    def visits(self) -> list[Visit]:
        """Those left. Each repeat goes through all, so that a drift does not pass for grit."""
        return [*filter(self._left, product(range(1, self.repeats + 1), self._grits))]

    def make(self, visit: Visit, client: Client, fast: bool, progress: Progress) -> None:
        """Each run is on disk as soon as it is made."""
        repeat, name = visit

        def report(stage: str, fraction: float | None) -> None:
            progress(f"repeat {repeat} of {self.repeats}, {name}", fraction)

        for plan in self._left(visit):
            report("Starting", None)  # so that nothing more moves after a cancel
            given = plan.replace(seed=plan.seed + repeat - 1).plain()
            made = client.sample(name, fast=fast, confirm=True, progress=report, **given)
            assert made.measurement is not None
            if not self.runs:
                base.write_versioned(self.folder / SHARED, self._settings, overwrite=True)
            for stale in DERIVED:
                (self.folder / stale).unlink(missing_ok=True)
            self.runs.append(textures.Run.of(made.measurement, repeat).graded(self._grits[name]))
            textures.save_rows(self.folder / RUNS, [dict(each) for each in self.runs])

    def report(self) -> tuple[Cells, str, bytes]:
        """Write the table and the picture. Returns the table, its caption and the PNG."""
        results = textures.results_of(self.runs)
        textures.save_rows(self.folder / TABLE, textures.tidy(results))
        figure = textures.against_grit(results)
        with base.writing(self.folder / PICTURE, overwrite=True) as temporary:
            temporary.write_bytes(base.as_png(figure))
        figure.set_size_inches(11, 3)  # in one row, as the panel's page is wide and low
        grid = figure.add_gridspec(1, len(figure.axes))
        for index, axes in enumerate(figure.axes):
            axes.set_subplotspec(grid[index])
        return *textures.described(results), base.as_png(figure)


def _graded(text: str) -> "dict[str, textures.Grit | None]":
    graded = {}
    for item in filter(str.strip, re.split("[,;]", text)):
        name, _, grit = map(str.strip, item.partition("="))
        graded[name] = textures.grit_in(grit or name)
        if not name or (grit and graded[name] is None):
            raise InputError("Write a grit with its scale, as in emery=P80 or garnet=CAMI100.")
    if not graded:
        raise InputError("Name the Specimens, with commas between them.")
    return graded
