"""An ATI Net F/T on the loopback address. It shares no code with the reader."""

import socket
import struct
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np

NEWTONS = {"N": 1.0, "lbf": 4.4482216}
PAGE = """<?xml version="1.0"?><netft><runstat>0x00000000</runstat><cfgcpf>{counts}</cfgcpf>
<cfgcpt>1000</cfgcpt><scfgfu>{unit}</scfgfu><scfgtu>Nm</scfgtu><comrdte>Enabled</comrdte></netft>"""


class NetFTEmulator:
    """`force` gives newtons along its own axes, at a time of `time.perf_counter`."""

    def __init__(self, force=lambda t: (0, 0, 0), *, rate=1000.0, unit="N", first=1):
        self.force, self.rate, self.unit, self.first = force, rate, unit, first
        self.page, self.answer = PAGE.format(counts=250_000, unit=unit), 200
        self.status = lambda t: 0
        self.network = lambda index, packet: [packet]  # what is delivered as each one is sent
        self.bias, self.commands, self.streaming = np.array([1.5, -0.7, -4.0]), [], False
        emulator = self

        class Pages(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(emulator.answer if self.path == "/netftapi2.xml" else 404)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(emulator.page.encode())

            def log_message(self, *_):
                pass

        self._web = HTTPServer(("127.0.0.1", 0), Pages)
        self._udp = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._udp.bind(("127.0.0.1", 0))
        self._udp.settimeout(0.001)
        ports = {"rdt_port": self._udp.getsockname()[1], "http_port": self._web.server_port}
        self.settings = {"address": "127.0.0.1", **ports}

    def __enter__(self):
        self._on, self._thread = True, threading.Thread(target=self._serve)
        self._thread.start()
        threading.Thread(target=self._web.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self._on = False
        self._thread.join()
        self._web.shutdown()
        self._web.server_close()
        self._udp.close()

    def stops(self):
        """Whether its stream has ended, given time for a request to arrive."""
        deadline = time.monotonic() + 2
        while self.streaming and time.monotonic() < deadline:
            time.sleep(0.005)
        return not self.streaming

    def _serve(self):
        random = np.random.default_rng(0)
        while self._on:
            try:
                request, client = self._udp.recvfrom(64)
                header, command, count = struct.unpack("!HHI", request)
                self.commands.append(command)
                self.streaming = (header, command, count) == (0x1234, 2, 0)
                began, index = time.perf_counter(), 0
            except (TimeoutError, ConnectionError):
                pass
            now = time.perf_counter()
            while self.streaming and (at := began + index / self.rate) < now:
                force = self.bias + self.force(at) + random.normal(0, 0.003, 3)
                counts = np.rint(force / NEWTONS[self.unit] * 250_000).astype(int)
                numbers = (self.first + index) % 2**32, int(at * 7000) % 2**32
                packet = struct.pack("!3I6i", *numbers, self.status(at), *counts, 11, 22, 33)
                for each in self.network(index, packet):
                    self._udp.sendto(each, client)
                index += 1
