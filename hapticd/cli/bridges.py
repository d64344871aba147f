"""`fmu`, `ros levers`, `ros soil` and `ros stylus`."""

import json
import math
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hapticd.base.errors import HapticError, InputError
from hapticd.base.extras import needs
from hapticd.cli import common, feed
from hapticd.cli.root import main

if TYPE_CHECKING:
    from hapticd.bridges.ros.levers import Levers
    from hapticd.bridges.ros.node import Node
    from hapticd.bridges.ros.soil import Soil
    from hapticd.bridges.ros.stylus import Stylus


@main.command()
@click.option("--out", type=common.NEW_FILE, default="hapticd.fmu", show_default=True)
@click.option(
    "--compiler",
    "compilers",
    multiple=True,
    metavar="COMMAND",
    help="A C compiler with GCC's options; once for each platform.  [default: this machine's]",
)
@click.option(
    "--source-only", is_flag=True, help="Leave the compiling to the tool that imports it."
)
@common.overwrite
def fmu(out: Path, compilers: tuple[str, ...], source_only: bool, overwrite: bool) -> None:
    """Make an FMI co-simulation unit of the levers, their cues and the soil."""
    from hapticd.bridges.fmu.building import build, local_compiler

    if source_only and compilers:
        raise click.UsageError("Give --compiler or --source-only, and not both.")
    if not (source_only or compilers):
        if (found := local_compiler()) is None:
            raise InputError(
                "There is no C compiler. Install GCC, Clang or MinGW-w64, name one with "
                "--compiler, or pass --source-only."
            )
        compilers = (found,)
    platforms = build(out, compilers, overwrite)
    binaries = f", and binaries for {', '.join(platforms)}" if platforms else " only"
    common.emit({"out": out, "platforms": platforms}, f"Wrote {out}, with sources{binaries}.")


@main.group()
def ros() -> None:
    """Join ROS 2's topics, with no ROS installed."""


_network = common.options(
    click.option("--namespace", default="/hapticd", show_default=True),
    click.option(
        "--domain",
        type=click.IntRange(0, 232),
        default=0,
        envvar="ROS_DOMAIN_ID",
        help="[default: ROS_DOMAIN_ID, or 0]",
    ),
    click.option("--subnet", is_flag=True, help="Find nodes on the local network, by multicast."),
    click.option("--peer", "peers", multiple=True, metavar="HOST", help="Find nodes there too."),
    click.option("--seconds", type=common.Seconds(0, 1e9), help="[default: until Ctrl-C]"),
)


def _hertz(default: int) -> common.Decorator:
    kind, text = click.IntRange(30, 1000), "Times a second that it reads and publishes."
    return click.option("--hz", type=kind, default=default, show_default=True, help=text)


def _node(namespace: str, domain: int, subnet: bool, peers: tuple[str, ...]) -> "Node":
    if find_spec("cyclonedds") is None:
        raise HapticError(needs("The ROS 2 bridge", "ros"))
    from hapticd.bridges.ros.node import Node

    node, wide = Node(namespace, domain, subnet, peers), subnet or peers
    reach = "any machine that can reach this one" if wide else "any account on this machine"
    click.echo(f"ROS domain {domain} has no passwords: {reach} can publish to it.", err=True)
    return node


def _spin(
    node: "Node",
    bridge: "Levers | Soil | Stylus",
    hz: int,
    seconds: float | None,
    check: Callable[[], object] = lambda: None,
) -> None:
    from hapticd.base.timers import sharpen_timers

    sharpen_timers()
    click.echo(f"Bridging {node.namespace or '/'}", err=True)
    due = checked = time.perf_counter()
    end, told = due + (math.inf if seconds is None else seconds), set[str]()
    try:
        with suppress(KeyboardInterrupt):
            while due < end:
                bridge.turn()
                if due - checked > feed.LOOK:
                    check()
                    common.warn(*(f"Ignored on {each}." for each in node.ignored.keys() - told))
                    checked, told = due, set(node.ignored)
                due = max(due + 1 / hz, now := time.perf_counter())
                time.sleep(due - now)
    finally:
        bridge.close()
    common.emit(
        {"published": node.published, "received": node.received, "ignored": node.ignored},
        f"Published {node.published} messages, and received {node.received}.",
        *(f"Ignored {count} on {cause}." for cause, count in node.ignored.items()),
    )


def _split(options: dict[str, Any]) -> "tuple[Node, float | None]":
    """Takes the network's options out of a command's."""
    network = {name: options.pop(name) for name in ("namespace", "domain", "subnet", "peers")}
    return _node(**network), options.pop("seconds")


@ros.command()
@_network
@_hertz(250)
@feed.session_options
def levers(hz: int, **options: Any) -> None:
    """Publish one or two joysticks, and feel the loads and cues that nodes publish."""
    node, seconds = _split(options)
    from hapticd.bridges.ros.levers import Levers

    with feed.fed(0, **options) as (client, link):
        _spin(node, Levers(node, link), hz, seconds, lambda: feed.running(client))


@ros.command()
@_network
@_hertz(1000)
@click.option("--machine", default="20t", show_default=True, metavar="NAME", help="For its bucket.")
@click.option("--site", default="{}", metavar="JSON", help='A site\'s keys, as {"soil": "clay"}.')
def soil(hz: int, machine: str, site: str, **options: Any) -> None:
    """Answer each pose of a bucket with the soil's force, and publish the ground."""
    node, seconds = _split(options)
    from hapticd.base.model import explained
    from hapticd.bridges.ros.soil import Soil
    from hapticd.excavator import Machine, Site, Worksite

    try:
        keys = json.loads(site)
    except (ValueError, RecursionError) as error:
        raise InputError(f"--site is not JSON: {error}.") from None
    with explained("--site"):
        ground = Site.model_validate(keys, context={"folder": Path()})
    bucket = Machine.load(machine).bucket
    Worksite(bucket).move((0, 0, 0), pitch_deg=0, seconds=1)  # compiled now, and not at a pose
    _spin(node, Soil(node, Worksite(bucket, ground)), hz, seconds)


@ros.command()
@_network
@_hertz(500)
@click.option("--allow-force", is_flag=True, help="Let nodes enable the motors, and push the hand.")
@common.device
@common.connect
@common.limits
def stylus(
    hz: int,
    allow_force: bool,
    device: str | None,
    connect: str | None,
    limits: dict[str, float],
    **options: Any,
) -> None:
    """Publish a stylus under CRTK's names, and take forces from `servo_cf`."""
    node, seconds = _split(options)
    from hapticd.bridges.ros.stylus import Stylus

    with common.opened(device, connect, limits=limits) as opened:
        feed.announce(opened)
        _spin(node, Stylus(node, opened, allow_force), hz, seconds)
