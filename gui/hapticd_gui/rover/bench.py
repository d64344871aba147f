"""`python -m hapticd_gui.rover.bench`: the view's frame rate, while the rover drives."""

from contextlib import closing

import click
from PySide6.QtWidgets import QApplication

from hapticd.rover import Rover
from hapticd_gui.cockpit.bench import measure, seconds_option, size_option
from hapticd_gui.rover.viewer import Viewer
from hapticd_gui.rover.world import World


@click.command()
@seconds_option
@size_option
def bench(seconds: float, size: tuple[int, int]) -> None:
    """Frames a second from each camera, with the simulator running in real time."""
    _ = QApplication.instance() or QApplication([])
    with closing(World(Rover())) as world:
        viewer, world.driver.autopilot = Viewer(flat=False), True
        viewer.show_world(world)

        def frame() -> None:
            world.look()
            viewer.follow()

        held = world.terrain.vertices.nbytes + world.terrain.pictures.nbytes
        measure(viewer, viewer.solid, world.driver, frame, held, seconds, size)


if __name__ == "__main__":
    bench()
