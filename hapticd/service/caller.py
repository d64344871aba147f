"""A client's end of the socket: calls and their replies, subscriptions, and the heartbeat."""

import base64
import itertools
import json
import os
import socket
import threading
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakSet

import numpy as np
import pydantic_core

from hapticd.base.errors import DeviceError, HapticError, InputError
from hapticd.base.model import Model
from hapticd.runtime.command import Nothing
from hapticd.runtime.controller import Stream
from hapticd.service import protocol as p
from hapticd.service import tokens
from hapticd.service.accounts import SocketTable, written
from hapticd.service.admission import Peer
from hapticd.service.wire import Wire
from hapticd.servo.rows import Rows, dtype_of

M = TypeVar("M", bound=Model)
PATIENCE = 60.0  # s for a reply
KEPT_MESSAGES = 400  # of each subscription: 8 s


class Caller:
    """Any thread may call. While `beating`, a heartbeat is sent every `heartbeat` seconds."""

    def __init__(self, host: str, port: int, heartbeat: float) -> None:
        self.address, self.beating = f"{host}:{port}", False
        try:
            connection = socket.create_connection((host, port), timeout=5)
            self._ends = connection.getsockname(), connection.getpeername()
            self._wire, self.peer = Wire(connection, PATIENCE), str(self._ends[1][0])
        except (OSError, OverflowError, UnicodeError) as error:
            raise DeviceError(
                f"No service answers at {self.address} ({error}). Start one with `hapticd serve`."
            ) from None
        self.feed_key: str | None = None
        self._numbers, self._closed = itertools.count(1), threading.Event()
        self._pending: dict[int, Future[dict[str, Any]]] = {}
        self._topics: dict[tuple[str, int], _Topic] = {}  # by name and device
        threading.Thread(target=self._listen, name="hapticd-listener", daemon=True).start()
        threading.Thread(
            target=self._beat, args=(heartbeat,), name="hapticd-heartbeat", daemon=True
        ).start()

    def greet(self, token: str | None, name: str) -> p.Welcome | p.Refusal:
        """The token is proved, and never sent: the listener may be anyone's.

        Returns the refusal if the service is another account's, which still takes a stop.
        """
        try:
            asked, proof = self.call("challenge", p.Challenge), None
        except p.Refusal as refusal:
            if refusal.code not in (p.Code.NO_SUCH_METHOD, p.Code.NOT_ADMITTED):
                raise
            raise DeviceError(
                f"The service at {self.address} is older than this client. Upgrade and restart it."
            ) from None
        with SocketTable() as table:
            service = Peer(*self._ends, table.tcp_peer(*self._ends))
        if asked.needs == "token_file":
            token, file = None, tokens.port_file(service.there[1])
            if service.local and file.exists():
                token, self.feed_key = tokens.read(file), tokens.read(tokens.feed_file())
        else:
            self.feed_key = token
        if token and asked.needs != "account":
            # This account's tunnel, or a router, may rightly pass it on to another address.
            address = written(service.there) if service.local and not service.own else ""
            proof = tokens.proof(token, asked.nonce, address)
        try:
            welcome = self.call(
                "hello", p.Welcome, proof=proof, name=name, protocol=p.PROTOCOL, pid=os.getpid()
            )
        except p.Refusal as refusal:
            if refusal.code != p.Code.NOT_ADMITTED or asked.needs == "token":
                raise
            return refusal
        if not (proof or service.own or service.uid is None):  # hapticd would have refused
            raise DeviceError(
                f"The program at {self.address} belongs to {service.origin}, and asks for no "
                "token. It may be posing as the service. Use another port, or a token."
            )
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
            self._wire.send(_line(number, method, params))
            reply = future.result(patience)
        except OSError as error:
            why = str(error) or "it does not answer"
            raise DeviceError(f"Lost the service at {self.address}: {why}.") from None
        finally:
            del self._pending[number]
        if "error" in reply:
            raise p.Problem.model_validate(reply["error"], extra="ignore").error()
        return result.model_validate(reply["result"], extra="ignore")  # a newer one may add keys

    def telemetry(self, device: int) -> Stream[Rows]:
        return self._subscribe(
            "telemetry", device, lambda parts: np.concatenate([np.zeros(0, self._dtype), *parts])
        )

    def events(self, device: int) -> Stream[list[dict[str, Any]]]:
        return self._subscribe("events", device, lambda parts: [*itertools.chain(*parts)])

    def _subscribe(self, topic: str, device: int, join: Any) -> "_Subscription":
        new = (key := (topic, device)) not in self._topics
        subscription = self._topics.setdefault(key, _Topic()).follow(self._closed, join)
        if new:
            try:
                self.call("subscribe", Nothing, topic=topic, packed=True, device=device)
            except HapticError:
                del self._topics[key]
                raise
        return subscription

    def _listen(self) -> None:
        why = "it closed the connection"
        try:
            for line in self._wire.lines(1 << 30):
                message = pydantic_core.from_json(line)
                if future := self._pending.get(message.get("id")):
                    future.set_result(message)
                elif "method" in message:
                    self._notified(message["method"], message["params"])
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
        self._topics[topic, params["device"]].add(items, params["dropped"])

    def _beat(self, period: float) -> None:
        with suppress(OSError):
            while not self._closed.wait(period):
                if self.beating:
                    self._wire.send({"jsonrpc": "2.0", "method": "heartbeat"})


class _Topic:
    """Hands each message to the subscriptions that still exist. It keeps none itself."""

    def __init__(self) -> None:
        self._followers, self._lock = WeakSet[_Subscription](), threading.Lock()
        self._received = self._dropped = 0  # items

    def follow(self, closed: threading.Event, join: Any) -> "_Subscription":
        with self._lock:
            self._followers.add(made := _Subscription(self._received + self._dropped, closed, join))
        return made

    def add(self, items: Any, dropped: int) -> None:
        with self._lock:
            self._received, self._dropped = self._received + len(items), dropped
            for each in self._followers:
                each.unread.append((self._received + dropped, items))


class _Subscription:
    """Each message comes with the count of items up to its end, lost ones included."""

    def __init__(self, seen: int, closed: threading.Event, join: Any) -> None:
        self.unread = deque[tuple[int, Any]](maxlen=KEPT_MESSAGES)
        self._seen, self._closed, self._join, self.dropped = seen, closed, join, 0

    def read(self) -> Any:
        closed = self._closed.is_set()
        messages = [self.unread.popleft() for _ in range(len(self.unread))]
        if closed and not messages:
            raise DeviceError("The connection to the service is closed.")
        for total, items in messages:
            self.dropped += total - self._seen - len(items)
            self._seen = total
        return self._join([items for _, items in messages])


def _line(number: int, method: str, params: dict[str, Any]) -> bytes:
    plain = pydantic_core.to_jsonable_python(params, fallback=lambda v: np.array(v).tolist())
    request = {"jsonrpc": "2.0", "id": number, "method": method, "params": plain}
    try:
        return json.dumps(request, allow_nan=False).encode() + b"\n"
    except ValueError:
        raise InputError(f"{method}: every number must be finite.") from None
