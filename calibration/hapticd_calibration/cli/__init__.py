"""`hapticd sysid`. Commands import their work late, so that `--help` is quick."""

import click


@click.group()
def sysid() -> None:
    """Identify a device's dynamics, and calibrate it."""
