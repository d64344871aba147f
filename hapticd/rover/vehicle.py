"""A model made ready to drive: motors on its joints, and ground to collide with."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from hapticd.base.errors import InputError
from hapticd.meshes.rigid.engine import compile_model, mujoco, refusing
from hapticd.meshes.rigid.loading import is_scene, load_spec
from hapticd.meshes.rigid.parts import body_poses, corners_of
from hapticd.meshes.x3d_nodes import Floats
from hapticd.rover.ground import add_ground
from hapticd.rover.wheels import ACROSS, ALIGNED, NAME_THEM, UPRIGHT, Hinges, Roles

REACH = (0.1, 10.0)  # m, from the chassis's origin to the farthest corner
LOCK = math.radians(35)  # of steering that has no limit
STEERING = 25.0  # rad/s, the natural frequency of its critically damped PD controller
SPIN_UP = 0.05  # s, in which a drive makes up an error of the vehicle's speed
GEARING = 0.05  # a motor's inertia, as a share of that of the mass which it moves
CASTER = 0.02  # the friction of a shape that stands for one
FACING_X3D = Rotation.from_euler("z", 90, degrees=True)  # its front, +z, is our -y


@dataclass(frozen=True)
class Motor:
    name: str  # of its joint
    joint: int
    dof: int
    sign: float  # of turning forwards, or to the left
    place: complex  # ahead of the chassis's origin, and to its left
    radius: float  # of the wheel
    torque: float  # N m, at most


class Vehicle:
    """A drivable model. Its frame is at the chassis's origin: x forward, y left and z up."""

    def __init__(
        self, path: Path, gravity: float, period: float, pitch: float, wheels: Sequence[str] = ()
    ) -> None:
        self.path, (spec, self.notes, is_urdf) = path, load_spec(path)
        with refusing(path):
            chassis = _free(spec, path)
            roles = self._roles(model := compile_model(spec), chassis.id, wheels)
            self.drives = [self._motor(model, joint, ACROSS) for joint in roles.drives]
            self.steers = [self._motor(model, joint, UPRIGHT) for joint in roles.steers]
            self._check(model)
            self._add_motors(spec, model, is_urdf=is_urdf)
            if is_urdf:
                self._hold(spec, model, roles.idle)
                self._let_skids_slide(spec, model)
            _set_options(spec, gravity, period)
            add_ground(spec, self.reach, pitch)
            self.model = compile_model(spec)
        limits = [abs(model.jnt_range[each.joint]).min() or LOCK for each in self.steers]
        self.lock = min([*limits, LOCK])
        # It turns about a point in line with the middle of the wheels that do not steer.
        self.pivot = float(self._at_rest.xanchor[roles.fixed, 0].mean()) if roles.fixed else 0.0
        self.wheelbase = max((abs(m.place.real - self.pivot) for m in self.steers), default=0.0)
        self.wheelbase = max(self.wheelbase, self.reach / 2)

    @property
    def description(self) -> str:
        """Which joints have motors, and what was assumed."""
        drives, steers = (", ".join(m.name for m in each) for each in (self.drives, self.steers))
        steering = f"Steered: {steers}." if steers else "It steers by its wheels' speeds."
        return " ".join([f"Driven: {drives}.", steering, *self.notes])

    def _roles(self, model: mujoco.MjModel, chassis: int, wheels: Sequence[str]) -> Roles:
        home = Rotation.from_quat(np.roll(model.qpos0[3:7], -1))
        self._measure(model, chassis, FACING_X3D * home if is_scene(self.path) else home)
        try:
            if self._hinges.is_sideways(wheels) and not is_scene(self.path):
                self.notes.append("Its axles lie along x, so +y is taken as its front.")
                self._measure(model, chassis, FACING_X3D.inv() * home)
            return self._hinges.roles(wheels)
        except InputError as error:
            raise InputError(error, where=self.path) from None

    def _measure(self, model: mujoco.MjModel, chassis: int, home: Rotation) -> None:
        self.chassis, self.mass = chassis, float(model.body_subtreemass[chassis])
        self._at_rest = data = mujoco.MjData(model)
        self.home = home  # of the chassis's body
        data.qpos[:7] = [0, 0, 0, *np.roll(self.home.as_quat(), 1)]
        mujoco.mj_forward(model, data)
        places = data.xanchor, data.xaxis, data.geom_xpos, data.geom_xmat, model.geom_rbound
        if not all((abs(each) < 1e12).all() for each in (*places, model.body_subtreemass)):
            raise InputError(
                f"{self.path}: a position, axis, size or mass is not finite, or is over 1e12. "
                "Correct it."
            )
        poses, solid = body_poses(data)[model.geom_bodyid], np.flatnonzero(model.geom_contype)
        corners = {
            geom: corners_of(model, geom).reshape(-1, 3) @ poses[geom, :3, :3].T
            + poses[geom, :3, 3]
            for geom in solid.tolist()
        }
        self.outline: Floats = np.vstack([np.zeros(3), *corners.values()])
        self.reach = float(np.linalg.norm(self.outline, axis=1).max())
        self._hinges = Hinges(model, data, corners)

    def _motor(self, model: mujoco.MjModel, joint: int, way: int) -> Motor:
        name, radius = self._hinges.names[joint], self._hinges.radius(joint)
        if abs(along := self._at_rest.xaxis[joint, way]) < ALIGNED:
            raise InputError(
                f"{self.path}: the axis of {name!r:.80} is not "
                f"{'across the vehicle' if way == ACROSS else 'upright'}. In X3D a vehicle faces "
                "+z with y up, and otherwise +x with z up. ",
                *NAME_THEM,
            )
        if way == ACROSS and not radius:
            raise InputError(
                f"{self.path}: {name!r:.80} turns no shape that collides. Give its wheel one."
            )
        torque = 3.0 * self.mass * (radius if way == ACROSS else 0.1 * self.reach)
        place = complex(*self._at_rest.xanchor[joint, :2])
        return Motor(name, joint, model.jnt_dofadr[joint], np.sign(along), place, radius, torque)

    def _check(self, model: mujoco.MjModel) -> None:
        if not self.drives:
            remedy = (
                "Give a Hinge2 a Limit2 that lets it steer, or Drive = true."
                if is_scene(self.path)
                else "No hinge without limits has a level axis and a round shape that collides."
            )
            raise InputError(f"{self.path} has no driven wheel. {remedy} ", *NAME_THEM)
        if not REACH[0] <= self.reach <= REACH[1]:
            raise InputError(
                f"{self.path} reaches {self.reach:.3g} m from its origin, and must reach "
                f"{REACH[0]} to {REACH[1]:.0f} m. Is it in metres?"
            )
        if model.nv > 200:
            raise InputError(f"{self.path} has over 200 degrees of freedom. Fix some joints.")

    def _add_motors(self, spec: mujoco.MjSpec, model: mujoco.MjModel, *, is_urdf: bool) -> None:
        """Add the drive motors, then the steering. A control of 1 is forwards, or left."""
        motors = {motor.name for motor in (*self.drives, *self.steers)}
        for mimic in [each for each in spec.equalities if is_urdf and each.name1 in motors]:
            spec.delete(mimic)  # it would fight the motor
        for motor in (*self.drives, *self.steers):
            joint = spec.joint(motor.name)
            joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE
            if is_urdf:  # these describe the gears of the motor that ours replaces
                joint.damping[0] = joint.frictionloss = 0
            actuator = spec.add_actuator(target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            actuator.gear[0], actuator.forcerange = motor.sign, (-motor.torque, motor.torque)
            actuator.forcelimited = mujoco.mjtLimited.mjLIMITED_TRUE
            if motor in self.drives:
                inertia = self.mass * motor.radius**2 / len(self.drives)
                if self._hinges.endless(motor.joint):
                    joint.limited = mujoco.mjtLimited.mjLIMITED_FALSE
                joint.armature += GEARING * inertia
                actuator.set_to_velocity(kv=inertia / SPIN_UP)
            else:
                stiffness = motor.torque / math.radians(10)
                joint.armature += stiffness / STEERING**2
                actuator.set_to_position(kp=stiffness, kv=2 * stiffness / STEERING)
            joint.solimp_friction[:2] = 0.9999  # so that a brake does not creep

    def _let_skids_slide(self, spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
        """On one axle it must lean on something, and a URDF draws a caster as a fixed shape."""
        ahead = [motor.place.real for motor in self.drives]
        if not self.steers and np.ptp(ahead) < self.drives[0].radius:
            for geom in (each for each in spec.geoms if each.id >= 0):
                if model.body_weldid[model.geom_bodyid[geom.id]] == self.chassis:
                    geom.friction[0] = CASTER
            self.notes.append("It has one driven axle, so its chassis slides as on casters.")

    def _hold(self, spec: mujoco.MjSpec, model: mujoco.MjModel, idle: list[int]) -> None:
        """A URDF has no springs or motors, so an arm would fall and drag."""
        coupled = {name for each in spec.equalities for name in (each.name1, each.name2)}
        held = [joint for joint in map(model.joint, idle) if joint.name not in coupled]
        for joint in held:
            equality = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=joint.name)
            equality.data[:2] = np.clip(0, *joint.range), 0
        if held:
            self.notes.append(f"Held {len(held)} joint(s) with no wheel, such as {held[0].name}.")


def _free(spec: mujoco.MjSpec, path: Path) -> mujoco.MjsBody:
    """The chassis, free to move, and with the model's own floor and motors taken away."""
    world = spec.worldbody
    for each in (*spec.sensors, *spec.keys, *spec.actuators, *spec.pairs, *world.geoms):
        spec.delete(each)
    if len(world.bodies) != 1:
        raise InputError(f"{path} has {len(world.bodies)} bodies at its top. Leave the chassis.")
    chassis = world.bodies[0]
    for joint in chassis.joints:
        spec.delete(joint)
    for number, joint in enumerate(spec.joints, 1):
        joint.name = joint.name or f"joint {number}"
    chassis.add_freejoint()
    for geom in spec.geoms:  # with the ground, and not with each other
        geom.contype, geom.conaffinity = int(bool(geom.contype or geom.conaffinity)), 0
    return chassis


def _set_options(spec: mujoco.MjSpec, gravity: float, period: float) -> None:
    spec.option = mujoco.MjSpec().option
    option = spec.option
    option.gravity, option.timestep = (0, 0, -gravity), period
    option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    # Friction is then the same in every direction, and a wheel that grips hardly creeps.
    option.cone, option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
