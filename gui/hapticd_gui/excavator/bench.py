"""`python -m hapticd_gui.excavator.bench`: the view's frame rate, while the machine digs."""

import time

import click
import numpy as np
from PySide6.QtWidgets import QApplication

from hapticd.excavator import Excavator, Site, shift
from hapticd.excavator.cab import Cab
from hapticd_gui.excavator.viewer import CAB, ORBIT, THREE, Viewer
from hapticd_gui.excavator.world import World


@click.command()
@click.option("--cells", type=click.IntRange(256, 2048), default=256, show_default=True)
@click.option("--cycles", type=click.IntRange(0, 100), default=5, help="Dug beforehand.")
@click.option("--seconds", type=click.FloatRange(0.1, 600), default=15.0, help="For each camera.")
@click.option("--size", type=(int, int), default=(1280, 720), show_default=True)
def bench(cells: int, cycles: int, seconds: float, size: tuple[int, int]) -> None:
    """Frames a second from each camera, with the simulator running in real time."""
    application = QApplication.instance() or QApplication([])
    excavator = Excavator("20t", Site(soil="silt", cells=cells, relief=1.5))
    cab, world, viewer = Cab(excavator), World(excavator), Viewer(flat=False)
    shift.work(excavator, cycles)
    viewer.screen_area.setFixedSize(*size)
    viewer.show_world(world)
    viewer.show()
    if (view := viewer.solid) is None:
        raise click.ClickException("There is no OpenGL 2.1. Without a display, use xvfb-run.")
    swaps = list[float]()
    view.frameSwapped.connect(lambda: swaps.append(time.perf_counter()))

    def frame() -> None:
        world.look()
        viewer.follow()
        application.processEvents()

    cab.autopilot = True
    with cab:
        for camera in (ORBIT, CAB, THREE):
            viewer.choice.setCurrentText(camera)
            while len(swaps) < 3:  # in which the shaders compile
                frame()
            swaps.clear()
            uploaded, processor = view.ground.uploaded, time.process_time()
            while len(swaps) < 2 or swaps[-1] - swaps[0] < seconds:
                frame()
            gaps, count = 1e3 * np.diff(swaps), len(swaps)
            click.echo(
                f"{camera:15} {1e3 / gaps.mean():5.1f} frames/s, "
                f"{np.percentile(gaps, 95):3.0f} ms at p95, "
                f"{1e3 * (time.process_time() - processor) / count:3.0f} ms of processor; "
                f"{(view.ground.uploaded - uploaded) / count / 1e3:4.0f} of "
                f"{world.tiles.vertices.nbytes / 1e3:.0f} kB of terrain uploaded a frame"
            )
            swaps.clear()
    click.echo(f"The simulator fell {cab.lost_seconds:.2f} s behind real time.")


if __name__ == "__main__":
    bench()
