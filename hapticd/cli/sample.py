"""`sample stroke` and `sample import`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hapticd.cli import common

if TYPE_CHECKING:
    from hapticd.scene.texture import Texture

out = common.saved_as("texture")


@click.group()
def sample() -> None:
    """Make a texture from a surface, or from a file about one."""


@sample.command()
@click.option("--specimen", help="What lies under the probe, such as sandpaper-p50.")
@click.option("--virtual", metavar="TEXTURE", help="Stroke a rendered texture instead.")
@out
@common.device
@common.connect
@click.option("--fast", is_flag=True, help="Use virtual time (simulated devices only).")
@click.option("--yes", is_flag=True, help="Let a real device move by itself without asking.")
@click.option("--strokes", type=int, help="How many parallel lines.  [default: 20]")
@click.option("--spacing", type=float, help="m between the lines.  [default: 0.001]")
@click.option("--rate", type=float, help="Hz.  [default: 5000, or the device's most]")
@click.option("--speed", type=float, help="m/s.  [default: 0.06]")
@click.option("--load", type=float, help="N, the normal force.  [default: the device's]")
@click.option("--damping", type=float, help="N s/m; the thesis used 0.  [default: the device's]")
@click.option("--start", type=(float, float), metavar="X Y", help="m.  [default: 0.03 0]")
@click.option("--end", type=(float, float), metavar="X Y", help="m.  [default: -0.03 0]")
@click.option("--base-height", type=float, help="m, roughly the surface's z.  [default: -0.02]")
@click.option("--tip-radius", type=float, help="m, of the stylus.  [default: 0.0015]")
@click.option("--max-samples", type=int, help="In one stroke.  [default: 100000]")
@click.option("--seed", type=int, help="Of the texture, and of a simulated specimen.  [default: 0]")
@common.overwrite
@common.as_json
def stroke(
    out: Path | None,
    device: str | None,
    connect: str | None,
    yes: bool,
    overwrite: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Stroke a surface with the device, and fit a texture to it."""
    _check(out, overwrite)
    given = {name: value for name, value in options.items() if value is not None}
    wait = "sleep" if options["fast"] and not connect else None  # the loop has nothing to do
    with common.opened(device, connect, wait=wait) as opened:
        if not (yes or opened.profile.simulated):
            click.confirm(
                f"{opened.profile.name} will move by itself. Is it clear?", abort=True, err=True
            )
        with common.progress_bars() as progress:
            texture = opened.sample(confirm=True, progress=progress, **given)
    _finish(texture, out, overwrite, as_json)


def _pitch(context: click.Context, option: click.Parameter, given: str | None) -> Any:
    if given is None:
        return None
    try:
        pitches = tuple(map(float, given.split(",")))
    except ValueError:
        raise click.BadParameter("write it in metres, as 2e-6 or 2e-6,4e-6") from None
    return pitches if len(pitches) > 1 else pitches[0]


@sample.command("import")
@click.argument("file", type=common.FILE)
@out
@click.option("--plot", type=common.FILE, help="A picture of the trace, histogram and spectrum.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=NAME",
    callback=common.pairs,
    help="The column for t, x, y, z, fx, fy, fz, cof or valid. No name leaves the role out.",
)
@common.units
@common.part
@click.option("--rate", type=float, help="Hz, of a log with no usable time.")
@click.option("--speed", type=float, help="m/s, of the sliding in a log with no position.")
@click.option("--pitch", callback=_pitch, metavar="X[,Y]", help="m between points with no place.")
@click.option("--height-scale", type=float, help="m for white, or for a value of 1, in a map.")
@click.option("--between", type=(float, float), metavar="X0 X1", help="m, a stretch of x to keep.")
@click.option("--cutoff", type=float, help="m. Filter out longer waves.  [default: no filter]")
@click.option("--short-cutoff", type=float, help="m. Filter out shorter waves.")
@click.option("--spectral", is_flag=True, help="Render the height's spectrum, not Gaussian height.")
@click.option("--isotropic", is_flag=True, help="Spread a trace's spectrum over all directions.")
@common.overwrite
@common.as_json
def import_(
    file: Path, out: Path | None, plot: Path | None, overwrite: bool, as_json: bool, **options: Any
) -> None:
    """Make a texture from a force log, a profile, a height map or a vibration model."""
    import hapticd

    _check(out, overwrite)
    if plot:
        from hapticd.reports.imported import imported
        from hapticd.reports.page import check_picture, save_picture

        check_picture(plot, overwrite)
    texture = hapticd.import_texture(file, **options)
    if plot:
        save_picture(imported(texture), plot, overwrite)
    _finish(texture, out, overwrite, as_json)


def _check(out: Path | None, overwrite: bool) -> None:
    from hapticd.scene.texture import check_texture_target

    if out is not None:
        check_texture_target(out, overwrite)


def _finish(texture: "Texture", out: Path | None, overwrite: bool, as_json: bool) -> None:
    from hapticd.jobs.sampling.summary import summarise

    if out is not None:
        texture.save(out, overwrite=overwrite)
    parameters = texture.plain()
    measurement = parameters.pop("measurement")
    for warning in measurement["warnings"]:
        common.warn(warning)
    saved = f"Wrote {out}" if out else "Not saved: give --out to keep it."
    result = {**measurement, "texture": parameters, "out": out and str(out)}
    common.emit(result, f"{summarise(texture)}\n{saved}", as_json)
