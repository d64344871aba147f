"""`experiment export`."""

from pathlib import Path

import click

from hapticd.cli import common


@click.command()
@click.argument("study", type=common.FILE)
@click.option("--out", type=common.FILE, metavar="FILE.csv", help="A table: a row an attempt.")
@click.option("--bids", type=common.FILE, metavar="DIR", help="A BIDS dataset.")
@click.option("--no-forces", is_flag=True, help="Leave the recordings out of the BIDS dataset.")
@common.overwrite
@common.as_json
def export(
    study: Path,
    out: Path | None,
    bids: Path | None,
    no_forces: bool,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Write a study, or one participant's folder, as tidy CSV or as BIDS."""
    from hapticd.experiments import read_study, tidy
    from hapticd.experiments.bids import FILES, write_bids
    from hapticd.experiments.folders import check_folder

    if not (out or bids):
        raise click.UsageError("Give --out FILE.csv, --bids DIR, or both.")
    if out and bids and out.resolve().is_relative_to(bids.resolve()):
        raise click.UsageError("BIDS has no place for the table. Put --out outside --bids.")
    people = read_study(study)
    warnings = tidy.omissions(people)
    if bids:
        check_folder(bids, overwrite, FILES)  # before the table is written
    if out:
        tidy.write_csv(people, out, overwrite)
    if bids:
        with common.progress_bars() as progress:
            warnings += write_bids(people, bids, overwrite, forces=not no_forces, progress=progress)
    for warning in warnings:
        common.warn(warning)
    result = {
        "out": out and str(out),
        "bids": bids and str(bids),
        "participants": len(people),
        "attempts": sum(len(each.attempts) for each in people),
        "results": sum(len(each.results) for each in people),
        "simulated": any(each.simulated for each in people),
        "warnings": warnings,
    }
    text = (
        f"Wrote {' and '.join(str(each) for each in (out, bids) if each)}: {len(people)} "
        f"participant(s){' (simulated)' * bool(result['simulated'])}, and {result['attempts']} "
        f"attempts, of which {result['results']} are neither practice nor spoiled."
    )
    common.emit(result, text, as_json)
