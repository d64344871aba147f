"""The columns of a user's table of forces in soil, in SI, joined to their path and tared."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from hapticd.base.errors import Amount, InputError, Parameter
from hapticd.base.model import Model, Number, Positive
from hapticd.scene.sandbox import Length
from hapticd.scene.tool import Size
from hapticd.soil.runs import Floats
from hapticd.tables import Quantity, Table, read_table, read_tables

DEEPEST = 1.0  # m; a cut deeper than this and than twice the tool's width is in some other unit
SLOWEST = 30.0  # s between rows; times further apart say when each run was made
UNTARED = 0.1  # of the usual force; more than this in the air is an offset
FEWEST_CLEAR = 5  # rows in the air, to show one
Role = Literal[
    "t", "x", "y", "z", "depth", "fx", "fy", "fz", "draft", "lift", "force", "run", "width", "speed"
]
# Each role's quantity, and groups of names. A later group counts only if no earlier one matches.
ROLES: dict[Role, tuple[Quantity, *tuple[str, ...]]] = {
    "x": ("length", "x", "distance, position, displacement, travel"),
    "y": ("length", "y"),
    "z": ("length", "z"),
    "depth": ("length", "depth", "sinkage, penetration, penetration depth"),
    "fx": ("force", "fx"),
    "fy": ("force", "fy"),
    "fz": ("force", "fz"),
    "draft": ("force", "draft, draught, draft force, draught force, horizontal force"),
    "lift": ("force", "lift", "vertical force, upward force"),
    "force": ("force", "force", "load, resistance"),  # in a direction that the name leaves open
    "run": ("number", "run, trial, test"),
    "width": ("length", "width, blade width"),
    "speed": ("speed", "speed, velocity"),
}
PLACES: tuple[Role, ...] = ("x", "y", "z", "depth")
FORCES: tuple[Role, ...] = ("fx", "fy", "fz", "draft", "lift", "force")
SPARE = {"z": ("depth",), "force": ("draft", "fx")}  # not sought if one of these is there
Columns = dict[str, Floats]


class Rig(Model):
    """What a fit is told about the tool, the soil's bin, and the files."""

    surface: Number | None = None  # m, the soil's z
    width: Size | None = None
    height: Size | None = None
    thickness: Size | None = None
    diameter: Annotated[Number, Field(ge=1e-4, le=2)] | None = None  # m, of a rod
    bin: tuple[Length, Length, Length] | None = None  # centred on x = y = 0
    penetration: bool | None = None  # whether a table of depth and force is a push straight down
    units: dict[str, str] = Field(default_factory=dict)
    part: str | None = None
    columns: dict[Role, str] = Field(default_factory=dict)  # an empty name leaves the role out
    path: Path | None = None  # waypoints, for forces that have no positions
    rate: Positive | None = None  # Hz, of the forces' rows
    tare: Path | None = None  # forces with the tool clear of the soil
    rest: Positive | None = None  # s at the start, in which it is clear


def read_logs(file: Path, rig: Rig) -> Iterator["Log"]:
    route, units = None, dict(rig.units)
    if rig.path:
        route = read_table(rig.path)
        for name in filter(route.find, rig.units):
            route.override(name, units.pop(name))
    tables = read_tables(file, units=units, part=rig.part, need_header=not rig.columns)
    if len(tables) > 1 and tables[0].concurrent:  # topics or groups, which are not runs
        names = [rig.columns.get(role, role).removeprefix("-") for role in FORCES]
        forced = [table for table in tables if any(map(table.find, names))] or tables
        if len(forced) > 1:
            listing = ", ".join(repr(table.part) for table in forced[:20])
            raise InputError(f"{file} holds {listing}. Choose one with ", Parameter("part"), ".")
        tables = forced
    for table in tables:
        yield Log(table, route, rig)


class Log:
    """One table. Its `columns` have a depth, and never a z."""

    def __init__(self, table: Table, route: Table | None, rig: Rig) -> None:
        self.table, self.rig = table, rig
        if not len(table):
            raise InputError(f"{table.where} has no rows. Give a row for each run.")
        self.columns = self._read(table, *(role for role in ROLES if role not in PLACES))
        if not self.columns.keys() & {*FORCES} - {"fy"}:
            raise self._missing(table, "draft", "'force', 'fx' or 'fz'")
        self._time(needed=bool(route or rig.rate or rig.rest or rig.columns.get("t")))
        self._tare()
        if table.find("force_scale"):  # as `render --device` wrote them
            for role in self.columns.keys() & FORCES:
                self.columns[role] /= table.column("force_scale", quantity="number").clip(1e-12)
        if route:
            self._follow(route)
        else:
            self.columns |= self._places(table)
        self._check_up()
        self._check_zero()
        if "width" in self.columns and rig.width:
            raise InputError(
                f"{table.where} has a column of widths. Leave ", Parameter("width"), " out."
            )
        self.width = rig.width or table.setting("width", "length")

    def _read(self, table: Table, *roles: Role) -> Columns:
        found: Columns = {}
        for role in roles:
            if found.keys() & SPARE.get(role, ()) and role not in self.rig.columns:
                continue
            if name := self._name(table, role):
                values = table.column(name, quantity=ROLES[role][0])
                found[role] = -values if self.rig.columns.get(role, "").startswith("-") else values
        return found

    def _name(self, table: Table, role: Role) -> str | None:
        chosen = {
            key: name.removeprefix("-")
            for key, name in self.rig.columns.items()
            if not self.rig.path or (key in PLACES) == (role in PLACES)  # in the same file
        }
        if role in chosen:
            return chosen[role]
        usual = next(filter(None, (table.find(*g.split(", ")) for g in ROLES[role][1:])), None)
        return None if usual in {table.find(name) for name in chosen.values() if name} else usual

    def _missing(self, table: Table, role: Role, others: str, *more: str | Parameter) -> InputError:
        names = ", ".join(map(repr, table.names[:20])) or "no header"
        return InputError(
            f"{table.where}: no column {role!r}, nor {others}. It has {names}. Name one with ",
            Parameter("column", f"{role}=NAME"),
            *more,
            ".",
        )

    def _time(self, needed: bool) -> None:
        table, name = self.table, self.rig.columns.get("t")
        if name:
            table.unit(name)  # which refuses a name that is not there
        if needed or (name is None and table.has_time("t", "time")):
            time = table.time(*([name] if name else ["t", "time"]), rate=self.rig.rate)
            if needed or len(time) < 2 or np.median(np.abs(np.diff(time))) < SLOWEST:
                self.columns["t"] = time
            else:
                table.notes.append("the times are too far apart for a series, and were not used")

    def _tare(self) -> None:
        rig, columns = self.rig, self.columns
        roles = [role for role in FORCES if role in columns]
        if rig.tare and rig.rest:
            raise InputError("Give ", Parameter("tare"), " or ", Parameter("rest"), ", not both.")
        if rig.tare:
            table = read_table(rig.tare, need_header=not rig.columns)
            for name in filter(table.find, rig.units):
                table.override(name, rig.units[name])
            clear = self._read(table, *roles)
            for role in (role for role in roles if role not in clear):
                raise self._missing(table, role, "another name for it")
        elif rig.rest:
            if (rows := columns["t"] <= columns["t"][0] + rig.rest).all():
                raise InputError(Parameter("rest"), f" covers all of {self.table.where}.")
            clear = {role: columns[role][rows] for role in roles}
        else:
            return
        for role in roles:
            columns[role] -= clear[role].mean()
            self.table.notes.append(f"{role}: less a tare of {clear[role].mean():.4g} N")

    def _check_up(self) -> None:
        """A blade that cuts straight is not pushed sideways, nor is one that sinks straight."""
        columns, inside = self.columns, self.columns["depth"] > 0
        if not {"x", "y", "fx", "fy", "fz"} <= columns.keys() or "fz" in self.rig.columns:
            return
        if inside.sum() < FEWEST_CLEAR:
            return
        far = {name: np.ptp(columns[name][inside]) for name in ("x", "y", "depth")}
        size = {axis: abs(columns[f"f{axis}"][inside].mean()) for axis in "xyz"}
        sinks = far["depth"] > 3 * max(far["x"], far["y"])
        for axis, other in ("xy", "yx"):
            along, across = ("z", other) if sinks else (other, "z")
            straight = sinks or far[other] > 2 * far[axis]
            if straight and size[axis] > max(3 * size[across], size[along] / 6):
                raise InputError(
                    f"{self.table.where}: f{axis} acts across the tool's travel, as if {axis} were "
                    "up, and z must be. Exchange them with ",
                    *(Parameter("column", f"z={axis}"), ", ", Parameter("column", f"{axis}=z")),
                    f" and likewise f{axis} and fz. If z is up, say so with ",
                    Parameter("column", "fz=fz"),
                    ".",
                )

    def _check_zero(self) -> None:
        """Before the tool first enters the soil, a steady force is the sensor's own."""
        inside = self.columns["depth"] > 0
        if self.rig.tare or self.rig.rest or (entry := int(inside.argmax())) < FEWEST_CLEAR:
            return
        forces = {role: self.columns[role] for role in FORCES if role in self.columns}
        usual = np.linalg.norm([force[inside] for force in forces.values()], axis=0).mean()
        for role, force in forces.items():
            offset = np.median(force[:entry])
            early, late = (np.median(half) for half in np.array_split(force[:entry], 2))
            if abs(offset) > UNTARED * usual and abs(late - early) < abs(offset) / 4:
                raise InputError(
                    f"{self.table.where}: {role} is {offset:.3g} N before the tool meets the soil, "
                    "so the sensor was not zeroed. Give the time for which it is clear with ",
                    Parameter("rest", "SECONDS"),
                    ", or a log made in the air with ",
                    Parameter("tare", "FILE"),
                    ".",
                )

    def _follow(self, route: Table) -> None:
        """Give each row its place on a path, whose waypoints are joined by straight lines."""
        if not route.has_time("t", "time"):
            raise InputError(f"{route.where} has no column 't'. Give each waypoint its time.")
        places, passed, time = self._places(route), route.time("t", "time"), self.columns["t"]
        if (wrong := np.flatnonzero(np.diff(passed) <= 0)).size:
            place = route.place(int(wrong[0]) + 1)
            raise InputError(f"{route.where}, {place}: t does not increase. Sort the rows by t.")
        covered = (passed[0] <= time) & (time <= passed[-1])
        if covered.sum() < 2:
            raise InputError(
                f"{route.where} runs from {passed[0]:g} to {passed[-1]:g} s, and "
                f"{self.table.where} from {time[0]:g} to {time[-1]:g} s. Put them on one clock."
            )
        self.table.notes += [f"path: {note}" for note in route.notes]
        if not covered.all():
            self.table.notes.append(f"{(~covered).sum():,} rows outside the path's times left out")
        self.columns |= {name: np.interp(time, passed, axis) for name, axis in places.items()}
        self.columns = {name: values[covered] for name, values in self.columns.items()}

    def _places(self, table: Table) -> Columns:
        rig, places = self.rig, self._read(table, "x", "y", "depth", "z")
        name: Role = "z" if "z" in places else "depth"
        if name == "z":
            if rig.surface is None:
                raise InputError(
                    f"{table.where} has z and no depth. Give the soil's z with ",
                    Parameter("surface", "METRES"),
                    ".",
                )
            depth = rig.surface - places.pop("z")
        elif "depth" not in places:
            option = ", or give the tool's waypoints with ", Parameter("path", "FILE")
            raise self._missing(table, "depth", "'z'", *option * (table is self.table))
        elif rig.surface:
            raise InputError(
                Parameter("surface"),
                " applies only to a table with z, not depth.",
                where=table.where,
            )
        else:
            depth = -places["depth"] if places["depth"].max() <= 0 else places["depth"]
        column = self._name(table, name) or name
        deepest = max(DEEPEST, 2 * (rig.width or rig.diameter or 0.0))
        if depth.max() > deepest and not table.unit(column):
            raise InputError(
                f"{table.where}, {table.place(int(depth.argmax()))}: the cut is ",
                Amount(depth.max(), "m"),
                " deep as read. Give the unit with ",
                Parameter("unit", f"{column}=UNIT"),
                ".",
            )
        return {**places, "depth": depth}
