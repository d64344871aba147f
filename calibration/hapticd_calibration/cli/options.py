"""Options that the commands of `hapticd sysid` share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_SIGNAL = (
    click.option("--points", type=int, help="Samples in a period.  [default: 32768]"),
    click.option(
        "--band",
        type=(float, float),
        metavar="LOW HIGH",
        help="The frequencies to excite, in Hz.  [default: up to half the rate]",
    ),
    click.option(
        "--odd", is_flag=True, default=None, help="Only odd lines, with gaps, to show distortion."
    ),
    click.option("--peak", type=float, help="The most that the signal reaches, in N."),
    click.option(
        "--low-crest", is_flag=True, default=None, help="More power within the peak; not Gaussian."
    ),
    click.option("--seed", type=int, help="Of the phases.  [default: 0]"),
)


def signal_options(command: Command) -> Command:
    """The fields of a `Multisine` as keywords, each None if it is not given."""
    for option in reversed(_SIGNAL):
        command = option(command)
    return command
