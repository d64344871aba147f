"""Giving the cab its joysticks or a gamepad, and taking them away."""

import os
from contextlib import ExitStack
from functools import partial

from PySide6.QtCore import QObject, Signal

import hapticd
from hapticd.client import Client
from hapticd.errors import HapticError
from hapticd.excavator.cab import Cab
from hapticd_gui.connection import LEASE, NAME
from hapticd_gui.session import Session
from hapticd_gui.workers import Queue

KEYBOARD, GAMEPAD, JOYSTICKS = "Keyboard", "Gamepad", "Joysticks"


class Inputs(QObject):
    """The joysticks have a client of their own. So the other tabs see that someone else is in
    control, as they would a script, and leave the device alone."""

    engaged = Signal()
    refused = Signal(str)

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session, self._queue, self._held = session, Queue(), ExitStack()
        self._turn = 0  # work that was asked for in an earlier one is dropped

    def engage(self, cab: Cab, source: str) -> None:
        self.release()
        session, work = self._session, partial(self._engage, cab, source, self._turn)
        if source == KEYBOARD:
            self.engaged.emit()
        elif source == GAMEPAD:
            self._queue.put(work)
        elif session.link != "connected":
            self.refused.emit("The joysticks need a service. Connect to one on the System tab.")
        elif session.job or (session.in_control and session.status.state == "running"):  # type: ignore[union-attr]
            self.refused.emit("Another tab is using the device. End that first.")
        else:
            session.do(_give_way, lambda _: self._queue.put(work))

    def release(self) -> None:
        self._turn += 1
        self._queue.put(self._held.close)

    def _engage(self, cab: Cab, source: str, turn: int) -> None:
        def tell(problem: str | None) -> None:
            if turn == self._turn:
                self.engaged.emit() if problem is None else self.refused.emit(problem)

        try:
            if turn == self._turn and source == GAMEPAD:
                cab.use_gamepad("sdl")
                self._held.callback(cab.use_gamepad, None)
            elif turn == self._turn:
                self._feed(cab, turn)
        except HapticError as error:
            self._held.close()
            self._session.post(partial(tell, str(error)))
        else:
            self._session.post(partial(tell, None))

    def _feed(self, cab: Cab, turn: int) -> None:
        target, name = self._session.target, f"the Excavator tab ({os.getpid()})"
        client = hapticd.connect(
            target.host, self._session.port, token=target.token, lease=LEASE, name=name
        )
        self._held.enter_context(client)
        self._session.hold_to_caps(client)
        if turn == self._turn:  # or a stop has come meanwhile
            cab.attach(self._held.enter_context(client.feed(cab.profile)))
            self._held.callback(cab.attach, None)


def _give_way(client: Client) -> None:
    status = client.status()
    if status.controller == NAME and status.state != "running":
        client.release()
