"""What a driver in another package is written with."""

from hapticd.native import Struct, Vec, address_of, call, hook, prototype
from hapticd.scene.profile import Profile
from hapticd.servo.driver import Demand, Driver, Found, Plugin, Reading, Scheduler
from hapticd.servo.faults import Cause

__all__ = [
    "Cause",
    "Demand",
    "Driver",
    "Found",
    "Plugin",
    "Profile",
    "Reading",
    "Scheduler",
    "Struct",
    "Vec",
    "address_of",
    "call",
    "hook",
    "prototype",
]
