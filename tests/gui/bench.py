"""The panel's benchmark: `xvfb-run -a -s "-screen 0 1920x1080x24" python -m tests.gui.bench 600`.

A service renders at 8 kHz on the simulated device. The argument is the length of the soak, in s.
With `mechanisms` in its place, only that tab's views are measured.
"""

import gc
import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import hapticd

TURN, TURNS = 10, 3  # s with the panel open, and with it closed; and how often


def clocks():
    return np.array([time.monotonic(), time.process_time()])


def panel(port, scene, seconds):
    """In a process of its own. Each second it prints the frames drawn, its memory and its load."""
    from PySide6.QtCore import QEvent, QObject, QTimer
    from PySide6.QtWidgets import QApplication

    from hapticd_gui.connection import Target
    from hapticd_gui.window import Window

    class Paints(QObject):
        count = 0

        def eventFilter(self, watched, event):
            self.count += event.type() == QEvent.Paint
            return False

    application, plots, views = QApplication([]), Paints(), Paints()
    window = Window()
    window.resize(1366, 728)
    gc.freeze()  # as `hapticd gui` does
    window.show()
    tab, session, looks = window.simulation, window.session, []
    window.tabs.setCurrentWidget(tab)
    tab.scope.traces.view.viewport().installEventFilter(plots)
    tab.viewer.view.installEventFilter(views)
    session.open(Target(port=port, start=False))

    def look():
        if tab.tuning.isEnabled() and not looks:
            session.feel.emit(scene, scene)
        elif looks:
            took, worked = clocks() - looks[-1]
            pages = int(Path("/proc/self/statm").read_text().split()[1])
            figures = plots.count / took, views.count / took, pages * 4096 / 1e6, session.dropped
            running = session.status.state == "running"
            print(json.dumps([*figures, running, worked / took]), flush=True)
        if tab.tuning.isEnabled():
            looks.append(clocks())
        plots.count = views.count = 0
        if len(looks) > seconds:
            window.close()

    timer = QTimer(interval=1000)
    timer.timeout.connect(look)
    timer.start()
    application.exec()


def mechanisms():
    """Each example in each view, with every readout, over generated video at 30 frames/s."""
    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication

    from hapticd_gui.window import Window

    def wait(seconds):
        QTimer.singleShot(round(1e3 * seconds), (loop := QEventLoop()).quit)
        loop.exec()

    _ = QApplication([])
    window, frames = Window(), []
    window.resize(1366, 728)
    gc.freeze()
    window.show()
    window.tabs.setCurrentWidget(tab := window.mechanisms)
    tab.choices.readouts.fill(dict.fromkeys(tab.choices.readouts.fields, True))
    take = tab.viewer.take
    tab.viewer.take = lambda picture: (take(picture), frames.append(time.perf_counter()))
    for name in ("ball", "manipulator", "slider-crank"):
        for view in range(tab.viewer.choice.count()):
            tab.viewer.choice.setCurrentIndex(view)
            tab.choices.setup.choose("mechanism", name)
            frames.clear()
            while len(frames) < 10:
                wait(0.1)
                assert tab.run, tab.note.text()
            wait(TURN / 2)
            gaps = np.diff(frames[9:])
            print(
                f"{name}, {tab.viewer.choice.currentText()}: {1 / gaps.mean():.1f} frames/s, "
                f"{1e3 * np.percentile(gaps, 95):.0f} ms at p95",
                flush=True,
            )
    window.session.close()


@contextmanager
def python(*arguments):
    command = [sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def opened(port, scene, seconds):
    with python("tests.gui.bench", port, scene, seconds + 8) as process:
        for _ in range(4):  # while it settles
            process.stdout.readline()
        yield process


def missed(client, seconds):
    before = client.status()
    time.sleep(seconds)
    after = client.status()
    assert before.state == after.state == "running"
    return np.array([after.missed - before.missed, after.ticks - before.ticks])


def watch(process, seconds):
    return np.array([json.loads(process.stdout.readline()) for _ in range(seconds)])


def main(soak):
    with python("hapticd", "serve", "--port=0", "--json") as service:
        port = json.loads(service.stdout.readline())["port"]
        client = hapticd.connect(port=port)
        for scene in ("sandpaper", "sandbox"):
            closed, shown, seen, to_zero = np.zeros(2), np.zeros(2), [], []
            for _ in range(TURNS):
                client.load(scene)
                client.start()
                time.sleep(1)
                closed += missed(client, TURN)
                client.release()
                with opened(port, scene, TURN) as process:
                    shown += missed(client, TURN)
                    seen.append(watch(process, TURN))
                    killed = time.monotonic()
                while any(client.status().force):
                    pass
                to_zero.append(time.monotonic() - killed)
            plots, views, _, dropped, _, load = np.concatenate(seen).T
            print(
                f"{scene}: plots at {plots.mean():.1f} frames/s (worst second {plots.min():.0f}), "
                f"the 3D view at {views.mean():.1f}; {1e3 * load.sum() / plots.sum():.0f} ms of "
                f"processor a frame; {dropped.max():.0f} ticks dropped; missed "
                f"{closed[0] / closed.sum():.2%} closed and {shown[0] / shown.sum():.2%} open; "
                f"zero force {max(to_zero) * 1e3:.0f} ms after a kill",
                flush=True,
            )
        with opened(port, "sandbox", soak) as process:
            plots, _, memory, dropped, running, _ = watch(process, soak).T
        tenths = ", ".join(f"{part.mean():.0f}" for part in np.array_split(memory, 10))
        print(
            f"Over {soak} s, with force on for {running.mean():.0%} of it: {plots.mean():.1f} "
            f"frames/s, {dropped.max():.0f} ticks dropped, and MB by tenths: {tenths}"
        )


if __name__ == "__main__":
    if len(sys.argv) == 4:
        panel(int(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
    elif sys.argv[1] == "mechanisms":
        mechanisms()
    else:
        main(int(sys.argv[1]))
        mechanisms()
