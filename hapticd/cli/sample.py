"""`sample stroke`, `sample hand` and `sample import`."""

from pathlib import Path
from typing import Any

import click

import hapticd
from hapticd.cli import actuator, common
from hapticd.cli.root import main

out = common.saved_as("texture")


@main.group()
def sample() -> None:
    """Make a texture from a surface, or from a file about one."""


subject = common.options(
    click.option(
        "--specimen",
        metavar="NAME|FILE",
        help="What lies under the probe, such as sandpaper-p50, or a height map to simulate.",
    ),
    click.option("--virtual", metavar="TEXTURE", help="Stroke a rendered texture instead."),
    click.option("--fast", is_flag=True, help="Use virtual time (simulated devices only)."),
    click.option("--speed", type=float, help="m/s.  [default: 0.06]"),
    click.option("--load", type=float, help="N, the normal force.  [default: the device's]"),
    click.option("--base-height", type=float, help="m, roughly the surface's z.  [default: -0.02]"),
    click.option("--tip-radius", type=float, help="m, of the stylus.  [default: 0.0015]"),
    click.option("--seed", type=int, help="Of all that is random.  [default: 0]"),
    click.option("--pitch", type=float, help="m between a height map's points."),
    click.option("--height-scale", type=float, help="m for white, or for a value of 1, in a map."),
    click.option("--tilt-deg", type=(float, float), metavar="X Y", help="Of a simulated specimen."),
    click.option("--offset", type=float, help="m by which that lies above the base height."),
    click.option("--specimen-friction", type=float, help="Of the tip on it.  [default: its own]"),
)


@sample.command()
@subject
@out
@common.device
@common.connect
@click.option("--yes", is_flag=True, help="Let a real device move by itself without asking.")
@click.option("--strokes", type=int, help="How many parallel lines.  [default: 20]")
@click.option("--spacing", type=float, help="m between the lines.  [default: 0.001]")
@click.option("--rate", type=float, help="Hz.  [default: 5000, or the device's most]")
@click.option("--damping", type=float, help="N s/m; the thesis used 0.  [default: the device's]")
@click.option("--start", type=(float, float), metavar="X Y", help="m.  [default: 0.03 0]")
@click.option("--end", type=(float, float), metavar="X Y", help="m.  [default: -0.03 0]")
@click.option("--max-samples", type=int, help="In one stroke.  [default: 100000]")
@click.option("--both-ways/--one-way", default=None, help="[default: both]")
@click.option(
    "--also",
    type=(float, float),
    multiple=True,
    metavar="SPEED LOAD",
    help="Stroke at these too.  [default: two more speeds, and one more load]",
)
@click.option(
    "--model",
    type=click.Choice(["equalised", "anchored"]),
    help="Of the texture.  [default: equalised, if the device has been identified]",
)
@click.option(
    "--accelerometer",
    is_flag=False,
    flag_value="sim",
    metavar="[NAME]",
    help="Read the stylus's too: a saved one, or with no name the simulated one.",
)
@common.overwrite
@click.option("--load-cell", metavar="NAME", help="A saved Net F/T under the specimen.")
def stroke(
    out: Path | None,
    device: str | None,
    connect: str | None,
    yes: bool,
    overwrite: bool,
    **options: Any,
) -> None:
    """Stroke a surface with the device, and fit a texture to it."""
    _check(out, overwrite)
    with common.opened(device, connect, idle=options["fast"]) as opened:
        if not (yes or opened.profile.simulated):
            click.confirm(
                f"{opened.profile.name} will move by itself. Is it clear?", abort=True, err=True
            )
        with common.progress_bars() as progress:
            texture = opened.sample(confirm=True, progress=progress, **common.given(options))
    _finish(texture, out, overwrite)


@sample.command()
@subject
@click.option("--out", type=common.NEW_FILE, metavar="FILE.csv", help="Every steady sample.")
@common.device
@click.option("--seconds", type=float, help="Of steady stroking.  [default: 10]")
@actuator.option
@click.option("--accelerometer", metavar="NAME", help="A saved one, which a real device needs.")
@click.option("--window", type=float, help="Share by which a person may be off.  [default: 0.2]")
@click.option("--yes", is_flag=True, help="Let a real device press on a specimen without asking.")
@click.option("--hand-mass", type=float, help="kg, of a simulated hand.  [default: 0.03]")
@click.option("--hand-stiffness", type=float, help="N/m.  [default: 300]")
@click.option("--hand-damping", type=float, help="N s/m.  [default: 1.5]")
@common.overwrite
def hand(out: Path | None, device: str | None, yes: bool, overwrite: bool, **options: Any) -> None:
    """Have a hand stroke a specimen or a texture, and record the stylus's acceleration."""
    from hapticd.tables.write import save_table

    with common.opened(device, None, idle=options["fast"]) as opened:
        if options["specimen"] and not (yes or opened.profile.simulated):
            click.confirm(
                f"{opened.profile.name} will pull the stylus down, to supply the load. Guide it, "
                "and do not press. Are you holding it on the specimen?",
                abort=True,
                err=True,
            )
        with common.progress_bars() as progress:
            felt = opened.perform(
                "hand",
                confirm=True,
                overwrite=overwrite,
                progress=progress,
                **common.given(options),
            )
    if out:
        save_table(out, felt.columns(), overwrite)
    common.warn(f"{felt.clipped} ticks were clipped." * bool(felt.clipped))
    common.warn(f"{felt.gaps} samples of the voice coil's were late or lost." * bool(felt.gaps))
    common.emit({**felt.plain(), "out": out}, felt.summary(), *[f"Wrote {out}"] * bool(out))


def _pitch(context: click.Context, option: click.Parameter, given: str | None) -> Any:
    if given is None:
        return None
    try:
        pitches = tuple(map(float, given.split(",")))
    except ValueError:
        raise click.BadParameter("write it in metres, as 2e-6 or 2e-6,4e-6") from None
    return pitches if len(pitches) > 1 else pitches[0]


def _missing(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Any:
    try:
        return tuple("none" if each.lower() == "none" else float(each) for each in given) or None
    except ValueError:
        raise click.BadParameter("give a number as the file stores it, or none") from None


@sample.command("import")
@click.argument("file", type=common.FILE)
@out
@click.option(
    "--plot", type=common.NEW_PICTURE, help="A picture of the trace, histogram and spectrum."
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=NAME",
    callback=common.pairs,
    help="The column for t, x, y, z, fx, fy, fz, cof, ax, ay, az, speed or valid. "
    "No name leaves the role out.",
)
@common.reading
@click.option("--rate", type=float, help="Hz, of a log with no usable time.")
@click.option("--speed", type=float, help="m/s, of the sliding in a log with no position.")
@click.option("--load", type=float, help="N, in a log of acceleration with no load.")
@click.option(
    "--up",
    type=click.Choice(["x", "y", "z", "-x", "-y", "-z"]),
    help="A log's axis that points out of the surface.  [default: found from the data]",
)
@click.option(
    "--tare", type=(float, float, float), metavar="FX FY FZ", help="N, a log's forces in the air."
)
@click.option("--pitch", callback=_pitch, metavar="X[,Y]", help="m between points with no place.")
@click.option("--height-scale", type=float, help="m for white, or for a value of 1, in a map.")
@click.option("--between", type=(float, float), metavar="X0 X1", help="m, a stretch of x to keep.")
@click.option("--cutoff", type=float, help="m. Filter out longer waves.  [default: no filter]")
@click.option("--short-cutoff", type=float, help="m. Filter out shorter waves.")
@click.option(
    "--sampling-length", type=float, help="m, of a profile, for Rz.  [default: the cutoff]"
)
@click.option(
    "--missing",
    multiple=True,
    metavar="VALUE|none",
    callback=_missing,
    help="A stored value that marks a missing height.  [default: the usual marks, such as -9999]",
)
@click.option("--spectral", is_flag=True, help="Render the height's spectrum, not Gaussian height.")
@click.option("--isotropic", is_flag=True, help="Spread a trace's spectrum over all directions.")
@common.overwrite
def import_(
    file: Path, out: Path | None, plot: Path | None, overwrite: bool, **options: Any
) -> None:
    """Make a texture from a log of force or acceleration, a profile, a height map or a model."""
    _check(out, overwrite)
    texture = hapticd.import_texture(file, **options)
    if plot:
        from hapticd.textures.import_figures import imported

        common.save_picture(imported(texture), plot, overwrite)
    _finish(texture, out, overwrite, plot)


def _check(out: Path | None, overwrite: bool) -> None:
    from hapticd.scene.texture import check_texture_target

    if out is not None:
        check_texture_target(out, overwrite)


def _finish(
    texture: "hapticd.Texture", out: Path | None, overwrite: bool, plot: Path | None = None
) -> None:
    from hapticd.textures.sampling.summary import summarise

    if out is not None:
        texture.save(out, overwrite=overwrite)
    text = summarise(texture) + (f"\nWrote {plot}" if plot else "")
    common.emit_measured("texture", texture.plain(), text, out)
