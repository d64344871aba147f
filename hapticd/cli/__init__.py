"""The command line. Commands import their work late, so that `--help` is quick."""

from hapticd.cli import (  # noqa: F401 (each adds its commands to `main`)
    actuator,
    analysis,
    ar,
    ar_show,
    bench,
    bridges,
    compiling,
    device_report,
    devices,
    examples,
    excavator,
    excavator_fit,
    experiment,
    feed,
    mechanism,
    recordings,
    rendering,
    rover,
    sample,
    service,
    soil,
    soil_sampling,
    sweep,
    table,
    terrain,
    texture,
    training,
    weigh,
)
from hapticd.cli.common import address
from hapticd.cli.root import main

__all__ = ["address", "main"]
