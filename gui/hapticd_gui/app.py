"""Starting and ending the panel."""

import gc
import signal
import sys
from pathlib import Path

from PySide6.QtWidgets import QApplication

from hapticd_gui.window import Window


def run(
    address: tuple[str, int] | None, device: str | None, config: Path | None, flat: bool
) -> int:
    application = QApplication(sys.argv[:1])
    application.setApplicationName("hapticd")
    window = Window(config=config, flat=flat)

    def interrupted(*_: object) -> None:  # an exception could not unwind through Qt
        window.session.stop()
        window.close()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupted)
    sys.excepthook = lambda kind, error, trace: window.session.report(error)
    gc.freeze()  # or each full collection would go through all the modules, and hold up a frame
    window.show()
    window.system.begin(address, device)
    return application.exec()
