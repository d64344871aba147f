"""What the machine is doing."""

from hapticd.excavator.linkage import JOINTS
from hapticd_gui.cockpit.gauges import ALARM, Reading
from hapticd_gui.excavator.world import World
from hapticd_gui.theme import BLUE, GREEN, ORANGE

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
