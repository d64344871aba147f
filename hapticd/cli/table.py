"""`hapticd table`: how a file is read."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hapticd.base.errors import InputError
from hapticd.base.text import aligned, printable
from hapticd.cli import common
from hapticd.cli.root import main

if TYPE_CHECKING:
    from hapticd.tables import Table


@main.command()
@click.argument("file", type=common.FILE)
@common.reading
def table(file: Path, units: dict[str, str], part: str | None) -> None:
    """Show how a table is read: its parts, and each column's unit, range and faults."""
    from hapticd.tables import read_tables

    tables = read_tables(file, units=units, need_header=False, part=part)
    parts = [_describe(each) for each in tables]
    text = "\n\n".join(_text(each.where, part) for each, part in zip(tables, parts, strict=True))
    common.emit({"file": str(file), "parts": parts}, text)


def _describe(table: "Table") -> dict[str, Any]:
    try:
        if table.has_time():
            table.time()
        else:
            table.notes.append("time: none")
    except InputError as error:
        table.notes.append(f"time: {error}")
    return {
        "part": table.part,
        "rows": len(table),
        "first": table.place(0),
        "last": table.place(-1),
        "columns": table.describe(),
        "notes": table.notes,
    }


def _text(where: str, part: dict[str, Any]) -> str:
    rows = [("", "Column", "Unit", "Range, as written")]
    for number, column in enumerate(part["columns"], 1):
        unit = column["unit"] or "none"
        unit += " (not converted)" * bool(column["unit"] and not column["quantity"])
        span = column["fault"] or f"{column['min']:.7g} to {column['max']:.7g}"
        rows.append((str(number), column["heading"], unit, span))
    heading = f"{where}: {part['rows']:,} row(s), from {part['first']} to {part['last']}"
    return "\n".join([printable(heading), aligned(rows), *map(printable, part["notes"])])
