"""The ground of Mars: measured heights, with generated detail down to the scale of a wheel."""

from hapticd.mars.land import Land
from hapticd.mars.landscape import Landscape

__all__ = ["Land", "Landscape"]
