"""The Bridges tab, which serves simulators outside hapticd: by UDP, by ROS 2 or as an FMU."""

from functools import partial

from hapticd import InputError, LeverProfile
from hapticd_gui.forms import AUTO
from hapticd_gui.session import PanelSession
from hapticd_gui.system.command import REPLACE, Command, CommandPage, Values
from hapticd_gui.tab import Tab
from hapticd_gui.widgets import tabbed

_STICKS = (
    "First open one or two joysticks on the System tab, such as sim-joystick:left and "
    "sim-joystick:right. Those feel a load only while a hand holds them over, as with 0 0; 0 1."
)
_OPEN = "ROS has no passwords: whoever can reach its domain can publish to it."
_LEVERS = {
    "profile": "Lever profile",
    "hold": "Simulated hands at",
    "record": "Record as",
    **REPLACE,
}
_NETWORK = {
    "namespace": "Namespace",
    "domain": "Domain",
    "hz": "Rate (Hz)",
    "peers": "Other hosts",
    "subnet": "Find nodes on the local network",
}


def _of_the_start(values: Values) -> Values:
    name = "iso" if values["name"] == AUTO else values["name"]
    try:
        return {"name": "iso", **dict(LeverProfile.load(name))}
    except InputError:  # the command will say what is wrong with it
        return {}


# fmt: off
PAGES = {
    "Feed": Command(
        words="feed listen",
        title="The feed",
        about="Takes a simulator's loads and cues by UDP, and turns the "
        f"joysticks' force on. {_STICKS}",
        action="Start the feed",
        labels={"port": "UDP port", **_LEVERS},
        needs="service",
        offers={"profile": "lever"},
    ),
    "Lever profile": Command(
        words="feed profile",
        title="The profile",
        about="Says which lever moves which joint, and how loads and cues are felt, here and on "
        "the Excavator tab. Auto is the value in the one that you start from. With no name to "
        "save as, it only shows what each lever does.",
        action="Show or save",
        labels={"name": "Start from", "pattern": "Pattern", "mode": "Mode",
                "dead_band": "Dead band", "strength": "Strength", "centring": "Centring",
                "cues": "Cues", "derive_cues": "Derive cues", "joint_scales": "Joint scales (N m)",
                "wrench_scales": "Wrench scales (N, N m)", "dead_man": "Dead-man button",
                "single": "A lone stick is", "save": "Save as", **REPLACE},
        offers={"name": "lever"},
        in_use=_of_the_start,
    ),
    "ROS levers": Command(
        words="ros levers",
        title="The levers' bridge",
        about="Publishes the joysticks to ROS 2, and turns their force on, for the loads and cues "
        f"that nodes publish. {_STICKS} {_OPEN}",
        action="Start the bridge",
        labels=_NETWORK | _LEVERS,
        needs="service",
        offers={"profile": "lever"},
    ),
    "ROS soil": Command(
        words="ros soil",
        title="The soil's bridge",
        about="Answers each pose of a bucket with the soil's force, and publishes the ground. It "
        f"needs no device, and can run beside the levers. {_OPEN}",
        action="Start the bridge",
        labels={"machine": "Machine", "site": "Site (JSON)", **_NETWORK},
        offers={"machine": "machine"},
    ),
    "ROS stylus": Command(
        words="ros stylus",
        title="The stylus's bridge",
        about=f"Publishes the open device under CRTK's names. {_OPEN}",
        action="Start the bridge",
        labels={**_NETWORK, "allow_force": "Let nodes turn the force on"},
        needs="service",
    ),
    "FMU": Command(
        words="fmu",
        title="The FMU",
        about="Makes an FMI co-simulation unit of the levers, their cues and the soil, for any "
        "tool that imports one.",
        action="Write the FMU…",
        labels={"compilers": "C compilers", "source_only": "Leave the compiling to that tool"},
        out=("hapticd.fmu", "FMUs (*.fmu)"),
    ),
}
# fmt: on


class BridgesTab(Tab):
    def __init__(self, session: PanelSession) -> None:
        super().__init__(session)
        pages = {name: CommandPage(session, each, wide=True) for name, each in PAGES.items()}
        self.pages = tabbed(pages)
        for index, (name, page) in enumerate(pages.items()):
            page.running.connect(partial(self._mark, index, name))
        self.fill(self.pages)

    def _mark(self, index: int, name: str, running: bool) -> None:
        self.pages.setTabText(index, name + " (running)" * running)
