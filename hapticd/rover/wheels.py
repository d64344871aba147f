"""Which of a model's hinges are driven and which steer: from their names, or from its geometry."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hapticd.base.errors import InputError, Parameter
from hapticd.meshes.rigid.engine import mujoco
from hapticd.meshes.x3d_nodes import Floats

ALONG, ACROSS, UPRIGHT = 0, 1, 2  # the vehicle's axes
ALIGNED = 0.7  # the least cosine between a hinge and one of those
ROUND = 0.8  # a wheel's least radius, as a share of its greatest
TRAIL = 0.1  # of a wheel's radius. A free swivel that leads its axle by more is a caster.
NAME_THEM = ("Name the driven wheels' joints with ", Parameter("wheels", "LEFT,RIGHT"), ".")


@dataclass(frozen=True)
class Roles:
    """Each is a list of joints."""

    drives: list[int]
    steers: list[int]
    fixed: list[int]  # the wheels that neither steer nor swivel, driven or not
    idle: list[int]  # those with limits that have no part in driving


class Hinges:
    """Those of a model at rest, in the vehicle's frame. `corners` has each colliding geom's."""

    def __init__(
        self, model: mujoco.MjModel, data: mujoco.MjData, corners: Mapping[int, Floats]
    ) -> None:
        self._model, self._data, self._corners = model, data, corners
        hinges = np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE).tolist()
        self.names: dict[int, str] = {joint: model.joint(joint).name for joint in hinges}

    def roles(self, named: Sequence[str]) -> Roles:
        """`named` are the driven wheels. With none, a name that holds `drive` marks one."""
        said = {} if named else {joint: _role(name) for joint, name in self.names.items()}
        wheels = self.wheels(ACROSS)
        drives = [self._find(name) for name in named]
        drives = sorted(set(drives)) or [joint for joint in said if said[joint] == "drive"]
        steers = [joint for joint in said if said[joint] == "steer" and drives]
        swivels = {wheel: self._swivels(wheel) for wheel in {*wheels, *drives}}
        casters = {
            wheel
            for wheel, above in swivels.items()
            if wheel not in drives and any(self._trails(wheel, j) for j in above if j not in steers)
        }
        steers = steers or sorted(
            {above[-1] for wheel, above in swivels.items() if above and wheel not in casters}
            - {joint for joint, name in self.names.items() if _role(name) == "free"}
        )
        drives = drives or [j for j in wheels if j not in casters and said[j] != "free"]
        fixed = sorted(wheel for wheel in swivels if not swivels[wheel])
        return Roles(drives, steers, fixed, self._idle([*swivels, *steers]))

    def is_sideways(self, named: Sequence[str]) -> bool:
        """Whether its wheels would carry it along y, as in many a model drawn in CAD."""
        marked = not named and "drive" in map(_role, self.names.values())
        return not marked and not self.wheels(ACROSS) and len(self.wheels(ALONG)) > 1

    def wheels(self, axis: int) -> list[int]:
        """Hinges along `axis` that turn without end, and carry something round and low."""
        ends = {}
        for joint in self.names:
            if self._lies(joint, axis) and self.endless(joint):
                radius, rim = self.radius(joint), self._rim(joint)
                turns = np.exp(2j * np.pi * np.arange(16) / 16)
                flat = rim[:, 1 - axis] + 1j * rim[:, UPRIGHT]
                if min((flat * turn).real.max() for turn in turns) > ROUND * radius:
                    ends[joint] = self._data.xanchor[joint, UPRIGHT], radius
        floor = min((height - radius for height, radius in ends.values()), default=0)
        return [joint for joint, (height, radius) in ends.items() if height - floor < 2 * radius]

    def _idle(self, wheels: Sequence[int]) -> list[int]:
        """The joints with limits that carry none of these, such as an arm's."""
        model = self._model
        carrying = {body for wheel in wheels for body in self._lineage(wheel)}
        limited = np.flatnonzero(model.jnt_limited).tolist()
        free = [j for j in limited if _role(model.joint(j).name) == "free"]
        return [j for j in limited if model.jnt_bodyid[j] not in carrying and j not in free]

    def radius(self, joint: int) -> float:
        spokes = np.cross(self._rim(joint), self._data.xaxis[joint])
        return float(np.linalg.norm(spokes, axis=1).max())

    def _rim(self, joint: int) -> Floats:
        """The corners of all that is fixed to its body, measured from the hinge."""
        model, anchor = self._model, self._data.xanchor[joint]
        own = model.body_weldid[model.geom_bodyid] == model.jnt_bodyid[joint]
        rim = np.vstack([anchor, *(each for geom, each in self._corners.items() if own[geom])])
        return np.asarray(rim - anchor)

    def _lies(self, joint: int, axis: int) -> bool:
        return bool(abs(self._data.xaxis[joint, axis]) >= ALIGNED)

    def endless(self, joint: int) -> bool:
        """Some files give a wheel wide limits, which are then taken off."""
        return (
            not self._model.jnt_limited[joint] or np.ptp(self._model.jnt_range[joint]) > 4 * math.pi
        )

    def _lineage(self, joint: int) -> list[int]:
        bodies = [self._model.jnt_bodyid[joint]]
        while bodies[-1]:
            bodies.append(self._model.body_parentid[bodies[-1]])
        return bodies

    def _swivels(self, wheel: int) -> list[int]:
        """The upright hinges that carry it, from the chassis outwards."""
        bodies = self._lineage(wheel)
        above = (joint for joint in self.names if self._model.jnt_bodyid[joint] in bodies)
        return [joint for joint in above if joint != wheel and self._lies(joint, UPRIGHT)]

    def _trails(self, wheel: int, swivel: int) -> bool:
        lead = abs(self._data.xanchor[swivel, ALONG] - self._data.xanchor[wheel, ALONG])
        free = (
            not self._model.jnt_limited[swivel] or np.ptp(self._model.jnt_range[swivel]) > math.pi
        )
        return "caster" in self.names[swivel].lower() or (
            free and lead > TRAIL * self.radius(wheel)
        )

    def _find(self, name: str) -> int:
        """By the joint's name, or by its link's."""
        links = {self._model.body(self._model.jnt_bodyid[j]).name: j for j in self.names}
        if (joint := (links | {each: j for j, each in self.names.items()}).get(name)) is None:
            known = ", ".join(self.names.values())[:600] or "none"
            raise InputError(f"it has no hinge {name!r:.80}. Its hinges are: {known}. ", *NAME_THEM)
        return joint


def _role(name: str) -> str:
    return str(["", *re.findall("drive|steer|free", name.lower())][-1])
