"""The keyboard as two levers and two pedals."""

from PySide6.QtCore import Qt

from hapticd.levers.profile import LeverProfile

Key = Qt.Key
# Negative and positive: left x, left y, right x, right y; then turning and driving.
PAIRS = (
    *((Key.Key_A, Key.Key_D), (Key.Key_S, Key.Key_W)),
    *((Key.Key_J, Key.Key_L), (Key.Key_K, Key.Key_I)),
    *((Key.Key_Left, Key.Key_Right), (Key.Key_Down, Key.Key_Up)),
)
FINE = 0.45  # of a lever's throw, with Shift held
KEYS = {Key.Key_Shift, *(key for pair in PAIRS for key in pair)}


def controls(held: set[int]) -> tuple[list[float], list[float]]:
    """Four levers, and two tracks."""
    throw = FINE if Key.Key_Shift in held else 1.0
    *levers, turn, drive = (throw * ((b in held) - (a in held)) for a, b in PAIRS)
    return levers, [min(max(drive + side * turn, -throw), throw) for side in (1, -1)]


def legend(profile: LeverProfile) -> str:
    moves = zip(PAIRS, profile.mapping().values(), strict=False)
    levers = [f"{chr(a)} / {chr(b)} {move}" for (a, b), move in moves]
    parts = *levers, "Arrows drive", "Shift is slow"
    return "  ·  ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in parts)
