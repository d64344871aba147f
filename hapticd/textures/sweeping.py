"""A sweep that is made a specimen at a time, in a folder from which it can be resumed."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from hapticd.base.errors import InputError
from hapticd.base.files import check_target
from hapticd.base.model import read_versioned, write_versioned
from hapticd.base.progress import Progress
from hapticd.driver.profile import Profile
from hapticd.runtime.controller import Controller
from hapticd.scene.measurement import Conditions, Measurement
from hapticd.textures.catalogue import simulated_specimens
from hapticd.textures.grit import Grit
from hapticd.textures.sampling.strokes import Setup
from hapticd.textures.sweep import Results, Run, read_runs, results_of, save_rows, tidy
from hapticd.textures.tasks import Subject

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RUNS, SHARED = "runs.csv", "conditions.toml"
DERIVED = TABLE, *PICTURES = "table.csv", "grit.png", "grit.pdf"
Visit = tuple[int, str]  # a repeat, from 1, and a specimen


class Sweep:
    """It is checked when it is made, so that nothing is refused part of the way through.

    Any runs in the folder are kept, unless `overwrite` is given.
    """

    def __init__(
        self,
        folder: Path,
        profile: Profile,
        grits: Mapping[str, Grit | None],
        conditions: Conditions,
        *,
        speeds: Sequence[float],
        loads: Sequence[float],
        repeats: int,
        overwrite: bool = False,
    ) -> None:
        self.folder, self.profile, self.repeats, self._grits = folder, profile, repeats, grits
        resume = not overwrite and (folder / RUNS).is_file()
        for name in (RUNS, SHARED, *DERIVED):
            check_target(folder / name, overwrite or resume)
        shared = conditions.replace(model="anchored", fit=False)
        each = product(speeds or [shared.speed], loads or [shared.load or profile.load])
        self._plans = [shared.replace(speed=v, load=f) for v, f in dict.fromkeys(each)]
        self._check()
        settings = {"device": profile.name, "both_ways": True, **shared.plain()}
        self._settings = {key: e for key, e in settings.items() if key not in ("speed", "load")}
        self.runs = self._resumed() if resume else []

    def _check(self) -> None:
        for plan in self._plans:
            Setup.anew(self.profile, plan)
        for name in self._grits:
            surface = Subject(specimen=name).surface(self._plans[0], self.profile)
            if isinstance(surface, str) and surface not in (known := simulated_specimens()):
                listed = ", ".join(known)
                raise InputError(f"There is no simulated specimen {name!r}. Try {listed}.")

    def _resumed(self) -> list[Run]:
        stored, now = read_versioned(self.folder / SHARED), self._settings
        if changed := [key for key in stored | now if stored.get(key) != now.get(key)]:
            raise InputError(
                f"The runs in {self.folder} were made with another {', '.join(changed)}. Use what "
                f"its {SHARED} lists, or choose another folder."
            )
        runs = read_runs(self.folder / RUNS, self._grits)
        return [run.graded(self._grits.get(run.specimen)) for run in runs]

    def visits(self) -> list[Visit]:
        """Those left. Each repeat goes through all, so that a drift does not pass for grit."""
        return [*filter(self.left, product(range(1, self.repeats + 1), self._grits))]

    def left(self, visit: Visit) -> list[Conditions]:
        done = {(run.repeat, run.specimen, run.speed, run.load) for run in self.runs}
        return [each for each in self._plans if (*visit, each.speed, each.load) not in done]

    def make(
        self, visit: Visit, plan: Conditions, device: Controller, fast: bool, progress: Progress
    ) -> Measurement:
        """One run, which is then on disk. The user must have agreed that the device may move."""
        repeat, name = visit
        given = plan.replace(seed=plan.seed + repeat - 1).plain()
        made = device.sample(name, fast=fast, confirm=True, progress=progress, **given).measurement
        assert made is not None
        for stale in DERIVED if self.runs else (RUNS, *DERIVED):
            (self.folder / stale).unlink(missing_ok=True)
        if not self.runs:
            write_versioned(self.folder / SHARED, self._settings, overwrite=True)
        self.runs.append(Run.of(made, repeat).graded(self._grits[name]))
        save_rows(self.folder / RUNS, [*map(dict, self.runs)])
        return made

    def report(self) -> "tuple[Results, Figure]":
        """Write the table and the pictures."""
        from hapticd.base.page import save_picture  # Matplotlib is slow to import
        from hapticd.textures.sweep_figures import against_grit

        results = results_of(self.runs)
        save_rows(self.folder / RUNS, [*map(dict, self.runs)])  # it may have gained a grit
        save_rows(self.folder / TABLE, tidy(results))
        figure = against_grit(results)
        for name in PICTURES:
            save_picture(figure, self.folder / name, True)
        return results, figure
