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
    "real_time",
)


def pytest_collection_modifyitems(items):
    """A shared machine can stall a real-time loop, and that is rightly a fault. So the tests that
    run one get two more tries, which the summary lists."""
    for item in items:
        if any(part in item.nodeid for part in REAL_TIME):
            item.add_marker(pytest.mark.flaky(reruns=2, reruns_delay=1))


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
