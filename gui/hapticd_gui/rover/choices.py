"""The forms: what is driven where and how, and what can be touched there."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from hapticd.scene import library
from hapticd_gui import dialogs
from hapticd_gui.cockpit.inputs import INPUT, KEYBOARD
from hapticd_gui.forms import Choice, Form, Number, Switch, Text
from hapticd_gui.widgets import button, group, label, row

GENERATED, MOLA = "Generated", "MOLA"
VEHICLES = "Vehicles (*.x3d *.wrl *.xml *.mjcf *.urdf);;All files (*)"
TILES = "MOLA tiles (*.img *.lbl);;All files (*)"
_degrees = partial(Number, unit="°", decimals=3)
SITE = (
    Choice("vehicle", "Vehicle", "rover"),
    Choice("ground", "Ground", GENERATED, options=(GENERATED, MOLA)),
    Text("tiles", "Tile", "", "A tile, its label or a folder. Empty is the library's tiles."),
    _degrees("latitude_deg", "Latitude", 22.27, "North. Viking 1 is at 22.27.", low=-88, high=88),
    _degrees(
        "longitude_deg", "Longitude", 312.05, "East. Viking 1 is at 312.05.", low=-180, high=360
    ),
    Number("seed", "Seed", 0, low=0, high=9999),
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


class Choices(QWidget):
    stroked, plowed = Signal(), Signal()

    def __init__(self) -> None:
        super().__init__()
        self.site, self.controls, self.soil = Form(*SITE), Form(*CONTROLS), Form(SOIL)
        self.source = label(wrap=True, faint=True)
        self._tile = button("Choose a tile…", partial(self._ask_for, "tiles", "tile", TILES))
        vehicle = button("Open a vehicle…", partial(self._ask_for, "vehicle", "vehicle", VEHICLES))
        stroke = button("Stroke the &ground", self.stroked.emit)
        plow = button("&Plow the soil", self.plowed.emit)
        self.touching = group("Touch", self.soil, row(stroke, plow))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(group("Site", self.site, row(vehicle, self._tile), self.source))
        layout.addWidget(group("Controls", self.controls))
        layout.addWidget(self.touching)
        for form in (self.site, self.controls):
            form.changed.connect(self._reveal)
            form.loaded.connect(self._reveal)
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

    def _ask_for(self, key: str, what: str, kinds: str) -> None:
        def chosen(path: Path) -> None:
            self.site.fill({key: str(path)})
            self.site.changed.emit(key)

        dialogs.open_file(self, f"Choose a {what}", Path.cwd(), kinds, chosen)
