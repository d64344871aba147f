"""What the machine is doing, as words and bars."""

from typing import NamedTuple

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QWidget

from hapticd.excavator.linkage import JOINTS
from hapticd_gui.excavator.world import World
from hapticd_gui.theme import BLUE, GREEN, ORANGE, TINTS

DRIVES = (*JOINTS, "left track", "right track")
MODES = {
    "": "none",
    "I": "I, separation",
    "II": "II, penetration",
    "III": "III, both",
    "IV": "IV, deep penetration",
    "V": "V, both and deep",
    "O/N/A": "O/N/A, wrong side",
    "N/A": "N/A",
}
ALARM = TINTS["danger"]


class Reading(NamedTuple):
    name: str
    text: str
    share: float | None = None  # of its bar, or None for no bar
    colour: str | None = None
    signed: bool = False  # the bar starts from its middle


def readings(world: World) -> list[list[Reading]]:
    """In groups. A force's bar ends at the bucket's digging force."""
    state, contact, specs = world.state, world.state.contact, world.excavator.specs
    strength, size = specs["bucket_force"], world.machine.bucket.length
    levers = specs["max_reach"] / 8, specs["max_reach"] / 2, world.machine.stick.length + size, size

    def force(name: str, newtons: float, colour: str = BLUE) -> Reading:
        return Reading(name, f"{newtons / 1e3:.1f} kN", newtons / strength, colour)

    stalled = ", ".join(name for name, stuck in zip(DRIVES, state.stalled, strict=True) if stuck)
    joints = zip(JOINTS, state.loads, levers, state.stalled, strict=False)
    x, y, z = state.tip
    if trench := world.trench:
        gap = z - float(trench.grade_at(x, y))
        tone = GREEN if abs(gap) <= trench.tolerance else BLUE if gap > 0 else ALARM
        height = Reading("Tip over grade", f"{round(1e3 * gap):+d} mm", gap / size, tone, True)
    else:
        gap = z - world.ground_under(x, y)[2]
        height = Reading("Tip over ground", f"{round(1e3 * gap):+d} mm", gap / size, BLUE, True)
    return [
        [
            Reading("Route", state.route, colour=ALARM if state.route == "stalled" else None),
            Reading("Mode", MODES[contact.mode], colour=ALARM if contact.mode == "O/N/A" else None),
            Reading("Stalled", stalled or "nothing", colour=ALARM if stalled else None),
        ],
        [Reading("Fill", f"{100 * contact.fill:.0f} %", contact.fill, GREEN), height],
        [
            force("Force on the bucket", sum(each**2 for each in contact.force) ** 0.5, ORANGE),
            force("Separation", contact.separation),
            force("Penetration", contact.penetration),
            force("Secondary", contact.secondary),
            force("On its outside", contact.pressing),
        ],
        [
            Reading(
                f"{name.capitalize()} load",
                f"{round(torque / 1e3, 1) + 0:.1f} kN m",
                torque / (strength * lever),
                ALARM if stuck else BLUE,
                signed=True,
            )
            for name, torque, lever, stuck in joints
        ],
        [
            Reading("Time", "{}:{:02}".format(*divmod(int(state.time), 60))),
            Reading("Stalls", str(state.stalls)),
            Reading("Wrong actions", str(state.wrong_actions)),
        ],
    ]


class Gauges(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.groups: list[list[Reading]] = []
        self.setAccessibleName("Gauges")

    def minimumSizeHint(self) -> QSize:
        return QSize(self.fontMetrics().averageCharWidth() * 32, 0)

    def show_world(self, world: World) -> None:
        if (groups := readings(world)) != self.groups:
            self.groups = groups
            lines = (f"{each.name}: {each.text}" for group in groups for each in group)
            self.setAccessibleDescription("\n".join(lines))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        ink = self.palette().color(QPalette.ColorRole.WindowText)
        faint = self.palette().color(QPalette.ColorRole.PlaceholderText)
        metrics, top, width = self.fontMetrics(), 4, self.width()
        room = min(max(self.height() - 17 * metrics.height() - 70, 0) // 20, 8)  # between lines
        with QPainter(self) as painter:
            for group in self.groups:
                for name, text, share, colour, signed in group:
                    line = QRect(0, top, width, metrics.height())
                    painter.setPen(faint)
                    painter.drawText(line, Qt.AlignmentFlag.AlignLeft, name)
                    painter.setPen(QColor(colour) if colour and share is None else ink)
                    left = width - metrics.horizontalAdvance(f"{name}  ")
                    shown = metrics.elidedText(text, Qt.TextElideMode.ElideRight, left)
                    painter.drawText(line, Qt.AlignmentFlag.AlignRight, shown)
                    top += line.height()
                    if share is not None and colour:
                        start = width // 2 * signed
                        length = round((width - start) * min(max(share, -1), 1))
                        painter.fillRect(0, top, width, 5, QColor(138, 143, 152, 60))
                        painter.fillRect(QRect(start, top, length, 5).normalized(), QColor(colour))
                        top += 5
                    top += room
                top += 3 + room
