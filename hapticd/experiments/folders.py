"""Writing a whole folder so that nothing is lost."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hapticd.errors import HapticError, InputError
from hapticd.files import move, scratch_beside


def check_folder(folder: Path, overwrite: bool, ours: re.Pattern[str]) -> None:
    """Even with `overwrite`, every file must be `ours`: people add their own to a dataset."""
    if os.path.isfile(folder):  # noqa: PTH113 (pathlib raises if the name is too long)
        raise InputError(f"{folder} is a file. Give a new folder.")
    for place, _, names in os.walk(folder):
        for name in (Path(place, each).relative_to(folder).as_posix() for each in names):
            if not ours.fullmatch(name):
                raise InputError(f"{folder} holds {name}, which no export made. Give a new folder.")
            if not overwrite:
                raise InputError(f"{folder} is not empty. Give a new folder, or pass --overwrite.")


@contextmanager
def building(folder: Path, overwrite: bool, ours: re.Pattern[str]) -> Iterator[Path]:
    """A folder to fill, which becomes `folder` only if the block succeeds."""
    try:
        check_folder(folder, overwrite, ours)
        if (target := folder.resolve()) == Path.cwd():
            raise InputError("The dataset cannot take the present folder's place. Name a new one.")
        with scratch_beside(target) as scratch:
            new, old = scratch / "new", scratch / "old"
            try:
                new.mkdir()
                yield new
                check_folder(folder, overwrite, ours)
                if target.exists():
                    move(target, old)
                move(new, target)
            finally:
                if old.exists() and not target.exists():
                    move(old, target)
    except OSError as error:
        raise HapticError(f"Cannot write {folder}: {error.strerror or error}.") from error
