"""The forms: what is shown, over which video, and with which readouts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from hapticd.scene import library
from hapticd_gui import dialogs
from hapticd_gui.forms import Choice, Form, Number, Switch
from hapticd_gui.mechanisms.run import Setup
from hapticd_gui.widgets import button, group, row

GENERATED, CAMERA, FILE, FOLDER = "Generated", "Camera", "File", "Folder"
LIVE, GUESSED = "Live simulation", "None (guessed)"
VIDEOS = "Videos and pictures (*.mp4 *.avi *.mov *.mkv *.webm *.png *.jpg *.jpeg);;All files (*)"
_FILES = {
    "mechanism": ("a mechanism", "Mechanisms (*.toml)"),
    "motion": ("a motion", "Tables (*.csv *.tsv *.txt);;All files (*)"),
    "file": ("a video", VIDEOS),
    "camera": ("a calibration", "Calibrations (*.toml *.yml *.yaml)"),
}
SETUP = (
    Choice("mechanism", "Mechanism", "slider-crank"),
    Choice("motion", "Motion", LIVE, "Simulated now, or played from a table."),
    Choice("source", "Video", GENERATED, options=(GENERATED, CAMERA, FILE, FOLDER)),
    Number("number", "Camera number", 0, "The first is 0.", low=0, high=63),
    Choice("file", "File", ""),
    Choice("folder", "Folder", "", "Of pictures, taken in the order of their names."),
    Choice("camera", "Calibration", GUESSED),
    Number(
        "marker_size",
        "Marker size",
        0.08,
        "Of the black square, as printed. Measure it.",
        low=5,
        high=2000,
        unit="mm",
        decimals=1,
    ),
)
READOUTS = (
    Switch("reactions", "Reactions", False),
    Switch("speeds", "Speeds", False),
    Switch("energy", "Energy", True),
)


class Choices(QWidget):
    changed = Signal()  # the setup, by the user

    def __init__(self) -> None:
        super().__init__()
        self.setup, self.readouts = Form(*SETUP), Form(*READOUTS)
        ask = {key: partial(self._ask_for, key) for key in (*_FILES, "folder")}
        opening = row(
            button("Open a mechanism…", ask["mechanism"]), button("Open a motion…", ask["motion"])
        )
        self._video = button("Choose the video…", lambda: self._ask_for(self._path_key()))
        self._lens = button("Open a calibration…", ask["camera"])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(group("Scene", self.setup, row(self._video, self._lens), opening))
        layout.addWidget(group("Readouts", self.readouts))
        self.setup.changed.connect(self._changed)
        self.setup.loaded.connect(self._reveal)
        self._reveal()

    def stock(self) -> None:
        """From this machine's library, since the mechanism runs here."""
        self.setup.offer("mechanism", library.entries("mechanism"))
        self.setup.offer("motion", [LIVE])
        self.setup.offer("camera", [GUESSED, *library.entries("camera")])

    def choose(self, key: str, value: object) -> None:
        self.setup.fill({key: str(value)})
        self.changed.emit()

    def shown(self) -> frozenset[str]:
        return frozenset(key for key, wanted in self.readouts.values().items() if wanted)

    def chosen(self) -> Setup:
        setup, source = self.setup, self._source()
        camera = None if setup["camera"] == GUESSED or source is None else setup["camera"]
        motion = None if setup["motion"] == LIVE else setup["motion"]
        return Setup(setup["mechanism"], source, camera, setup["marker_size"], motion)

    def _source(self) -> int | str | None:
        """None is generated video, and "" is a path that has yet to be chosen."""
        if (key := self._path_key()) in ("file", "folder"):
            return str(self.setup[key])
        return int(self.setup["number"]) if self.setup["source"] == CAMERA else None

    def _path_key(self) -> str:
        return str(self.setup["source"]).lower()

    def _changed(self, key: str) -> None:
        self._reveal()
        self.changed.emit()
        if key == "source" and self._source() == "":
            self._ask_for(self._path_key())

    def _reveal(self) -> None:
        source = self.setup["source"]
        for key, only in (("number", CAMERA), ("file", FILE), ("folder", FOLDER)):
            self.setup.reveal(key, source == only)
        self.setup.reveal("camera", source != GENERATED)
        self._lens.setVisible(source != GENERATED)
        self._video.setVisible(source in (FILE, FOLDER))

    def _ask_for(self, key: str) -> None:
        chosen: Callable[[Path], None] = partial(self.choose, key)
        if key == "folder":
            dialogs.choose_folder(self, "Choose a folder of pictures", Path.cwd(), chosen)
        else:
            what, kinds = _FILES[key]
            dialogs.open_file(self, f"Choose {what}", Path.cwd(), kinds, chosen)
