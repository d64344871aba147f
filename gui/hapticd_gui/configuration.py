"""The panel's saved settings: a TOML table for each form."""

from collections.abc import Mapping
from pathlib import Path

from hapticd import InputError
from hapticd.base import read_versioned, write_versioned
from hapticd_gui.forms import Form, values_of

Forms = Mapping[str, Form]


def save(forms: Forms, path: Path) -> None:
    """Refuses what `load` would, so that a good file is not replaced by one that will not open."""
    tables = values_of(forms)
    for name, table in tables.items():
        forms[name].check(table, f"{path} was not saved. In [{name}]")
    write_versioned(path, tables, overwrite=True)


def load(forms: Forms, path: Path | None) -> None:
    """No form changes unless the whole file is valid. With no path, load the defaults."""
    tables = {} if path is None else read_versioned(path)
    for name, table in tables.items():
        if name not in forms or not isinstance(table, dict):
            raise InputError(
                f"{path}: `{name[:60]}` is not one of the panel's tables, which are "
                f"{', '.join(forms)}. Is this a configuration of the panel?"
            )
        forms[name].check(table, f"{path}, table [{name}]")
    for name, form in forms.items():
        form.load(tables.get(name, {}))
