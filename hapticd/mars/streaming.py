"""The tiles to draw about a moving viewer, made in the background within a budget of memory."""

import math
import threading
from collections import OrderedDict
from itertools import product
from typing import Self

from hapticd.errors import HapticError, InputError
from hapticd.mars.land import CELLS, COARSEST, Key, Land, Tile, check_reach

TILE_BYTES = 8 * (CELLS + 1) * (CELLS + 3)


def cover(column: int, row: int, finest: int, coarsest: int) -> list[Key]:
    """The leaves for a viewer over that tile of level 0, from the finest to the coarsest.

    On each level the viewer's tile and the eight around it are split. That leaves a ring of every
    level, so neighbours are never two levels apart.
    """
    leaves: list[Key] = []
    for level in range(finest, coarsest + 1):
        i, j = column >> level, row >> level
        block = (range((n & ~1) - 2, (n & ~1) + 4) for n in (i, j))
        leaves += [
            (level, a, b)
            for a, b in product(*block)
            if level == finest or max(abs(a - i), abs(b - j)) > 1
        ]
    return leaves


class Quadtree:
    """Ground to at least `horizon` metres each way, in tiles no finer than level `finest`."""

    def __init__(
        self, land: Land, budget_bytes: int = 32 << 20, horizon: float = 7000.0, finest: int = 0
    ) -> None:
        farthest = 2 * land.width(COARSEST)
        if not (0 < horizon <= farthest and 0 <= finest <= COARSEST):
            raise InputError(
                f"The horizon must be within {farthest:.0f} m, and the level 0 to {COARSEST}."
            )
        self.land, self.budget_bytes, self.finest = land, budget_bytes, finest
        self.coarsest = max(finest, math.ceil(math.log2(horizon / (2 * land.width()))))
        # The tiles being drawn are kept until all of the next ones are made.
        least = 2 * len(cover(0, 0, finest, self.coarsest)) * TILE_BYTES
        if budget_bytes < least:
            raise InputError(
                f"Terrain to {horizon:g} m needs a budget of {least} bytes, not {budget_bytes}. "
                "Raise the budget, or bring the horizon nearer."
            )
        self.made = 0  # tiles
        self.looks = 0
        self.late = 0  # looks from a place where the finest ground was not yet being drawn
        self._kept: OrderedDict[Key, Tile] = OrderedDict()  # the least recently wanted first
        self._drawn: dict[Key, Tile] = {}
        self._wanted = (0, 0)  # the viewer's tile of level 0
        self._served: tuple[int, int] | None = None
        self._failure: Exception | None = None
        self._closed = False
        self._changed = threading.Condition()  # never held while a tile is made
        self._thread = threading.Thread(target=self._run, name="hapticd-terrain", daemon=True)

    def __enter__(self) -> Self:
        self._draw(cover(*self._wanted, self.coarsest, self.coarsest))
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join()

    @property
    def bytes(self) -> int:
        return len(self._kept) * TILE_BYTES

    def look_from(self, x: float, y: float) -> None:
        """Never waits for a tile."""
        check_reach(x, y)
        column, row = (math.floor(place / self.land.width()) for place in (x, y))
        self.looks += 1
        self.late += (self.finest, column >> self.finest, row >> self.finest) not in self._drawn
        with self._changed:
            if self._wanted != (column, row):
                self._wanted = column, row
                self._changed.notify_all()

    def tiles(self) -> list[Tile]:
        """What to draw now. At first that is the coarsest level alone."""
        if self._failure:
            raise HapticError(f"The terrain has stopped: {self._failure}") from self._failure
        return list(self._drawn.values())

    def wait(self, seconds: float | None = None) -> bool:
        """Whether `tiles` has caught up with the last look, after waiting at most that long."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed or self._served == self._wanted, seconds)
            return self._served == self._wanted

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self._served != self._wanted)
                if self._closed:
                    return
                wanted = self._wanted
            try:
                self._draw(cover(*wanted, self.finest, self.coarsest))
            except Exception as error:
                self._failure, self._closed = error, True
            with self._changed:
                self._served = None if self._closed else wanted
                self._changed.notify_all()

    def _draw(self, keys: list[Key]) -> None:
        for key in (*self._drawn, *keys):
            if key in self._kept:
                self._kept.move_to_end(key)
        for key in keys:
            if self._closed:
                return
            if key not in self._kept:
                if self.bytes + TILE_BYTES > self.budget_bytes:
                    self._kept.popitem(last=False)
                self._kept[key] = self.land.tile(*key)
                self.made += 1
        self._drawn = {key: self._kept[key] for key in keys}
