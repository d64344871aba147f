"""The commands as one connection has them: a device's own, and those of the service itself."""

import base64
import time
from copy import copy
from functools import cache
from importlib.metadata import entry_points
from typing import Annotated, Any, Literal, cast

from pydantic import Field, StrictBool

from hapticd.base.errors import InputError
from hapticd.base.model import Model, explained
from hapticd.base.progress import Progress
from hapticd.base.version import __version__
from hapticd.feed.profile import LeverProfile
from hapticd.runtime.command import Command, command, commands_of
from hapticd.runtime.controller import Controller
from hapticd.runtime.forms import Count, Name
from hapticd.runtime.status import Moment, Permit
from hapticd.scene.texture import Texture, pack_raw
from hapticd.service import protocol as p
from hapticd.service import subscriptions
from hapticd.service.guest import Guest
from hapticd.service.hub import Hub
from hapticd.servo.rows import layout_of

Topic = Literal["telemetry", "events"]


class Session(Controller):
    _folder = None  # a client reaches no other path on this machine

    def __init__(self, hub: Hub, guest: Guest) -> None:
        super().__init__(hub.stations, lambda: hub.lease.require(guest))
        self.hub, self.guest = hub, guest
        self._publisher = subscriptions.Publisher(guest, hub.turns)

    def answer(self, command: Command, params: Model) -> Model:
        """Carry out a request that the client's standing allows."""
        if command.access == "stop":
            return self._halt(command, params)
        if command.access == "control":
            self._permit()
            if not command.beside_job:
                self.hub.jobs.require_idle(getattr(params, "device", None))
        keywords = command.arguments(params)
        if not command.job:
            return cast(Model, command.returns.pack(command.function(self, **keywords)))

        def work(progress: Progress, permit: Permit) -> Model:
            (worker := copy(self))._permit = permit
            return cast(Model, command.function(worker, progress=progress, **keywords))

        return self.hub.jobs.begin(work, keywords["device"])

    def _halt(self, command: Command, params: Model) -> Moment:
        """A stranger's needless stop waits for no tick, so it cannot delay one that matters."""
        self.hub.jobs.cancel()
        gentle = command.name == "stop"
        needed = any(each.live if gentle else not each.servo.cause for each in self._stations)
        if not (needed or self.guest.trusted):
            for each in () if gentle else self._stations:
                each.trip()  # which outlasts a reset in hand
            return p.NO_MOMENT
        moment: Moment = command.function(self, **command.arguments(params))
        if needed and not (gentle and self.hub.lease.holder is self.guest):
            self._note("stopped the force" if gentle else "made an emergency stop")
        return moment

    def _note(self, deed: str) -> None:
        self.guest.note(deed)

    @command("open")
    def challenge(self) -> p.Challenge:
        """What admits a client, and the nonce with which `hello` proves a token unsent."""
        return p.Challenge(needs=self.hub.admission.needs, nonce=self.guest.nonce)

    @command("open")
    def hello(
        self,
        token: str | None = None,
        name: Name | None = None,
        protocol: int = p.PROTOCOL,
        proof: Name | None = None,
        pid: Count | None = None,
    ) -> p.Welcome:
        """Give a name, and the token or a proof of it. With a token, only a stop works before.

        With the `pid` of a client on the same machine and account, its death is noticed sooner.
        """
        hub, guest = self.hub, self.guest
        if not hub.admission.admits(guest.peer, token, proof, guest.nonce):
            guest.last |= hub.admission.needs == "token"
            raise hub.refuse(guest)
        if protocol > p.PROTOCOL:
            raise InputError(f"This service speaks protocol {p.PROTOCOL}. Upgrade it.")
        guest.trusted, guest.name = True, name or guest.name
        if pid and guest.peer.own:
            guest.follow(pid)
        hub.admit(guest)  # if there is room; otherwise it can still stop
        layout = layout_of(self.telemetry().read().dtype)
        return p.Welcome(
            protocol=p.PROTOCOL, version=__version__, profile=self.profile, layout=layout
        )

    @command("watch")
    def status(self, device: Count = 0) -> p.ServiceStatus:
        """The state, the counts, the fault if there is one, and who is in control."""
        hub, holder, clock = self.hub, self.hub.lease.holder, time.perf_counter()
        return p.ServiceStatus(
            clock=clock,
            **dict(super().status(device)),
            second=self._stations[1].status() if len(self._stations) > 1 else None,
            feed=hub.feeds.status(),
            controller=holder and holder.name,
            clients=hub.clients,
            job=hub.jobs.running,
        )

    @command("watch")
    def subscribe(
        self,
        topic: Topic,
        fields: Annotated[tuple[Name, ...], Field(max_length=32)] = subscriptions.FIELDS,
        every: Annotated[Count, Field(ge=1, le=100_000)] = 1,
        packed: StrictBool = False,
        device: Count = 0,
    ) -> None:
        """Receive `telemetry` or `events` notifications, fifty times a second.

        Telemetry has each tick that is a multiple of `every`: its `fields` as lists, or with
        `packed` whole rows in Base64.
        """
        if topic == "events":
            messages = subscriptions.events(self.events(device))
        else:
            messages = subscriptions.telemetry(self.telemetry(device), fields, every, packed)
        self._publisher.add(topic, device, messages)

    @command("watch")
    def unsubscribe(self, topic: Topic, device: Count | None = None) -> None:
        """End a subscription, by default for every device."""
        self._publisher.remove(topic, device)

    @command("watch")
    def acquire(self, seconds: p.LeaseTime = p.LEASE) -> None:
        """Take control. The force is zero within `seconds` of the holder's last request."""
        self.hub.lease.acquire(self.guest, seconds)

    @command("control", beside_job=True)
    def heartbeat(self) -> None:
        """Keep control. Any other request does too."""

    @command("watch")
    def release(self) -> None:
        """Give up control, if this client has it. The force fades."""
        self.hub.lease.release(self.guest, "gave up control")

    @command("control")
    def open_feed(self, profile: Any = None, port: p.Port = 0) -> p.FeedOpened:
        """Make each device a lever, and take loads by UDP until control ends. `start` comes next.

        `profile` is a lever profile's name, or its keys. Port 0 is any free one.
        """
        if isinstance(profile, str):
            levers = LeverProfile.load(profile, folder=None)
        else:
            with explained("profile"):
                levers = LeverProfile.model_validate({} if profile is None else profile)
        return self.hub.feeds.open(self, levers, port, self._permit)

    @command("control")
    def close_feed(self) -> Moment:
        """Close the feed, and fade the force to zero."""
        self.hub.feeds.close()
        return self.stop()

    @command("watch")
    def job(self, job: Count, raw: StrictBool = False) -> p.Job:
        """A job's progress and, once it is done, its texture or other result."""
        found, result = self.hub.jobs.get(job)
        if not isinstance(result, Texture):
            return found.replace(result=result and result.plain())
        strokes = base64.b64encode(pack_raw(result.raw())).decode() if raw else None
        return found.replace(texture=result.plain(), raw=strokes)

    @command("control", beside_job=True)
    def cancel(self, job: Count, raw: StrictBool = False) -> p.Job:
        """End a job, and wait for the device to be free."""
        if self.hub.jobs.running == job:
            self.hub.jobs.cancel()
            self.hub.jobs.wait()
        return self.job(job, raw)


@cache
def all_commands() -> dict[str, Command]:
    """With those that applications add, through the entry points `hapticd.service`."""
    owners = Session, *(point.load() for point in entry_points(group="hapticd.service"))
    return {name: each for owner in owners for name, each in commands_of(owner).items()}
