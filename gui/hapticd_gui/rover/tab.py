"""The Mars tab. It imports the simulator at first use, off the window's thread."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent

from hapticd import HapticError, Scene
from hapticd_gui.cockpit.inputs import KEYBOARD
from hapticd_gui.cockpit.tab import Cockpit
from hapticd_gui.rover.choices import MarsChoices
from hapticd_gui.rover.viewer import MarsViewer, commands
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import button

if TYPE_CHECKING:
    from hapticd.rover import Rover
    from hapticd_gui.rover.world import MarsWorld


class MarsTab(Cockpit):
    touched = Signal(object, str)  # a scene for the Simulation tab, and its name

    def __init__(self, session: PanelSession, *, flat: bool) -> None:
        self.choices, self.viewer = choices, viewer = MarsChoices(), MarsViewer(flat)
        super().__init__(session, "Mars", viewer, choices.site, choices.controls)
        self.forms["mars_touch"] = choices.soil
        self.world: MarsWorld | None = None
        self._recover = button("R&ecover", self._stand_up, primary=True)
        again = button("&Back to the start", self._renew)
        choices.site.changed.connect(self._renew)
        # A lever must not come to mean something else under a hand.
        choices.controls.updated.connect(lambda: self.pause() if self.running else None)
        choices.stroked.connect(lambda: self._touch(None))
        choices.plowed.connect(lambda: self._touch(choices.soil["soil"]))
        self.arrange(choices, notices=(self.note, self._recover), again=again)

    def showEvent(self, event: QShowEvent) -> None:
        self.choices.stock()
        super().showEvent(event)

    def _renew(self) -> None:
        make = partial(_world_of, self.choices.site.values())
        self._prepare("Preparing the site.", make, self._begin, self._discard)

    def _discard(self, world: "MarsWorld | None") -> None:
        if world:
            self.session.compute(world.close)

    def _begin(self, world: "MarsWorld") -> None:
        self._discard(self.world)
        self.world, self.seat = world, world.driver
        world.enter()
        ground = "generated terrain" if world.land.generated else "MOLA terrain"
        name = Path(world.rover.vehicle.path).stem
        self.viewer.title.setText(f"{name} on {ground} (simulated)")
        self.choices.source.setText(f"{world.land.description}\n{world.rover.vehicle.description}")
        driven = len(world.rover.vehicle.drives)
        self.choices.site.widgets["wheels"].setPlaceholderText(f"Auto ({driven} driven)")
        self.viewer.show_world(world)
        self._refresh()
        if self.isVisible() and self.choices.controls["input"] == KEYBOARD:  # a force awaits Start
            self.run()

    def _close(self) -> None:
        super()._close()
        if self.world:
            self.world.close()

    def _keyed(self, held: set[int]) -> None:
        if self.world:
            self.world.driver.keys(*commands(held))
            self.world.driver.autopilot &= not held

    def _stand_up(self) -> None:
        if self.world:
            self.session.compute(self.world.driver.recover)
            self.viewer.screen_area.setFocus()

    def _touch(self, soil: str | None) -> None:
        if self.world:
            self.pause()
            name = f"{soil} at the rover" if soil else "The ground at the rover"
            make = partial(_scene_at, self.world.rover, soil)
            self.session.compute(make, lambda scene: self.touched.emit(scene, name), key="touch")

    def _draw(self, seconds: float) -> None:
        if self.world:
            try:
                self.world.look()
            except HapticError as error:  # the terrain has stopped, and will say so every time
                self._fail(error)
            self.viewer.follow()

    def _glance(self) -> None:
        if self.world:
            self.gauges.show_readings(self.world.readings())

    def _usable(self) -> bool:
        return self.world is not None

    def _remark(self) -> str:
        return "The rover has flipped." if self._flipped() else ""

    def _flipped(self) -> bool:
        return self.world is not None and self.world.state.flipped

    def _refresh(self) -> None:
        super()._refresh()
        self._recover.setVisible(self._flipped())
        self.choices.touching.setEnabled(self.world is not None and not self._making.busy)
        idle = self.world and not self.viewer.has_keys
        self.viewer.hint.setText("Click the view to use the keys." if idle else "")


def _world_of(site: Mapping[str, Any]) -> "MarsWorld":
    from hapticd_gui.rover.world import MarsWorld, rover_of

    return MarsWorld(rover_of(site))


def _scene_at(rover: "Rover", soil: str | None) -> Scene:
    from hapticd.rover import ground_scene, soil_scene

    return soil_scene(rover, soil) if soil else ground_scene(rover)
