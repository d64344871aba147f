"""`examples`."""

import filecmp
import shutil
from pathlib import Path

import click

from hapticd.cli import common
from hapticd.cli.root import main


@main.command()
@click.option("--out", type=common.FILE, default="examples", show_default=True, help="A folder.")
@common.overwrite
def examples(out: Path, overwrite: bool) -> None:
    """Copy the shipped scenes, protocols and client programs, to read and to edit."""
    from hapticd.base.files import check_target, writing
    from hapticd.base.library import SHIPPED, check_name, home, is_file

    found = sorted(SHIPPED.glob("*/**/*"))
    sources = [each for each in found if each.is_file() and "__pycache__" not in each.parts]
    copies = {out / source.relative_to(SHIPPED): source for source in sources}
    wanted = {
        copy: source
        for copy, source in copies.items()
        if not (is_file(copy) and filecmp.cmp(copy, source, shallow=False))
    }
    for copy in wanted:
        check_name(copy)
        check_target(copy, overwrite)
    for copy, source in wanted.items():
        with writing(copy, overwrite) as temporary:
            shutil.copyfile(source, temporary)
    folders = ", ".join(sorted({copy.relative_to(out).parts[0] for copy in copies}))
    text = (
        f"{out} holds {len(copies)} examples, {len(wanted)} of them written now: {folders}.\n"
        f"Your own library is {home()}."
    )
    common.emit({"out": str(out), "files": len(copies), "library": str(home())}, text)
