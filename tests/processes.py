"""Reaching a Python process on any system."""

import sys

import psutil


def python_of(process):
    """On Windows, a virtual environment's python.exe only starts the real one."""
    python = psutil.Process(process.pid)
    if sys.platform == "win32" and sys.prefix != sys.base_prefix:
        (python,) = python.children()
    return python
