"""`serve`, the commands that talk to a running service, and `doctor`."""

import json
import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hapticd.cli import common

if TYPE_CHECKING:
    from hapticd.service.protocol import ServiceStatus


def devices(default: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    text = f"The driver's name; twice for left and right.  [default: {default}]"
    return click.option("--device", multiple=True, help=text)


@click.command()
@click.option("--config", metavar="NAME", help="Saved settings, which other options override.")
@devices("sim")
@click.option("--rate", type=float, help="Hz, from 1000 to 8000.  [default: the device's]")
@common.wait
@common.limits
@click.option("--guard/--no-guard", default=None, help="The stability guard.  [default: on]")
@click.option("--scene", help="A scene to load at the start. The force stays off.")
@click.option("--host", help="Any but loopback needs a token.  [default: 127.0.0.1]")
@click.option("--port", type=int, help="0 picks a free one.  [default: 4444]")
@click.option("--token-file", type=common.FILE, help="Holds the token that clients must give.")
@click.option("--log-file", type=common.FILE, help="Log here too: up to four files of 5 MB.")
@click.option("--save-config", metavar="NAME", help="Save these settings, and exit.")
@click.option(
    "--attached", is_flag=True, help="End when standard input closes, as the parent's does."
)
@click.option("--schema", is_flag=True, help="Print the protocol's schema, and exit.")
@common.overwrite
@common.as_json
def serve(
    config: str | None,
    limits: dict[str, float],
    save_config: str | None,
    attached: bool,
    schema: bool,
    overwrite: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Own a device or two, and let clients drive them over JSON-RPC."""
    from hapticd.service.config import Config

    if schema:
        from hapticd.service.schema import schema as document

        click.echo(json.dumps(document(), indent=1))
        return
    settings = Config() if config is None else Config.load(config)
    given = {name: value for name, value in options.items() if value not in (None, ())}
    settings = settings.replace(limits=settings.limits.replace(**limits), **given)
    if save_config is not None:
        path = settings.save(save_config, overwrite)
        common.emit({"out": str(path)}, f"Wrote {path}", as_json)
        return

    from hapticd.service import server

    def ready(port: int) -> None:
        if as_json:
            click.echo(json.dumps({"host": settings.host, "port": port}))

    with _log(settings.log_file) as log:
        try:
            server.serve(settings, ready, attached)
        except (KeyboardInterrupt, SystemExit):  # asked to end, and everything has been unwound
            log.info("Stopped, with zero force")


@contextmanager
def _log(file: Path | None) -> Iterator[logging.Logger]:
    """A thread of its own writes it. Selecting text in a Windows console, Ctrl-S and a full pipe
    each block the writer, and a stop must not wait for that."""
    from logging.handlers import QueueHandler, QueueListener, RotatingFileHandler
    from queue import SimpleQueue

    handlers: list[logging.Handler] = [logging.StreamHandler()]
    if file is not None:
        try:
            handlers.append(RotatingFileHandler(file, "a", 5_000_000, 3, encoding="utf-8"))
        except OSError as error:
            raise click.ClickException(f"Cannot log to {file}: {error.strerror}.") from None
    waiting: SimpleQueue[logging.LogRecord] = SimpleQueue()
    writer = QueueListener(waiting, *reversed(handlers))  # the file first
    form = "%(asctime)s %(levelname)s %(message)s"
    logging.basicConfig(format=form, handlers=[QueueHandler(waiting)])
    log = logging.getLogger("hapticd")
    log.setLevel(logging.INFO)
    writer.start()
    try:
        yield log
    finally:
        writer.stop()


address = click.option("--connect", metavar="[HOST:]PORT", default="4444", show_default=True)


@click.command()
@address
@common.as_json
def status(connect: str, as_json: bool) -> None:
    """Show what a running service is doing."""
    with common.connected(connect) as client:
        now = client.status()
    lines = [
        *(
            f"{each.device}{' (simulated)' * each.simulated} is {each.state} at {each.rate:g} Hz: "
            f"{each.ticks} ticks, {each.missed} missed, with {each.granted}{common.exchanges(each)}"
            for each in filter(None, (now, now.second))
        ),
        f"In control: {now.controller!r}. Clients: {now.clients}",
        *([f"Fault {now.fault.cause}: {now.fault.message}"] if now.fault else []),
    ]
    if now.feed:
        lines.append(feed_line(now))
    lines += recording_lines(now)
    common.emit(now.model_dump(mode="json"), "\n".join(lines), as_json)


def recording_lines(now: "ServiceStatus") -> list[str]:
    recordings = (each.recording for each in (now, now.second) if each and each.recording)
    return [e.error or f"Recording to {e.file}" for e in recordings if e.active or e.error]


def feed_line(now: "ServiceStatus") -> str:
    feed = now.feed
    assert feed is not None
    dropped = ", ".join(f"{count} {flaw}" for flaw, count in feed.dropped.items()) or "none"
    sticks = filter(None, (now, now.second))
    forces = " and ".join(f"{math.hypot(*each.force):.3f}" for each in sticks)
    return (
        f"Feed on UDP port {feed.port}: {feed.state}. Force: {forces}. "
        f"Packets from {feed.sender or 'nobody'}: "
        f"{feed.accepted} accepted, {feed.paused} of them paused. Dropped: {dropped}. "
        f"Stale ticks: {now.run.stale} of {now.run.ticks}"
    )


@click.command()
@address
@click.option("--emergency", is_flag=True, help="Cut the force at once, and latch a fault.")
@common.as_json
def stop(connect: str, emergency: bool, as_json: bool) -> None:
    """Stop a running service's force, whoever is in control."""
    with common.connected(connect) as client:
        moment = client.emergency_stop() if emergency else client.stop()
    common.emit(moment.plain(), f"Stopped at tick {moment.tick}", as_json)


@click.command()
@address
@common.as_json
def reset(connect: str, as_json: bool) -> None:
    """Clear a running service's fault. The force stays off."""
    with common.connected(connect) as client:
        moment = client.reset()
    common.emit(moment.plain(), f"Reset at tick {moment.tick}", as_json)


@click.command()
@click.option("--rate", default=8000.0, show_default=True, help="Hz, from 1000 to 8000.")
@click.option(
    "--seconds", type=common.Seconds(0.1, 600), default=3.0, help="A trial.  [default: 3]"
)
@common.as_json
def doctor(rate: float, seconds: float, as_json: bool) -> None:
    """Test whether this machine can hold a rate, and say what would help."""
    from hapticd.checks.doctor import HOLDS, diagnose

    with common.progress_bars() as progress:
        found = diagnose(rate, seconds, progress)
    lines = [
        f"{trial.wait:7} {trial.missed_share:7.3%} missed, p99 {trial.late_p99 * 1e6:4.0f} µs "
        f"late, longest gap {trial.longest_gap * 1e3:.1f} ms, with {trial.granted}"
        for trial in found.trials
    ]
    if found.holds:
        lines.append(f"This machine holds {rate:g} Hz with --wait {found.wait}.")
    else:
        lines.append(
            f"This machine does not hold {rate:g} Hz: over {HOLDS:.1%} of ticks are missed."
        )
    common.emit(found.plain(), "\n".join([*lines, *(f"- {tip}" for tip in found.advice)]), as_json)
