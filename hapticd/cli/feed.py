"""`feed listen`, `feed replay`, `feed unplug` and `feed profile`."""

import itertools
import json
import math
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import hapticd
from hapticd.base.errors import DeviceError
from hapticd.base.streams import take_input
from hapticd.cli import common, service
from hapticd.cli.root import main

if TYPE_CHECKING:
    from hapticd.runtime.controller import Controller
    from hapticd.service.protocol import ServiceStatus

FEED_PORT = 4445
THROW = 0.05  # m, a joystick's full deflection
LOOK = 0.2  # s between looks at the service
CLOSING = 0.6  # s that a service may take to hang up, after it has stopped the force


@main.group()
def feed() -> None:
    """Feel a simulator's loads on one or two joysticks."""


session_options = common.options(
    service.devices("two simulated joysticks"),
    common.connect,
    click.option("--config", metavar="NAME", help="Saved settings for its own service."),
    click.option(
        "--hold",
        type=(float, float),
        multiple=True,
        metavar="X Y",
        help="Where a simulated hand holds its stick, from -1 to 1; twice for left and right.  "
        "[default: 0 0]",
    ),
    common.limits,
    click.option("--profile", metavar="NAME", help="A lever profile.  [default: ISO]"),
    click.option("--record", metavar="NAME", help="Record to the service's library."),
    common.overwrite,
)


@contextmanager
def served(
    device: tuple[str, ...], connect: str | None, config: str | None
) -> Iterator["hapticd.Client"]:
    """A client of a running service, or of one that is started in this process."""
    if connect is not None:
        if device or config:
            raise click.UsageError("With --connect, the devices are the service's choice.")
        with common.connected(connect) as client:
            yield client
        return
    from hapticd.service.config import Config
    from hapticd.service.logs import NOTICE, logging_to
    from hapticd.service.server import serving

    pair = ("sim-joystick:left", "sim-joystick:right")
    settings = Config(device=pair, port=0) if config is None else Config.load(config)
    settings = settings.replace(device=device or settings.device)
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    with (
        logging_to(settings.log_file, NOTICE),
        serving(settings) as port,
        hapticd.connect(host, port, token=settings.token()) as client,
    ):
        click.echo(f"The service is on TCP port {port}, for `hapticd stop --connect`.", err=True)
        yield client


def announce(device: "Controller") -> None:
    """Give it to the program that runs this command, if one does, so that it can lower limits."""
    if listener := click.get_current_context().obj:
        listener(device)


@contextmanager
def fed(
    port: int,
    profile: str | None,
    limits: dict[str, float],
    record: str | None,
    overwrite: bool,
    hold: tuple[tuple[float, float], ...],
    **where: Any,
) -> Iterator[tuple["hapticd.Client", "hapticd.FeedLink"]]:
    if len(hold) > 2 or not all(abs(each) <= 1 for place in hold for each in place):
        raise click.BadParameter("give X Y from -1 to 1, once for each stick", param_hint="--hold")
    with ExitStack() as opened:
        client = opened.enter_context(served(**where))
        if limits:
            client.limit(device=None, **limits)
        announce(client)
        if record is not None:
            client.record(record, overwrite=overwrite)
            click.echo("\n".join(service.recording_lines(client.status())), err=True)
        link = opened.enter_context(client.feed(profile, port=port))
        for number, (x, y) in enumerate(hold):
            client.steer((THROW * x, THROW * y), device=number)
        click.echo(_described(link.profile), err=True)
        yield client, link


def running(client: "hapticd.Client") -> "ServiceStatus":
    status = client.status()
    status.raise_fault()
    if status.feed is None:
        raise DeviceError("The feed closed: no heartbeat reached the service in time.")
    if status.state != "running":
        raise DeviceError("Another client stopped the force.")
    return status


def _summarise(status: "ServiceStatus") -> None:
    assert status.feed is not None
    counts = {"simulated": status.simulated, "ticks": status.run.ticks, "stale": status.run.stale}
    common.emit(status.feed.plain() | counts, service.feed_line(status))


@feed.command()
@click.option("--port", type=click.IntRange(0, 65535), default=FEED_PORT, show_default=True)
@click.option("--seconds", type=common.Seconds(0, 1e9), help="[default: until Ctrl-C]")
@session_options
def listen(port: int, seconds: float | None, **session: Any) -> None:
    """Hold control and keep the feed open, so that a simulator needs only UDP.

    With --connect it waits for a service that restarts. The force then stays off until you type
    resume.
    """
    until, record, consent = math.inf, session["record"], _Consent()
    for restarts in itertools.count(1):
        with fed(port, **session) as (client, link):
            click.echo(f"Listening on UDP port {(port := link.port)}", err=True)
            until = min(until, time.monotonic() + (math.inf if seconds is None else seconds))
            try:
                status = _watch(client, until)
                break
            except DeviceError:
                if session["connect"] is None or not _gone(client, CLOSING):
                    raise
        _await_resume(session["connect"], until, consent)
        session["record"] = record and f"{record}-resumed-{restarts}"
    _summarise(status)


def _watch(client: "hapticd.Client", until: float) -> "ServiceStatus":
    """Show the feed's counts until a time, or Ctrl-C."""
    shown, news, status = 0.0, None, running(client)
    with suppress(KeyboardInterrupt):
        while time.monotonic() < until:
            time.sleep(LOOK)
            status, now = running(client), time.monotonic()
            if status.feed != news and now - shown >= 1.0:
                click.echo(service.feed_line(status), err=True)
                shown, news = now, status.feed
    return status


def _gone(client: "hapticd.Client", within: float) -> bool:
    """Whether the service hangs up, or falls silent, within that many seconds."""
    try:
        client.status_within(5.0)
        time.sleep(within)
        client.status_within(5.0)
    except DeviceError:
        return True
    return False


class _Consent:
    """Watches standard input for a line that is the word `resume` alone."""

    def __init__(self) -> None:
        self.given = threading.Event()
        self._reader = threading.Thread(target=self._read, name="hapticd-consent", daemon=True)

    def watch(self) -> None:
        if self._reader.ident is None:
            self._reader.start()

    def ask(self) -> str:
        """Forget what was typed so far, and say how to resume."""
        self.given.clear()
        if self._reader.is_alive():
            return "To start it, type resume and press Enter."
        return "There is no input to take an answer from. To start it, run this command again."

    def _read(self) -> None:
        for typed in take_input():
            if b"resume" in map(bytes.strip, typed.lower().splitlines()):
                self.given.set()


def _await_resume(where: str, until: float, consent: _Consent) -> None:
    """Return once the service is back and the user has asked for force. It takes no control."""
    click.echo(f"Lost the service at {where}. Waiting for it to restart; Ctrl-C ends.", err=True)
    consent.watch()
    said = None
    while time.monotonic() < until:
        time.sleep(LOOK)
        try:
            client = common.connected(where)
        except DeviceError as error:
            if said != (said := str(error)):
                click.echo(said, err=True)
            continue
        with client:
            click.echo(f"The service is back, and the force stays off. {consent.ask()}", err=True)
            while time.monotonic() < until and not _gone(client, LOOK):
                if consent.given.is_set():
                    return
        said = None
    raise DeviceError(f"The service at {where} was lost, and the force was not resumed in time.")


@feed.command()
@click.argument("table", type=common.FILE)
@click.option("--frame", type=click.Choice(["ros", "unity", "unreal"]), default="ros")
@click.option("--rate", type=float, help="Rows a second, for a table with no times.")
@common.reading
@session_options
def replay(
    table: Path,
    frame: str,
    rate: float | None,
    units: dict[str, str],
    part: str | None,
    **session: Any,
) -> None:
    """Feel logged loads: t with swing, boom, stick, bucket, or with fx, fy, fz, tx, ty, tz.

    Each joint's load is about its own pin, and tx, ty and tz are about the bucket's pin.
    """
    from hapticd.feed.log import LoadLog

    log, looked = LoadLog.read(table, units, part, rate), 0.0
    common.say_how_read(log.notes)
    with fed(0, **session) as (client, link), common.progress_bars() as progress:
        for now in log.play(link, frame):
            if now - looked > LOOK:
                looked = now
                running(client)
                progress("Replaying", now / log.seconds)
        status = running(client)
    _summarise(status)


@feed.command()
@click.argument("side", type=click.Choice(["left", "right"]))
@service.address
def unplug(side: str, connect: str) -> None:
    """Pull a simulated joystick's cable, to rehearse that fault."""
    with common.connected(connect) as client:
        status = client.status()
        pulled = status.second if side == "right" and status.second else status
        client.unplug(int(pulled is not status))
    common.emit({"device": pulled.device}, f"Unplugged {pulled.device}")


@feed.command()
@click.argument("name", required=False)
@click.option("--pattern", type=click.Choice(["iso", "sae"]))
@click.option("--dead-band", type=float, help="A share of the throw, up to 0.5.")
@click.option("--mode", type=click.Choice(["resist", "direct"]))
@click.option("--strength", type=float, help="A share of the stiffest lever that a device holds.")
@click.option("--centring", type=float, help="The share of that which is there with no load.")
@click.option("--joint-scales", type=float, nargs=4, help="N m: swing, boom, stick, bucket.")
@click.option("--wrench-scales", type=float, nargs=4, help="N left, up and out; N m of pitch.")
@click.option("--dead-man", type=int, help="A button to hold, from 1; 0 for none.")
@click.option("--single", type=click.Choice(["left", "right"]), help="The side of a lone stick.")
@click.option("--cues", type=float, help="The strength of cues, from 0 for none to 1.")
@click.option(
    "--derive-cues/--no-derive-cues", default=None, help="From a sender that has only loads."
)
@click.option("--save", metavar="NAME", help="Save it in the library, or to a path.")
@common.overwrite
def profile(name: str | None, save: str | None, overwrite: bool, **options: Any) -> None:
    """Show a lever profile, with any changes, and save it."""
    changes = common.given(options)
    if changes.get("dead_man") == 0:
        changes["dead_man"] = None
    chosen = hapticd.LeverProfile() if name is None else hapticd.LeverProfile.load(name)
    chosen = chosen.replace(**changes)
    result, text = {**chosen.plain(), "mapping": chosen.mapping()}, _described(chosen)
    if save is not None:
        result["out"] = str(chosen.save(save, overwrite=overwrite))
        text += f"\nWrote {result['out']}"
    common.emit(result, text)


def _described(chosen: "hapticd.LeverProfile") -> str:
    keys = (f"{key} = {json.dumps(value)}" for key, value in chosen.plain().items())
    moves = (f"{lever + ':':28}{move}" for lever, move in chosen.mapping().items())
    return "\n".join([*keys, *moves])
