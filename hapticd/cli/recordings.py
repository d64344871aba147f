"""`export` and `replay`."""

import sys
from pathlib import Path
from typing import Any

import click

from hapticd.cli import common


@click.command()
@click.argument("recording")
@click.option("--out", type=common.FILE, help="A .csv, .mat or .h5 file; .json for no ticks.")
@click.option("--plot", type=common.FILE, help="Draw position and force against time.")
@common.overwrite
@common.as_json
def export(
    recording: str, out: Path | None, plot: Path | None, overwrite: bool, as_json: bool
) -> None:
    """Write a recording as CSV, MAT or HDF5, or draw it."""
    from hapticd.jobs.recording import export as exporting
    from hapticd.jobs.recording.format import Recording

    if not (out or plot):
        raise click.UsageError("Give --out, --plot, or both.")
    if plot:
        from hapticd.reports import check_picture, save_picture
        from hapticd.reports.recording import course

        check_picture(plot, overwrite)
    opened = Recording(recording)
    with common.progress_bars() as progress:
        if out:
            ticks = exporting.export(opened, out, overwrite, progress)
        else:
            ticks = sum(map(len, opened.batches()))
        if plot:
            progress("Drawing", None)
            save_picture(course(opened), plot, overwrite)
    for warning in (warnings := opened.warnings()):
        common.warn(warning)
    simulated = opened.header.profile.simulated
    result: dict[str, Any] = {"ticks": ticks, "out": out and str(out), "plot": plot and str(plot)}
    result |= {"simulated": simulated, "warnings": warnings}
    wrote = " and ".join(str(each) for each in (out, plot) if each)
    common.emit(result, f"Wrote {wrote}, from {ticks}{' simulated' * simulated} ticks", as_json)


@click.command()
@click.argument("recording")
@common.as_json
def replay(recording: str, as_json: bool) -> None:
    """Compute a recording's forces again. It fails unless they are identical."""
    import hapticd

    with common.progress_bars() as progress:
        result = hapticd.replay(recording, progress=progress)
    verdict = (
        "are identical" if result.identical else f"differ by up to {result.max_difference:g} N"
    )
    common.emit(result.plain(), f"The forces of {result.ticks} ticks {verdict}.", as_json)
    sys.exit(not result.identical)
