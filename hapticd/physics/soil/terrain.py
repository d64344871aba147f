"""A terrain: a grid of heights, with loose soil lying on layers of firm soil.

Nothing here has a length of its own, so a tray and a building site behave alike. Soil only ever
moves from one place to another, so its mass is conserved to rounding. Loose soil has one density,
whichever layer it came from.
"""

import math

from hapticd.native import Span, Struct, Vec, fence, kernel
from hapticd.physics.soil.earth import Earth

UNQUEUED = -1
FRONT = 2.0  # the depth of loose soil that is compacted, for each unit that a tool sinks


class SoilCell(Struct):
    height: float  # m above the floor
    firm: float  # the height of the soil that was never moved, or has been compacted
    next: int  # in the ring of cells that may have to slide
    epoch: int  # in which it last changed


class SoilGrid(Struct):
    """The cells and their soil's properties. Points are measured from the floor's corner."""

    cells: Span[SoilCell]  # row by row; then one more, whose `next` is the last in the ring
    before: Span[SoilCell]  # each cell as it was when its epoch began, for another thread to copy
    original: Span[float]  # each cell's first height, which the layers follow
    strata: Span[Earth]  # from the top down
    epoch: int
    columns: int
    rows: int
    pitch: Vec  # m between cells; z is the diagonal
    tan_repose: float  # of loose soil
    walled: bool  # otherwise there is air beyond its edges


@kernel
def index_at(terrain: SoilGrid, point: Vec) -> int:
    """The cell nearest to a point."""
    column = min(max(math.floor(point.x / terrain.pitch.x), 0), terrain.columns - 1)
    row = min(max(math.floor(point.y / terrain.pitch.y), 0), terrain.rows - 1)
    return row * terrain.columns + column


@kernel
def centre_of(terrain: SoilGrid, column: int, row: int) -> Vec:
    return Vec((column + 0.5) * terrain.pitch.x, (row + 0.5) * terrain.pitch.y, 0.0)


@kernel
def between(low: float, high: float, pitch: float, count: int) -> range:
    """The columns, or rows, whose centres lie between two coordinates."""
    return range(max(math.ceil(low / pitch - 0.5), 0), min(math.floor(high / pitch + 0.5), count))


@kernel
def middle_of(terrain: SoilGrid) -> Vec:
    return Vec(terrain.columns * terrain.pitch.x, terrain.rows * terrain.pitch.y, 0.0) * 0.5


@kernel
def ground_at(terrain: SoilGrid, point: Vec) -> tuple[float, float]:
    """The heights of the surface and of the firm soil, between the four nearest cells."""
    x, y = point.x / terrain.pitch.x - 0.5, point.y / terrain.pitch.y - 0.5
    column, row = math.floor(x), math.floor(y)
    height = firm = 0.0
    for up in range(2):
        first = min(max(row + up, 0), terrain.rows - 1) * terrain.columns
        for right in range(2):
            cell = terrain.cells[first + min(max(column + right, 0), terrain.columns - 1)]
            weight = (1.0 - abs(x - column - right)) * (1.0 - abs(y - row - up))
            height, firm = height + weight * cell.height, firm + weight * cell.firm
    return height, firm


@kernel
def soil_above(terrain: SoilGrid, point: Vec) -> tuple[float, float]:
    """How far the surface and the firm soil are above a point. Either may be negative."""
    within = 0.0 <= point.x < terrain.columns * terrain.pitch.x
    if not (terrain.walled or (within and 0.0 <= point.y < terrain.rows * terrain.pitch.y)):
        return -abs(point.z), -abs(point.z)
    height, firm = ground_at(terrain, point)
    return height - point.z, firm - point.z


@kernel
def cut_down(terrain: SoilGrid, column: int, row: int, level: float, pressing: float) -> float:
    """Take a cell's soil from above `level`. Returns its volume, loose.

    `pressing` is the share of the cut that a tool makes by sinking, which compacts loose soil.
    """
    index, level = row * terrain.columns + column, max(level, 0.0)
    if terrain.cells[index].height <= level:
        return 0.0
    cell = changing(terrain, index)
    if pressing > 0.0 and cell.firm < level:
        _compact(terrain, index, min(FRONT * pressing * (cell.height - level), level - cell.firm))
    loosen(terrain, index, level)
    taken = max(cell.height - level, 0.0)
    cell.height -= taken
    wake_around(terrain, column, row, cell.height)
    return taken * terrain.pitch.x * terrain.pitch.y


@kernel
def loosen(terrain: SoilGrid, index: int, level: float) -> None:
    """Break up the firm soil above `level`, which swells."""
    cell = terrain.cells[index]
    for layer in range(terrain.strata.size):
        earth = terrain.strata[layer]
        floor = max(level, terrain.original[index] - earth.bottom)
        if cell.firm > floor:
            cell.height += (cell.firm - floor) * (earth.bulking - 1.0)
            cell.firm = floor


@kernel
def _compact(terrain: SoilGrid, index: int, loose: float) -> None:
    """Make some loose soil as firm as the layer that was first at its height."""
    cell, ceiling = terrain.cells[index], math.inf
    for layer in range(terrain.strata.size):
        earth = terrain.strata[layer]
        floor = terrain.original[index] - earth.bottom
        if cell.firm >= floor:
            firm = min(cell.firm + loose / max(earth.bulking, 1.0), ceiling)
            cell.height -= (firm - cell.firm) * (earth.bulking - 1.0)
            cell.firm = firm
            return
        ceiling = floor


@kernel
def pour(terrain: SoilGrid, point: Vec, volume: float) -> None:
    """Share loose soil among the four cells round a point."""
    x, y = point.x / terrain.pitch.x - 0.5, point.y / terrain.pitch.y - 0.5
    column, row = math.floor(x), math.floor(y)
    rise = volume / (terrain.pitch.x * terrain.pitch.y)
    for j in range(row, row + 2):
        for i in range(column, column + 2):
            raise_cell(terrain, i, j, rise * (1.0 - abs(x - i)) * (1.0 - abs(y - j)))


@kernel
def raise_cell(terrain: SoilGrid, column: int, row: int, rise: float) -> None:
    """Add loose soil to a cell. One that is off the grid is reflected at its edge."""
    index = _folded(row, terrain.rows) * terrain.columns + _folded(column, terrain.columns)
    changing(terrain, index).height += rise
    wake(terrain, index)


@kernel
def _folded(index: int, count: int) -> int:
    if 0 <= index < count:
        return index
    index %= 2 * count
    return min(index, 2 * count - 1 - index)


@kernel
def changing(terrain: SoilGrid, index: int) -> SoilCell:
    """Return a cell for writing, having saved its old value for any snapshot."""
    cell = terrain.cells[index]
    if cell.epoch != terrain.epoch:
        terrain.before[index] = cell
        fence()
        cell.epoch = terrain.epoch
        fence()
    return cell


@kernel
def wake_around(terrain: SoilGrid, column: int, row: int, height: float) -> None:
    """Queue the neighbours that may now slide into a cell that was lowered to `height`."""
    above = height + terrain.tan_repose * min(terrain.pitch.x, terrain.pitch.y)
    for j in range(max(row - 1, 0), min(row + 2, terrain.rows)):
        for i in range(max(column - 1, 0), min(column + 2, terrain.columns)):
            cell = terrain.cells[j * terrain.columns + i]
            if cell.next == UNQUEUED and cell.height > above:  # most are queued already
                wake(terrain, j * terrain.columns + i)


@kernel
def wake(terrain: SoilGrid, index: int) -> None:
    """Queue a cell that may have to slide."""
    if terrain.cells[index].next != UNQUEUED:
        return
    ring, cell = changing(terrain, terrain.cells.size - 1), changing(terrain, index)
    if ring.next == UNQUEUED:
        cell.next = index
    else:
        last = changing(terrain, ring.next)
        cell.next, last.next = last.next, index
    ring.next = index


@kernel
def take_first(terrain: SoilGrid) -> None:
    """Unqueue the cell that has waited longest. There must be one."""
    ring = changing(terrain, terrain.cells.size - 1)
    last = changing(terrain, ring.next)
    index = last.next
    first = changing(terrain, index)
    last.next, first.next = first.next, UNQUEUED
    if index == ring.next:
        ring.next = UNQUEUED
