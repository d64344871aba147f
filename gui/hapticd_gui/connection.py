"""The panel's sockets to one service."""

import os
from dataclasses import dataclass
from functools import partial

import hapticd
from hapticd.errors import HapticError

LEASE = 1.0  # s
NAME = f"the panel ({os.getpid()})"
LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Target:
    """Where the service is, and what to start there if none is."""

    host: str = "127.0.0.1"
    port: int = 4444  # 0 starts one on any free port
    token: str | None = None
    device: str = "sim"
    rate: float | None = None
    start: bool = True


class Connection:
    """A stop has a socket of its own, so that it waits behind nothing."""

    def __init__(self, target: Target, port: int) -> None:
        connect = partial(hapticd.connect, target.host, port, token=target.token, lease=LEASE)
        self.client, self.port = connect(name=NAME), port
        try:
            self.brake = connect(name=f"{NAME}, its stop")
            self.telemetry, self.events = self.client.telemetry(), self.client.events()
            self.first_status = self.client.status()
        except HapticError:
            self.client.close()
            raise

    def close(self) -> None:
        self.client.close()
        self.brake.close()
