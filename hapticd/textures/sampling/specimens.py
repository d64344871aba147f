"""Lays a specimen under a simulated probe."""

import math
from typing import TYPE_CHECKING

from hapticd.scene.feel import HAND as HAND
from hapticd.scene.measurement import Placing

if TYPE_CHECKING:
    from hapticd.driver.interface import HeightGrid, Sheet

USUAL_TILT = (0.115, 0.0)  # degrees: a sheet is never laid quite level
OF_A_MAP = ("pitch", "height_scale")
SIMULATED = ("tilt_deg", "offset", "specimen_friction", *OF_A_MAP)


def laid(surface: "str | HeightGrid | None", placing: Placing) -> "Sheet | None":
    from hapticd.driver.interface import Sheet  # compiled, which a client does without

    if surface is None:
        return None
    x, y = (math.tan(math.radians(each)) for each in placing.tilt_deg or USUAL_TILT)
    height = placing.base_height + (placing.offset or 0.0)
    return Sheet(
        surface, height, (x, y), placing.tip_radius, placing.seed, placing.specimen_friction
    )
