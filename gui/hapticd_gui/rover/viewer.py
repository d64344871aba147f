"""The cameras on the rover, and its keys."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QWindow

from hapticd_gui.cockpit.cameras import Cameras
from hapticd_gui.rover.plan import Plan
from hapticd_gui.theme import BLUE, GREY
from hapticd_gui.widgets import label, row

if TYPE_CHECKING:
    from hapticd_gui.rover.scene import MarsView
    from hapticd_gui.rover.world import World

CHASE, ORBIT, PLAN = "Chase", "Orbit", "Plan"
KEYS = {"W": "forward", "S": "back", "A": "left", "D": "right", "0": "brake"}


def commands(held: set[int]) -> tuple[float, float, float]:
    """The throttle, the steering and the brake."""
    forward, back, left, right, brake = (ord(key) in held for key in KEYS)
    return forward - back, left - right, brake


class Viewer(Cameras):
    def __init__(self, flat: bool) -> None:
        self.plan = Plan()
        super().__init__(self.plan, set(map(ord, KEYS)), only_flat=flat)
        self.solid: MarsView | None = None
        self.caps = {key: label(key) for key in KEYS}
        for key, cap in reversed(self.caps.items()):
            self.footing.insertWidget(0, row(cap, label(f"{KEYS[key]}  ", faint=True)))
        self.hint.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.keys.moved.connect(self._light)
        self._light(set())

    def show_world(self, world: "World") -> None:
        if self.plan.world is None:
            self._open((CHASE, ORBIT), PLAN)
        for view in (self.plan, self.solid):
            if view is not None:
                view.show_world(world)

    def follow(self) -> None:
        flat = self.choice.currentText() == PLAN
        (self.plan if self.solid is None or flat else self.solid).follow()

    def _make_solid(self) -> QWindow:
        from hapticd_gui.rover.scene import MarsView

        self.solid = MarsView()
        return self.solid

    def _switch(self, camera: str) -> None:
        super()._switch(camera)
        if self.solid is not None:
            self.solid.chasing = camera == CHASE

    def _light(self, held: set[int]) -> None:
        for key, cap in self.caps.items():
            lit = f"color: white; background: {BLUE};" * (ord(key) in held)
            cap.setStyleSheet(f"border: 1px solid {GREY}; border-radius: 3px; padding: 1px; {lit}")
