"""The command line. Commands import their work late, so that `--help` is quick."""

import signal
import sys
from typing import TYPE_CHECKING, Any, cast

import click

from hapticd._version import __version__
from hapticd.cli import (
    analysis,
    ar,
    ar_show,
    bench,
    devices,
    examples,
    excavator,
    experiment,
    exports,
    feed,
    mechanism,
    recordings,
    rendering,
    rover,
    sample,
    service,
    soil,
    table,
    terrain,
    texture,
    training,
)
from hapticd.errors import HapticError
from hapticd.signals import handle_signals
from hapticd.streams import write_utf8

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints


def _added() -> "EntryPoints":
    from importlib.metadata import entry_points

    return entry_points(group="hapticd.commands")


class _Main(click.Group):
    """Other packages add commands through the entry points `hapticd.commands`."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        write_utf8()
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted({*self.commands, *_added().names})

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.commands or cmd_name not in _added().names:
            return self.commands.get(cmd_name)
        return cast(click.Command, _added()[cmd_name].load())

    def invoke(self, ctx: click.Context) -> Any:
        handle_signals()
        try:
            return super().invoke(ctx)
        except HapticError as error:
            raise click.ClickException(str(error)) from None
        except KeyboardInterrupt:
            click.echo("Interrupted. The force is off.", err=True)
            sys.exit(128 + signal.SIGINT)


@click.group(cls=_Main, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="hapticd")
def main() -> None:
    """Sample surfaces and soils with a haptic device, and render them. Values are in SI units."""


ar.ar.add_command(ar_show.run)
ar.ar.add_command(ar_show.demo)
bench.bench.add_command(ar_show.bench)
mechanism.mechanism.add_command(ar_show.touch)
experiment.experiment.add_command(exports.export)
excavator.excavator.add_command(training.train)
excavator.excavator.add_command(training.replay)
experiment.experiment.add_command(analysis.fit)
experiment.experiment.add_command(analysis.analyze)
for _command in (
    *(
        rendering.demo,
        examples.examples,
        rendering.check,
        rendering.run,
        rendering.render,
        sample.sample,
        texture.texture,
        soil.soil,
        terrain.terrain,
        excavator.excavator,
        rover.rover,
        ar.ar,
        mechanism.mechanism,
        experiment.experiment,
        bench.bench,
    ),
    *(service.serve, service.status, service.stop, service.reset, service.doctor, feed.feed),
    *(recordings.export, recordings.replay, devices.devices, table.table),
):
    main.add_command(_command)
