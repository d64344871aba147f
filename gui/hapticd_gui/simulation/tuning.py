"""The parameters of the scene that is being felt."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from hapticd import InputError, Sandbox, Scene, Texture
from hapticd.scene import Faceted, SceneSurface, Solid, Verdict
from hapticd_gui.forms import Choice, Form
from hapticd_gui.simulation.fields import (
    MODELS,
    POSITION,
    PROBE,
    ROTATION,
    SETTINGS,
    SOIL,
    SURFACE,
    SWITCHES,
    TEXTURE,
    TOOL,
    TRAY,
)
from hapticd_gui.simulation.layer import LayerFields
from hapticd_gui.simulation.tap import TapFields
from hapticd_gui.simulation.waves import WaveFields
from hapticd_gui.widgets import button, column, group, row, stack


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
        self._surface, self._probe = Form(*SURFACE), Form(*PROBE)
        self._position, self._rotation = Form(*POSITION), Form(*ROTATION)
        self._waves, self._layer, self._tap = WaveFields(), LayerFields(), TapFields()
        self._verdict: Verdict | None = None
        self._for_surfaces = column(
            self._waves,
            group("Texture", self.switches, self._texture, self._tap),
            group("Body", self._surface, self._position, self._rotation),
        )
        self._for_probe = group("Probe", self._probe)
        level = row(button("&Level the soil", self.levelled.emit), None)
        self._for_soil = group("Soil", self._soil, self._layer, self._tool, self._tray, level)
        contact = group("Contact", self.settings)
        stack(self, contact, self._which, self._for_surfaces, self._for_soil, self._for_probe)
        for form in (self.settings, self.switches):
            form.updated.connect(self.changed)
        self._which.changed.connect(lambda _: self._show())
        self._texture.changed.connect(lambda key: self._edit(texture={key: self._texture[key]}))
        for part in (self._waves, self._tap):
            part.edited.connect(lambda keys: self._edit(texture=keys))
        self._soil.changed.connect(lambda key: self._edit(soil={key: self._soil[key]}))
        self._layer.edited.connect(lambda layers: self._edit(layers=layers))
        self._tray.changed.connect(lambda key: self._edit(**{key: self._tray[key]}))
        self._surface.changed.connect(lambda key: self._edit(**{key: self._surface[key]}))
        self._position.changed.connect(self._move)
        self._rotation.changed.connect(self._turn)
        self._probe.changed.connect(self._retip)
        self.settings.updated.connect(self._show)
        self._tool.changed.connect(self._retool)
        self.take(self.base)

    def take(self, scene: Scene) -> None:
        self.base, self._verdict = scene, None
        self._floor = scene.objects[0].position[2] if scene.objects else 0.0
        self._which.fill({"object": ""})
        self._which.widgets["object"].clear()
        self._which.offer(
            "object", (f"{n}: {each.shape}" for n, each in enumerate(scene.objects, 1))
        )
        self._which.setVisible(len(scene.objects) > 1)
        self._show()

    def show_in_use(self, verdict: Verdict) -> None:
        """Given the verdict on `scene()`."""
        self._verdict = verdict
        self._show_autos()

    def scene(self) -> Scene:
        scene, settings = self.base, self.settings.values()
        objects = []
        for each in scene.objects:
            x, y, z = each.position
            changes: dict[str, Any] = {
                "position": (x, y, z + self._lift),
                "stiffness": settings.get("surface_stiffness", each.stiffness),
            }
            if isinstance(each, SceneSurface) and each.texture:
                off = {key: False for key, on in self.switches.values().items() if not on}
                changes["texture"] = each.texture.replace(**off)
            objects.append(each.model_copy(update=changes))  # `replace` would look for its file
        stiffness = settings.get("probe_stiffness", scene.probe.stiffness)
        return scene.replace(objects=objects, probe=scene.probe.replace(stiffness=stiffness))

    @property
    def _lift(self) -> float:
        """How far the base height raises every object, in m."""
        return float(self.settings.values().get("base_height", self._floor) - self._floor)

    @property
    def _index(self) -> int:
        return max(int(self._which.widgets["object"].currentIndex()), 0)

    def _show(self) -> None:
        shown = self.base.objects[self._index] if self._index < len(self.base.objects) else None
        probe = self.base.probe
        self._for_surfaces.setVisible(isinstance(shown, SceneSurface))
        self._for_soil.setVisible(isinstance(shown, Sandbox))
        tipped = probe.shape in ("point", "ball")
        self._for_probe.setVisible(isinstance(shown, SceneSurface) and tipped)
        if tipped:
            radius = probe.radius or self._probe["radius"]
            self._probe.fill({"shape": probe.shape, "radius": radius, "rounding": probe.rounding})
            for key in ("radius", "rounding"):
                self._probe.reveal(key, probe.shape == "ball")
        if isinstance(shown, SceneSurface):
            self._show_surface(shown)
        elif shown is not None:
            tool = self.base.probe.tool()
            self._soil.fill({**dict(shown.soil), "tool_friction_deg": shown.soil.tool_friction})
            self._layer.take(shown)
            self._tray.fill(dict(shown))
            shape = "cylinder" if tool.round else "blade"
            self._tool.fill({**tool._asdict(), "shape": shape, "gravity": self.base.gravity})
            self._tool.reveal("rake_deg", not tool.round)
        self._show_autos()

    def _show_autos(self) -> None:
        verdict, settings = self._verdict, self.settings
        used = verdict.object_stiffnesses if verdict else ()
        scales = verdict.force_scales if verdict else ()
        settings.in_use("probe_stiffness", verdict.probe_stiffness if verdict else None)
        shared = "each its own" if len({*used}) > 1 else next(iter(used), None)
        settings.in_use("surface_stiffness", shared)
        settings.in_use("base_height", self._floor if self.base.objects else None)
        self._surface.in_use("stiffness", used[self._index] if used else None)
        self._tray.in_use("force_scale", scales[self._index] if scales else None)

    def _show_surface(self, shown: SceneSurface) -> None:
        self._texture.fill_all(dict(shown.texture or {}))
        has_feel = shown.texture and shown.texture.feel
        self._texture.offer("model", (each for each in MODELS if has_feel or each != "equalised"))
        self._waves.take(shown.texture or Texture())
        self._tap.take(shown.texture or Texture())
        self._surface.fill(dict(shown))
        self._surface.reveal("shading", isinstance(shown, Faceted))
        self._surface.widgets["stiffness"].setEnabled(self.settings["surface_stiffness"] is None)
        x, y, z = shown.position
        self._position.fill({"x": x, "y": y, "z": z + self._lift})
        self._rotation.setVisible(isinstance(shown, Solid))
        if isinstance(shown, Solid):
            self._rotation.fill(dict(zip("xyz", shown.rotation_deg, strict=True)))

    def _move(self, axis: str) -> None:
        position = list(self.base.objects[self._index].position)
        position["xyz".index(axis)] = self._position[axis] - self._lift * (axis == "z")
        self._edit(position=position)

    def _turn(self, axis: str) -> None:
        angles = list(dict(self.base.objects[self._index])["rotation_deg"])
        angles["xyz".index(axis)] = self._rotation[axis]
        self._edit(rotation_deg=angles)

    def _retip(self) -> None:
        tip = self._probe.values() if self._probe["shape"] == "ball" else {"shape": "point"}
        self._attempt(lambda: self.base.changed("probe", 0, tip))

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
