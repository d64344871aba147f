"""What a simulator is told when its feed opens."""

from hapticd.levers.profile import LeverProfile
from hapticd.scene.model import Model
from hapticd.scene.stability import Verdict


class FeedOpened(Model):
    port: int  # UDP, on the service's address
    keyed: bool  # packets need a MAC, made with the token
    profile: LeverProfile
    verdicts: list[Verdict]  # for each device
