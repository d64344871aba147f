"""What the gauges say of a picture."""

import math
from typing import TYPE_CHECKING

from PySide6.QtGui import QColor

from hapticd.ar.readouts import quantity
from hapticd.service.protocol import ServiceStatus
from hapticd_gui.cockpit.gauges import ALARM, Reading
from hapticd_gui.theme import BLUE, GREY, ORANGE

if TYPE_CHECKING:
    from hapticd_gui.mechanisms.screening import Picture

PHASES = {"held": "follows the hand", "free": "released", "recorded": "precomputed"}


def of_the_picture(picture: "Picture", calibrated: bool, rate: float) -> list[list[Reading]]:
    (frame, sighting, instant, *_), notes = picture.shot, picture.notes
    hand, short = bool(sighting.hand and sighting.hand.seen), round(instant.shortfall * 1e3)
    lens = "not calibrated" if not calibrated else "generated" if frame.generated else "calibrated"
    energy = []
    for name, value, colour in notes.bars:
        ink = GREY if min(colour) == 1 else QColor.fromRgbF(*colour).darker(125).name()
        energy.append(Reading(name, quantity(value, "J"), value / notes.full_bar, ink, True))
    return [
        [
            Reading("Camera", lens, colour=None if calibrated else ORANGE),
            Reading("Frames a second", f"{rate:.0f}"),
            _marker("World marker", sighting.world_seen),
            _marker("Hand marker", hand),
        ],
        [
            Reading("Mechanism", PHASES[instant.phase]),
            Reading(
                "Out of reach", f"{short} mm" if short else "no", colour=ALARM if short else None
            ),
        ],
        energy,
    ]


def of_the_touch(status: ServiceStatus, grabbed: bool) -> list[Reading]:
    force = math.hypot(*status.force)
    text = f"{force:.2f} {status.force_unit}"
    return [
        Reading("Probe", "holding" if grabbed else "free"),
        Reading("Force", text, force / status.limits.peak_force, BLUE),
    ]


def _marker(name: str, seen: bool) -> Reading:
    return Reading(name, "seen") if seen else Reading(name, "lost", colour=ALARM)
