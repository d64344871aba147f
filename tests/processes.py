"""Reaching a Python process on any system."""

import psutil


def python_of(process):
    """To suspend. On Windows, a virtual environment's python.exe only starts the real one."""
    started = psutil.Process(process.pid)
    below = [each for each in started.children() if each.name() == "python.exe"]
    return below[0] if below else started
