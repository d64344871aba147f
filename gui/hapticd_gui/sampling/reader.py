"""Reading users' files, and the fields that say how."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from hapticd.errors import HapticError, InputError
from hapticd_gui.forms import Field, Form
from hapticd_gui.sampling.wording import in_fields, in_millimetres
from hapticd_gui.session import Session
from hapticd_gui.widgets import Notice, button, group

T = TypeVar("T")
Values = Mapping[str, Any]
KINDS = "All files (*);;Tables (*.csv *.tsv *.txt *.dat *.lvm *.xlsx *.mat);;Saved samples (*.toml)"
_PAIRS = {
    "units": "column=unit, with commas between: x=mm, z=um",
    "columns": "role=column, with commas between: fx=Drag, fz=3",
}


class Reader:
    def __init__(
        self, session: Session, fields: Sequence[Field], notice: Notice, again: Callable[[], object]
    ) -> None:
        self._session, self._notice, self._reads = session, notice, 0
        self.files: Sequence[Path] = ()
        self.form, self.again = Form(*fields), button("Read a&gain", again)
        self.widget = group("Reading the file", self.again, self.form)
        self.widget.hide()

    def choose(self, files: Sequence[Path], options: Values) -> None:
        """The last file's units say nothing about these, so the fields start afresh."""
        self.files = files
        self.form.load(options)

    def abandon(self) -> None:
        """Drop the answer of any reading that has not finished."""
        self._reads += 1

    def read(
        self, work: Callable[[Sequence[Path], Values], T], then: Callable[[T], object]
    ) -> None:
        self.abandon()
        number, files, options = self._reads, self.files, self.form.values()
        self._notice.say(f"Reading {', '.join(file.name for file in files)}…")

        def done(result: T | HapticError) -> None:
            if number != self._reads:
                return
            if isinstance(result, HapticError):
                text = str(result)
                text = in_millimetres(text) if re.search("--between|cutoff is", text) else text
                self._notice.say(in_fields(text), "danger")
                self.widget.setVisible(not any(map(is_saved, files)))
            else:
                then(result)

        self._session.compute(partial(caught, lambda: work(files, _parsed(options))), done)


def caught(work: Callable[..., T], *arguments: Any) -> T | HapticError:
    try:
        return work(*arguments)
    except HapticError as error:
        return error


def is_saved(file: Path) -> bool:
    """Whether it is a saved sample, and not a table."""
    return file.suffix.lower() == ".toml"


def _parsed(options: Values) -> Values:
    """Without empty text, and with lists of pairs as mappings."""
    given = {key: value for key, value in options.items() if value != ""}
    for key in given.keys() & _PAIRS.keys():
        pairs = [pair.rpartition("=") for pair in re.split("[,;]", given[key]) if pair.strip()]
        if not all(name.strip() for name, _, _ in pairs):
            raise InputError(f"Write the {key} as {_PAIRS[key]}.")
        given[key] = {name.strip(): value.strip() for name, _, value in pairs}
    return given
