"""`ar markers`, `ar board` and `ar calibrate`, and the options that the `ar` commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hapticd.cli import common


def given(**options: Any) -> dict[str, Any]:
    """Without those left out, so that the model's defaults are the only ones."""
    return {name: value for name, value in options.items() if value is not None}


def _pair(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    if not (found := re.fullmatch(r"\s*([0-9]{1,5})\s*[xX×,]\s*([0-9]{1,5})\s*", text)):
        raise click.BadParameter(f"write it as {option.metavar}")
    return int(found[1]), int(found[2])


def _together(*options: Callable[[Any], Any]) -> Callable[[Callable[..., None]], Any]:
    def add(command: Callable[..., None]) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return add


dictionary = click.option(
    "--dictionary", default="DICT_6X6_250", show_default=True, help="The family of markers."
)
resolution = click.option(
    "--resolution", metavar="WIDTHxHEIGHT", callback=_pair, help="To ask of a live camera."
)
marker_options = _together(  # for Markers(**given(**options))
    dictionary,
    click.option("--world", type=int, help="The id of the marker on the desk.  [default: 0]"),
    click.option("--hand", type=int, help="The id of the marker in the hand.  [default: 1]"),
    click.option("--size", type=float, help="The black square's side, in m.  [default: 0.08]"),
    click.option("--hand-size", type=float, help="That of the hand's marker, if it differs."),
)
_board_options = _together(
    click.option("--squares", metavar="COLUMNSxROWS", callback=_pair, help="[default: 5x7]"),
    click.option("--square", type=float, help="A square's side, in m.  [default: 0.032]"),
    click.option("--marker", type=float, help="A marker's side.  [default: half a square's]"),
    dictionary,
    click.option("--legacy", is_flag=True, help="Even rows as OpenCV laid them out before 4.6."),
)
_print_options = _together(
    click.option("--out", type=common.FILE, required=True, help="A .pdf or .png file."),
    click.option(
        "--paper",
        type=click.Choice(["a4", "letter", "a3"], case_sensitive=False),
        default="a4",
        show_default=True,
    ),
    click.option("--dpi", type=click.IntRange(72, 600), default=300, help="Of a PNG; 300."),
    common.overwrite,
    common.as_json,
)


def _board(squares: tuple[int, int] | None, **options: Any) -> dict[str, Any]:
    columns, rows = squares or (None, None)
    half = options["square"] and options["square"] / 2
    return given(marker=half) | given(columns=columns, rows=rows, **options)


def _printed(out: Path, pages: int, as_json: bool) -> None:
    text = f"Wrote {out}. Print it at 100 % on matt paper, and check the bar with a ruler."
    common.emit({"out": str(out), "pages": pages}, text, as_json)


@click.command()
@marker_options
@_print_options
def markers(out: Path, paper: str, dpi: int, overwrite: bool, as_json: bool, **chosen: Any) -> None:
    """Make the world's and the hand's markers, to print at true size."""
    from hapticd.ar import printing
    from hapticd.ar.markers import Markers

    pages = printing.marker_pages(Markers(**given(**chosen)), paper)
    printing.save(pages, out, dpi, overwrite)
    _printed(out, len(pages), as_json)


@click.command()
@_board_options
@_print_options
def board(out: Path, paper: str, dpi: int, overwrite: bool, as_json: bool, **chosen: Any) -> None:
    """Make a ChArUco board for calibration, to print at true size."""
    from hapticd.ar import printing
    from hapticd.ar.board import Board

    printing.save([printing.board_page(Board(**_board(**chosen)), paper)], out, dpi, overwrite)
    _printed(out, 1, as_json)


@click.command()
@click.argument("sources", nargs=-1, required=True)
@click.option("--out", required=True, help="A name in the library, or a .toml file.")
@_board_options
@click.option(
    "--seconds", type=click.FloatRange(1, 600), default=30, help="To watch a live camera; 30."
)
@resolution
@common.overwrite
@common.as_json
def calibrate(
    sources: tuple[str, ...],
    out: str,
    seconds: float,
    resolution: tuple[int, int] | None,
    overwrite: bool,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Measure a camera's lens from views of the board.

    SOURCES are images, folders of them, videos, or a camera's number.
    """
    from hapticd.ar import calibration
    from hapticd.ar.board import Board
    from hapticd.files import check_target
    from hapticd.scene import library

    path = Path(out) if out.lower().endswith(".toml") else library.place("camera", out)
    check_target(path, overwrite)
    board = Board(**_board(**chosen))
    if any(source.isdecimal() for source in sources):
        click.echo(f"Show the board for {seconds:g} s, slowly. {calibration.ADVICE}", err=True)
    found = calibration.calibrate(calibration.pictures_of(sources, seconds, resolution), board)
    lens = found.camera
    lens.save(path, overwrite)
    for note in found.notes:
        common.warn(note)
    lines = [
        *(f"{error:6.3f} px  {name}" for name, error in found.errors),
        f"RMS {lens.rms:.3f} px over {len(found.errors)} views, up to {found.tilt:.0f}° apart",
        f"Focal length {lens.fx:.1f} ± {found.focal_error:.1f} px across and {lens.fy:.1f} down, "
        f"centre ({lens.cx:.1f}, {lens.cy:.1f}), at {lens.width} × {lens.height}",
        f"Wrote {path}",
    ]
    views = [{"name": name, "rms": error} for name, error in found.errors]
    result = {"focal_error": found.focal_error, "coverage": found.coverage, "views": views}
    result |= {"warnings": found.notes, "out": str(path)}
    common.emit(lens.plain() | result, "\n".join(lines), as_json)
