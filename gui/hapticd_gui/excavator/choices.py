"""The Excavator tab's forms: the machine, the site and the controls."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from hapticd import LeverProfile
from hapticd.base import library
from hapticd_gui.cockpit.inputs import INPUT, JOYSTICKS, KEYBOARD
from hapticd_gui.excavator.datasheet import DataSheetWindow
from hapticd_gui.forms import Choice, Form, Number, Switch, TextField
from hapticd_gui.quantities import seed
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import button, group, label, row, stack

HILLS, LEVEL, MAP = "Hills", "Level", "Height map"
NONE = "None"
MAPS = "Height maps (*.png *.tif *.tiff *.jpg *.jpeg *.npy *.csv *.txt);;All files (*)"
_WHERE = "In m. The machine is at the origin, facing x, and z is up."
_EACH = "Put semicolons between several."
PLACED = (
    TextField("layers", "More layers", "", f"Each is a depth in m, and a soil. {_EACH}"),
    TextField("boulders_at", "Boulders at", "", f"{_WHERE} {_EACH}"),
    TextField("pipes_at", "Pipes at", "", f"The two ends of its axis. {_WHERE} {_EACH}"),
    TextField("truck_at", "Truck at", "", f"In place of the one on the left. {_WHERE}"),
)
PATTERNS = {
    "layers": "depth soil",
    "boulders_at": "x y z radius",
    "pipes_at": "x y z x y z radius",
    "truck_at": "x y",
}
SITE = (
    Choice("machine", "Machine", "20t"),
    Choice("soil", "Soil", "silt"),
    Choice("lower_soil", "Lower layer", NONE),
    Number(
        "lower_depth",
        "Its depth",
        0.3,
        "From the surface to its top.",
        low=0.01,
        high=100,
        step=0.1,
        unit="m",
        decimals=2,
    ),
    Choice("ground", "Ground", HILLS, options=(HILLS, LEVEL, MAP)),
    TextField("heightmap", "File", ""),
    Number(
        "relief",
        "Relief",
        None,
        "From lowest to highest. Auto is a bucket's length for hills, and a matrix's own.",
        low=0.01,
        high=1000,
        step=0.25,
        unit="m",
        decimals=2,
        start=1.0,
    ),
    Number("boulders", "Boulders", 0, "Buried ahead of the machine, by the seed.", low=0, high=20),
    seed(),
    Number(
        "cells",
        "Cells along a side",
        None,
        "15 span the bucket. Auto holds the machine's reach.",
        low=64,
        high=2048,
        step=128,
        start=256,
    ),
    Switch("pipe", "A buried pipe", False, "It crosses in front of the machine."),
    Switch("truck", "A truck", False, "On the machine's left."),
    Switch("placed", "Place things myself", False, "More of each, where you say."),
    *PLACED,
)
CONTROLS = (
    INPUT,
    Choice("profile", "Lever profile", "iso"),
    Number(
        "cues",
        "Cues",
        None,
        "The strength of impacts, vibrations and stalls. Auto is the lever profile's.",
        low=0,
        high=100,
        step=10,
        unit="%",
    ),
    Switch(
        "position_control", "Position control", False, "A lever's angle is a cylinder's length."
    ),
    Switch("sound", "Sound", True),
)


class ExcavatorChoices(QWidget):
    def __init__(self, session: PanelSession) -> None:
        super().__init__()
        self._session = session
        self.sheet: DataSheetWindow | None = None
        self.site, self.controls = Form(*SITE), Form(*CONTROLS)
        for key, pattern in PATTERNS.items():
            self.site.widgets[key].setPlaceholderText(pattern)
        self.mapping, self.silence = label(wrap=True, faint=True), label(wrap=True, faint=True)
        browse = partial(self.site.browse, "heightmap", "Choose a height map", MAPS)
        self._browse = button("Choose a height map…", browse)
        controls = group("Controls", self.controls, self.silence, self.mapping)
        machine = partial(self.site.browse, "machine", "Choose a machine", "Machines (*.toml)")
        machines = row(button("Open a machine…", machine), button("From a data sheet…", self._fit))
        stack(self, group("Site", self.site, self._browse, machines), controls)
        self.silence.hide()
        for form in (self.site, self.controls):
            form.updated.connect(self._reveal)
        self._reveal()

    def stock(self) -> None:
        """From this machine's library, since the simulator runs here."""
        self.site.offer("machine", library.entries("machine"))
        self.site.offer("soil", library.entries("soil"))
        self.site.offer("lower_soil", (NONE, *library.entries("soil")))
        self.controls.offer("profile", library.entries("lever"))

    def show_site(self, values: Mapping[str, Any]) -> None:
        self.site.fill_all(values)
        self._reveal()

    def adjusted(self, profile: LeverProfile) -> LeverProfile:
        """Show what a profile does, and give it with the form's strength of cues."""
        self.mapping.setText("\n".join(f"{a}: {b}" for a, b in profile.mapping().items()))
        self.controls.in_use("cues", profile.cues)
        return profile if (cues := self.controls["cues"]) is None else profile.replace(cues=cues)

    def say_silent(self, why: str) -> None:
        self.silence.setText(why)
        self.silence.setVisible(bool(why))

    def _fit(self) -> None:
        if self.sheet is None:
            self.sheet = DataSheetWindow(self._session, self)
            self.sheet.saved.connect(self._use_machine)
        self.sheet.show()
        self.sheet.activateWindow()

    def _use_machine(self, path: Path) -> None:
        self.stock()
        names = {each: Path(name) for name, each in library.entries("machine").items()}
        self.site.choose("machine", names.get(path, path))

    def _reveal(self) -> None:
        ground, levers = self.site["ground"], self.controls["input"] != KEYBOARD
        for key, shown in {"heightmap": (MAP,), "relief": (HILLS, MAP)}.items():
            self.site.reveal(key, ground in shown)
        self.site.reveal("seed", ground == HILLS or self.site["boulders"] > 0)
        self.site.reveal("lower_depth", self.site["lower_soil"] != NONE)
        for key in PATTERNS:
            self.site.reveal(key, self.site["placed"])
        self._browse.setVisible(ground == MAP)
        self.controls.reveal("position_control", levers)
        self.controls.reveal("cues", self.controls["input"] == JOYSTICKS)
        self.mapping.setVisible(levers)
