import gc
import os

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["SDL_AUDIODRIVER"] = "dummy"

from hapticd import DeviceError
from hapticd.native.ahead import compile_module
from hapticd_gui.connection import Target
from hapticd_gui.session import PanelSession
from tests.gui.user import User
from tests.service.conftest import cleanup, serve, spawn  # noqa: F401


@pytest.fixture(scope="session", autouse=True)
def compiled():
    """Here the service shares a process with its client, whose heartbeat a compiler would delay.
    So would a collection that went through every test module and all that Numba has made."""
    for name in ("solids.contact", "soil.sandbox", "vibration", "coupling"):
        compile_module(f"hapticd.physics.{name}")
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def never_the_usual_port(monkeypatch):
    """Someone's real device may be served there."""
    connect = PanelSession._connect

    def guarded(session, target, restart):
        if target.port == Target().port:
            raise DeviceError("A test tried the usual port.")
        return connect(session, target, restart)

    monkeypatch.setattr(PanelSession, "_connect", guarded)


@pytest.fixture
def open_panel(qtbot, cleanup):  # noqa: F811
    """Opens a window, and gives its user."""

    def start(port=None, **options):
        user = User(qtbot, **options)
        cleanup.callback(user.leave)
        if port is not None:
            user.connect(port)
        return user

    return start


@pytest.fixture
def user(serve, open_panel):  # noqa: F811
    """At a panel that is connected to a real service, with `sim` at 1 kHz."""
    server = serve()
    user = open_panel(server.port)
    user.server = server
    return user
