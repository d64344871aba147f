"""The simulated PHANToM as a driver."""

import math

import numpy as np

from hapticd.errors import DeviceError
from hapticd.native import Span, Vec
from hapticd.scene.measurement import Conditions
from hapticd.scene.profile import Profile
from hapticd.scene.soil import Soil
from hapticd.servo.driver import Bed, Simulator
from hapticd_drivers.sim import plant
from hapticd_drivers.sim.hand import HOVERING, PRESSING, Hand
from hapticd_drivers.sim.plant import PIPELINE, Body, Delayed, Plant
from hapticd_drivers.sim.specimen import Specimen, make_specimen
from hapticd_drivers.sim.tray import Tray, make_tray

REST = Vec(0.0, 0.0, 0.01)
CELL_STIFFNESS = 30650.0  # N/m, the thesis's estimate


class SimulatedPhantom(Simulator):
    def __init__(self, profile: Profile) -> None:
        if (mechanics := profile.mechanics) is None:
            raise DeviceError(f"The profile of {profile.name} has no [mechanics] to simulate.")
        self.profile = profile.replace(simulated=True)
        ratio, mass = mechanics.link_damping_ratio, mechanics.motor_mass
        self.plant = Plant(
            **mechanics.model_dump(exclude={"link_damping_ratio"}),
            link_damping=[2 * ratio * math.sqrt(k * mass) for k in mechanics.link_stiffness],
            saturation=profile.limits.peak_force,
            resolution=profile.resolution,
            pipeline=Span.over(np.zeros(PIPELINE, Delayed.dtype)),
        )
        self.read, self.write = plant.read.bind(self.plant), plant.write.bind(self.plant)
        self.hold()

    def hold(self) -> None:
        # A light pen grip.
        hand = Hand(mass=0.03, stiffness=300.0, damping=1.5, load=0.9 * self.profile.load)
        hand.rest = hand.aim = REST
        hand.floor = 0.9 * self.profile.workspace_min[2]
        self.restart(REST, hand, Specimen())

    def release(self, specimen: str | None, conditions: Conditions) -> None:
        sheet = Specimen()
        if specimen is not None:
            height, tip_radius = conditions.base_height, conditions.tip_radius
            sheet = make_specimen(specimen, height, tip_radius, conditions.seed)
        self.restart(Vec(0.0, 0.0, 0.0), Hand(), sheet)

    def fill_tray(self, soil: Soil, bed: Bed) -> None:
        self.restart(Vec(0.0, 0.0, bed.surface + REST.z), Hand(), Specimen())
        self.plant.tray = make_tray(soil, bed)

    def clamp(self, along: Vec) -> None:
        self.restart(Vec(0.0, 0.0, 0.0), Hand(stiffness=CELL_STIFFNESS), Specimen())
        self.plant.cell = along

    def restart(self, position: Vec, hand: Hand, specimen: Specimen) -> None:
        """A new world, with the mechanism at rest."""
        self.plant.hand, self.plant.specimen, self.plant.tray = hand, specimen, Tray()
        self.plant.cell = Vec(0.0, 0.0, 0.0)
        self.plant.motor = self.plant.tip = Body(position=position)
        self.zero()

    def explore(self, exploring: bool) -> None:
        self.plant.hand.steered.store(0)
        count = self.plant.hand.exploring
        count.store(count.load() // 2 * 2 + 2 + exploring)

    def steer(self, x: float, y: float, press: bool) -> None:
        hand, low, high = self.plant.hand, self.profile.workspace_min, self.profile.workspace_max
        hand.goal = Vec(*np.clip((x, y, 0.0), low, high))
        hand.steered.store(PRESSING if press else HOVERING)

    def zero(self) -> None:
        self.plant.cut.store(1)
