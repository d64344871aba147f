"""What each run was made with, besides its protocol, and how that differs within a study."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hapticd.driver.profile import LOWERABLE
from hapticd.experiments.participant import Participant
from hapticd.experiments.protocol import Protocol
from hapticd.experiments.records import Start
from hapticd.tables.write import Cell

MAX_NAMED = 6  # participants, for each value in a sentence


class Column(NamedTuple):
    """A column of an export, as its glossary describes it."""

    meaning: str
    unit: str | None = None


ASPECTS = {
    "device": Column("device"),
    "rate": Column("rate", "Hz"),
    "force_unit": Column("unit of force"),
    "default_stiffness": Column("stiffness of stimuli that state none", "N/m"),
    "default_probe_stiffness": Column("probe stiffness of stimuli that state none", "N/m"),
    "peak_force_limit": Column("limit on the peak force", "N"),
    "continuous_force_limit": Column("limit on the continuous force", "N"),
    "slew_limit": Column("limit on the slew", "N/s"),
    "speed_limit": Column("limit on the speed", "m/s"),
    "guard": Column("stability guard"),
    "calibrated": Column("calibration"),
    "stable_stiffness": Column("stiffness taken as stable", "N/m"),
    "resolution": Column("encoder step", "m"),
    "delay": Column("delay from command to force, less half a tick", "s"),
    "bandwidth": Column("flat band", "Hz"),
    "version": Column("version of hapticd"),
}
Setup = dict[str, Cell]


def setup(start: Start, protocol: Protocol) -> Setup:
    """A run's setup, by the keys of `ASPECTS`, without what was not logged or does not apply."""
    found: Setup = {"version": start.version}
    if profile := start.profile:
        stimuli = [each for each in protocol.stimuli.values() if not each.real]
        found |= {"device": profile.name, "rate": start.rate, "delay": profile.delay}
        found |= profile.model_dump(
            include={"force_unit", "stable_stiffness", "resolution", "bandwidth"}
        )
        found["calibrated"] = profile.calibrated or "never"
        if any(each.stiffness is None for each in stimuli):
            found["default_stiffness"] = profile.surface_stiffness
        if any(each.probe_stiffness is None for each in stimuli):
            found["default_probe_stiffness"] = profile.probe_stiffness
    if start.limits:
        found |= {f"{name}_limit": getattr(start.limits, name) for name in LOWERABLE}
    found["guard"] = start.guard
    return {key: found[key] for key in ASPECTS if found.get(key) is not None}


def setups(participant: Participant) -> list[Setup]:
    """Each different setup under which the participant attempted a trial."""
    found = (setup(start, participant.header.protocol) for start in participant.starts)
    return list({tuple(each.items()): each for each in found}.values())


def worded(key: str, value: Cell) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g} {ASPECTS[key].unit}" if isinstance(value, float) else str(value)


def who_had(by_code: dict[str, list[Setup]], key: str) -> dict[str, list[str]]:
    """The codes of those who had each value."""
    codes = defaultdict(list)
    for code, own in by_code.items():
        for value in dict.fromkeys(worded(key, each[key]) for each in own if key in each):
            codes[value].append(code)
    return codes


def differences(participants: Sequence[Participant]) -> Iterator[str]:
    by_code = {each.header.participant: setups(each) for each in participants}
    differing = [
        f"the {aspect.meaning}: " + ", ".join(f"{v} ({_few(codes)})" for v, codes in values.items())
        for key, aspect in ASPECTS.items()
        if len(values := who_had(by_code, key)) > 1
    ]
    if differing:
        yield f"The runs were not all alike. They differ in {'; '.join(differing)}."


def _few(codes: list[str]) -> str:
    more = len(codes) - MAX_NAMED
    return ", ".join(codes[:MAX_NAMED]) + f" and {more} more" * (more > 0)
