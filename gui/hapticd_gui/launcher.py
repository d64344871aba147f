"""Starts a service as a child process, which ends with the panel even if that crashes."""

import json
import os
import re
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from hapticd import DeviceError
from hapticd_gui.connection import Hardware

_LOGGED = re.compile(r"^[\d :,-]{23} ([A-Z]+) ")
PATIENCE = 5.0  # s for it to end by itself


class OwnService:
    def __init__(
        self, port: int, device: str | Hardware, rate: float | None, say: Callable[[str], None]
    ) -> None:
        hardware = Hardware(device) if isinstance(device, str) else device
        options = [f"--port={port}", *hardware.options(), *([f"--rate={rate}"] if rate else [])]
        self._process = subprocess.Popen(
            [sys.executable, "-m", "hapticd", "serve", "--attached", "--json", *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "PYTHONIOENCODING": "utf-8"},
            start_new_session=True,  # Ctrl-C in the terminal is for the panel
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # the same, on Windows
        )
        self._said: deque[str] = deque(maxlen=1)
        self._relay = threading.Thread(target=self._pass_on, args=(say,), daemon=True)
        self._relay.start()

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def port(self) -> int:
        """Wait until it listens."""
        assert self._process.stdout
        with self._process.stdout as output:
            if line := output.readline():
                return int(json.loads(line)["port"])
        self._relay.join(PATIENCE)
        why = "".join(self._said).removeprefix("Error: ")
        raise DeviceError(f"The service did not start. {why}")

    def end(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        try:
            self._process.wait(PATIENCE)
        except subprocess.TimeoutExpired:
            self._process.kill()

    def _pass_on(self, say: Callable[[str], None]) -> None:
        assert self._process.stderr
        with self._process.stderr as lines:
            for line in lines:
                self._said.append(line.strip())
                if not (logged := _LOGGED.match(line)) or logged[1] != "INFO":  # events say those
                    say(_LOGGED.sub("", line).strip())
