"""Listening for connections, and running the service."""

import ctypes
import gc
import ipaddress
import logging
import platform
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from hapticd.base.errors import DeviceError, HapticError, InputError
from hapticd.base.streams import take_input
from hapticd.native.ahead import compiling_ahead
from hapticd.runtime.controller import Controller
from hapticd.runtime.runtime import Runtime
from hapticd.scene.packing import HOOKS
from hapticd.service.accounts import SocketTable
from hapticd.service.admission import Peer
from hapticd.service.arrivals import TURN, Arrivals
from hapticd.service.config import Config
from hapticd.service.connection import Connection
from hapticd.service.guest import Guest
from hapticd.service.hub import Hub
from hapticd.service.protocol import SEND_PATIENCE
from hapticd.service.session import all_commands
from hapticd.service.tokens import port_file
from hapticd.service.wire import Wire

log = logging.getLogger(__name__)


class Server:
    def __init__(self, runtime: Runtime, listener: socket.socket, token: str | None) -> None:
        self.hub, self._listener = Hub(runtime.stations, listener, token), listener
        self.port, self.closing = listener.getsockname()[1], threading.Event()

    def run(self) -> None:
        """Until `closing` is set, or an exception arrives from a signal."""
        with closing(self.hub), SocketTable() as table, closing(Arrivals()) as arrivals:
            self._listener.settimeout(TURN)
            while not self.closing.is_set():
                with suppress(DeviceError):  # a stalled loop, which is already a fault
                    self.hub.lease.expire()
                self._accept(table, arrivals)
                if arrival := arrivals.due():
                    self._greet(*arrival)

    def _accept(self, table: SocketTable, arrivals: Arrivals) -> None:
        try:
            connection, there = self._listener.accept()
            here = connection.getsockname()
        except TimeoutError:
            return
        except OSError as error:
            log.warning("A connection failed: %s", error)
            self.closing.wait(0.02)
            return
        peer = Peer(here, there, table.tcp_peer(here, there))
        if peer.own or (peer.local and not self.hub.admission.names_peers):  # it may be the owner
            self._greet(connection, peer)
        else:
            arrivals.add(connection, peer)

    def _greet(self, connection: socket.socket, peer: Peer) -> None:
        try:
            guest = Guest(Wire(connection, SEND_PATIENCE), peer, self.hub.admission.admits(peer))
        except OSError:  # it has gone already, which must not make the next one wait
            connection.close()
            return
        self.hub.receive(guest)
        serve = Connection(self.hub, guest).serve
        threading.Thread(target=serve, name="hapticd-client", daemon=True).start()


def listen(host: str, port: int, token: str | None) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (token or ipaddress.ip_address(address[0]).is_loopback):
            raise InputError(
                f"Listening on {host} lets other machines drive the motors, so it needs a token. "
                "Give --token-file, or set HAPTICD_TOKEN."
            )
        return socket.create_server(address, family=family, backlog=socket.SOMAXCONN)
    except (OSError, UnicodeError) as error:
        raise HapticError(
            f"Cannot listen on {host}:{port}: {error}. If a service is running there, use it; "
            "otherwise choose another --host or --port."
        ) from None


def _end_with(given: Iterator[bytes], server: Server) -> None:
    for _ in given:
        pass
    server.closing.set()


@contextmanager
def _opened(config: Config) -> Iterator[Server]:
    token = config.token()
    options = config.model_dump(include={"rate", "wait", "guard", "actuator"})
    options["overwrite"] = config.overwrite
    with (
        listen(config.host, config.port, token) as listener,
        compiling_ahead(),
        closing(Runtime(limits=config.limits.plain(), **options)) as runtime,
    ):
        for name in config.devices:
            runtime.open(name)
        for hook in HOOKS:  # so that few requests wait for the compiler
            hook.prepare()
        for command in all_commands().values():  # or for a model to be built
            command.params.model_rebuild()
        if config.scene is not None:
            Controller(runtime.stations).load(config.scene)
        server = Server(runtime, listener, token)
        # A request must not wait long for a busy thread, or for a sweep of all that was imported.
        sys.setswitchinterval(0.0002)
        gc.freeze()
        for status in (station.status() for station in runtime.stations):
            name = status.device + " (simulated)" * status.simulated
            log.info("%s at %g Hz, with %s", name, status.rate, status.granted)
        log.info("Listening on %s:%d", config.host, server.port)
        if server.hub.admission.needs == "token_file":
            log.info("Its token is in %s", port_file(server.port))
        yield server


def _give_back_large_blocks() -> None:
    """Otherwise glibc keeps freed terrains in each thread's pool, and grows by 1 MB a minute."""
    if platform.libc_ver()[0] == "glibc":
        mmap_threshold = -3
        ctypes.CDLL(None).mallopt(mmap_threshold, 1 << 18)


def serve(config: Config, ready: Callable[[int], None], attached: bool = False) -> None:
    """Run the service until a signal ends it, or if `attached` the end of standard input.

    `ready` is told the port.
    """
    _give_back_large_blocks()
    with _opened(config) as server:
        if attached:
            threading.Thread(target=_end_with, args=(take_input(), server), daemon=True).start()
        ready(server.port)
        server.run()


@contextmanager
def serving(config: Config) -> Iterator[int]:
    """Run the service on a thread, for the length of the block. Gives its port."""
    with _opened(config) as server:
        thread = threading.Thread(target=server.run, name="hapticd-server")
        thread.start()
        try:
            yield server.port
        finally:
            server.closing.set()
            thread.join()
