"""Asking the system to treat the servo thread well. Every request may be refused."""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

_spinner = threading.Lock()


@dataclass(frozen=True)
class Granted:
    """What the servo thread got."""

    priority: bool = False
    core: int | None = None
    locked_memory: bool = False
    shallow_idle: bool = False  # the processor stays out of sleep states that are slow to leave
    vendor: bool = False  # the thread is the device library's, which decides all that

    def __str__(self) -> str:
        if self.vendor:
            return "the vendor's scheduler"
        return ", ".join(
            [
                "real-time priority" if self.priority else "ordinary priority",
                "any core" if self.core is None else f"core {self.core}",
                "memory locked" if self.locked_memory else "memory not locked",
            ]
        )


@contextmanager
def real_time(*, spinning: bool) -> Iterator[Granted]:
    """For a thread that ends after this block: its priority and core are not given back."""
    with ExitStack() as held:
        if spinning:
            if not _spinner.acquire(blocking=False):  # on one core, each would starve the other
                yield Granted()
                return
            held.callback(_spinner.release)
        yield _ask(held, spinning)


if sys.platform == "linux":

    def _ask(held: ExitStack, spinning: bool) -> Granted:
        libc = ctypes.CDLL(None)
        set_timer_slack, current_pages, on_fault = 29, 1, 4
        libc.prctl(set_timer_slack, ctypes.c_ulong(1))  # the default delays each wake by 50 µs
        locked = libc.mlockall(current_pages | on_fault) == 0
        priority, core, shallow = False, None, False
        if not (spinning and _throttled()):
            with suppress(OSError):
                os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(80))
                priority = True
        if priority:  # an ordinary thread does better if it is free to move to an idle core
            with suppress(OSError):
                last = max(os.sched_getaffinity(0))
                os.sched_setaffinity(0, {last})
                core = last
        with suppress(OSError):
            latency = os.open("/dev/cpu_dma_latency", os.O_WRONLY)
            held.callback(os.close, latency)
            os.write(latency, bytes(4))  # holds while the file is open
            shallow = True
        return Granted(priority, core, locked, shallow)

    def _throttled() -> bool:
        """Whether Linux would suspend a real-time thread that never sleeps, by 50 ms a second."""
        try:
            runtime, period = (
                int(Path(f"/proc/sys/kernel/sched_rt_{name}_us").read_text())
                for name in ("runtime", "period")
            )
        except OSError:
            return True
        return 0 <= runtime < period

elif sys.platform == "win32":

    def _ask(held: ExitStack, spinning: bool) -> Granted:
        """No core: a loop here usually spins, and would starve any other that had the same one."""
        thread, time_critical = ctypes.c_void_p(-2), 15  # the handle that means "this thread"
        return Granted(bool(ctypes.WinDLL("kernel32").SetThreadPriority(thread, time_critical)))

else:

    def _ask(held: ExitStack, spinning: bool) -> Granted:
        user_interactive = 0x21  # macOS's highest class of service; it has no affinity to ask for
        ask = getattr(ctypes.CDLL(None), "pthread_set_qos_class_self_np", None)
        return Granted(priority=ask is not None and ask(user_interactive, 0) == 0)
