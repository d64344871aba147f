"""Pages for what is done once for each piece of hardware: a report, a weighing, a calibration."""

from collections.abc import Callable

from hapticd_gui import dialogs
from hapticd_gui.session import PanelSession
from hapticd_gui.system.command import REPLACE, Command, CommandPage

REPORTS = "Device reports (*.txt)"
REPORT = Command(
    words="devices report",
    title="The report",
    about="Tries the device to open for half a minute, at low force, and saves a file for a bug "
    "report. The file holds nothing personal, and nothing is sent anywhere.",
    action="Make a report…",
    labels={},
    needs="hardware",
    out=("hapticd-report.txt", REPORTS),
)
WEIGHING = Command(
    words="devices weigh",
    title="The weighing",
    about="Rates a USB Touch in newtons. Choose it as the device to open. You need a weight whose "
    "mass you know, such as a few coins in a bag.",
    action="Weigh the device",
    labels={"grams": "Weight (g)", **REPLACE},
    needs="hardware",
)
# fmt: off
COIL = Command(
    words="actuator calibrate",
    title="The calibration",
    about="Measures a coil on the stylus with quiet noise. Add an accelerometer first.",
    action="Calibrate the coil",
    labels={"path": "Save as", "card": "Sound card", "channel": "Its output",
            "accelerometer": "Accelerometer", "peak": "Peak limit",
            "continuous": "Continuous limit", **REPLACE},
    needs="hardware",
    offers={"accelerometer": "accelerometer"},
    question="Turn the amplifier low, and hold the stylus as a pen. It will buzz.",
)
ACCELEROMETER = Command(
    words="accelerometer add",
    title="The accelerometer's check",
    about="Listens to one on the stylus for a moment, and saves its description.",
    action="Add the accelerometer",
    labels={"path": "Save as", "card": "Sound card", "channel": "Its first input",
            "port": "Serial port", "baud": "Baud rate", "rate": "Sample rate (Hz)", "axes": "Axes",
            "scale": "Scale (m/s²)", "limit": "Overloaded at", **REPLACE},
    needs="hardware",
    only_for={"Sound card": ("card", "channel"), "Serial port": ("port", "baud", "rate")},
)
LOAD_CELL = Command(
    words="sysid loadcell calibrate",
    title="The calibration",
    about="Finds a cell's scale from a known weight, or checks an ATI Net F/T's, and saves the "
    "cell for sampling and identification.",
    action="Calibrate the cell",
    labels={"name": "Name", "port": "Its port", "mass": "Weight (kg)",
            "scale": "Scale", "baud": "Baud rate", "reading": "Reading's place",
            "stamp": "Stamp's place", "stamp_unit": "Stamp's unit", "decimal": "Decimal mark",
            "up": "Axis that is up", "turn_deg": "Turn (°)", "http_port": "Web port",
            "seconds": "Averaging time (s)", **REPLACE},
    only_for={"Serial port": ("scale", "baud", "reading", "stamp", "stamp_unit", "decimal"),
              "Network (ATI Net F/T)": ("up", "turn_deg", "http_port")},
)
# fmt: on


def setup_pages(
    session: PanelSession, device: Callable[[], str], play: Callable[[str], object]
) -> dict[str, CommandPage]:
    def ask_to_play(page: CommandPage) -> None:
        dialogs.open_file(page, "Play a report", REPORTS, lambda path: play(f"report:{path}"))

    def read(page: CommandPage) -> None:
        page.run("sysid loadcell read", "The reading", name=page.form["name"])

    def named() -> dict[str, str]:
        return {"name": device()}

    cards = {"List the sound cards": lambda page: page.run("actuator cards", "The list")}
    return {
        "Report": CommandPage(session, REPORT, named, {"Play a report…": ask_to_play}),
        "Weighing": CommandPage(session, WEIGHING, named),
        "Voice coil": CommandPage(session, COIL, more=cards),
        "Accelerometer": CommandPage(session, ACCELEROMETER, more=cards),
        "Load cell": CommandPage(session, LOAD_CELL, more={"Read it": read}),
    }
