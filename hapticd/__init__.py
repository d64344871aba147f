"""Haptic device controller, and texture and soil renderer. The names here are the public API.

They load on first use, which keeps `hapticd --help` quick, and Numba out of a client.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hapticd._version import __version__
from hapticd.errors import DeviceError, FaultError, HapticError, InputError

if TYPE_CHECKING:
    from hapticd.client import Client, connect
    from hapticd.device import Device, open, open_together
    from hapticd.jobs.importing import import_texture
    from hapticd.jobs.offline import render
    from hapticd.jobs.recording.replay import replay
    from hapticd.jobs.soil.importing import fit_soil
    from hapticd.laws import force_law
    from hapticd.levers.link import FeedLink
    from hapticd.levers.profile import LeverProfile
    from hapticd.native import Vec
    from hapticd.scene import effects
    from hapticd.scene.cutting import soil_force
    from hapticd.scene.sandbox import Sandbox
    from hapticd.scene.scene import Scene
    from hapticd.scene.soil import Soil
    from hapticd.scene.solids import Box, Cylinder, HeightMap, Mesh, Plane, Sphere
    from hapticd.scene.texture import Texture
    from hapticd.scene.tool import Probe
    from hapticd.scene.waves import Dots, Grating

_HOMES = {
    "hapticd.client": ("Client", "connect"),
    "hapticd.device": ("Device", "open", "open_together"),
    "hapticd.jobs.offline": ("render",),
    "hapticd.jobs.recording.replay": ("replay",),
    "hapticd.jobs.importing": ("import_texture",),
    "hapticd.jobs.soil.importing": ("fit_soil",),
    "hapticd.laws": ("force_law",),
    "hapticd.levers.link": ("FeedLink",),
    "hapticd.levers.profile": ("LeverProfile",),
    "hapticd.native": ("Vec",),
    "hapticd.scene.sandbox": ("Sandbox",),
    "hapticd.scene.scene": ("Scene",),
    "hapticd.scene.solids": ("Box", "Cylinder", "HeightMap", "Mesh", "Plane", "Sphere"),
    "hapticd.scene.cutting": ("soil_force",),
    "hapticd.scene.soil": ("Soil",),
    "hapticd.scene.texture": ("Texture",),
    "hapticd.scene.tool": ("Probe",),
    "hapticd.scene.waves": ("Dots", "Grating"),
}

__all__ = [
    "Box",
    "Client",
    "Cylinder",
    "Device",
    "DeviceError",
    "Dots",
    "FaultError",
    "FeedLink",
    "Grating",
    "HapticError",
    "HeightMap",
    "InputError",
    "LeverProfile",
    "Mesh",
    "Plane",
    "Probe",
    "Sandbox",
    "Scene",
    "Soil",
    "Sphere",
    "Texture",
    "Vec",
    "__version__",
    "connect",
    "effects",
    "fit_soil",
    "force_law",
    "import_texture",
    "open",
    "open_together",
    "render",
    "replay",
    "soil_force",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "effects":
            return import_module("hapticd.scene.effects")
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(home), name)
        raise AttributeError(f"module 'hapticd' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
