"""Options and output that the commands share."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from hapticd.errors import InputError
from hapticd.progress import Progress, silent

if TYPE_CHECKING:
    from hapticd.client import Client
    from hapticd.controller import Controller
    from hapticd.scene.library import Kind
    from hapticd.status import Status

T = TypeVar("T")
Command = Callable[..., None]
FILE = click.Path(path_type=Path)


class Seconds(click.FloatRange):
    """Click's own range lets "nan" through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(seconds := super().convert(value, param, ctx)):
            self.fail("give a number of seconds", param, ctx)
        return seconds


TIME = Seconds(0, 1e7)

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace output that already exists.")
device = click.option("--device", help="The driver's name.  [default: sim]")
connect = click.option("--connect", metavar="[HOST:]PORT", help="Use a running service's device.")
wait = click.option(
    "--wait",
    type=click.Choice(["sleep", "hybrid", "spin"]),
    help="How the loop waits for a tick.  [default: hybrid; spin on Windows]",
)


def pairs(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    if not all("=" in pair for pair in given):
        raise click.BadParameter(f"write it as {option.metavar}")
    return dict(pair.rsplit("=", 1) for pair in given)


def _numbers(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    named = pairs(context, option, given).items()
    return {name: click.FLOAT.convert(value, option, context) for name, value in named}


units = click.option(
    "--unit",
    "units",
    multiple=True,
    metavar="COLUMN=UNIT",
    callback=pairs,
    help="A column's unit, where the table gives none or a wrong one.",
)
part = click.option(
    "--part",
    metavar="NAME",
    help="One of several tables in the file: a step's number, a sheet, or a MAT variable.",
)
path_rate = click.option(
    "--path-rate",
    type=click.FloatRange(1e-6, 1e9),
    help="Rows a second, for a path with no times.",
)
limits = click.option(
    "--limit",
    "limits",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_numbers,
    help="Lower a limit: peak_force, continuous_force, slew or speed.",
)


def saved_as(kind: "Kind", *, required: bool = False) -> Callable[[Command], Command]:
    """The option --out, which gives the command a path."""

    def path(context: click.Context, option: click.Parameter, given: str | None) -> Path | None:
        from hapticd.scene import library

        if given is None:
            return None
        return library.place(kind, given) if library.is_name(given) else Path(given)

    text = "A name in your library, or a file."
    return click.option(
        "--out", required=required, metavar="NAME|FILE.toml", callback=path, help=text
    )


def loaded(load: Callable[[str], T], name: str) -> T:
    """A scene or a texture. If the file is a measurement, the error says how to make one of it."""
    try:
        return load(name)
    except InputError as error:
        from hapticd.scene.library import is_file
        from hapticd.scene.scene import MESH_SUFFIXES

        if not is_file(Path(name)) or name.lower().endswith((".toml", *MESH_SUFFIXES)):
            raise
        raise InputError(
            f"{error}\nIf it is a measurement or a vibration model, make a texture of it first: "
            f"hapticd sample import {name} --out NAME"
        ) from None


def address(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not (port.isdecimal() and len(port) < 6 and int(port) < 65536):
        raise click.BadParameter("write it as PORT or HOST:PORT", param_hint="--connect")
    return host.strip("[]") or "127.0.0.1", int(port)


def connected(where: str) -> "Client":
    import hapticd

    return hapticd.connect(*address(where))


def opened(device: str | None, connect: str | None, **loop: Any) -> "Controller":
    """A device in this process, or the service's."""
    import hapticd

    if connect is None:
        return hapticd.open(device or "sim", **loop)
    if device or loop.get("rate") or loop.get("wait") or loop.get("guard") is False:
        raise click.UsageError("With --connect, the device and its loop are the service's choice.")
    client = connected(connect)
    if loop.get("limits"):
        client.limit(**loop["limits"])
    return client


def emit(result: Mapping[str, Any], text: str, as_json: bool) -> None:
    click.echo(json.dumps(result) if as_json else text)


def exchanges(status: "Status") -> str:
    rate = status.exchange_rate
    return "" if rate is None else f"; the device exchanged at {rate:.0f} Hz"


def warn(message: str) -> None:
    click.echo(f"Warning: {message}", err=True)


def say_how_read(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"Read {note}", err=True)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A bar for the present stage, on standard error, when that is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import console, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bars:
        bars.add_task("Starting", total=None)

        def show(stage: str, fraction: float | None) -> None:
            if stage != bars.tasks[0].description:
                bars.remove_task(bars.task_ids[0])
                bars.add_task(stage, total=None if fraction is None else 1.0)
            bars.update(bars.task_ids[0], completed=fraction)

        yield show
