"""Reaching a Python process on any system."""

import ctypes
import sys

import psutil

UNDER_WINE = sys.platform == "win32" and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")


def python_of(process):
    """On Windows, a virtual environment's python.exe only starts the real one."""
    python = psutil.Process(process.pid)
    if sys.platform == "win32" and sys.prefix != sys.base_prefix:
        (python,) = python.children()
    return python
