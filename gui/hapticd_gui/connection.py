"""The panel's sockets to one service."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import hapticd

LEASE = 1.0  # s
NAME = f"the panel ({os.getpid()})"
LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Hardware:
    """What a service opens."""

    device: str
    second: str | None = None
    actuator: str | None = None  # a voice coil on the first

    def options(self) -> list[str]:
        given = ("device", self.device), ("device", self.second), ("actuator", self.actuator)
        return [f"--{option}={value}" for option, value in given if value]

    def __str__(self) -> str:
        devices = " and ".join(filter(None, (self.device, self.second)))
        return f"{devices}, with the voice coil {self.actuator}" if self.actuator else devices


@dataclass(frozen=True)
class Target:
    """Where the service is, and what to start there if none is."""

    host: str = "127.0.0.1"
    port: int = 4444  # 0 starts one on any free port
    token: str | None = None
    device: str | Hardware = "sim"
    rate: float | None = None
    start: bool = True


class Sockets:
    """Three clients: one for commands, one for the stop button and one for the status.

    A slow command then neither delays a stop nor makes the service look lost.
    """

    def __init__(self, target: Target, port: int) -> None:
        connect = partial(hapticd.connect, target.host, port, token=target.token, lease=LEASE)
        self.port = port
        with ExitStack() as opened:
            self.client, self.brake, self.watch = (
                opened.enter_context(connect(name=NAME + part))
                for part in ("", ", its stop", ", its status")
            )
            self.telemetry, self.events = self.client.telemetry(), self.client.events()
            self.first_status = self.client.status()
            opened.pop_all()

    def close(self) -> None:
        for each in (self.client, self.brake, self.watch):
            each.close()
