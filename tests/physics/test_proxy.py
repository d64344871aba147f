"""The proxy neither falls through nor snags, on random paths over awkward shapes."""

from dataclasses import dataclass, field

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from hapticd.jobs.offline import Rendering, Waypoints
from hapticd.physics.source import Event
from hapticd.scene.scene import Scene
from hapticd.scene.solid_packing import PADDING, SKIN

from tests.physics.oracle import faults

STIFFNESS = 1000.0
TICKS = 8000  # of each run
TURN = (17.0, -31.0, 43.0)  # so that no face lies along an axis
ROTATION = Rotation.from_euler("xyz", TURN, degrees=True).as_matrix()


@dataclass
class Case:
    """The hand comes down the z axis, then wanders within `spread` of `centre`."""

    triangles: np.ndarray
    spread: object
    centre: tuple = (0.0, 0.0, 0.0)
    ball: float = 1e-3
    radii: object = 0.0
    objects: list = field(default_factory=list)  # if the scene is not a mesh of the triangles
    size: float = 0.0  # of each of those


def quads(grid):
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


def terrain(xs, ys, height=lambda x, y: 0 * x):
    x, y = np.meshgrid(xs, ys)
    return quads(np.stack([x, y, height(x, y)], axis=2))


def extruded(profile, length=0.05):
    return quads(np.array([[(x, y, z) for x, z in profile] for y in (-length, length)]))


def wedge(angle, up):
    """Its edge is the y axis."""
    x, z = 0.03 * np.tan(np.radians(angle / 2)), -0.03 if up else 0.03
    triangles = extruded([(-x, z), (0, 0), (x, z)])
    return Case(triangles, (0.004, 0.02, 0.008), ball=min(1e-3, x / 3))


def pit(faces, angle, depth=0.02):
    turn, radius = np.linspace(0, 2 * np.pi, faces + 1), depth * np.tan(np.radians(angle / 2))
    rim = np.column_stack([radius * np.cos(turn), radius * np.sin(turn), np.full(faces + 1, depth)])
    triangles = np.stack([rim[:-1], rim[1:], 0 * rim[1:]], axis=1)
    return Case(triangles, 0.006, (0, 0, -0.003), ball=min(1e-3, radius / 3))


def slot(width):
    x = width / 2
    profile = [(-0.02, 0.01), (-x, 0), (-x, -0.01), (x, -0.01), (x, 0), (0.02, 0.01)]
    return Case(extruded(profile), (0.003, 0.01, 0.01), (0, 0, -0.005))


def patchwork():
    """A flat sheet with T-junctions, slivers, doubled and empty triangles, and edges from 10 µm
    to 100 mm."""
    rng, ends = np.random.default_rng(1), np.array([-0.05, 0.05])
    lines = np.concatenate([-np.geomspace(0.05, 1e-5, 8), [0, 1e-9], np.geomspace(1e-5, 0.05, 8)])
    strips = [
        terrain(lines[i : i + 2], np.sort([*ends, *rng.normal(0, 1e-3, 2 * (i % 4))]))
        for i in range(len(lines) - 1)
    ]
    triangles = np.concatenate(strips)
    triangles = np.concatenate([triangles, triangles[::5], triangles[::7, [0, 1, 1]]])
    triangles += rng.normal(0, 2e-9, triangles.shape)  # unwelded
    flipped = rng.random(len(triangles)) < 0.5
    triangles[flipped] = triangles[flipped, ::-1]
    return Case(triangles, (0.002, 0.002, 0.001))


def landscape(edge, bend, roughness=0.0):
    """A bowl, a dome or a rough patch of 20 by 20 cells, in a flat surround."""
    rng, half = np.random.default_rng(2), 10 * edge
    lines = np.array([-half - 0.02, *np.linspace(-half, half, 21), half + 0.02])

    def height(x, y):
        bulge = bend * np.maximum(half - (x * x + y * y) / half, 0)
        return bulge + roughness * edge * rng.normal(size=x.shape)

    return Case(terrain(lines, lines, height), 1.2 * half, (0, 0, -0.5 * half))


def block(size, position=(0, 0, 0), turn=(0, 0, 0)):
    matrix = Rotation.from_euler("xyz", turn, degrees=True).as_matrix()
    entry = {"shape": "box", "size": size, "position": position, "rotation_deg": turn}
    return trimesh.creation.box(size).triangles @ matrix.T + position, entry


def huddle():
    """Boxes, balls and a rod, sunk in a plane and in each other."""
    parts = [
        block((0.02, 0.02, 0.02), (0.012, 0, 0), (10, 20, 30)),
        block((0.02, 0.001, 0.02), (-0.004, 0.008, 0), (0, 0, 5)),
        block((0.02, 0.02, 0.002), (0, -0.012, 0.0015), (-6, 0, 0)),
        (terrain([-1.0, 1.0], [-1.0, 1.0]), {"shape": "plane"}),
    ]
    radii = [0.0] * sum(len(triangles) for triangles, _ in parts)
    for position in [(-0.011, 0, 0.004), (-0.008, -0.012, 0.01)]:
        entry = {"shape": "sphere", "radius": 0.01, "position": position}
        parts.append((np.full((1, 3, 3), position), entry))
        radii.append(0.01)
    triangles, objects = zip(*parts, strict=True)
    spread, centre = (0.015, 0.015, 0.008), (0, 0, -0.002)
    return Case(np.concatenate(triangles), spread, centre, 1e-3, radii, list(objects), 0.02)


CASES = {
    "sheet": lambda: Case(terrain([-0.05, 0.05], [-0.05, 0.05]), (0.07, 0.07, 0.005)),
    "patchwork": patchwork,
    "cube": lambda: Case(block((0.1, 0.1, 0.1))[0], 0.07),
    "globe": lambda: Case(trimesh.creation.icosphere(2, 0.01).triangles, 0.012),
    "grain": lambda: Case(trimesh.creation.icosphere(2, 4e-5).triangles, 1e-4, ball=1e-4),
    "blade-2": lambda: wedge(2, up=True),
    "blade-30": lambda: wedge(30, up=True),
    "crease-2": lambda: wedge(2, up=False),
    "crease-10": lambda: wedge(10, up=False),
    "crease-90": lambda: wedge(90, up=False),
    "crease-179": lambda: Case(extruded([(-0.05, 4e-4), (0, 0), (0.05, 4e-4)]), 0.004),
    "pit-3": lambda: pit(3, 60),
    "pit-7": lambda: pit(7, 5),
    "pit-64": lambda: pit(64, 40),
    "pit-200": lambda: pit(200, 120),
    "slot-tight": lambda: slot(1.999e-3),
    "slot-exact": lambda: slot(2e-3),
    "slot-padded": lambda: slot(2e-3 + 2 * (PADDING + 0.7) * SKIN * 0.1),
    "slot-loose": lambda: slot(2.004e-3),
    "bowl-10um": lambda: landscape(1e-5, -0.5),
    "dome-10um": lambda: landscape(1e-5, 0.5),
    "rough-10um": lambda: landscape(1e-5, 0, 0.5),
    "bowl-200um": lambda: landscape(2e-4, -0.5),
    "rough-200um": lambda: landscape(2e-4, 0, 1),
    "bowl-3mm": lambda: landscape(3e-3, -0.5),
    "rough-3mm": lambda: landscape(3e-3, 0, 1),
    "huddle": huddle,
}
PUBLIC = ["angle_block.STL", "suzanne.ply", "teapot.stl"]


def public_case(path):
    """The file itself is in the scene, fitted to 60 mm."""
    mesh = trimesh.load_mesh(path, process=False)
    triangles = (mesh.triangles - mesh.bounds.mean(axis=0)) * 0.06 / mesh.extents.max()
    objects = [{"shape": "mesh", "file": str(path), "fit": 0.06}]
    return Case(triangles, 0.6 * np.ptp(triangles, axis=(0, 1)), objects=objects, size=0.06)


def wander(case, rate, seed, ticks=TICKS):
    """Long and short strokes at up to 1 m/s, with rests and sudden jumps."""
    rng, spread = np.random.default_rng(seed), np.broadcast_to(case.spread, 3)
    at = np.array(case.centre, float)
    strokes, count = [np.linspace((0, 0, case.triangles[..., 2].max() + 0.02), at, 100)], 100
    while count < ticks:
        goal = case.centre + spread * rng.uniform(-1, 1, 3)
        goal = at + (goal - at) * min(1, 10 ** rng.uniform(-3, 3))
        speed = min(1, 10 ** rng.uniform(-2, 1))
        steps = int(np.linalg.norm(goal - at) / speed * rate) + 1
        steps = 1 if rng.random() < 0.05 else steps
        stroke = np.linspace(at, goal, steps + 1)[1:300]
        strokes += [stroke, np.tile(stroke[-1], (rng.integers(3), 1))]
        at, count = stroke[-1], count + len(stroke)
    return np.concatenate(strokes)[:ticks]


@dataclass
class Run:
    case: Case
    ball: float
    padding: float
    hands: np.ndarray
    forces: np.ndarray
    lagging: list

    @property
    def proxies(self):
        length = np.linalg.norm(self.forces, axis=1, keepdims=True)
        return self.hands + self.forces * (1 / STIFFNESS + self.padding / (length + 1e-300))

    def faults(self):
        radii = np.zeros(len(self.case.triangles)) + self.case.radii + self.ball
        return faults(self.case.triangles, radii, self.hands, self.proxies, self.padding)


@pytest.fixture
def touch(tmp_path):
    def touch(case, hands, ball, rate, scale=1.0):
        objects, size, turn = case.objects, case.size, np.eye(3)
        if not objects:
            file, corners = tmp_path / "mesh.obj", case.triangles.reshape(-1, 3)
            lines = [f"v {x!r} {y!r} {z!r}" for x, y, z in corners.tolist()]
            lines += [f"f {i} {i + 1} {i + 2}" for i in range(1, len(corners), 3)]
            file.write_text("\n".join(lines))
            objects = [{"shape": "mesh", "file": str(file), "scale": scale, "rotation_deg": TURN}]
            size, turn = np.ptp(corners, axis=0).max(), ROTATION
        scene = Scene(
            objects=[{**each, "stiffness": STIFFNESS} for each in objects],
            probe={"shape": "ball", "radius": ball * scale} if ball else {},
        )
        path = Waypoints(np.arange(len(hands)) / rate, hands @ turn.T * scale)
        rendering = Rendering(scene, path, rate)
        notices, forces, lagging = rendering.servo.ports[0].notices.reader(), [], []
        for rows in rendering:
            forces.append(rows["force"] @ turn / scale)
            posted = notices.read()
            lagging += posted["tick"][posted["event"] == Event.PROXY_LAGGING].tolist()
        assert not notices.dropped
        return Run(case, ball, (PADDING + 1) * SKIN * size, hands, np.concatenate(forces), lagging)

    return touch


def check(run):
    assert np.isfinite(run.forces).all()
    assert run.forces.any(axis=1).mean() > 0.02
    found = run.faults() | ({"lagging": run.lagging} if run.lagging else {})
    summary = {kind: (len(ticks), ticks[:3]) for kind, ticks in found.items()}
    assert not summary, str(summary)


each_probe = pytest.mark.parametrize("ball", [False, True], ids=["point", "ball"])
each_rate = pytest.mark.parametrize("rate", [1000, 8000])


@each_rate
@each_probe
@pytest.mark.parametrize("name", CASES)
def test_no_fall_through_or_snag(touch, name, ball, rate):
    case = CASES[name]()
    check(touch(case, wander(case, rate, seed=rate + ball), case.ball * ball, rate))


@each_rate
@each_probe
@pytest.mark.parametrize("name", PUBLIC)
def test_no_fall_through_or_snag_on_public_meshes(touch, public_data, name, ball, rate):
    case = public_case(public_data / "meshes" / name)
    check(touch(case, wander(case, rate, rate + ball, 3 * TICKS), case.ball * ball, rate))
