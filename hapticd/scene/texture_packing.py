"""Packs a texture for the contact laws, and builds the force laws of its vibrations."""

import math
from collections.abc import Hashable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hapticd.driver.profile import Profile
from hapticd.native import Span
from hapticd.native.lanes import WIDTH, aligned
from hapticd.physics.ellipse import Lay
from hapticd.physics.lattice import Lattice
from hapticd.physics.shaking import COIL, DRAG, NODE, ROWS, Shaking
from hapticd.physics.source import SOUND_RATE, Law
from hapticd.physics.tap import Transient
from hapticd.physics.texture import Grain, Rub
from hapticd.physics.vibration import (
    CUTOFF,
    FINE,
    REACH,
    Tremor,
    TremorModel,
    Triangle,
    render_tremor,
)
from hapticd.physics.waves import Waves
from hapticd.scene.equaliser import COIL_FROM, Equalised, equalise, noise
from hapticd.scene.scene import Scene
from hapticd.scene.solids import Plane, SceneSurface
from hapticd.scene.strength import PEAKS, played
from hapticd.scene.tap import Tap
from hapticd.scene.texture import Texture
from hapticd.scene.vibration import CYCLES, VibrationModel
from hapticd.scene.waves import Dots, Floats, sines_of, turned_about_z

CEILING = 6.0  # deviations of the loudest node


def grain_of(surface: SceneSurface, scene: Scene, profile: Profile, held: bool) -> Grain:
    texture = surface.texture or Texture()
    texture = texture if held else texture.driven_by(profile.name)
    thesis = texture.model == "thesis"
    grain = Grain(**texture.intended().model_dump(), seed=texture.seed, thesis=thesis)
    if texture.ordered():
        grain.waves = _waves(texture, _axes(surface), scene.probe.bluntness)
    grain.crest = PEAKS * grain.height_std + grain.waves.reach
    if texture.directed:
        angle = math.radians(texture.direction_deg)
        axis = (math.cos(angle), math.sin(angle), 0.0) @ _axes(surface)
        grain.lay = Lay(axis=axis, across=texture.friction_across)
    if tap := texture.tapped(held):
        grain.tap = _transient(tap, scene, profile)
    if texture.vibrations:
        grain.rubs = Span.of([Rub() for _ in texture.vibrations])
    if held and (found := equalise(surface, scene, profile)):
        grain.shaking = _shaking(found, texture.seed)
    return grain


def _transient(tap: Tap, scene: Scene, profile: Profile) -> Transient:
    frequency, ceiling, left = played(tap, scene, profile)
    transient = Transient(gain=tap.gain, ceiling=ceiling, frequency=frequency, decay=tap.decay)
    transient.buzz.restore({"items": left[COIL_FROM:]})
    return transient


@lru_cache(maxsize=64)
def _shaking(found: Equalised, seed: int) -> Shaking:
    """A first row and column are added, which are silent at no speed and at no load."""
    feel = found.feel
    nodes = np.zeros((len(feel.speeds) + 1, len(feel.loads) + 1, NODE))
    nodes[1:, 1:, :COIL] = found.forces.reshape(*found.drag.shape, -1)
    nodes[1:, 1:, COIL:DRAG] = found.left[..., COIL_FROM:]
    nodes[..., DRAG] = np.pad(found.drag - 1, ((1, 0), (1, 0)), "edge")
    return Shaking(
        speeds=Span.over(np.array([0.0, *found.speeds])),
        loads=Span.over(np.array([0.0, *feel.loads])),
        nodes=Span.over(np.round(nodes.ravel() * 2**20) / 2**20),  # so that machines agree
        noise=Span.over(noise(ROWS, SOUND_RATE).ravel()),
        start=seed * 7919 % ROWS,
    )


def tremors(surface: SceneSurface, grain: Grain, number: int) -> dict[Hashable, Law]:
    """The laws of a surface's vibrations. They must run after its own, which feeds them."""
    laws: dict[Hashable, Law] = {}
    models = surface.texture.vibrations if surface.texture else ()
    for place, (model, rub) in enumerate(zip(models, grain.rubs.items(Rub), strict=True)):
        tremor = Tremor(model=_tremor(model), rub=Span(data=rub.address, size=1).keep(rub))
        tremor.model.seed = (grain.seed + place) % 2**63
        key = "vibration", number, place, hash((model.rate, model.nodes, model.triangles))
        laws[key] = Law(render_tremor, tremor, tremor.state, number=number)
    return laws


def _axes(surface: SceneSurface) -> Floats:
    """The texture's x, y and z, as rows. A plane's x is the world's, as far as it can be."""
    if not isinstance(surface, Plane):
        return np.eye(3)
    z = np.array(surface.normal) / math.hypot(*surface.normal)
    x = np.eye(3)[int(abs(z[0]) > 0.999)]
    x = x - z * (x @ z)
    x /= np.linalg.norm(x)
    return np.array([x, np.cross(z, x), np.zeros(3)])


def _waves(texture: Texture, axes: Floats, radius: float) -> Waves:
    waves, blocks = Waves(), list[Floats]()
    for part in sorted(texture.ordered(radius), key=lambda part: not part.slope):
        frequency, amplitude, phase = sines_of(part, texture.seed, texture.direction_deg)
        rows = np.column_stack([frequency @ axes, phase, amplitude])
        blocks.append(np.concatenate([rows, np.zeros((-len(rows) % WIDTH, 5))]))
        waves.sloped += len(blocks[-1]) * part.slope
        if len(blocks) == 1 and isinstance(dots := getattr(part, "pattern", part), Dots):
            sides = turned_about_z(
                np.pad(dots.tile().sides, ((0, 0), (0, 1))), texture.direction_deg
            )
            orders = np.rint(frequency @ sides.T).astype(int)
            waves.lattice = _lattice(orders, amplitude, np.linalg.pinv(sides).T @ axes)
            waves.latticed = len(blocks[0])
    columns = aligned(np.pad(np.concatenate(blocks).T, ((0, 3), (0, 0))))
    columns[5] = np.maximum.accumulate(np.linalg.norm(columns[:3], axis=0))
    for name, column in zip(Waves.kinds, columns, strict=False):
        setattr(waves, name, Span.over(column))
    waves.level = not columns[2].any()
    waves.reach, waves.variance = np.abs(columns[4]).sum(), columns[4] @ columns[4] / 2
    return waves


def _lattice(orders: NDArray[np.int_], amplitude: Floats, basis: Floats) -> Lattice:
    i, j = orders.T
    size = -(-(np.abs(orders).max() + 1) // WIDTH) * WIDTH
    even, odd, scratch = np.zeros((3, size, size))
    np.add.at(even, (abs(i), j), amplitude)
    np.add.at(odd, (abs(i), j), amplitude * np.sign(i))
    columns = {"orders": np.arange(float(size)), "even": even.ravel(), "odd": odd.ravel()}
    columns |= {"cosines": scratch[0], "sines": scratch[1]}
    spans = {name: Span.over(each) for name, each in columns.items()}
    return Lattice(u=basis[0], v=basis[1], rows=abs(i).max() + 1, **spans)


@lru_cache(maxsize=64)
def _tremor(model: VibrationModel) -> TremorModel:
    rows = np.array(
        [(node.variance, node.gain, *node.ar_lsf, *node.ma_lsf) for node in model.nodes]
    )
    rows[:, 2:] /= math.tau
    rows = np.pad(rows, ((0, 0), (0, WIDTH)))
    loudest = max(node.density(CYCLES).mean() / 2 for node in model.nodes)
    triangles = [
        Triangle(a=a, b=b, c=c, to_a=matrix[0], to_b=matrix[1])
        for (a, b, c), matrix in zip(*model.faces(), strict=True)
    ]
    periods = np.arange(-REACH * FINE, REACH * FINE + 1) / FINE
    sinc = 2 * CUTOFF * np.sinc(2 * CUTOFF * periods) * np.kaiser(periods.size, 4.0)
    return TremorModel(
        **model.model_dump(exclude={"smoothing_order", "triangles", "nodes"}),
        twice=model.smoothing_order == 2,
        ceiling=CEILING * math.sqrt(loudest),
        poles=len(model.nodes[0].ar_lsf),
        zeros=len(model.nodes[0].ma_lsf),
        stride=rows.shape[1],
        nodes=Span.over(rows.ravel()),
        triangles=Span.of(triangles),
        sinc=Span.over(np.append(sinc, 0.0)),
    )
