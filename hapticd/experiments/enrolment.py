"""Who may join a study, and with which number, group and fields."""

import itertools
from collections.abc import Mapping

from hapticd.base.errors import InputError, Parameter
from hapticd.experiments.participant import label_of
from hapticd.experiments.protocol import Protocol
from hapticd.experiments.records import Header
from hapticd.experiments.room import typed_number

Fields = Mapping[str, str | float]


def admitted(
    others: list[Header],
    protocol: Protocol,
    code: str,
    number: int | None,
    group: str | None,
    fields: Fields,
    *,
    simulated: bool,
    resume: bool,
) -> Header:
    """The participant's header: the one that they have among the `others`, or a new one."""
    own = next(
        (each for each in others if label_of(each.participant).lower() == label_of(code).lower()),
        None,
    )
    if own and not (resume and own.participant == code):
        raise InputError(
            f"{own.participant!r} has data here. Give that code with ",
            Parameter("resume"),
            ", also for their next session" * bool(protocol.sessions) + ", or give another code.",
        )
    if resume and not own:
        raise InputError(f"{code!r} has no data here to resume. Check the code and the folder.")
    if any(each.protocol.plain() != protocol.plain() for each in others):
        raise InputError(
            "Those in this folder had another protocol, or other textures. Give a new folder, "
            "or leave the protocol out to go on with theirs."
        )
    if any(each.simulated_observer != simulated for each in others):
        if own and own.simulated_observer:
            raise InputError(
                f"{code!r} is a simulated observer. Give ",
                Parameter("simulated_observer"),
                " again.",
            )
        raise InputError("Simulated observers and people cannot share a folder. Give another.")
    taken = {each.number for each in others if each is not own}
    if number is not None and (number in taken or (own and own.number != number)):
        raise InputError(
            f"Number {number} is not free for {code!r}. Leave it out, or choose another."
        )
    given = {name: _value(protocol, name, each) for name, each in fields.items()}
    if group is not None and not protocol.groups:
        raise InputError("The protocol has no `groups`. Leave out ", Parameter("group"), ".")
    if protocol.groups and (group is not None or not (own or number or simulated)):
        group = _chosen(group or "", protocol.groups, Parameter("group"))
    free = (each for each in itertools.count(1) if each not in taken)
    number = own.number if own else number
    number = number or next(each for each in free if group in (None, protocol.group_of(each)))
    if group not in (None, protocol.group_of(number)):
        raise InputError(f"{code!r} has number {number}, of the group {protocol.group_of(number)}.")
    if own:
        for name in (key for key, each in given.items() if each != (own.fields or {}).get(key)):
            raise InputError(f"{code!r} began with another {name}. Leave it out, and add a note.")
        return own
    if not simulated and (missing := [name for name in protocol.fields if name not in given]):
        raise InputError(
            f"The protocol asks for {', '.join(missing)}. Give each as ",
            Parameter("field", f"{missing[0]}=VALUE"),
            ", with no value if it is withheld.",
        )
    return Header(
        participant=code,
        number=number,
        simulated_observer=simulated,
        protocol=protocol,
        fields={name: each for name, each in given.items() if each is not None} or None,
    )


def _chosen(given: str, choices: tuple[str, ...], what: str | Parameter) -> str:
    for each in sorted(choices, key=lambda each: each != given):
        if each.casefold() == given.strip().casefold():
            return each
    raise InputError("Give ", what, f" as one of: {', '.join(choices)}.")


def _value(protocol: Protocol, name: str, given: str | float) -> str | float | None:
    if (kind := protocol.fields.get(name)) is None:
        known = ", ".join(protocol.fields) or "none"
        raise InputError(f"The protocol has no field {name!r:.60}. It has: {known}.")
    if not (text := str(given).strip()):
        return None
    if isinstance(kind, tuple):
        return _chosen(text, kind, f"the {name}")
    if len(text) > 1000 or not text.isprintable():
        raise InputError(f"The {name} is up to 1,000 characters, on one line.")
    if kind == "text":
        return text
    if (number := typed_number(text)) is None:
        raise InputError(f"The {name} must be a number, and is {text!r:.40}.")
    return number
