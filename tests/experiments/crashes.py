"""Kills a run at 50 random moments: python -m tests.experiments.crashes DIR"""

import os
import random
import signal
import sys
import time
from pathlib import Path

from hapticd.experiments import Logbook, Run
from hapticd.experiments.logbook import has_begun
from hapticd.experiments.records import Record
from hapticd.experiments.room import Room
from tests.experiments.designs import CONSTANT, MAGNITUDE, MATCHING, QUEST, STAIRCASE, protocol

LONG = CONSTANT | {"repeats": 150}, STAIRCASE | {"trials": 150}, MATCHING | {"repeats": 20}
DESIGN = protocol(
    *LONG, QUEST | {"trials": 3}, MAGNITUDE | {"block": "b"}, practice=2, break_every=9
)


def run(study, listener=lambda event: None):
    with Logbook(
        study, DESIGN, "p1", resume=has_begun(study, "p1"), simulated_observer=True
    ) as log:
        Run(log, room=Room(listener)).run()


def crash(study, rng):
    """Prints the number of each trial that the child said it had finished."""
    heard, says = os.pipe()
    if not (child := os.fork()):

        def tell(event):
            os.write(says, b"%d\n" % event.trial.number if isinstance(event, Record) else b"\n")
            time.sleep(0.0001)

        try:
            run(study, tell)
        finally:
            os._exit(0)
    os.close(says)
    with os.fdopen(heard) as lines:
        if rng.random() < 0.8:  # otherwise as it opens the log
            lines.readline()
        time.sleep(rng.uniform(0, 0.008))
        os.kill(child, signal.SIGKILL)
        killed = os.WIFSIGNALED(os.waitpid(child, 0)[1])
        print(*lines.read().split(), flush=True)
    return killed


if __name__ == "__main__":
    run(Path(sys.argv[1], "whole"))
    rng = random.Random(0)
    assert all(crash(Path(sys.argv[1], "killed"), rng) for _ in range(50))
    run(Path(sys.argv[1], "killed"))
