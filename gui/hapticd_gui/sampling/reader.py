"""Reading users' files, and the fields that say how."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from hapticd_gui.background import Newest
from hapticd_gui.dialogs import TABLES
from hapticd_gui.forms import Form, FormField, parsed
from hapticd_gui.session import PanelSession
from hapticd_gui.widgets import Act, Banner, button, group
from hapticd_gui.wording import worded

T = TypeVar("T")
Values = Mapping[str, Any]
KINDS = f"All files (*);;{TABLES};;Saved samples (*.toml)"  # files are known by their content


class FileImporter:
    def __init__(
        self,
        session: PanelSession,
        fields: Sequence[FormField],
        notice: Banner,
        again: Act,
    ) -> None:
        self._notice, self._reading = notice, Newest(session)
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
        self._reading.abandon()

    def read(
        self, work: Callable[[Sequence[Path], Values], T], then: Callable[[T], object]
    ) -> None:
        files, options = self.files, self.form.values()

        def failed(error: Exception) -> None:
            self._notice.say(worded(error, self.form.labels), "danger")
            self.widget.setVisible(not any(map(is_saved, files)))

        self._notice.say(f"Reading {', '.join(file.name for file in files)}…")
        self._reading.compute(lambda: work(files, parsed(options)), then, failed)


def is_saved(file: Path) -> bool:
    """Whether it is a saved sample, and not a table."""
    return file.suffix.lower() == ".toml"
