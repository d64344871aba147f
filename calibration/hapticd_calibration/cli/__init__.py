"""`hapticd sysid`. Commands import their work late, so that `--help` is quick."""

import click

from hapticd_calibration.cli import files


@click.group()
def sysid() -> None:
    """Identify a device's dynamics, and calibrate it."""


for _command in (files.signal, files.analyze, files.fit_friction):
    sysid.add_command(_command)
