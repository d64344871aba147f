"""`hapticd sysid`. Commands import their work late, so that `--help` is quick."""

import click

from hapticd_calibration.cli import device, files, loadcell


@click.group()
def sysid() -> None:
    """Identify a device's dynamics, and calibrate it."""


for _command in (
    *(device.run, device.friction, device.wall, device.profile, device.compare),
    *(files.signal, files.analyze, files.fit_friction, loadcell.loadcell),
):
    sysid.add_command(_command)
