"""Piloting, analysing and exporting. The library does each, off the window's thread."""

import hashlib
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6 import QtWidgets as W
from PySide6.QtCore import Signal

from hapticd.errors import HapticError
from hapticd.experiments import Protocol, pilot, read_study
from hapticd.scene import library
from hapticd_gui import dialogs
from hapticd_gui.session import Session
from hapticd_gui.widgets import Notice

T = TypeVar("T")


class Results(W.QWidget):
    changed = Signal()  # `busy`

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.busy = session, False
        self.notice = Notice()
        self.notice.say("Press Analyse for the study's results, or Pilot for simulated ones.")
        layout = W.QVBoxLayout(self)
        layout.addWidget(self.notice)

    def pilot(self, protocol: Protocol, observers: int) -> None:
        pass

    def analyse(self, study: Path) -> None:
        pass
