"""A texture from a user's file, for both of the tabs that take one."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import hapticd
from hapticd import InputError, Texture
from hapticd_gui.forms import Choice, Number, Switch, TextField
from hapticd_gui.sampling.fields import PART, UNITS
from hapticd_gui.sampling.reader import Values, is_saved

_stretch = partial(Number, low=-5000, high=5000, unit="mm", decimals=3, step=0.1, absent="All")
_fine = partial(Number, low=0.0001, high=1e6, unit="µm", decimals=4, start=1, absent="From file")
_FOUND = "From the data"

# fmt: off
FIELDS = (
    UNITS,
    TextField("columns", "Columns",
         tip="The name or number for t, x, y, z, fx, fy, fz, cof, ax, ay, az, speed or valid: "
         "fx=Drag, fz=3"),
    PART,
    Switch("spectral", "Spectral", False, "Render the height's spectrum, not Gaussian height."),
    Switch("isotropic", "Isotropic", False, "Spread a trace's spectrum over all directions."),
    Number("cutoff", "Cutoff", None, "Longer waves are filtered out. 0.8 mm is usual.",
           low=0.0001, high=1000, step=0.1, unit="mm", decimals=4, start=0.8, absent="None"),
    Number("rate", "Row rate", None, "Of a log with no usable time.",
           low=0.001, high=1e9, step=100, unit="Hz", decimals=3, start=1000, absent="From file"),
    Number("speed", "Sliding speed", None, "For a log with no position.",
           low=0.0001, high=1e5, unit="mm/s", decimals=4, start=10, absent="From file"),
    Number("load", "Load", None, "For a log of acceleration with no load.",
           low=0.001, high=100, step=0.1, unit="N", decimals=3, start=1, absent="From file"),
    Choice("up", "Up", _FOUND, "A log's axis that points out of the surface.",
           options=(_FOUND, "x", "y", "z", "-x", "-y", "-z")),
    TextField("tare", "Tare (N)", tip="What a log's fx, fy and fz read in the air: 0.1, 0, -2.5"),
    _fine("pitch", "Pitch", tip="Between points that have no position."),
    _fine("pitch_y", "Pitch in y", tip="Between a map's rows.", absent="The same"),
    _fine("height_scale", "Height scale", tip="Of white, or of a value of 1, in a map.", low=-1e6),
    _stretch("from", "From", tip="Where the stretch of x that is kept starts."),
    _stretch("to", "To", tip="Where it ends."),
    _fine("short_cutoff", "Short cutoff", tip="Shorter waves are filtered out.", absent="None"),
    Number("sampling_length", "Sampling length", None, "Of a profile, for Rz.",
           low=0.0001, high=1000, step=0.1, unit="mm", decimals=4, start=0.8, absent="The cutoff"),
    TextField("missing", "Missing", tip="Stored values that mark missing heights, or none. "
              "The usual marks, such as -9999, are known."),
)
# fmt: on


def read_texture(files: Sequence[Path], options: Values) -> Texture:
    if len(files) > 1:
        raise InputError(f"These {len(files)} files are not one texture. Drop one.")
    if is_saved(files[0]):
        return Texture.load(files[0])
    given = dict(options)
    if ("from" in given) != ("to" in given):
        raise InputError("Give both From and To, or neither.")
    if "from" in given:
        given["between"] = given.pop("from"), given.pop("to")
    if "pitch_y" in given:
        if "pitch" not in given:
            raise InputError("Give Pitch as well as Pitch in y.")
        given["pitch"] = given["pitch"], given.pop("pitch_y")
    if given.get("up") == _FOUND:
        del given["up"]
    if "missing" in given:
        given["missing"] = _listed(given["missing"], "Missing as numbers, or as none")
    if "tare" in given:
        given["tare"] = _listed(given["tare"], "Tare as three numbers", count=3)
    return hapticd.import_texture(files[0], **given)


def _listed(text: str, form: str, count: int | None = None) -> tuple[float | str, ...]:
    words = re.findall(r"[^,;\s]+", text.lower())
    with suppress(ValueError):
        if count in (None, len(words)):
            return tuple(word if word == "none" and not count else float(word) for word in words)
    raise InputError(f"Write {form}, with decimal points, and with commas between them.")
