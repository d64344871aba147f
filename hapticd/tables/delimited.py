"""The tables in lines of text: one, or several steps that each have a header."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, takewhile

from hapticd.base.errors import InputError
from hapticd.tables.block import MAX_PARTS, Block
from hapticd.tables.body import Body, Interruption, Source
from hapticd.tables.cells import is_number, split
from hapticd.tables.layout import Layout, find_layout
from hapticd.tables.stamps import is_stamp
from hapticd.tables.text import Line

SAMPLE_ROWS = 50  # from which a later step's layout is judged


def read_steps(
    where: str,
    batches: Iterator[list[Line]],
    again: Source,
    need_header: bool,
    *,
    typed: bool = False,
) -> list[Block]:
    """Read each table in turn. `typed` lines come from a spreadsheet, with tabs and points."""
    batch = next(batches, [])
    layout = find_layout(where, batch, need_header=need_header, separator="\t" if typed else None)
    blocks: list[Block] = []
    body = Body(where, layout, "." if typed else None, again)
    while True:
        try:
            for lines in chain([[line for line in batch if line[0] > layout.start]], batches):
                body.extend(lines)
        except Interruption as stop:
            if not body.rows:
                raise
            blocks.append(_block(layout, body, blocks))
            if len(blocks) == MAX_PARTS:
                raise InputError(
                    f"{where}: more than the limit of {MAX_PARTS:,} tables. Split the file."
                ) from None
            batch = stop.rest + (next(batches, []) if len(stop.rest) < 10 * SAMPLE_ROWS else [])
            layout = _next_layout(where, batch, layout, stop)
            body = body.successor(layout)
        else:
            return [*blocks, _block(layout, body, blocks)]


def _next_layout(where: str, lines: list[Line], last: Layout, stop: Interruption) -> Layout:
    """The layout of the step that starts here. If none does, `stop` is raised as an error."""

    def leads_with_number(line: Line) -> bool:
        return any(is_number(cell) or is_stamp(cell) for cell in split(line[1], last.separator)[:1])

    above = list(takewhile(lambda line: not leads_with_number(line), lines))
    rows = takewhile(leads_with_number, lines[len(above) : len(above) + SAMPLE_ROWS])
    try:
        layout = find_layout(where, [*above, *rows], separator=last.separator)
    except InputError:
        raise stop from None
    names = {heading.name for heading in layout.headings}
    if len(names) == 1 and names != {heading.name for heading in last.headings}:
        raise stop  # a remark, or a lost sample such as "NA,NA"
    if layout.header[1] == last.header[1] and layout.start == layout.header[0]:
        return replace(layout, headings=last.headings)  # with the units row of the step before
    return layout


def _block(layout: Layout, body: Body, earlier: list[Block]) -> Block:
    # The file's preamble ends where the first step's starts: at "Step 1", if this one has "Step 2".
    own = {_outline(line) for line in layout.preamble[:1]}
    first = earlier[0].preamble if earlier else ()
    return Block(
        layout.headings,
        body,
        header=layout.header[0],
        preamble=layout.preamble,
        common=tuple(takewhile(lambda line: _outline(line) not in own, first)),
        label=str(len(earlier) + 1),
    )


def _outline(line: Line) -> str:
    return re.sub(r"\d+", "0", line[1])
