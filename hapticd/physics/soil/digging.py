"""What any tool does to the terrain as it moves, whichever way it goes.

It clears the soil from its own room. What it sinks into heaves up round it, and what it runs into
goes ahead of it as a heap. The work is done in strides of a part of a cell, so a cut does not
depend on the speed or the rate.
"""

import math

from hapticd.native import Struct, Vec, dot, kernel, limited, norm, subroutine, zero
from hapticd.physics.soil.burden import Burden, add_heap, read_ahead
from hapticd.physics.soil.footprint import Footprint, middle_of, reach_of, underside
from hapticd.physics.soil.geometry import across, flat, unit
from hapticd.physics.soil.heap import Heap, drop, fill, push, resize
from hapticd.physics.soil.resistance import plowing
from hapticd.physics.soil.sliding import Shoring, settle
from hapticd.physics.soil.terrain import (
    SoilCell,
    SoilGrid,
    between,
    centre_of,
    cut_down,
    index_at,
    raise_cell,
    soil_above,
)

HOLDING, RESTING = 0.25, 1.0  # s at rest, after which soil slides under the heap; and it is left
LOOK = 1.5  # cells ahead of a tool at which the ground is read; nearer, it has been cut
FURROW = 4  # lines behind a tool that take the soil that flows round it
SHARP = 0.7  # the cosine of a turn that loses the heap
HANDFUL, MOST_HANDFULS = 0.25, 16384  # of heave: in cubes of a cell's size, and in a stride
_SPREAD = (0.7548776662466927, 0.5698402909980532)  # its multiples cover a square evenly


class Digging(Struct):
    hold: Shoring  # with the tool, as of its last stride
    trail: Vec  # its recent travel, so that an encoder's steps do not swing it round
    heading: Vec
    heap: Heap
    ahead: Burden  # with that heap
    around: float  # the height of the ground round the tool, without what has heaved
    under: SoilCell  # a copy of the one under its middle
    sunk: float  # the share of the last stride's soil that the tool sank into
    cut_back: float  # the ends of that soil, as the footprint's own are measured
    cut_front: float
    still: float  # s since the last stride
    handfuls: int  # scattered so far


@kernel
def place(digging: Digging, terrain: SoilGrid) -> None:
    """Start afresh, after the tool was put somewhere without digging on the way."""
    drop(digging.heap, terrain)
    digging.trail, digging.heading, digging.still = zero(), Vec(1.0, 0.0, 0.0), RESTING


@kernel
def steer(digging: Digging, step: Vec, width: float) -> None:
    digging.trail = limited(digging.trail + flat(step), width / 32.0)
    if norm(digging.trail) > 0.0:
        digging.heading = unit(digging.trail)


@subroutine
def carve(digging: Digging, terrain: SoilGrid, step: Vec) -> tuple[float, float]:
    """Clear the tool's room. Returns the volumes that its edge and the rest of it took."""
    tool, pitch, pressing = digging.hold.tool, terrain.pitch, _sinking(step)
    middle, x, y = middle_of(tool), reach_of(tool, Vec(1, 0, 0)), reach_of(tool, Vec(0, 1, 0))
    edge = rest = sunk = 0.0
    digging.cut_back, digging.cut_front = tool.front, tool.back
    for row in between(middle.y - y, middle.y + y, pitch.y, terrain.rows):
        for column in between(middle.x - x, middle.x + x, pitch.x, terrain.columns):
            centre = centre_of(terrain, column, row)
            level, by_edge = underside(tool, centre)
            volume = cut_down(terrain, column, row, level, pressing)
            if volume > 0.0:
                edge, rest = edge + volume * by_edge, rest + volume * (not by_edge)
                sunk += min(volume, max(-step.z, 0.0) * pitch.x * pitch.y)
                along = dot(centre - tool.origin, tool.out)
                digging.cut_back = min(digging.cut_back, along)
                digging.cut_front = max(digging.cut_front, along)
    digging.sunk = max(pressing, sunk / (edge + rest)) if edge + rest > 0.0 else 0.0
    return edge, rest


@subroutine
def move_heap(digging: Digging, terrain: SoilGrid, step: Vec) -> None:
    """Take the heap along with a stride, or leave it if the tool has lifted or turned."""
    tool, heap, heading, ahead = digging.hold.tool, digging.heap, digging.heading, digging.ahead
    middle, reach, distance = flat(middle_of(tool)), reach_of(tool, heading), norm(flat(step))
    lifted = ahead.depth <= 0.0 and ahead.gap > 0.5 * heap.length * terrain.tan_repose
    if lifted or dot(heading, heap.heading) < SHARP:
        drop(heap, terrain)
    turned = heap.heading * heap.length + heading * (2.0 * distance)
    heap.width = 2.0 * reach_of(tool, across(heading))
    push(
        heap, terrain, middle + heading * reach, unit(turned) if heap.volume else heading, distance
    )


@subroutine
def displace(digging: Digging, terrain: SoilGrid, volume: float, shallow: float) -> None:
    """Put the soil that a stride took where it goes. All but its `shallow` share flows round."""
    tool, heap, heading, ahead = digging.hold.tool, digging.heap, digging.heading, digging.ahead
    middle, reach, sunk = flat(middle_of(tool)), reach_of(tool, heading), volume * digging.sunk
    if sunk > 0.0:
        _heave(digging, terrain, sunk)
    span, deep = across(heading) * heap.width, (volume - sunk) * (1.0 - shallow)
    total = heap.volume + volume - sunk - deep
    for line in range(FURROW if deep > 0.0 else 0):
        behind = middle - heading * (reach + (1.0 + line * line) * terrain.pitch.x)
        deep = fill(terrain, behind + Vec(0.0, 0.0, digging.around), span, math.inf, deep)
    total += deep
    if ahead.gap > 0.0 and heap.volume > 0.0:  # it spreads over ground that is below the tool
        edge = heap.origin + Vec(0.0, 0.0, middle_of(tool).z)
        total = fill(terrain, edge, span, 0.5 * heap.length * terrain.tan_repose, total)
    resize(heap, total, terrain.tan_repose)
    digging.still = 0.0
    feel(digging, terrain)


@kernel
def wait(digging: Digging, terrain: SoilGrid, dt: float, visits: float) -> None:
    """Let time pass, in which up to `visits` cells may slide."""
    digging.still += dt
    if digging.still > HOLDING:
        digging.hold.radius = 0.0
    if digging.still > RESTING:
        drop(digging.heap, terrain)
    settle(terrain, digging.hold, visits)


@subroutine
def feel(digging: Digging, terrain: SoilGrid) -> None:
    """Read the ground ahead of the tool, and keep it from sliding while the tool moves."""
    hold, heading, heap = digging.hold, digging.heading, digging.heap
    middle, reach = middle_of(hold.tool), reach_of(hold.tool, heading)
    width = 2.0 * reach_of(hold.tool, across(heading))
    edge = Vec(middle.x, middle.y, max(middle.z, 0.0)) + heading * (reach + LOOK * terrain.pitch.x)
    read_ahead(terrain, edge, heading, across(heading) * width, digging.ahead)
    add_heap(digging.ahead, heap.volume, width, terrain)
    digging.around = _around(digging, terrain)
    digging.under = terrain.cells[index_at(terrain, middle)]
    hold.origin, hold.heading, hold.radius = flat(middle) - heading * reach, heading, 0.0
    if digging.ahead.depth > 0.0 and digging.still <= HOLDING:
        slide = heap.length + digging.ahead.depth / terrain.tan_repose
        hold.radius = 0.5 * width + 2.0 * reach + slide


@kernel
def _around(digging: Digging, terrain: SoilGrid) -> float:
    tool, way, total, most = digging.hold.tool, digging.hold.tool.out, 0.0, -math.inf
    middle = middle_of(tool)
    for _ in range(4):
        rim = middle + way * (reach_of(tool, way) + LOOK * terrain.pitch.x)
        near, firm = soil_above(terrain, rim)
        far = soil_above(terrain, rim + way * _ring(tool, terrain, near))[0]
        depth, way = max(firm, min(near, far)), across(way)
        total, most = total + max(depth, 0.0), max(most, depth)
    return middle.z + (0.25 * total if most > 0.0 else most)


@kernel
def _ring(tool: Footprint, terrain: SoilGrid, depth: float) -> float:
    """The breadth of the ring that heaves round a tool."""
    return max(depth, 0.5 * tool.width, 4.0 * terrain.pitch.x)


@kernel
def scattered(digging: Digging) -> tuple[float, float]:
    """The next of a series of points that cover the unit square evenly."""
    digging.handfuls += 1
    return _SPREAD[0] * digging.handfuls % 1.0, _SPREAD[1] * digging.handfuls % 1.0


@kernel
def _sinking(step: Vec) -> float:
    return 1.0 - plowing(unit(step)) if step.z < 0.0 else 0.0


@kernel
def _heave(digging: Digging, terrain: SoilGrid, volume: float) -> None:
    """Raise a ring round the tool."""
    tool, pitch = digging.hold.tool, terrain.pitch.x
    long, wide = 0.5 * (digging.cut_front - digging.cut_back), 0.5 * tool.width
    middle = tool.origin + tool.out * (digging.cut_back + long)
    radius = wide if tool.round else math.hypot(long, wide)
    broad = _ring(tool, terrain, digging.around - middle_of(tool).z)
    count = min(int(volume / (HANDFUL * pitch**3)), MOST_HANDFULS) + 1
    rise = volume / (count * pitch * terrain.pitch.y)
    for _ in range(count):
        turn, share = scattered(digging)
        cos, sin = math.cos(math.tau * turn), math.sin(math.tau * turn)
        out = 2.0 * pitch + broad * (1.0 - math.sqrt(share))
        x = max(-long, min(radius * cos, long)) + out * cos
        y = max(-wide, min(radius * sin, wide)) + out * sin
        at = middle + tool.out * x + across(tool.out) * y
        raise_cell(terrain, math.floor(at.x / pitch), math.floor(at.y / terrain.pitch.y), rise)
