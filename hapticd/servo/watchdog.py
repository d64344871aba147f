"""A thread outside the loop that notices when the loop stops ticking."""

import threading
from collections.abc import Callable

from hapticd.timers import sharpen_timers

LOOK = 0.01  # s between looks
LOOKS = 10  # counted, not timed: a pause of the whole machine is then only one look


class Watchdog(threading.Thread):
    def __init__(self, stuck_at: Callable[[], int | None], alarm: Callable[[], None]) -> None:
        """`stuck_at` gives the tick count while force is on, and None while it is off."""
        super().__init__(name="hapticd-watchdog", daemon=True)
        self._stuck_at, self._alarm = stuck_at, alarm
        self.done = threading.Event()
        sharpen_timers()

    def run(self) -> None:
        last, same = None, 0
        while not self.done.wait(LOOK):
            tick = self._stuck_at()
            last, same = tick, same + 1 if tick is not None and tick == last else 0
            if same == LOOKS:
                self._alarm()
