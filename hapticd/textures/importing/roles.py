"""Which column of a table is which."""

from collections.abc import Mapping

from hapticd.base.errors import InputError, Parameter
from hapticd.tables import Quantity, Table
from hapticd.tables.units import FULL_SCALE
from hapticd.textures.importing.options import Options, Role
from hapticd.textures.sampling.statistics import Floats

ACCELERATIONS: tuple[Role, ...] = ("ax", "ay", "az")
_ACCELERATION = "a?, acc ?, accel ?, acceleration ?, ? acc, ? accel, ? acceleration"
# For each role, groups of names. A later group counts only if no earlier one matches: a tribometer
# logs both the signed Fx and its size Ff. A table finds its own time.
NAMES: dict[Role, tuple[str, ...]] = {
    "x": ("x, pos x, x pos, position x, x position", "lateral, position, displacement", "distance"),
    "y": ("y, pos y, y pos, position y, y position",),
    "z": ("z, pos z, z pos, position z, z position", "height, raw, profile"),
    "fx": (
        "fx, force x, x force",
        "ff, ft, friction force, frictional force, tangential force, lateral force, shear force",
    ),
    "fy": ("fy, force y, y force",),
    "fz": ("fz, force z, z force", "fn, normal force, normal load, normal", "load"),
    "cof": ("cof, mu, µ, friction coefficient, coefficient of friction, friction coeff",),
    **{role: (_ACCELERATION.replace("?", role[1]),) for role in ACCELERATIONS},
    "speed": ("speed", "sliding speed, scan speed, velocity, vel, v"),
    "valid": ("valid",),
}
NAMES["az"] += ("acceleration, accel, acc",)
FORCES: tuple[Role, ...] = ("fx", "fy", "fz", "cof")
_QUANTITIES: dict[str, Quantity] = {"f": "force", "c": "number", "a": "acceleration", "s": "speed"}


class Roles:
    """A table's columns by their roles, as the user or else their names give them."""

    def __init__(self, table: Table, options: Options) -> None:
        self.table = table
        self.chosen = chosen = options.columns or {}
        self.names = {role: name for role, name in chosen.items() if name}
        self._zeros: dict[Role, float] = dict(zip(FORCES, options.tare or (), strict=False))
        self._upwards = 1
        if not (self.names or table.names) and table.unit("1") == FULL_SCALE:
            raise InputError(
                f"{table.where} is a WAV file, which does not say what it measures. Name a "
                "channel, as in ",
                Parameter("column", "az=1"),
                ", and give what full scale stands for, as in ",
                Parameter("unit", "1=16g"),
                ".",
            )
        taken = {table.find(name) for name in self.names.values()}
        for role in NAMES:
            if role == "speed" and not self.accelerations():
                continue
            if role not in chosen and (name := self._usual(role)) and name not in taken:
                self.names[role] = name

    def __contains__(self, role: Role) -> bool:
        return role in self.names

    def __getitem__(self, role: Role) -> Floats:
        if role not in self:
            raise InputError(
                f"{self.table.path}: no column {role!r}. {self.listing()} Say which it is with ",
                Parameter("column", f"{role}=NAME"),
                ".",
            )
        values = self.table.column(self.names[role], quantity=_QUANTITIES.get(role[0], "length"))
        if role in self._zeros:
            values -= self._zeros[role]
        return -values if role == "z" and self._upwards < 0 else values

    def is_axial(self, role: Role) -> bool:
        """Whether a force is along an axis, and not named for its part, as `load` is."""
        named = self.chosen.get(role) or self.table.find(*NAMES[role][0].split(", "))
        return named == self.names[role]

    def rename(self, roles: Mapping[Role, Role], upwards: int) -> None:
        """Give each of these roles the column of another, and z the sign that points it up."""
        names, zeros = self.names, self._zeros
        self.names = {role: name for role, name in names.items() if role not in roles}
        self.names |= {new: names[old] for new, old in roles.items() if old in names}
        self._zeros = zeros | {new: zeros[old] for new, old in roles.items() if old in zeros}
        self._upwards = upwards

    def accelerations(self) -> list[Role]:
        return [role for role in ACCELERATIONS if role in self]

    def listing(self) -> str:
        if not (names := self.table.names):
            return "It has no header, so a column's name is its number."
        return f"It has {', '.join(map(repr, names[:20]))}{', ...' * (len(names) > 20)}."

    def _usual(self, role: Role) -> str | None:
        try:
            found = (self.table.find(*group.split(", ")) for group in NAMES[role])
            return next(filter(None, found), None)
        except InputError as error:
            option = Parameter("column", f"{role}=NUMBER")
            raise InputError(error, " Or choose one with ", option, ".") from None
