"""What the Sampling tab's fields say is stroked, how, and by which device."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import hapticd
from hapticd import Client, InputError, textures
from hapticd.base import library
from hapticd.driver import Profile
from hapticd.scene import Conditions
from hapticd_gui.forms import AUTO
from hapticd_gui.sampling.fields import ALSO, PLACING
from hapticd_gui.sampling.reader import Values
from hapticd_gui.wording import by_number, worded


def simulated() -> list[str]:
    return sorted(textures.simulated_specimens(), key=by_number)


def named(values: Values, profile: Profile) -> str:
    return values["specimen" if profile.simulated else "label"] or "a surface"


def is_map(name: str, profile: Profile | None = None) -> bool:
    """On a real device a name is only a label."""
    return (profile is None or profile.simulated) and not library.is_name(name)


def title(name: str, profile: Profile) -> str:
    return Path(name).stem if is_map(name, profile) else name


def conditions(values: Values, profile: Profile, name: str | None = None) -> Conditions:
    """Without the fields that do not apply to this device and this specimen."""
    given = {key: value for key, value in values.items() if key in Conditions.model_fields}
    given |= {end: (values[f"{end}_x"], values[f"{end}_y"]) for end in ("start", "end")}
    if values.keys() & {"tilt_x", "tilt_y"}:
        x, y = textures.USUAL_TILT
        given["tilt_deg"] = values.get("tilt_x", x), values.get("tilt_y", y)
    given["also"] = _also(values, profile)
    unused = ["model"] * (given["model"] == AUTO)
    if not profile.simulated:
        unused += textures.SIMULATED
    elif not is_map(name or named(values, profile)):
        unused += textures.OF_A_MAP
    return Conditions(**{key: value for key, value in given.items() if key not in unused})


def _also(values: Values, profile: Profile) -> list[tuple[float, float]] | None:
    for field in ALSO:
        field.check(values)
    speeds, loads = (values.get(field.key, ()) for field in ALSO)
    speeds = speeds or [values["speed"]] * len(loads)
    loads = loads or [values.get("load", profile.load)] * len(speeds)
    if len(speeds) != len(loads) or len(speeds) > 8:
        raise InputError("Also at: give up to eight speeds, and a load for each or for none.")
    return [*zip(speeds, loads, strict=True)] or None


@contextmanager
def device_for(name: str, client: Client) -> "Iterator[Client | hapticd.Device]":
    """The service reads no file, so a height map goes to a simulator in this process."""
    if not is_map(name, client.profile):
        yield client
        return
    try:
        with hapticd.open(client.profile.name, wait="sleep") as device:
            yield device
    except InputError as error:
        raise InputError(worded(error, {each.key: each.label for each in PLACING})) from None
