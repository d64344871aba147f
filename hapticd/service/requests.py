"""From a client's line to its reply: JSON-RPC's rules, and who may ask what, how often."""

import logging
import time
from typing import TYPE_CHECKING, Any, TypeGuard

from hapticd.errors import HapticError, InputError
from hapticd.scene.model import Model, explained
from hapticd.service.catalogue import METHODS, Method
from hapticd.service.protocol import MAX_BATCH, MAX_CLIENTS, REQUEST_RATE, Code, Problem, Refusal
from hapticd.service.wire import parse
from hapticd.servo.servo import permission

if TYPE_CHECKING:
    from hapticd.service.connection import Connection

log = logging.getLogger(__name__)

_SHAPE = 'A request is {"jsonrpc": "2.0", "id": 1, "method": NAME, "params": {...}} on one line.'


class Requests:
    def __init__(self, client: "Connection") -> None:
        self.proven = False  # it has sent a request, so it is not a web page or a stray program
        self._client = client
        self._allowance, self._allowed_at = float(REQUEST_RATE), time.monotonic()

    def answer(self, line: bytes) -> None:
        """Raises a Refusal if the connection must end."""
        self._spend(1 + len(line) / 1000)
        if not line.strip():
            return self._check_standing()
        try:
            message = parse(line)
            batch = message if isinstance(message, list) else [message]
            if not 0 < len(batch) <= MAX_BATCH:
                raise Refusal(Code.NOT_A_REQUEST, f"A batch holds 1 to {MAX_BATCH} requests.")
            if not (self.proven or all(map(_is_request, batch))):
                raise Refusal(Code.NOT_A_REQUEST, _SHAPE)
        except Refusal as refusal:
            if not self.proven:
                raise
            self._client.wire.send(reply(None, error=refusal))
        else:
            self.proven = True
            self._spend(len(batch) - 1)
            if replies := list(filter(None, map(self._call, batch))):
                self._client.wire.send(replies if isinstance(message, list) else replies[0])
            if len(line) < 1000 and all(
                _method(each) in ("stop", "emergency_stop") for each in batch
            ):
                self._spend(-len(batch) - len(line) / 1000)  # stopping is free
        if not self._client.trusted:
            raise ConnectionAbortedError
        return self._check_standing()

    def _check_standing(self) -> None:
        if self._allowance < -REQUEST_RATE:
            raise Refusal(Code.OVER_LIMIT, "It kept sending after being told to slow down.")

    def _spend(self, requests: float) -> None:
        now = time.monotonic()
        earned, self._allowed_at = (now - self._allowed_at) * REQUEST_RATE, now
        self._allowance = min(self._allowance + earned, REQUEST_RATE) - requests

    def _call(self, request: object) -> dict[str, Any] | None:
        if not _is_request(request):
            return reply(None, error=Refusal(Code.NOT_A_REQUEST, _SHAPE))
        try:
            method = self._permitted(request["method"])
            params = _params(method, request)
            outcome = reply(request.get("id"), result=method.handler(self._client, params))
        except HapticError as error:
            outcome = reply(request.get("id"), error=error)
        except Exception:
            log.exception("%r failed, for %r", request["method"], self._client.name)
            failure = Refusal(Code.INTERNAL, "The request failed. See the service's log.")
            outcome = reply(request.get("id"), error=failure)
        return outcome if "id" in request else None

    def _permitted(self, name: str) -> Method:
        method = METHODS.get(name)
        access = method.access if method else "watch"
        if access != "open" and not self._client.trusted:
            raise Refusal(Code.NOT_ADMITTED, "Call `hello` with the token first.")
        if access != "stop" and self._allowance < 0:
            raise Refusal(Code.OVER_LIMIT, f"Send at most {REQUEST_RATE} requests a second.")
        if access in ("watch", "control") and not self._client.server.admit(self._client):
            full = f"The service has its {MAX_CLIENTS} clients, so this one can only stop."
            raise Refusal(Code.OVER_LIMIT, full)
        if method is None:
            known = ", ".join(METHODS)
            raise Refusal(Code.NO_SUCH_METHOD, f"There is no method {name!r:.60}. Try {known}.")

        def permit(order: object = None) -> None:
            if access == "control":
                self._client.server.lease.require(self._client)

        permit()
        permission.set(permit)  # control can be lost while a request is being prepared
        return method


def _is_request(message: object) -> TypeGuard[dict[str, Any]]:
    return (
        isinstance(message, dict)
        and message.get("jsonrpc") == "2.0"
        and isinstance(message.get("method"), str)
        and type(message.get("id")) in (str, int, float, type(None))
    )


def _method(message: object) -> str | None:
    return message["method"] if _is_request(message) else None


def _params(method: Method, request: dict[str, Any]) -> Model:
    # Nothing about a stop's parameters may get it refused.
    given = {} if method.access == "stop" else request.get("params") or {}
    if not isinstance(given, dict | list):
        raise Refusal(Code.NOT_A_REQUEST, _SHAPE)
    if isinstance(given, list):
        if len(given) > len(method.params.model_fields):
            raise InputError(f"{request['method']}: there are too many parameters.")
        given = dict(zip(method.params.model_fields, given, strict=False))
    with explained(request["method"]):
        return method.params.model_validate(given)


def reply(
    number: object, *, result: Model | None = None, error: HapticError | None = None
) -> dict[str, Any]:
    outcome = {"error": Problem.of(error).plain()} if error else {"result": result}
    return {"jsonrpc": "2.0", "id": number, **outcome}
