"""Saving a sandbox's surface, as a table or a picture."""

from pathlib import Path

import numpy as np

from hapticd.errors import InputError
from hapticd.files import check_target, writing
from hapticd.jobs.soil.survey import sandbox_in
from hapticd.relief import Relief
from hapticd.reports.page import save_picture
from hapticd.reports.soil import terrain
from hapticd.scene.scene import Scene
from hapticd.tables import write_table


def check_relief_target(scene: Scene, path: Path, overwrite: bool) -> None:
    sandbox_in(scene, None)
    check_target(path, overwrite)
    if path.suffix.lower() not in (".csv", ".png", ".svg", ".pdf"):
        raise InputError(f"{path}: a terrain is saved as .csv, or drawn as .png, .svg or .pdf.")


def save_relief(relief: Relief, path: Path, overwrite: bool) -> None:
    if path.suffix.lower() != ".csv":
        return save_picture(terrain("The simulated sandbox", relief), path, overwrite)
    with writing(path, overwrite) as temporary, temporary.open("w", newline="") as stream:
        return write_table(stream, {**relief.columns(), "simulated": np.ones(relief.z.size, bool)})
