"""All of a scene's fields: `Tuning` with the tap, a ball's rounding, and what Auto stands for."""

import re

from hapticd import Scene, Texture
from hapticd.scene import SceneSurface, Verdict
from hapticd_gui.simulation.tap import TapFields
from hapticd_gui.simulation.tuning import Tuning

_LOWERED = re.compile(r"(\d+)% of the default stiffnesses")


class SceneFields(Tuning):
    def __init__(self) -> None:
        self._tap = TapFields()
        self._verdict: Verdict | None = None
        self._defaults = (0.0, 0.0)  # the device's stiffnesses: the probe's, and a surface's
        super().__init__()
        self._texture.append(self._tap)
        self._tap.edited.connect(lambda keys: self._edit(texture=keys))

    def take(self, scene: Scene) -> None:
        self._verdict = None
        super().take(scene)

    def show_in_use(self, verdict: Verdict | None, probe: float, surface: float) -> None:
        """Given the verdict on `scene()`, and the device's default stiffnesses."""
        self._verdict, self._defaults = verdict, (probe, surface)
        self._show_autos()

    def _show(self) -> None:
        super()._show()
        self._probe.fill({"rounding": self.base.probe.rounding})
        self._probe.reveal("rounding", self.base.probe.shape == "ball")
        self._show_autos()

    def _show_surface(self, shown: SceneSurface) -> None:
        super()._show_surface(shown)
        self._tap.take(shown.texture or Texture())

    def _show_autos(self) -> None:
        objects, verdict = self.base.objects, self._verdict
        lowered = verdict and _LOWERED.search(" ".join(verdict.warnings))
        share = int(lowered[1]) / 100 if lowered else 1.0
        probe, surface = (share * each if verdict else None for each in self._defaults)
        # Of several objects, the verdict does not say which it has made softer.
        usual = "lowered" if lowered and len(objects) > 1 else surface
        own = {each.stiffness or usual for each in objects}
        scales = verdict.force_scales if verdict else ()
        self.settings.in_use("probe_stiffness", self.base.probe.stiffness or probe)
        self.settings.in_use(
            "surface_stiffness", "each its own" if len(own) > 1 else next(iter(own), None)
        )
        self.settings.in_use("base_height", self._floor if objects else None)
        self._surface.in_use("stiffness", self.settings["surface_stiffness"] or usual)
        self._tray.in_use("force_scale", scales[self._index] if scales else None)
