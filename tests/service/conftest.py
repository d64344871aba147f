import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack

import pytest

import hapticd
from hapticd.service import accounts, tokens
from hapticd.service.server import Server, listen


def socket_of(uid, host="127.0.0.1", kind=socket.SOCK_STREAM):
    """A socket that the kernel counts as that account's, or with None as ours."""
    if uid is not None and not (accounts.names_peers() and os.geteuid() == 0):
        pytest.skip("only root on Linux can act as another account")
    made = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, kind)
    made.settimeout(30)
    if uid is not None:
        os.fchown(made.fileno(), uid, -1)
    return made


class Raw:
    """A client with nothing but a socket."""

    def __init__(self, port, uid=None, host="127.0.0.1"):
        self.socket, self.token = socket_of(uid, host), None
        self.socket.connect((host, port))
        self.lines = self.socket.makefile("rb")

    def send(self, data):
        self.socket.sendall(data if isinstance(data, bytes) else json.dumps(data).encode() + b"\n")

    def receive(self):
        """None once the service has closed the connection."""
        try:
            line = self.lines.readline()
        except ConnectionError:
            return None
        return json.loads(line) if line else None

    def call(self, method, **params):
        self.send({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        while (reply := self.receive()) and "id" not in reply:
            pass
        return reply

    def close(self):
        self.lines.close()
        self.socket.close()


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(cleanup):
    """Starts a service on threads of this process."""

    def start(token=None, device=None, pair=(), host="127.0.0.1"):
        listener = cleanup.enter_context(listen(host, 0, token))
        if pair:
            devices = cleanup.enter_context(hapticd.open_together(*pair, rate=1000, wait="sleep"))
        else:
            device = device or hapticd.open("sim", rate=1000, wait="sleep")
            devices = [cleanup.enter_context(device)]
        server = Server(devices[0].runtime, listener, token)
        thread = threading.Thread(target=server.run)
        thread.start()
        cleanup.callback(thread.join)
        cleanup.callback(server.closing.set)
        return server

    return start


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def sockets(cleanup):
    return lambda *arguments, **options: cleanup.enter_context(socket_of(*arguments, **options))


@pytest.fixture
def raw(cleanup):
    def connect(port, *, silent=False, **where):
        client = Raw(port, **where)
        cleanup.callback(client.close)
        if not silent and (file := tokens.port_file(port)).exists():  # on Windows and macOS
            client.token = tokens.read(file)
            client.call("hello", token=client.token)
        return client

    return connect


@pytest.fixture
def spawn(cleanup):
    """Starts Python in a process that the test's end kills."""

    def start(*arguments, **options):
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, text=True, **options
        )
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        return process

    return start


@pytest.fixture
def service_process(spawn):
    def start(*arguments, **options):
        process = spawn("-m", "hapticd", "serve", "--port=0", "--json", *arguments, **options)
        return process, json.loads(process.stdout.readline())["port"]

    return start
