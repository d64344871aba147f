"""How long a packet takes to reach the loop, from another process on this machine."""

import time
from typing import Any

import numpy as np

from hapticd.checks.service_bench import separate_service
from hapticd.client import connect
from hapticd.errors import FaultError, HapticError
from hapticd.levers.profile import LeverProfile
from hapticd.progress import Progress

SCALE = 1e9  # so large that a load is felt in proportion, and can carry its packet's number
SETTLING = 100  # packets that are not timed
STICKS = ("--device=sim-joystick:left", "--device=sim-joystick:right")


def feed_figures(rate: float, seconds: float, progress: Progress) -> dict[str, Any]:
    """Packets leave at random, 500 a second, so that they fall anywhere between two ticks."""
    random, sent, batches = np.random.default_rng(0), list[float](), []
    with separate_service(rate, *STICKS) as port, connect(port=port) as client:
        telemetry = client.telemetry()
        with client.feed(LeverProfile(joint_scales=(SCALE,) * 4)) as link:
            began = time.perf_counter()
            while (now := time.perf_counter()) - began < seconds:
                sent.append(now)
                link.send_joint_loads([-len(sent), 0, 0, 0])
                if len(sent) % 100 == 0:
                    batches.append(telemetry.read())
                    progress("Feeding", (now - began) / seconds)
                time.sleep(random.uniform(0.001, 0.003))
            time.sleep(0.1)
            status, moment = client.status(), client.stop()
        rows = np.concatenate([*batches, telemetry.read()])
    if status.fault:
        raise FaultError(status.fault.cause, status.fault.message)
    if telemetry.dropped or len(sent) <= SETTLING:
        raise HapticError("The machine is too busy to measure the feed. Try again when it is idle.")
    # A packet that a newer one overtook counts until that one's tick.
    numbers = np.round(np.arctanh(rows["feed_load"][:, 0]) * SCALE)
    first = np.searchsorted(numbers, np.arange(SETTLING, len(sent)) + 1).clip(max=len(rows) - 1)
    delays = rows["time"][first] + moment.clock - moment.time - sent[SETTLING:]
    return {
        "packets": len(delays),
        "rate": rate,
        "delay_p50": float(np.median(delays)),
        "delay_p99": float(np.quantile(delays, 0.99)),
        "delay_max": float(delays.max()),
    }
