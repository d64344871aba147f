"""What every view of a site draws, brought up to date once a frame."""

import numpy as np

from hapticd.excavator import Excavator
from hapticd.excavator.trench import Trench
from hapticd_gui.excavator import model
from hapticd_gui.stage.shapes import Floats, Piece
from hapticd_gui.stage.tiles import Tiles


class World:
    """Make it off the window's thread: a large site takes seconds."""

    def __init__(self, excavator: Excavator, trench: Trench | None = None) -> None:
        self.excavator, self.machine, worksite = excavator, excavator.machine, excavator.worksite
        self.trench = trench
        self.tiles = Tiles(worksite.relief(), worksite.original)
        self.bodies = model.bodies(self.machine)
        self.look()

    def look(self) -> None:
        self.state = self.excavator.state()
        self.poses = model.poses(self.machine, self.state)
        if patch := self.excavator.worksite.changes():
            self.tiles.change(*patch)

    def bulk(self, name: str) -> list[Piece]:
        """A body without its small pieces, which is enough for a shadow or a drawing."""
        sizes = [np.ptp(piece.points[:, ::2], axis=0).max() for piece in self.bodies[name]]
        pairs = zip(self.bodies[name], sizes, strict=True)
        return [piece for piece, size in pairs if size > 0.2 * max(sizes)]

    def ground_under(self, x: float, y: float) -> Floats:
        return np.array([x, y, float(self.excavator.worksite.heights_at(x, y))])
