"""A load cell whose board or indicator streams lines of text over a serial port."""

from hapticd_calibration.loadcell.alignment import Aligned
from hapticd_calibration.loadcell.cell import Cell
from hapticd_calibration.loadcell.stream import Stream, listening

__all__ = ["Aligned", "Cell", "Stream", "listening"]
