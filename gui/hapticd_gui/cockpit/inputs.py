"""Connects joysticks or a gamepad to a simulator, and disconnects them."""

import os
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

import hapticd
from hapticd import Client, HapticError
from hapticd_gui.background import Queue
from hapticd_gui.connection import LEASE, NAME
from hapticd_gui.forms import Choice
from hapticd_gui.session import PanelSession
from hapticd_gui.wording import worded

if TYPE_CHECKING:
    from hapticd.feed import Seat

KEYBOARD, GAMEPAD, JOYSTICKS = "Keyboard", "Gamepad", "Joysticks"
INPUT = Choice(
    "input", "Input", KEYBOARD, "The keys work with any.", options=(KEYBOARD, GAMEPAD, JOYSTICKS)
)


class Inputs(QObject):
    """The joysticks have a client of their own. So the other tabs see that someone else is in
    control, as they would a script, and leave the device alone."""

    engaged = Signal()
    refused = Signal(str)

    def __init__(self, session: PanelSession, tab: str) -> None:
        super().__init__(session)
        self._tab = tab
        self._session, self._queue, self._held = session, Queue(), ExitStack()
        self._turn = 0  # work that was asked for in an earlier one is dropped

    def engage(self, seat: "Seat", source: str) -> None:
        self.release()
        session, work = self._session, partial(self._engage, seat, source, self._turn)
        if source == KEYBOARD:
            self.engaged.emit()
        elif source == GAMEPAD:
            self._queue.put(work)
        elif why := obstacle(session, "The joysticks need"):
            self.refused.emit(why)
        else:
            session.do(give_way, lambda _: self._queue.put(work))

    def release(self) -> None:
        self._turn += 1
        self._queue.put(self._held.close)

    def _engage(self, seat: "Seat", source: str, turn: int) -> None:
        def tell(problem: str | None) -> None:
            if turn == self._turn:
                self.engaged.emit() if problem is None else self.refused.emit(problem)

        try:
            if turn == self._turn and source == GAMEPAD:
                seat.use_gamepad("sdl")
                self._held.callback(seat.use_gamepad, None)
            elif turn == self._turn:
                self._feed(seat, turn)
        except HapticError as error:
            self._held.close()
            self._session.post(tell, worded(error))
        else:
            self._session.post(tell, None)

    def _feed(self, seat: "Seat", turn: int) -> None:
        client = self._held.enter_context(own_client(self._session, self._tab))
        self._session.hold_to_caps(client)
        if turn == self._turn:  # or a stop has come meanwhile
            seat.attach(self._held.enter_context(client.feed(seat.profile)))
            self._held.callback(seat.attach, None)


def obstacle(session: PanelSession, who_needs: str) -> str | None:
    """Why a tab cannot have the device just now."""
    if session.status is None:
        return f"{who_needs} a service. Connect to one on the System tab."
    if session.job or (session.in_control and session.running):
        return "Another tab is using the device. End that first."
    return None


def own_client(session: PanelSession, tab: str) -> Client:
    target, name = session.target, f"the {tab} tab ({os.getpid()})"
    client = hapticd.connect(target.host, session.port, token=target.token, lease=LEASE, name=name)
    session.clients[name] = client
    return client


def give_way(client: Client) -> None:
    status = client.status()
    if status.controller == NAME and status.state != "running":
        client.release()
