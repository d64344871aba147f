"""Soil that falls and slides, until no slope is steeper than it can stand."""

import math

from hapticd.native import Struct, Vec, dot, kernel, subroutine
from hapticd.physics.soil.footprint import Footprint, near, underside
from hapticd.physics.soil.terrain import (
    UNQUEUED,
    SoilGrid,
    centre_of,
    changing,
    index_at,
    loosen,
    take_first,
    wake,
    wake_around,
)

OVERSHOOT = 0.85  # of a slope's excess that one move takes; a half would just level it
SLICE = 1.0  # cells, the most that one move takes, so that a cliff falls without raising a pillar
TOLERANCE = 0.02  # of the slope of repose
SLENDER = 3.0  # cells, the most that a wall one cell thick stands above the ground on both sides
LONGEST_FACE, LONGEST_ROLL = 64, 4096  # cells
_NEIGHBOURS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))


class Shoring(Struct):
    """Where a tool keeps soil from sliding: into itself, and in a half disc under its heap."""

    tool: Footprint
    origin: Vec
    heading: Vec
    radius: float


@subroutine
def settle(terrain: SoilGrid, hold: Shoring, visits: float) -> None:
    """Let slopes slide towards what they can stand, looking at about `visits` cells."""
    per_column = 1.0 / terrain.columns
    while visits > 0.0:
        last = terrain.cells[terrain.cells.size - 1].next
        if last == UNQUEUED:
            return
        index = terrain.cells[last].next
        row = int((index + 0.5) * per_column)  # far quicker than a division
        column = index - row * terrain.columns
        held = _held(hold, centre_of(terrain, column, row))
        if held and not _sticks_up(terrain, column, row):
            changing(terrain, terrain.cells.size - 1).next = index  # the ring turns by one
            visits -= 0.25
        else:
            take_first(terrain)
            _slide(terrain, hold, column, row, held)
            visits -= 1.0


@kernel
def _sticks_up(terrain: SoilGrid, column: int, row: int) -> bool:
    """Whether a cell is in a ridge that is too sharp even for a heap to hold."""
    level = _height(terrain, column, row) - (2.0 * terrain.tan_repose + 1.0) * terrain.pitch.x
    along = max(_height(terrain, column - 2, row), _height(terrain, column + 2, row))
    aside = max(_height(terrain, column, row - 2), _height(terrain, column, row + 2))
    return min(along, aside) < level


@kernel
def _slide(terrain: SoilGrid, hold: Shoring, column: int, row: int, held: bool) -> None:
    """Move soil from a cell down the steepest slope that the tool leaves open."""
    index, step = row * terrain.columns + column, terrain.tan_repose * terrain.pitch.x
    height, centre = terrain.cells[index].height, centre_of(terrain, column, row)
    barred = 0
    while True:
        excess, way = _steepest(terrain, column, row, barred)
        if not excess > TOLERANCE * step:
            return
        (right, up), space = _NEIGHBOURS[way], math.inf
        if near(hold.tool, centre, hold.radius + 2.0 * terrain.pitch.x):
            space = _room(terrain, hold, column + right, row + up, held)
        if space > TOLERANCE * step:
            break
        barred |= 1 << way
        wake(terrain, index)  # for when the tool has gone

    cell = changing(terrain, index)
    if cell.firm > height - excess:
        _fail(terrain, column, row, way, height - excess)
    # Overshooting speeds a long slope up, but would turn a cliff into a ridge.
    moved = min(OVERSHOOT * excess, 0.5 * (excess + step), SLICE * terrain.pitch.x)
    moved = min(moved, cell.height - cell.firm, space)
    if moved > 0.0:
        lower = index + up * terrain.columns + right
        cell.height = max(cell.height - moved, cell.firm)
        changing(terrain, lower).height += moved
        wake(terrain, lower)
        wake(terrain, index)
        wake_around(terrain, column, row, cell.height)
    elif height + _step(terrain, right, up) < _height(terrain, column - right, row - up) < math.inf:
        wake(terrain, index - up * terrain.columns - right)  # the face is taller from up there


@kernel
def _fail(terrain: SoilGrid, column: int, row: int, way: int, stable: float) -> None:
    """Loosen a cell above `stable`, in each layer that cannot hold the face below it.

    The face may go down in several steps. What counts is its height above the slope of repose.
    """
    index, (right, up) = row * terrain.columns + column, _NEIGHBOURS[way]
    cell, toe = terrain.cells[index], stable
    if terrain.strata.size == 1 and terrain.strata[0].bank == 0.0:
        loosen(terrain, index, stable)
        return
    for beyond in range(1, LONGEST_FACE):
        i, j = column + beyond * right, row + beyond * up
        fall = _height(terrain, i, j) - _height(terrain, i + right, j + up)
        if not fall > _step(terrain, right, up):
            break
        toe -= fall - _step(terrain, right, up)
    behind = _height(terrain, column - right, row - up)
    slender = cell.height - max(behind, stable) > SLENDER * terrain.pitch.x
    for layer in range(terrain.strata.size):
        earth = terrain.strata[layer]
        floor = terrain.original[index] - earth.bottom
        if slender or cell.firm - max(toe, floor) > earth.bank:
            loosen(terrain, index, max(stable, floor))
        if floor <= toe:
            return


@subroutine
def roll(terrain: SoilGrid, point: Vec, volume: float) -> None:
    """Let a handful of loose soil run downhill from a point. Each cell keeps what it can hold."""
    row, column = divmod(index_at(terrain, point), terrain.columns)
    left = volume / (terrain.pitch.x * terrain.pitch.y)
    for passed in range(LONGEST_ROLL):
        most, way = math.inf, 0
        for turn in range(8):  # a tie goes a new way each time, so level ground has no grain
            right, up = _NEIGHBOURS[(turn + passed + column) % 8]
            allowed = _height(terrain, column + right, row + up) + _step(terrain, right, up)
            if allowed < most:
                most, way = allowed, (turn + passed + column) % 8
        index = row * terrain.columns + column
        kept = min(most - terrain.cells[index].height, left)
        if kept > 0.0:
            changing(terrain, index).height += kept
            left = left - kept
            if left <= 0.0:
                return
        column, row = column + _NEIGHBOURS[way][0], row + _NEIGHBOURS[way][1]
    changing(terrain, row * terrain.columns + column).height += left
    wake(terrain, row * terrain.columns + column)


@kernel
def _height(terrain: SoilGrid, column: int, row: int) -> float:
    """A cell's height. Nothing slides off the grid, so beyond it is infinity."""
    if 0 <= column < terrain.columns and 0 <= row < terrain.rows:
        return terrain.cells[row * terrain.columns + column].height
    return math.inf


@kernel
def _step(terrain: SoilGrid, right: int, up: int) -> float:
    """How far loose soil can stand above a neighbour."""
    pitch = terrain.pitch
    return terrain.tan_repose * (pitch.z if right and up else pitch.x if right else pitch.y)


@kernel
def _steepest(terrain: SoilGrid, column: int, row: int, barred: int) -> tuple[float, int]:
    """The most by which a cell is too high for a neighbour, and which. `barred` has a bit each.

    It has no branch that depends on the heights, since those cannot be foreseen.
    """
    height, excess, way = _height(terrain, column, row), 0.0, 0
    for neighbour in range(8):
        right, up = _NEIGHBOURS[neighbour]
        over = height - _height(terrain, column + right, row + up) - _step(terrain, right, up)
        steeper = (over > excess) & (barred >> neighbour & 1 == 0)
        excess, way = over if steeper else excess, way + (neighbour - way) * steeper
    return excess, way


@kernel
def _room(terrain: SoilGrid, hold: Shoring, column: int, row: int, from_held: bool) -> float:
    """The depth of soil that the tool lets into a cell."""
    centre = centre_of(terrain, column, row)
    if _held(hold, centre) and not from_held:
        return 0.0
    return underside(hold.tool, centre)[0] - _height(terrain, column, row)


@kernel
def _held(hold: Shoring, point: Vec) -> bool:
    offset = point - hold.origin
    return dot(offset, hold.heading) >= 0.0 and dot(offset, offset) < hold.radius * hold.radius
