"""The vehicle on its ground. Commands reach only its motors and brakes."""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from hapticd.base import library
from hapticd.base.errors import InputError
from hapticd.mars import Land, Landscape
from hapticd.meshes.x3d_nodes import Floats

GRAVITY = 3.71  # m/s²
RATE = 200  # steps a second
TURN = 2  # steps between two settings of the motors
TOP_SPEED, ACCELERATION, DECELERATION = 2.0, 0.8, 1.2  # m/s and m/s², of the wheels' rims
STEERING_RATE = 1.2  # rad/s
CORNERING = 0.3 * GRAVITY  # m/s², to which the steering is held at speed
SKID_GAIN = 6.0  # 1/s, at which a vehicle with no steered joint makes up its rate of turn
MOST_SKID = 2.0  # m/s, that this may add at the edge of its reach
SMOOTHING = 0.3  # the share of a new reading in the load and the bumps, at each turn
FLIPPED = 70.0  # degrees of tilt
LONGEST = 86_400.0  # s, of one call


@dataclass(frozen=True)
class State:
    """The rover at one moment, in the land's frame: x east, y north and z up."""

    time: float
    position: tuple[float, ...]  # of the chassis's origin
    rotation: Floats  # its columns are the vehicle's forward, left and up
    speed: float  # forwards
    distance: float  # along its path, on the map
    steering_angle: float  # rad, to the left: the mean of the steered joints
    steering_load: float  # N m, with which the ground turns them to the left
    bumps: float  # m/s², the chassis's acceleration along its own up

    @property
    def heading(self) -> float:
        """The way that it faces, in radians anticlockwise from east."""
        return math.atan2(self.rotation[1, 0], self.rotation[0, 0])

    @property
    def tilt_deg(self) -> float:
        return math.degrees(math.acos(min(max(self.rotation[2, 2], -1), 1)))

    @property
    def flipped(self) -> bool:
        return self.tilt_deg > FLIPPED


class Rover:
    """`vehicle` is a name or a file. It starts at the site, facing east. Any thread may use it.

    `wheels` names the joints to drive, in a list or between commas. Without it they are found.
    """

    def __init__(
        self,
        vehicle: str | Path = "rover",
        landscape: Landscape | None = None,
        *,
        wheels: str | Sequence[str] = (),
    ) -> None:
        from hapticd.meshes.rigid import engine, parts
        from hapticd.rover.ground import HeightField
        from hapticd.rover.vehicle import Vehicle

        self.land, self._engine, self._body_poses = Land(landscape), engine, parts.body_poses
        if isinstance(wheels, str):
            wheels = [name.strip() for name in wheels.split(",") if name.strip()]
        path = library.locate("vehicle", vehicle)
        self.vehicle = Vehicle(path, GRAVITY, 1 / RATE, Land.pitch, wheels)
        self.model, self.data = self.vehicle.model, engine.mujoco.MjData(self.vehicle.model)
        self.ground = HeightField(self.land, self.model, self.data)
        self.parts = parts.parts_of(self.model)
        self._bodies = [part.body for part in self.parts]
        self._to_vehicle = self.vehicle.home.as_matrix().T
        self._rolling = self.model.dof_frictionloss.copy()
        self._steps, self._owed, self._distance = 0, 0.0, 0.0
        self._lock = threading.Lock()
        self.place(0.0, 0.0)

    def state(self) -> State:
        return self._published[0]

    def poses(self) -> Floats:
        """A 4 × 4 matrix for each of `parts`."""
        return self._published[1]

    def seen(self) -> tuple[State, Floats]:
        """The state and the poses, both from the same step."""
        return self._published

    def step(self, throttle: float, steer: float, brake: float, seconds: float) -> None:
        """`throttle` asks for a share of the top speed, and `steer` of the lock to the left: -1 to
        1. A brake stops the driven wheels at once. Time short of a step is kept for the next call.
        """
        check_commands(throttle, steer, brake)
        if not 0 <= seconds <= LONGEST:
            raise InputError(f"`seconds` is {seconds}. Give 0 to {LONGEST:,.0f}.")
        with self._lock:
            steps = int(self._owed + seconds * RATE + 1e-6)
            self._owed += seconds * RATE - steps
            while steps:
                if self._steps % TURN == 0:
                    self._set_motors(throttle, steer, brake)
                made = min(steps, TURN - self._steps % TURN)
                self._engine.step(self.model, self.data, made, self.vehicle.path)
                steps, self._steps = steps - made, self._steps + made
                if self._steps % TURN == 0:
                    self._sense()
            self._publish()

    def recover(self) -> None:
        """Put the rover back on its wheels, keeping its place and heading."""
        state = self.state()
        self.place(state.position[0], state.position[1], heading=state.heading)

    def place(self, x: float, y: float, *, heading: float = 0.0, height: float = 0.0) -> None:
        """Put the rover at rest, `height` metres above the ground and parallel to it."""
        if not (math.isfinite(heading) and 0 <= height <= 1000):
            raise InputError("Give a finite heading, and a height of 0 to 1,000 m.")
        yaw = Rotation.from_euler("z", heading)
        east, north, _ = yaw.apply(self.vehicle.outline).T
        under = self.land.heights(x + east, y + north)
        slope = np.linalg.lstsq(np.column_stack([east, north, np.ones_like(east)]), under)[0]
        ahead = yaw.apply([1.0, 0, 0])
        ahead[2] = slope[:2] @ ahead[:2]
        axes = np.array([[*-slope[:2], 1], ahead])
        turn = Rotation.align_vectors(axes, np.eye(3)[[2, 0]], [np.inf, 1])[0]
        east, north, up = turn.apply(self.vehicle.outline).T
        z = (self.land.heights(x + east, y + north) - up).max() + height + 0.002
        with self._lock:
            self.data.qpos, self.data.qvel, self.data.ctrl = self.model.qpos0, 0, 0
            self.data.qpos[:7] = [x, y, z, *np.roll((turn * self.vehicle.home).as_quat(), 1)]
            self.data.warning.number[:] = 0
            self._rim_speed = self._angle = self._skid = self._load = self._bumps = 0.0
            self.ground.follow(x, y)
            self._publish()

    def _set_motors(self, throttle: float, steer: float, brake: float) -> None:
        vehicle, seconds = self.vehicle, TURN / RATE
        change = throttle * TOP_SPEED - self._rim_speed
        most = seconds * (ACCELERATION if change * self._rim_speed >= 0 else DECELERATION)
        self._rim_speed = 0.0 if brake else self._rim_speed + min(max(change, -most), most)
        lock = min(vehicle.lock, math.atan2(CORNERING * vehicle.wheelbase, self._rim_speed**2))
        most = seconds * STEERING_RATE
        self._angle += min(max(steer * lock - self._angle, -most), most)
        # Ackermann's geometry: each wheel's velocity, if the middle of the fixed axles had 1.
        turning = 1j * math.tan(self._angle) / vehicle.wheelbase
        controls, parked = [], not self._rim_speed
        if not vehicle.steers:  # its wheels skid, so their speeds must differ by more
            lacking = self._rim_speed * turning.imag - self._yaw_rate()
            most = 0.0 if parked else MOST_SKID / vehicle.reach
            self._skid = min(max(self._skid + seconds * SKID_GAIN * lacking, -most), most)
        for motor in vehicle.drives:
            way = 1 + turning * (motor.place - vehicle.pivot)
            rim = math.copysign(abs(way), way.real) if vehicle.steers else way.real
            controls.append((self._rim_speed * rim - self._skid * motor.place.imag) / motor.radius)
            self.model.dof_frictionloss[motor.dof] = (
                self._rolling[motor.dof] + parked * motor.torque
            )
        for motor in vehicle.steers:
            way = 1 + turning * (motor.place - vehicle.pivot)
            controls.append(math.atan2(way.imag, way.real))
        self.data.ctrl = controls

    def _sense(self) -> None:
        data, drives = self.data, len(self.vehicle.drives)
        load = -sum(data.actuator_force[drives:].tolist())
        jolt = float(data.qacc[:3] @ self._rotation()[:, 2])
        self._load += SMOOTHING * (load - self._load)
        self._bumps += SMOOTHING * (jolt - self._bumps)
        self._distance += math.hypot(*data.qvel[:2].tolist()) * TURN / RATE
        self.ground.follow(*data.qpos[:2].tolist())

    def _yaw_rate(self) -> float:
        return float(self.data.qvel[3:6] @ self._to_vehicle[:, 2])

    def _rotation(self) -> Floats:
        return np.asarray(self.data.xmat[self.vehicle.chassis].reshape(3, 3) @ self._to_vehicle)

    def _publish(self) -> None:
        """Replace the state and poses in one assignment, so that readers need no lock."""
        data, steers = self.data, self.vehicle.steers
        self._engine.mujoco.mj_kinematics(self.model, data)  # a step leaves them a step old
        rotation = self._rotation()
        angles = [each.sign * data.qpos[self.model.jnt_qposadr[each.joint]] for each in steers]
        state = State(
            time=self._steps / RATE,
            position=tuple(data.qpos[:3].tolist()),
            rotation=rotation,
            speed=float(data.qvel[:3] @ rotation[:, 0]),
            distance=self._distance,
            steering_angle=float(sum(angles) / max(len(angles), 1)),
            steering_load=self._load,
            bumps=self._bumps,
        )
        self._published = state, self._body_poses(data)[self._bodies]


def check_commands(throttle: float, steer: float, brake: float) -> None:
    if not (abs(throttle) <= 1 and abs(steer) <= 1 and 0 <= brake <= 1):
        raise InputError(
            "Give the throttle and the steering from -1 to 1, and the brake as 0 or 1."
        )
