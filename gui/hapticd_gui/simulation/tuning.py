"""The parameters of the scene that is being felt."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QVBoxLayout, QWidget

from hapticd.errors import InputError
from hapticd.scene.profile import Profile
from hapticd.scene.sandbox import Sandbox
from hapticd.scene.scene import Scene
from hapticd.scene.solids import Plane
from hapticd_gui.forms import Choice, Form, Number, Switch
from hapticd_gui.widgets import button, group, row


def _stiffness(key: str, label: str, tip: str) -> Number:
    return Number(key, label, None, tip, low=0.01, high=50, step=0.1, unit="N/mm", decimals=2)


def _angle(key: str, label: str, tip: str, low: float = 0, high: float = 70) -> Number:
    return Number(key, label, 30.0, tip, low=low, high=high, unit="°", decimals=1)


SETTINGS = (
    _stiffness("probe_stiffness", "Probe stiffness", "The stylus's flex along the surface."),
    _stiffness("surface_stiffness", "Surface stiffness", "Normal force for each unit of depth."),
    Number(
        "base_height",
        "Base height",
        None,
        "Where the first object lies; the others move with it.",
        low=-200,
        high=200,
        unit="mm",
        decimals=1,
    ),
)
SWITCHES = (
    Switch("friction", "Friction", True, "Off is the thesis's NO MU."),
    Switch("height", "Height", True, "Off is the thesis's NO Z."),
)
TEXTURE = (
    Number("friction_mean", "Friction, mean", 0.0, low=0, high=10, step=0.05, decimals=3),
    Number("friction_std", "Friction, deviation", 0.0, low=0, high=10, step=0.02, decimals=3),
    Number("height_std", "Height, deviation", 0.0, low=0, high=5000, step=5, unit="µm", decimals=1),
    Number(
        "correlation_length",
        "Correlation length",
        3e-4,
        "The size of its grain.",
        low=0.1,
        high=100_000,
        step=20,
        unit="µm",
        decimals=1,
    ),
    Choice(
        "model", "Model", "anchored", "thesis is the published one.", options=("anchored", "thesis")
    ),
)
SOIL = (
    Number("density", "Density", 1600, low=10, high=25_000, step=50, unit="kg/m³"),
    Number("cohesion", "Cohesion", 0.0, low=0, high=10_000, step=0.1, unit="kPa", decimals=3),
    _angle("friction_deg", "Friction angle", "Of the soil on itself."),
    _angle("tool_friction_deg", "Tool friction", "Of the soil on the tool."),
)
TRAY = (
    Number(
        "force_scale",
        "Force scale",
        None,
        "Auto fits the device.",
        low=0.001,
        high=10,
        step=0.05,
        decimals=3,
        start=0.1,
    ),
    Switch("variation", "The angles vary from place to place", True),
    Switch("pile_up", "The soil moves and heaps up", True),
)
TOOL = (
    Choice("shape", "Tool", "blade", options=("blade", "cylinder")),
    Number(
        "width", "Width", 0.028, "A cylinder's diameter.", low=1, high=2000, unit="mm", decimals=1
    ),
    _angle("rake_deg", "Rake", "From the horizontal.", 1, 179),
    Number(
        "gravity",
        "Gravity",
        9.81,
        "3.71 on Mars; 1.62 on the Moon.",
        low=0.01,
        high=1000,
        step=0.5,
        unit="m/s²",
        decimals=2,
    ),
)


class Tuning(QWidget):
    """The settings stay from scene to scene, as Palpate's did. The rest belongs to the scene."""

    changed = Signal()
    levelled = Signal()
    refused = Signal(object)  # an error

    def __init__(self) -> None:
        super().__init__()
        self.base = Scene()  # with the edits, and without the settings
        self.settings, self.switches = Form(*SETTINGS), Form(*SWITCHES)
        self._which = Form(Choice("object", "Object", "", "The one whose figures are shown."))
        self._texture, self._soil = Form(*TEXTURE), Form(*SOIL)
        self._tray, self._tool = Form(*TRAY), Form(*TOOL)
        self._for_planes = group("Texture", self.switches, self._texture)
        level = row(button("&Level the soil", self.levelled.emit), None)
        self._for_soil = group("Soil", self._soil, self._tool, self._tray, level)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in (
            group("Contact", self.settings),
            self._which,
            self._for_planes,
            self._for_soil,
        ):
            layout.addWidget(part)
        for form in (self.settings, self.switches):
            form.changed.connect(lambda _: self.changed.emit())
            form.loaded.connect(self.changed)
        self._which.changed.connect(lambda _: self._show())
        self._texture.changed.connect(lambda key: self._edit(texture={key: self._texture[key]}))
        self._soil.changed.connect(lambda key: self._edit(soil={key: self._soil[key]}))
        self._tray.changed.connect(lambda key: self._edit(**{key: self._tray[key]}))
        self._tool.changed.connect(self._retool)
        self.take(self.base)

    def take(self, scene: Scene) -> None:
        self.base = scene
        self._which.fill({"object": ""})
        self._which.widgets["object"].clear()
        self._which.offer(
            "object", (f"{n}: {each.shape}" for n, each in enumerate(scene.objects, 1))
        )
        self._which.setVisible(len(scene.objects) > 1)
        self._show()

    def step_from(self, profile: Profile) -> None:
        """So that a first step from Auto changes little."""
        self.settings.step_from(
            "probe_stiffness", self.base.probe.stiffness or profile.probe_stiffness
        )
        for first in self.base.objects[:1]:
            self.settings.step_from(
                "surface_stiffness", first.stiffness or profile.surface_stiffness
            )
            self.settings.step_from("base_height", first.position[2])

    def scene(self) -> Scene:
        scene, settings = self.base, self.settings.values()
        floor = scene.objects[0].position[2] if scene.objects else 0.0
        objects = []
        for each in scene.objects:
            x, y, z = each.position
            changes: dict[str, Any] = {
                "position": (x, y, z + (settings.get("base_height", floor) - floor)),
                "stiffness": settings.get("surface_stiffness", each.stiffness),
            }
            if isinstance(each, Plane) and each.texture:
                off = {key: False for key, on in self.switches.values().items() if not on}
                changes["texture"] = each.texture.replace(**off)
            objects.append(each.replace(**changes))
        stiffness = settings.get("probe_stiffness", scene.probe.stiffness)
        return scene.replace(objects=objects, probe=scene.probe.replace(stiffness=stiffness))

    @property
    def _index(self) -> int:
        return max(int(self._which.widgets["object"].currentIndex()), 0)

    def _show(self) -> None:
        shown = self.base.objects[self._index] if self._index < len(self.base.objects) else None
        self._for_planes.setVisible(isinstance(shown, Plane))
        self._for_soil.setVisible(isinstance(shown, Sandbox))
        if isinstance(shown, Plane):
            self._texture.fill(
                {field.key: field.default for field in TEXTURE} | dict(shown.texture or {})
            )
        elif shown is not None:
            tool = self.base.probe.tool()
            self._soil.fill({**dict(shown.soil), "tool_friction_deg": shown.soil.tool_friction})
            self._tray.fill(dict(shown))
            shape = "cylinder" if tool.round else "blade"
            self._tool.fill({**tool._asdict(), "shape": shape, "gravity": self.base.gravity})
            self._tool.reveal("rake_deg", not tool.round)

    def _edit(self, **values: Any) -> None:
        self._attempt(lambda: self.base.changed("object", self._index, values))

    def _retool(self, key: str) -> None:
        tool = self._tool.values()
        if key == "gravity":
            return self._attempt(lambda: self.base.replace(gravity=tool["gravity"]))
        keys = {name: tool[name] for name in ("shape", "width", "rake_deg")}
        if tool["shape"] == "cylinder":
            keys = {"shape": "cylinder", "radius": tool["width"] / 2}
        return self._attempt(lambda: self.base.changed("probe", 0, keys))

    def _attempt(self, edit: Callable[[], Scene]) -> None:
        """A refused value goes back to what it was."""
        try:
            self.base = edit()
        except InputError as error:
            self.refused.emit(error)
        else:
            self.changed.emit()
        self._show()
