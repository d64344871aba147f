"""The page that a new user sees: a first step for each kind of work."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6 import QtWidgets as W
from PySide6.QtCore import Signal

from hapticd_gui.session import PanelSession
from hapticd_gui.tab import Tab
from hapticd_gui.widgets import button, column, heading, label, row, stack


class Step(NamedTuple):
    action: str
    page: str
    about: str


STEPS = {
    "Lab": (
        Step("Feel a texture", "Simulation", "Sandpaper, soil or a mesh. Tune it as you feel it."),
        Step("Sample a surface", "Sampling", "Stroke a specimen, and get a texture like it."),
        Step("Sample a soil", "Soil sampling", "Draw a blade through it, and fit its strength."),
    ),
    "Experiments": (
        Step(
            "Run a study",
            "Experiment",
            "Choose a protocol, and pilot it on simulated observers. Then run your participants, "
            "and get a report.",
        ),
    ),
    "Simulators": (
        Step("Dig with an excavator", "Excavator", "With the keys, or with joysticks."),
        Step("Drive on Mars", "Mars", "Steer a rover, and feel the ground."),
        Step("Move a mechanism", "Mechanisms", "Push on virtual bodies, shown over video."),
        Step("Join your own simulator", "Bridges", "By UDP, by ROS 2, or as an FMU."),
    ),
}


class StartPage(Tab):
    chosen = Signal(str)  # a page's name

    def __init__(self, session: PanelSession) -> None:
        super().__init__(session)
        self.device = label(wrap=True)
        cards = ((_card(name, steps, self.chosen.emit), 1) for name, steps in STEPS.items())
        devices = button("Choose a device", partial(self.chosen.emit, "System"))
        page = column(
            None,
            _title("What would you like to do?", 1.9),
            label("F1 opens the help. Esc stops the force at any time.", faint=True),
            column(row(*cards), margins=(0, 14, 0, 14)),
            row((self.device, 1), devices),
            None,
            None,
        )
        page.setMaximumWidth(self.fontMetrics().averageCharWidth() * 170)
        self.fill(row(None, (page, 100), None))
        session.link_changed.connect(self._describe)
        self._describe()

    def _describe(self) -> None:
        if (profile := self.session.profile) is None:
            text = "No device is open yet."
        elif profile.simulated:
            text = f"The device is {profile.name}, which is simulated. All of this works with it."
        else:
            text = f"The device is {profile.name}. It gives no force until you press Start."
        self.device.setText(text)


def _title(text: str, scale: float) -> W.QLabel:
    font = (made := heading(text)).font()
    font.setPointSizeF(scale * font.pointSizeF())
    made.setFont(font)
    return made


def _card(name: str, steps: tuple[Step, ...], go: Callable[[str], object]) -> W.QWidget:
    card = W.QFrame()
    card.setObjectName("card")
    card.setStyleSheet("#card { background: #18888f98; border-radius: 6px; }")
    parts = (
        column(
            button(step.action, partial(go, step.page), primary=step is steps[0]),
            label(step.about, wrap=True, faint=True),
            margins=(0, 10, 0, 0),
        )
        for step in steps
    )
    stack(card, _title(name, 1.3), *parts, None, margins=(18, 16, 18, 18))
    return card
