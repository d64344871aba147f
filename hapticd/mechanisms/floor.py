"""Bounces. MuJoCo's contacts hold what rests or rolls, but have no coefficient of restitution.

So a step stops at the moment of an impact, and an impulse is given there.
"""

import numpy as np
from scipy.spatial import ConvexHull

from hapticd.errors import InputError
from hapticd.mechanisms.dynamics import response
from hapticd.mechanisms.linkage import SKIN, Linkage
from hapticd.mechanisms.mechanism import Floor
from hapticd.meshes.x3d_nodes import Floats
from hapticd.rigid.engine import mujoco, step
from hapticd.rigid.parts import corners_of
from hapticd.rigid.shapes import GEOMS

GENTLE = 0.05  # m/s: anything slower lands, and does not bounce
MAX_IMPACTS = 4  # in a step
MAX_POINTS = 8  # in an impact
SWEEPS = 30


class Bounces:
    """`data` must have been through `mj_forward`, and is left so."""

    def __init__(self, linkage: Linkage, data: mujoco.MjData, floor: Floor) -> None:
        self._linkage, self._data, self._floor = linkage, data, floor
        model, feet = linkage.model, []  # a foot is a body, a point in it, and a radius about that
        for geom in np.flatnonzero((model.geom_bodyid > 0) & (model.geom_contype > 0)):
            if model.geom_type[geom] == int(GEOMS.mjGEOM_SPHERE):
                points, radius = model.geom_pos[[geom]], model.geom_size[geom, 0]
            else:
                points, radius = corners_of(model, geom).reshape(-1, 3), 0.0
                points = points[ConvexHull(points, qhull_options="QJ").vertices]
            feet.append((np.full(len(points), model.geom_bodyid[geom]), points, radius))
        self._bodies = np.concatenate([bodies for bodies, _, _ in feet])
        self._points = np.concatenate([points for _, points, _ in feet])
        self._levels = np.concatenate([np.full(len(p), floor.height + r) for _, p, r in feet])
        self._reach = np.zeros(model.nbody)
        reach = np.linalg.norm(self._points, axis=1) + self._levels - floor.height
        np.maximum.at(self._reach, self._bodies, reach)
        gaps = self._gaps()
        if gaps.min() < -10 * SKIN:
            raise InputError(
                f"{linkage.mechanism.path}: `body.{model.body(self._bodies[gaps.argmin()]).name}` "
                f"is drawn {-gaps.min():.3g} m into the floor. Raise it, or lower `floor.height`."
            )

    def depth(self) -> float:
        """Of the lowest point, under the floor."""
        return float(-self._gaps().min())

    def step(self) -> None:
        model, data, mechanism = self._linkage.model, self._data, self._linkage.mechanism
        left = mechanism.timestep
        for _ in range(MAX_IMPACTS):
            gaps = self._gaps()
            # No point moves faster than this, which spares most steps the rest.
            if gaps.min() > left * self._fastest():
                break
            rates = self._rates()
            falling = rates < -GENTLE
            if (wait := (gaps[falling].clip(0) / -rates[falling]).min(initial=left)) >= left:
                break
            self._run(wait)
            self._strike()
            left -= wait
        self._run(left)
        mujoco.mj_forward(model, data)

    def _run(self, seconds: float) -> None:
        model, mechanism = self._linkage.model, self._linkage.mechanism
        if seconds > 0:
            model.opt.timestep = seconds
            step(model, self._data, 1, mechanism.path)
            model.opt.timestep = mechanism.timestep

    def _gaps(self) -> Floats:
        ups = self._data.xmat[:, 6:][self._bodies]
        heights = self._data.xpos[:, 2][self._bodies] + np.einsum("ij,ij->i", ups, self._points)
        return np.asarray(heights - self._levels)

    def _fastest(self) -> float:
        return float(np.abs(self._data.cvel).max() * (1 + 8 * self._reach.sum()))

    def _places(self) -> Floats:
        turns = self._data.xmat[self._bodies].reshape(-1, 3, 3)
        return np.asarray(self._data.xpos[self._bodies] + (turns @ self._points[..., None])[..., 0])

    def _rates(self) -> Floats:
        data, roots = self._data, self._linkage.model.body_rootid[self._bodies]
        arms, twists = self._places() - data.subtree_com[roots], data.cvel[self._bodies]
        return np.asarray(twists[:, 5] + twists[:, 0] * arms[:, 1] - twists[:, 1] * arms[:, 0])

    def _strike(self) -> None:
        """Newton's restitution and Coulomb's friction at every point that touches."""
        model, data, floor = self._linkage.model, self._data, self._floor
        mujoco.mj_forward(model, data)
        if not len(touching := np.flatnonzero(self._gaps() < SKIN)):
            return
        touching = touching[:: -(-len(touching) // MAX_POINTS)]
        rows = np.empty((len(touching), 3, model.nv))
        for own, foot, place in zip(rows, touching, self._places()[touching], strict=True):
            place[2] -= self._levels[foot] - floor.height
            mujoco.mj_jac(model, data, own, None, place, self._bodies[foot])
        kicks = response(self._linkage, data, rows.reshape(-1, model.nv), resting=False)
        kicks = kicks.T.reshape(rows.shape)
        rises = rows[:, 2] @ data.qvel
        wanted = np.where(rises < -GENTLE, -floor.restitution * rises, 0)
        mobilities = np.einsum("pij,pij->pi", rows, kicks) + 1e-12
        impulses = np.zeros((len(rows), 3))
        for _ in range(SWEEPS):
            before = data.qvel.copy()
            for own, kick, impulse, mobility, rise in zip(
                rows, kicks, impulses, mobilities, wanted, strict=True
            ):
                normal = max(impulse[2] + (rise - own[2] @ data.qvel) / mobility[2], 0)
                data.qvel += (normal - impulse[2]) * kick[2]
                grip = impulse[:2] - own[:2] @ data.qvel / mobility[:2].max()
                grip *= min(1, floor.friction * normal / max(np.hypot(*grip), 1e-300))
                data.qvel += (grip - impulse[:2]) @ kick[:2]
                impulse[:] = *grip, normal
            if np.abs(data.qvel - before).max() < 1e-6:
                break
        mujoco.mj_forward(model, data)
