"""The tab itself. The simulator is imported at its first use, off the window's thread."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent

from hapticd.errors import HapticError
from hapticd.levers.profile import LeverProfile
from hapticd.scene.scene import Scene
from hapticd_gui.cockpit.inputs import KEYBOARD
from hapticd_gui.cockpit.tab import Cockpit
from hapticd_gui.rover.choices import Choices
from hapticd_gui.rover.viewer import Viewer, commands
from hapticd_gui.session import Session
from hapticd_gui.widgets import button, column, row, sidebar, split

if TYPE_CHECKING:
    from hapticd.rover import Rover
    from hapticd_gui.rover.world import World


class MarsTab(Cockpit):
    touched = Signal(object, str)  # a scene for the Simulation tab, and its name

    def __init__(self, session: Session, *, flat: bool) -> None:
        self.choices, self.viewer = choices, viewer = Choices(), Viewer(flat)
        super().__init__(session, "Mars", viewer, choices.controls)
        self.forms = {
            "mars": choices.site,
            "mars_controls": choices.controls,
            "mars_touch": choices.soil,
        }
        self.world: World | None = None
        self._recover = button("R&ecover", self._stand_up, primary=True)
        again = button("&Back to the start", self._renew)
        footer = column(self.note, self._recover, row(self.show_me, again), self._go)
        side = sidebar(choices, footer=footer)
        side.setMinimumWidth(self.fontMetrics().averageCharWidth() * 50)
        self.fill(split("mars", (side, 0), (viewer, 1), (self.gauges, 0)))
        viewer.keys.moved.connect(self._keyed)
        choices.site.changed.connect(self._renew)
        choices.site.loaded.connect(
            lambda: self._renew() if self.world or self._awaited() else None
        )
        # A lever must not come to mean something else under a hand.
        choices.controls.changed.connect(lambda: self.pause() if self.running else None)
        choices.controls.loaded.connect(lambda: self.pause() if self.running else None)
        choices.stroked.connect(lambda: self._touch(None))
        choices.plowed.connect(lambda: self._touch(choices.soil["soil"]))
        self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        self.choices.stock()
        self._timer.start()
        if self.world is None and self._making is None:
            self._renew()

    def hideEvent(self, event: QHideEvent) -> None:
        self.pause()
        self._timer.stop()

    def run(self) -> None:
        if self.seat:
            try:
                self.seat.profile = LeverProfile.load(self.choices.controls["profile"])
            except HapticError as error:
                self.pause(str(error), "danger")
            else:
                super().run()

    def _renew(self, *_: object) -> None:
        make = partial(_world_of, self.choices.site.values())
        self._prepare("Preparing the site.", make, self._begin, lambda world: world.close())

    def _begin(self, world: "World") -> None:
        if self.world:
            self.session.compute(self.world.close)
        self.world, self.seat = world, world.driver
        world.enter()
        ground = "generated terrain" if world.land.generated else "MOLA terrain"
        name = Path(world.rover.vehicle.path).stem
        self.viewer.title.setText(f"{name} on {ground} (simulated)")
        self.choices.source.setText(world.land.description)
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
                self.pause(str(error), "danger")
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
        self.choices.touching.setEnabled(self.world is not None and not self._making)
        idle = self.world and not self.viewer.has_keys
        self.viewer.hint.setText("Click the view to use the keys." if idle else "")


def _world_of(site: Mapping[str, Any]) -> "World":
    from hapticd_gui.rover.world import World, rover_of

    return World(rover_of(site))


def _scene_at(rover: "Rover", soil: str | None) -> Scene:
    from hapticd.rover.touch import ground_scene, soil_scene

    return soil_scene(rover, soil) if soil else ground_scene(rover)
