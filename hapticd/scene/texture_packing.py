"""From a surface's texture to what its contact reads, and to the laws of its vibrations."""

import math
from collections.abc import Hashable
from functools import lru_cache

import numpy as np

from hapticd.native import Span
from hapticd.native.lanes import WIDTH
from hapticd.physics.source import Law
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
from hapticd.scene.solids import Plane, Surface
from hapticd.scene.texture import Texture
from hapticd.scene.vibration import CYCLES, VibrationModel
from hapticd.scene.waves import Floats, sines_of

CEILING = 6.0  # deviations of the loudest node


def grain_of(surface: Surface) -> Grain:
    texture = surface.texture or Texture()
    thesis = texture.model == "thesis"
    grain = Grain(**texture.intended().model_dump(), seed=texture.seed, thesis=thesis)
    if texture.ordered():
        grain.waves = _waves(texture, _axes(surface))
    if texture.vibrations:
        grain.rubs = Span.of([Rub() for _ in texture.vibrations])
    return grain


def tremors(surface: Surface, grain: Grain, number: int) -> dict[Hashable, Law]:
    """They must follow the surface's own law, which tells them how it is rubbed."""
    laws: dict[Hashable, Law] = {}
    models = surface.texture.vibrations if surface.texture else ()
    for place, (model, rub) in enumerate(zip(models, grain.rubs.items(Rub), strict=True)):
        tremor = Tremor(model=_tremor(model), rub=Span(data=rub.address, size=1).keep(rub))
        tremor.model.seed = (grain.seed + place) % 2**63
        key = "vibration", number, place, hash((model.rate, model.nodes, model.triangles))
        laws[key] = Law(render_tremor, tremor, tremor.state, number=number)
    return laws


def _axes(surface: Surface) -> Floats:
    """The texture's x, y and z, as rows. A plane's x is the world's, as far as it can be."""
    if not isinstance(surface, Plane):
        return np.eye(3)
    z = np.array(surface.normal) / math.hypot(*surface.normal)
    x = np.eye(3)[int(abs(z[0]) > 0.999)]
    x = x - z * (x @ z)
    x /= np.linalg.norm(x)
    return np.array([x, np.cross(z, x), np.zeros(3)])


def _waves(texture: Texture, axes: Floats) -> Waves:
    blocks, sloped = [], 0
    for part in sorted(texture.ordered(), key=lambda part: not part.slope):
        frequency, amplitude, phase = sines_of(part, texture.seed, texture.direction_deg)
        rows = np.column_stack([frequency @ axes, phase, amplitude])
        blocks.append(np.concatenate([rows, np.zeros((-len(rows) % WIDTH, 5))]))
        sloped += len(blocks[-1]) * part.slope
    columns = np.concatenate(blocks).T.copy()
    fastest = np.linalg.norm(columns[:3], axis=0).reshape(-1, WIDTH).max(axis=1).repeat(WIDTH)
    spans = dict(zip(Waves.kinds, map(Span.over, (*columns, fastest)), strict=False))
    heights = columns[-1]
    return Waves(
        **spans, sloped=sloped, reach=np.abs(heights).sum(), variance=heights @ heights / 2
    )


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
        **model.model_dump(include={"rate", "mass", "max_speed", "max_force"}),
        ceiling=CEILING * math.sqrt(loudest),
        poles=len(model.nodes[0].ar_lsf),
        zeros=len(model.nodes[0].ma_lsf),
        stride=rows.shape[1],
        nodes=Span.over(rows.ravel()),
        triangles=Span.of(triangles),
        sinc=Span.over(np.append(sinc, 0.0)),
    )
