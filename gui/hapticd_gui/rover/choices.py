"""The forms: what is driven where and how, and what can be touched there."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from hapticd.base import library
from hapticd_gui.cockpit.inputs import INPUT, KEYBOARD
from hapticd_gui.forms import Choice, Form, Number, Switch, TextField
from hapticd_gui.quantities import degrees, seed
from hapticd_gui.widgets import button, group, label, row, stack

GENERATED, MOLA = "Generated", "MOLA"
VEHICLES = "Vehicles (*.x3d *.wrl *.xml *.mjcf *.urdf);;All files (*)"
TILES = "MOLA tiles (*.img *.lbl);;All files (*)"
_degrees = partial(degrees, decimals=3)
SITE = (
    Choice("vehicle", "Vehicle", "rover"),
    TextField("wheels", "Wheels", "", "The joints to drive, between commas. Empty finds them."),
    Choice("ground", "Ground", GENERATED, options=(GENERATED, MOLA)),
    TextField("tiles", "Tile", "", "A tile, its label or a folder. Empty is the library's tiles."),
    _degrees("latitude_deg", "Latitude", 22.27, "North. Viking 1 is at 22.27.", low=-88, high=88),
    _degrees(
        "longitude_deg", "Longitude", 312.05, "East. Viking 1 is at 312.05.", low=-180, high=360
    ),
    seed(),
    Number(
        "roughness",
        "Roughness",
        0.08,
        "The RMS difference in height between points a metre apart.",
        low=0,
        high=1000,
        step=20,
        unit="mm",
    ),
    Switch("erosion", "Erosion", False, "Wears down the steepest of the generated slopes."),
)
CONTROLS = (INPUT, Choice("profile", "Lever profile", "iso", "Its dead band and its strength."))
SOIL = Choice(
    "soil",
    "Viking soil",
    "mars-crusty",
    options=("mars-drift", "mars-crusty", "mars-blocky"),
)


class MarsChoices(QWidget):
    stroked, plowed = Signal(), Signal()

    def __init__(self) -> None:
        super().__init__()
        self.site, self.controls, self.soil = Form(*SITE), Form(*CONTROLS), Form(SOIL)
        self.source = label(wrap=True, faint=True)
        tile = partial(self.site.browse, "tiles", "Choose a tile", TILES)
        vehicle = partial(self.site.browse, "vehicle", "Choose a vehicle", VEHICLES)
        self._tile = button("Choose a tile…", tile)
        files = row(button("Open a vehicle…", vehicle), self._tile)
        stroke = button("Stroke the &ground", self.stroked.emit)
        plow = button("&Plow the soil", self.plowed.emit)
        self.touching = group("Touch", self.soil, row(stroke, plow))
        site = group("Site", self.site, files, self.source)
        stack(self, site, group("Controls", self.controls), self.touching)
        for form in (self.site, self.controls):
            form.updated.connect(self._reveal)
        self._reveal()

    def stock(self) -> None:
        """From this machine's library, since the simulator runs here."""
        self.site.offer("vehicle", library.entries("vehicle"))
        self.controls.offer("profile", library.entries("lever"))

    def _reveal(self) -> None:
        measured = self.site["ground"] == MOLA
        for key in ("tiles", "latitude_deg", "longitude_deg"):
            self.site.reveal(key, measured)
        self._tile.setVisible(measured)
        self.controls.reveal("profile", self.controls["input"] != KEYBOARD)
