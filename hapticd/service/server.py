"""Listening, and who is connected."""

import gc
import ipaddress
import logging
import socket
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from hapticd.device import Device, open_together
from hapticd.errors import DeviceError, HapticError, InputError
from hapticd.scene.packing import HOOKS
from hapticd.service.config import Config
from hapticd.service.connection import Connection
from hapticd.service.feed import Feeds
from hapticd.service.jobs import Jobs
from hapticd.service.lease import Lease
from hapticd.service.protocol import MAX_CLIENTS, MAX_WAITING, SEND_PATIENCE
from hapticd.service.rig import Rig
from hapticd.service.wire import Wire
from hapticd.streams import take_input

log = logging.getLogger(__name__)


class Server:
    def __init__(
        self, devices: Sequence[Device], listener: socket.socket, token: str | None
    ) -> None:
        self.rig, self.token, self._listener = Rig(devices), token, listener
        self.device, self.port = self.rig.first, listener.getsockname()[1]
        self._announce = self.device.mount.monitor.announce
        self.jobs = Jobs(lambda job: self._announce("job", **job.plain()))
        self.lease = Lease([device.mount.servo for device in devices], self._control_changed)
        self.feeds = Feeds(self.rig, listener, token)
        self.closing = threading.Event()
        self.publishing, self.quiet_until = threading.Lock(), 0.0
        self._waiting: list[Connection] = []  # oldest first
        self._admitted: set[Connection] = set()
        self._lock = threading.Lock()

    @property
    def clients(self) -> int:
        return len(self._admitted)

    def idle_device(self) -> Device:
        self.jobs.require_idle()
        return self.device

    def idle_rig(self) -> Rig:
        self.jobs.require_idle()
        return self.rig

    def run(self) -> None:
        """Until `closing` is set, or an exception arrives from a signal."""
        self._listener.settimeout(0.02)
        try:
            while not self.closing.is_set():
                with suppress(DeviceError):  # a stalled loop, which is already a fault
                    self.lease.expire()
                try:
                    self._greet(*self._listener.accept())
                except TimeoutError:
                    pass
                except OSError as error:
                    log.warning("A connection failed: %s", error)
                    self.closing.wait(0.02)
        finally:
            self.closing.set()
            self.jobs.cancel()
            self.feeds.close()
            self.rig.stop()
            with self._lock:
                for client in (*self._waiting, *self._admitted):
                    client.wire.hang_up()
            self.jobs.wait()

    def admit(self, client: Connection) -> bool:
        with self._lock:
            if client in self._waiting and len(self._admitted) < MAX_CLIENTS:
                self._waiting.remove(client)
                self._admitted.add(client)
                log.info("%r connected", client.name)
            return client in self._admitted

    def forget(self, client: Connection, why: str) -> None:
        client.wire.close()
        with self._lock:
            log.log(
                logging.INFO if client in self._admitted else logging.DEBUG,
                "%r %s",
                client.name,
                why,
            )
            self._admitted.discard(client)
            if client in self._waiting:
                self._waiting.remove(client)

    def _greet(self, connection: socket.socket, address: tuple[str, int]) -> None:
        client = Connection(self, Wire(connection, SEND_PATIENCE), f"{address[0]}:{address[1]}")
        with self._lock:
            self._waiting.append(client)
            if len(self._waiting) > MAX_WAITING:  # so there is always room for one who would stop
                idlest = min(self._waiting[:-1], key=lambda each: each.requests.proven)
                self._waiting.remove(idlest)
                idlest.wire.hang_up()
        threading.Thread(target=client.serve, name="hapticd-client", daemon=True).start()

    def _control_changed(self, holder: str | None, what: str) -> None:
        if holder is None:
            self.jobs.cancel()
            self.feeds.close()
        log.info("%s", what)
        self._announce("control", controller=holder, message=what)


def listen(host: str, port: int, token: str | None) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (token or ipaddress.ip_address(address[0]).is_loopback):
            raise InputError(
                f"Listening on {host} lets other machines drive the motors, so it needs a token. "
                "Give --token-file, or set HAPTICD_TOKEN."
            )
        return socket.create_server(address, family=family, backlog=128)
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
    options = config.model_dump(include={"rate", "wait", "guard"})
    with (
        listen(config.host, config.port, token) as listener,
        open_together(*config.devices, limits=config.limits.plain(), **options) as devices,
    ):
        for hook in HOOKS:  # so that few requests wait for the compiler
            hook.prepare()
        if config.scene is not None:
            devices[0].load(config.scene)
        server = Server(devices, listener, token)
        # A request must not wait long for a busy thread, or for a sweep of all that was imported.
        sys.setswitchinterval(0.0002)
        gc.freeze()
        for status in server.rig.statuses():
            name = status.device + " (simulated)" * status.simulated
            log.info("%s at %g Hz, with %s", name, status.rate, status.granted)
        log.info("Listening on %s:%d", config.host, server.port)
        yield server


def serve(config: Config, ready: Callable[[int], None], attached: bool = False) -> None:
    """Run the service until a signal ends it, or if `attached` the end of standard input.

    `ready` is told the port.
    """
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
