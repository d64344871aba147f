import os
import subprocess
import sys
from importlib import import_module

import psutil
import pytest
from numba.extending import is_jitted

import hapticd
from hapticd.cli.compiling import PACKAGES
from hapticd.native import ahead
from hapticd.physics.soil.sandbox import render_sandbox
from hapticd.physics.solids.contact import render_solids
from tests.processes import UNDER_WINE

EVERYTHING = """
import hapticd
from numba.core import event
from hapticd.base import library
from hapticd.excavator import Excavator, Machine, Worksite

with event.install_recorder("numba:compile") as recorder:
    with hapticd.open("sim") as device:
        for name in library.entries("scene"):
            device.load(name)
        device.load("sandbox")
        device.terrain()
        device.sample("acetate", strokes=1, fit=False, also=())
    hapticd.open("sim-joystick").close()
    hapticd.render("wall", [[0, 0, 0, 0], [0.01, 0, 0, 0]])
    Excavator().step([0, 0, 0, 0], 0.1)
    Worksite(Machine.load("20t").bucket).move((0, 0, 0), pitch_deg=0, seconds=1)
print(sorted({each.data["dispatcher"].py_func.__name__ for _, each in recorder.buffer}))
"""


def test_nothing_is_left_to_compile():
    if not ahead.whole_mark().exists():
        pytest.skip("run `hapticd compile` first")
    done = subprocess.run([sys.executable, "-c", EVERYTHING], capture_output=True, text=True)
    assert done.stdout.strip() == "[]", done.stderr


def test_every_entry_that_takes_an_array_is_rehearsed():
    rehearsed = 0
    for name in (name for each in PACKAGES for name in ahead.compiled_modules(each)):
        module = import_module(name)
        for each in filter(is_jitted, vars(module).values()):
            if "nogil" in each.targetoptions and "ndarray" in str(each.py_func.__annotations__):
                import_module(each.py_func.__module__).rehearse()
                assert each.signatures, name
                rehearsed += 1
    assert rehearsed >= 10


@pytest.mark.skipif(UNDER_WINE, reason="Wine ignores the priority that a process is created with")
def test_the_compiler_runs_humbly_only_while_it_is_needed(tmp_path, monkeypatch):
    def compilers():
        return [each for each in psutil.Process().children() if each not in before]

    before = psutil.Process().children()
    monkeypatch.setattr(ahead, "whole_mark", lambda: tmp_path / "whole")
    with ahead.compiling_ahead():
        (child,) = compilers()
        assert child.nice() == (19 if os.name == "posix" else psutil.IDLE_PRIORITY_CLASS)
    assert not compilers()
    (tmp_path / "whole").touch()
    with ahead.compiling_ahead():
        assert not compilers()


@pytest.mark.parametrize(
    ("scene", "law"), [("objects", render_solids), ("sandbox", render_sandbox)]
)
def test_a_scene_can_be_compiled_without_being_loaded(scene, law, monkeypatch):
    compiled = []
    monkeypatch.setattr(law, "prepare", lambda: compiled.append(scene))
    with hapticd.open("sim") as device:
        device.check(scene)
        assert not compiled
        device.check(scene, prepare=True)
        assert compiled and not device.scene.objects
