"""An operator's controls, for the commands that drive a machine."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

import click

from hapticd.cli import common, feed, service

if TYPE_CHECKING:
    from hapticd.levers.seat import Seat


def controls(command: Callable[..., None]) -> Callable[..., None]:
    listed = "As `hapticd devices` lists it; sdl is the first."
    gamepad = click.option("--gamepad", metavar="NAME", help=listed)
    return service.devices("none")(common.connect(gamepad(command)))


@contextmanager
def seated(
    seat: "Seat", device: tuple[str, ...], connect: str | None, gamepad: str | None
) -> Iterator[None]:
    """With any control, the seat runs in real time for the length of the block."""
    with ExitStack() as opened:
        link = None
        if device or connect:
            client = opened.enter_context(feed.served(device, connect, None))
            link = opened.enter_context(client.feed(seat.profile))
        if link or gamepad:
            seat.paused = True  # until every control is there
            opened.enter_context(seat).use_gamepad(gamepad)
            seat.attach(link)
            seat.paused = False
        yield
    if seat.lost_seconds:
        common.warn(f"The simulator fell {seat.lost_seconds:.2f} s behind real time.")
