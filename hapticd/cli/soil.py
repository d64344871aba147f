"""`soil force`, `soil sweep` and `soil list`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hapticd.cli import common, soil_sampling

_QUANTITIES = {
    "width": "m, of the blade.  [default: 0.028]",
    "depth": "m.  [default: 0.018]",
    "rake-deg": "From the horizontal.  [default: 90]",
    "friction-deg": "The soil's angle of internal friction.",
    "tool-friction-deg": "Of the soil on the blade.  [default: 2/3 of its own]",
    "density": "kg/m³.",
    "cohesion": "Pa.  [default: 0]",
    "surcharge": "Pa, on the surface.  [default: 0]",
    "gravity": "m/s².  [default: 9.80665]",
}
DEPTH = 0.018  # m, the thesis's


def _cut(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        *(click.option(f"--{name}", type=float, help=text) for name, text in _QUANTITIES.items()),
        click.option(
            "--failure-angle",
            type=click.Choice(["minimum", "rankine"]),
            help="The weakest plane, or the thesis's 45° − φ/2.  [default: minimum]",
        ),
        click.option("--heap", is_flag=True, help="Add the weight of the heap in a long cut."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _given(cut: dict[str, Any], named: bool, swept: str | None = None) -> dict[str, Any]:
    given = {"depth": DEPTH} | {name: value for name, value in cut.items() if value is not None}
    for name in ("friction_deg", "density"):
        if not (named or name in given or name == swept):
            raise click.UsageError(f"Give --{name.replace('_', '-')}, or a soil with --soil NAME.")
    return given


@click.group()
def soil() -> None:
    """Compute the forces on a blade in soil, and measure soils."""


soil.add_command(soil_sampling.sample)
soil.add_command(soil_sampling.fit)


@soil.command()
@click.option("--soil", "name", help="A soil's name or file, for what the options do not give.")
@_cut
@common.as_json
def force(name: str | None, as_json: bool, **cut: Any) -> None:
    """McKyes and Ali's limit load on a blade."""
    import hapticd

    answer = hapticd.soil_force(name, **_given(cut, name is not None))
    result = {key: float(value) for key, value in answer._asdict().items()}
    text = (
        "Draft {draft:.5g} N against the travel\nLift {lift:.5g} N on the blade, upwards\n"
        "The failure plane rises at {failure_angle_deg:.3f}°"
    )
    common.emit(result, text.format(**result), as_json)


@soil.command(context_settings={"ignore_unknown_options": True})
@click.argument("quantity", type=click.Choice(list(_QUANTITIES)), metavar="QUANTITY")
@click.argument("first", type=float)
@click.argument("last", type=float)
@click.option("--points", type=click.IntRange(2, 100_000), default=101, show_default=True)
@click.option("--soil", "names", multiple=True, help="A soil's name or file. Repeat it to compare.")
@_cut
@click.option("--out", type=common.FILE, help="The CSV file to write.")
@click.option("--plot", type=common.FILE, help="The picture to write: .png, .svg or .pdf.")
@common.overwrite
@common.as_json
def sweep(
    quantity: str,
    first: float,
    last: float,
    points: int,
    names: tuple[str, ...],
    out: Path | None,
    plot: Path | None,
    overwrite: bool,
    as_json: bool,
    **cut: Any,
) -> None:
    """The same, as one QUANTITY goes from FIRST to LAST: `sweep depth 0 0.02 --soil clay`.

    QUANTITY is any of the options from `width` to `gravity`.
    """
    import numpy as np

    from hapticd.files import check_target
    from hapticd.jobs.soil.sweep import Sweep
    from hapticd.reports import check_picture, save_picture
    from hapticd.reports import soil as plots

    swept = quantity.replace("-", "_")
    if cut[swept] is not None:
        raise click.UsageError(f"--{quantity} cannot be set while it is swept.")
    if out:
        check_target(out, overwrite)
    if plot:
        check_picture(plot, overwrite)
    given = _given(cut, bool(names), swept)
    made = Sweep.of(swept, np.linspace(first, last, points), names, **given)
    if out:
        made.save(out, overwrite)
    if plot:
        title = "Computed load on a blade" + (f" in {names[0]}" if len(names) == 1 else "")
        save_picture(plots.sweep(title, swept, made.values, made.curves), plot, overwrite)
    written = "\n".join(f"Wrote {path}" for path in (out, plot) if path)
    result = {name: column.tolist() for name, column in made.columns().items()}
    common.emit(result, written or made.text(), as_json)


@soil.command("list")
@click.argument("name", required=False)
@common.as_json
def list_(name: str | None, as_json: bool) -> None:
    """The library's soils; or one soil, with the source of each figure."""
    from hapticd.jobs.soil.catalogue import described, listed
    from hapticd.scene import library
    from hapticd.scene.soil import Soil

    soils = {
        each: Soil.load(each) for each in ([name] if name else sorted(library.entries("soil")))
    }
    text = described(soils[name]) if name else listed(soils)
    common.emit({"soils": {each: soil.plain() for each, soil in soils.items()}}, text, as_json)
