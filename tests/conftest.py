import gc
import os
import secrets
import signal
import socket
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers

from hapticd_drivers import hosting

settings.register_profile("hapticd", derandomize=True, deadline=None, database=None)
settings.load_profile("hapticd")
# Hypothesis also draws constants from whatever modules have been imported, which differs from one
# worker and one order to another. Without those, a seeded test always has the same examples.
providers._get_local_constants = lambda: providers._local_constants

# A shell's background job ignores Ctrl-C, and would pass that on to the programs that tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)

pytest_plugins = ["pytester", "tests.stalls"]

REAL_TIME = (
    "service/",
    "drivers/",
    "cli/",
    "gui/",
    "test_loop.py",
    "test_recording.py",
    "test_device.py",
    "test_hardware_",
    "test_netft.py",
    "real_time",
)
VIRTUAL_TIME = ("drivers/test_sim.py", "cli/test_sweep.py", "test_stroke_a_specimen")  # among those

# Slow cases, mostly of tests that run with other parameters too. Only `make test-all` runs them.
THOROUGH = (
    "test_a_skewed_map_is_sampled_and_felt",
    "test_random_valves_leave_no_part_under_the_ground_or_in_another[mini",
    "test_ten_minutes_of_random_digging_conserve_the_mass[clay",
    "test_the_scripted_operator_digs_a_good_trench[mini",
    "test_the_scripted_operator_moves_a_bucketful_a_cycle[mini",
    "test_mat_files[savemat",
    "test_a_spoilt_input_gives_finite_values_or_our_own_error[mat]",
    "test_every_shipped_scene_is_felt_with_no_clipped_tick[sandbox-256",
    "test_listen_waits_for_a_restarted_service_and_resumes_only_when_told[terminate",
    "test_a_fit_predicts_another_path_at_any_scale[0.",
    "test_passes_over_the_same_ground[True",
    "test_closure[sandpaper-p120",
    "test_closure[sandpaper-p220",
    "test_a_measured_twin_fits_a_texture_that_closes_on_the_true_device",
    "test_standard_errors_match_the_scatter",
    "test_the_presets_are_felt_in_order_and_within_the_device[False",
    "test_no_fall_through_or_snag[dome",
)


def real_time(item):
    def among(parts):
        return any(part in item.nodeid for part in parts)

    return among(REAL_TIME) and not among(VIRTUAL_TIME)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Two fast loops would share a core, so one worker takes them all, and takes them first.
    Another begins with the panel's, whose loops are slow and asleep."""
    for item in items:
        if item.name.startswith(THOROUGH):
            item.add_marker(pytest.mark.thorough)
    for item in filter(real_time, items):
        item.add_marker(pytest.mark.xdist_group("panel" if "gui/" in item.nodeid else "loop"))


def pytest_collection_finish():
    gc.freeze()  # or each full collection spends half a second on all that was imported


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


@pytest.fixture(autouse=True)
def links_in_this_process(request, monkeypatch):
    """A link's own process takes a second to start, and cannot see this one's stand-ins.

    A test that is marked `hosted` gets it all the same.
    """
    if not request.node.get_closest_marker("hosted"):
        monkeypatch.setattr(hosting, "hosted", lambda opener, *given, rescue=(): opener(*given))


def free_ports(count):
    """The first of so many in a row."""
    while True:
        first = 20000 + secrets.randbelow(10000)
        with suppress(OSError), ExitStack() as held:
            for port in range(first, first + count):
                for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
                    held.enter_context(socket.socket(type=kind)).bind(("127.0.0.1", port))
            return first


@pytest.fixture(scope="session", autouse=True)
def private_lsl(tmp_path_factory):
    """Keep Lab Streaming Layer's discovery on this machine, and out of any lab's recording.

    liblsl reads its settings once, so no test module may import pylsl at its top."""
    port, path = free_ports(9), tmp_path_factory.mktemp("lsl") / "lsl_api.cfg"
    path.write_text(
        f"[ports]\nIPv6 = disable\nMulticastPort = {port}\nBasePort = {port + 1}\nPortRange = 8\n"
        "[multicast]\nResolveScope = machine\nListenAddress = 127.0.0.1\n"
        "MachineAddresses = {127.0.0.1}\nInterfaces = {127.0.0.1}\n"
        f"[lab]\nKnownPeers = {{127.0.0.1}}\nSessionID = test-{secrets.token_hex(8)}\n"
    )
    os.environ["LSLAPICFG"] = str(path)


@pytest.fixture
def sound(monkeypatch):
    """A stand-in for sounddevice, so that no test ever reaches a real sound card."""
    from tests.stylus import Sounddevice

    monkeypatch.setitem(sys.modules, "sounddevice", library := Sounddevice())
    yield library
    assert all(stream.closed for stream in library.streams)
