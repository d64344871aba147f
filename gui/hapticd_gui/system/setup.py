"""Pages for what is done once for each piece of hardware: a report, a weighing, a coil's setup."""

from collections.abc import Callable
from pathlib import Path

from PySide6 import QtWidgets as W

from hapticd.base import library
from hapticd_gui import dialogs
from hapticd_gui.forms import Choice, Form, Number, Switch, TextField
from hapticd_gui.quantities import percent
from hapticd_gui.system.errand import Errand
from hapticd_gui.widgets import UNDER_TABS, button, column, label, row

REPORTS = "Device reports (*.txt)"
_CARD = "Its name, or enough of that."
_NAME = TextField("name", "Save as", "", "Its name in your library.")
_REPLACE = Switch("overwrite", "Replace one that was saved before", False)
WEIGHING = (
    Number("grams", "Weight", 0.02, "15 to 20 g is best.", low=10, high=50, unit="g", decimals=1),
    _REPLACE,
)
COIL = (
    _NAME,
    TextField("card", "Sound card", "", _CARD),
    Number("channel", "Its output", 1, low=1, high=64),
    Choice("accelerometer", "Accelerometer", "", "A saved one, fixed beside the coil."),
    percent("peak", "Peak limit", 0.5, "Of the card's full scale.", low=1),
    percent("continuous", "Continuous limit", 0.15, "Of the card's full scale, rms.", low=1),
    _REPLACE,
)
ACCELEROMETER = (
    _NAME,
    Choice("source", "Plugged into", "Sound card", options=("Sound card", "Serial port")),
    TextField("card", "Sound card", "", _CARD),
    Number("channel", "Its first input", 1, low=1, high=64),
    TextField("port", "Serial port", "", "Such as /dev/ttyACM0 or COM3."),
    Number("baud", "Baud rate", 921_600, low=9600, high=12_000_000),
    Number("rate", "Sample rate", 4000, low=1200, high=20_000, step=100, unit="Hz"),
    TextField("axes", "Axes", "z", "Along which its readings lie, such as z or xyz."),
    Number("scale", "Scale", None, "At the card's full scale, or in one count.",
           low=1e-6, high=1e5, unit="m/s²", decimals=6, start=1, absent="From its data sheet"),
    Number("limit", "Overloaded at", None, "The size of such a reading. On a card it is 0.99.",
           low=0.01, high=1e10, decimals=2, start=0.99, absent="The usual"),
    _REPLACE,
)  # fmt: skip
_ONLY_FOR = {"Sound card": ("card", "channel"), "Serial port": ("port", "baud", "rate")}


def page(about: str, *parts: W.QWidget) -> W.QWidget:
    return column(label(about, wrap=True, faint=True), *parts, margins=UNDER_TABS)


class Setup:
    """Its forms are in no configuration, since each is used once."""

    def __init__(self, errand: Errand, device: Callable[[], str], play: Callable[[str], object]):
        self._errand, self._device = errand, device
        self.weighing, self.coil, self.sensor = Form(*WEIGHING), Form(*COIL), Form(*ACCELEROMETER)

        def ask_to_play() -> None:
            dialogs.open_file(errand, "Play a report", REPORTS, lambda path: play(f"report:{path}"))

        def cards() -> W.QWidget:
            return button(
                "List the sound cards", lambda: errand.run("The list", "actuator", "cards")
            )

        self.pages = {
            "Report": page(
                "Tries the device to open for half a minute, at low force, and saves a file for a "
                "bug report. The file holds nothing personal, and nothing is sent anywhere.",
                row(
                    button("Make a report…", self._ask_where), button("Play a report…", ask_to_play)
                ),
            ),
            "Weighing": page(
                "Rates a USB Touch in newtons. Choose it as the device to open. You need a weight "
                "whose mass you know, such as a few coins in a bag.",
                self.weighing,
                button("Weigh the device", self._weigh),
            ),
            "Voice coil": page(
                "Measures a coil on the stylus with quiet noise. Add an accelerometer first.",
                self.coil,
                row(button("Calibrate the coil", self._ask_to_calibrate), cards()),
            ),
            "Accelerometer": page(
                "Listens to one on the stylus for a moment, and saves its description.",
                self.sensor,
                row(button("Add the accelerometer", self._add_sensor), cards()),
            ),
        }
        self.sensor.changed.connect(lambda _: self._refresh())
        errand.done.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.coil.offer("accelerometer", library.entries("accelerometer"))
        for source, keys in _ONLY_FOR.items():
            for key in keys:
                self.sensor.reveal(key, source == self.sensor["source"])

    def _ask_where(self) -> None:
        def report(path: Path) -> None:
            options = f"--device={device}", f"--out={path}", "--overwrite"
            self._errand.run(f"The report on {device}", "devices", "report", *options)

        device = self._device()
        suggested = Path(f"hapticd-report-{library.slug(device.partition(':')[0])}.txt")
        dialogs.save_file(self._errand, "Save the report", suggested, REPORTS, report)

    def _weigh(self) -> None:
        values = {**self.weighing.values(), "grams": round(1e3 * self.weighing["grams"], 1)}
        self._errand.run("The weighing", "devices", "weigh", *_options(values), self._device())

    def _ask_to_calibrate(self) -> None:
        def calibrate() -> None:
            self._errand.run("The calibration", "actuator", "calibrate", "--yes", *options)

        if self._filled(self.coil, "name", "card", "accelerometer"):
            options = _options(self.coil.values())
            question = "Turn the amplifier low, and hold the stylus as a pen. It will buzz."
            dialogs.ask(self._errand, question, {"Go": calibrate})

    def _add_sensor(self) -> None:
        values = self.sensor.values()
        source = values.pop("source")
        unused = {key for each, keys in _ONLY_FOR.items() if each != source for key in keys}
        if self._filled(self.sensor, "name", _ONLY_FOR[source][0], "axes", "scale"):
            options = _options({key: values[key] for key in values if key not in unused})
            self._errand.run("The accelerometer's check", "accelerometer", "add", *options)

    def _filled(self, form: Form, *keys: str) -> bool:
        if empty := [form.labels[key] for key in keys if not form[key]]:
            self._errand.words.say(f"Fill in {', '.join(empty)}.", "warning")
        return not empty


def _options(values: dict[str, object]) -> list[str]:
    """As on the command line, where `name` is the last argument."""
    options = [
        f"--{key}" if value is True else f"--{key}={value}"
        for key, value in values.items()
        if value is not False and key != "name"
    ]
    return [*options, "--", *([str(values["name"])] if "name" in values else [])]
