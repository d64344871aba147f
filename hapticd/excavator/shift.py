"""A stretch of scripted digging, and its figures."""

import time
from pathlib import Path
from typing import Any

import numpy as np

from hapticd.excavator.autopilot import Autopilot
from hapticd.excavator.linkage import JOINTS
from hapticd.excavator.moves import PERIOD
from hapticd.excavator.simulator import Excavator, State
from hapticd.files import writing
from hapticd.progress import Progress, silent
from hapticd.tables import write_table


def work(
    excavator: Excavator, cycles: int, log: list[State] | None = None, progress: Progress = silent
) -> dict[str, Any]:
    """`log` is given the state at each of the operator's looks."""
    autopilot, before, walls = Autopilot(excavator), excavator.worksite.relief().mass, []
    excavator.step([0, 0, 0, 0], 0.0)  # which compiles
    for cycle in range(cycles):
        progress("Digging", cycle / cycles)
        started = time.perf_counter()
        for valves in autopilot.cycle():
            excavator.step(valves, PERIOD)
            if log is not None:
                log.append(excavator.state())
        walls.append(time.perf_counter() - started)
    state = excavator.state()
    return {
        "simulated": True,
        "cycles": cycles,
        "dug_volume": excavator.worksite.dug_volume(),
        "mass_error": abs(excavator.worksite.relief().mass / before - 1),
        "peak_force": state.peak_force,
        "stalls": state.stalls,
        "wrong_actions": state.wrong_actions,
        "simulated_seconds": state.time,
        "wall_seconds": sum(walls),
        "cycle_wall_seconds": walls,
    }


def save(log: list[State], path: Path, overwrite: bool) -> None:
    """The force is on the bucket, in the site's axes. The joints' loads are in N m."""
    names = ["t", "x", "y", "z", "fx", "fy", "fz", *JOINTS, "fill"]
    rows = np.array([(s.time, *s.tip, *s.contact.force, *s.loads, s.contact.fill) for s in log])
    columns = dict(zip(names, rows.T, strict=True))
    with writing(path, overwrite) as temporary, temporary.open("w", newline="") as stream:
        write_table(stream, {**columns, "simulated": np.ones(len(rows), bool)})
