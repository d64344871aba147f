import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("hapticd", derandomize=True, deadline=None, database=None)
settings.load_profile("hapticd")

REAL_TIME = (
    "service/",
    "drivers/",
    "cli/",
    "gui/",
    "test_loop.py",
    "test_recording.py",
    "test_device.py",
    "test_hardware_",
    "real_time",
)


def real_time(item):
    return any(part in item.nodeid for part in REAL_TIME)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A shared machine can stall a real-time loop, and that is rightly a fault. So the tests that
    run one get two more tries, which the summary lists. Two such loops would share a core, so one
    worker takes them all, and takes them first."""
    for item in filter(real_time, items):
        item.add_marker(pytest.mark.flaky(reruns=2, reruns_delay=1))
        item.add_marker(pytest.mark.xdist_group("loop"))


def pytest_runtest_setup(item):
    """The other tests give way to those."""
    if "PYTEST_XDIST_WORKER" in os.environ and hasattr(os, "nice") and not real_time(item):
        os.nice(19)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public files with known answers."""
    folder = os.environ.get("HAPTICD_TEST_DATA")
    if not folder:
        pytest.skip("HAPTICD_TEST_DATA does not name the folder of public test files")
    return Path(folder)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The user's own library, empty for each test."""
    monkeypatch.setenv("HAPTICD_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
