"""Run under Xvfb by a test: look at the pixels, near the site and far from it."""

import sys

import numpy as np
from PySide6.QtWidgets import QApplication

from hapticd_gui.rover.viewer import MarsViewer
from tests.gui.in_3d import until
from tests.gui.on_site import pixels


def main():
    assert not {"mujoco", "hapticd.mars", "hapticd.rover"} & sys.modules.keys()
    from hapticd.rover import Rover
    from hapticd_gui.rover.world import MarsWorld

    rover = Rover()
    rover.place(900e3, -900e3)  # where a float32 of metres has steps of 60 mm
    world, viewer = MarsWorld(rover), MarsViewer(flat=False)
    viewer.resize(640, 420)
    viewer.show_world(world)
    viewer.show()
    view, x, y = viewer.solid, *world.position[:2]

    def change(east):
        rover.place(x + east, y)
        world.look()
        return np.abs(pixels(view) - first).mean()

    first = pixels(view)
    red, green, blue = first.T
    assert (blue > red + 20).mean() > 0.005  # the solar panel
    assert ((red > 1.35 * green) & (green > blue)).mean() > 0.4 and first[0, :, 2].min() > 70
    assert 0 < change(0.002) < change(0.008) < change(0.03) < change(0.12)

    view._shadow.hide()
    assert (pixels(view) > first + 30).mean() > 0.005
    view._shadow.show()

    for east in np.arange(0.3, 3, 0.3):
        rover.place(x + east, y)
        world.look()
    tracked = pixels(view)
    view._tracks.hide()
    darker = np.argwhere((pixels(view) > tracked + 15).any(axis=2)) / tracked.shape[:2]
    assert len(darker) > 500 and darker[:, 0].min() > 0.5  # behind it

    change(2 * world.land.width())
    until(lambda: change(2 * world.land.width()) and view.ground.uploaded)
    assert view.ground.uploaded < world.terrain.vertices.nbytes / 2
    viewer.choice.setCurrentText("Orbit")
    orbit = pixels(view)
    view.orbit(90, 20)
    assert np.abs(pixels(view) - orbit).mean() > 5


if __name__ == "__main__":
    application = QApplication([])
    main()
