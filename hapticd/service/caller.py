"""A client's end of the socket: calls and their replies, subscriptions, and the heartbeat."""

import base64
import itertools
import json
import socket
import threading
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
import pydantic_core

from hapticd.controller import Stream
from hapticd.errors import DeviceError, HapticError, InputError
from hapticd.history import History
from hapticd.rows import Rows, dtype_of
from hapticd.scene.model import Model
from hapticd.service import protocol as p
from hapticd.service.wire import Wire

M = TypeVar("M", bound=Model)
PATIENCE = 60.0  # s for a reply
KEPT_MESSAGES = 400  # of each subscription: 8 s


class Caller:
    """Any thread may call. While `beating`, a heartbeat is sent every `heartbeat` seconds."""

    def __init__(self, host: str, port: int, heartbeat: float) -> None:
        self.address, self.beating = f"{host}:{port}", False
        try:
            self._wire = Wire(socket.create_connection((host, port), timeout=5), PATIENCE)
            self.peer = self._wire.peer
        except (OSError, OverflowError, UnicodeError) as error:
            raise DeviceError(
                f"No service answers at {self.address} ({error}). Start one with `hapticd serve`."
            ) from None
        self._numbers, self._closed = itertools.count(1), threading.Event()
        self._pending: dict[int, Future[dict[str, Any]]] = {}
        self._histories: dict[str, History[tuple[int, Any]]] = {}
        self._totals = {"telemetry": 0, "events": 0}
        threading.Thread(target=self._listen, name="hapticd-listener", daemon=True).start()
        threading.Thread(
            target=self._beat, args=(heartbeat,), name="hapticd-heartbeat", daemon=True
        ).start()

    def greet(self, token: str | None, name: str) -> p.Welcome:
        welcome = self.call("hello", p.Welcome, token=token, name=name, protocol=p.PROTOCOL)
        self._dtype = dtype_of(welcome.layout)
        return welcome

    def close(self) -> None:
        self._wire.hang_up()
        self._closed.wait(1.0)

    def call(self, method: str, result: type[M], patience: float = PATIENCE, /, **params: Any) -> M:
        number = next(self._numbers)
        future = self._pending[number] = Future()
        try:
            if self._closed.is_set():
                raise ConnectionError("it is closed")
            plain = pydantic_core.to_jsonable_python(
                params, fallback=lambda v: np.array(v).tolist()
            )
            self._wire.send(
                _line({"jsonrpc": "2.0", "id": number, "method": method, "params": plain})
            )
            reply = future.result(patience)
        except OSError as error:
            why = str(error) or "it does not answer"
            raise DeviceError(f"Lost the service at {self.address}: {why}.") from None
        finally:
            del self._pending[number]
        if "error" in reply:
            raise p.Problem.model_validate(reply["error"], extra="ignore").error()
        return result.model_validate(reply["result"], extra="ignore")  # a newer one may add keys

    def telemetry(self) -> Stream[Rows]:
        empty = np.zeros(0, self._dtype)
        return _Subscription(
            self._history("telemetry"), self._closed, lambda parts: np.concatenate([empty, *parts])
        )

    def events(self) -> Stream[list[dict[str, Any]]]:
        return _Subscription(
            self._history("events"), self._closed, lambda parts: [*itertools.chain(*parts)]
        )

    def _history(self, topic: str) -> History[tuple[int, Any]]:
        if topic not in self._histories:
            self._histories[topic] = History(KEPT_MESSAGES)
            self.call("subscribe", p.Nothing, topic=topic, packed=True)
        return self._histories[topic]

    def _listen(self) -> None:
        why = "it closed the connection"
        try:
            for line in self._wire.lines(1 << 30):
                message = pydantic_core.from_json(line)
                if future := self._pending.get(message.get("id")):
                    future.set_result(message)
                elif (topic := message.get("method")) in self._histories:
                    self._notified(topic, message["params"])
                elif "error" in message:
                    why = message["error"]["message"].rstrip(".")
        except (OSError, ValueError, AttributeError, HapticError) as error:
            why = f"it broke off, or is not hapticd ({error})"
        finally:
            self._closed.set()
            self._wire.close()
            for future in list(self._pending.values()):
                if not future.done():
                    future.set_exception(ConnectionError(why))

    def _notified(self, topic: str, params: dict[str, Any]) -> None:
        items = params.get("events") or np.frombuffer(
            base64.b64decode(params["packed"]), self._dtype
        )
        self._totals[topic] += len(items)
        self._histories[topic].add((self._totals[topic] + params["dropped"], items))

    def _beat(self, period: float) -> None:
        with suppress(OSError):
            while not self._closed.wait(period):
                if self.beating:
                    self._wire.send({"jsonrpc": "2.0", "method": "heartbeat"})


class _Subscription:
    """Each message comes with the count of items up to its end, lost ones included."""

    def __init__(
        self, history: History[tuple[int, Any]], closed: threading.Event, join: Any
    ) -> None:
        last, start = history.since(max(history.count - 1, 0))
        self._messages, self._closed, self._join = history.reader(start), closed, join
        self._seen, self.dropped = last[-1][0] if last else 0, 0

    def read(self) -> Any:
        closed, messages = self._closed.is_set(), self._messages.read()
        if closed and not messages:
            raise DeviceError("The connection to the service is closed.")
        for total, items in messages:
            self.dropped += total - self._seen - len(items)
            self._seen = total
        return self._join([items for _, items in messages])


def _line(request: dict[str, Any]) -> bytes:
    try:
        return json.dumps(request, allow_nan=False).encode() + b"\n"
    except ValueError:
        raise InputError(f"{request['method']}: every number must be finite.") from None
