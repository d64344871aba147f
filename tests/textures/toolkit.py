"""Made-up model files in the layout of the Penn Haptic Texture Toolkit."""

import numpy as np

NODES = [(0, 0), (200, 0), (0, 2), (200, 2), (60, 1)]  # mm/s, N
TRIANGLES = [(1, 2, 5), (2, 4, 5), (4, 3, 5), (3, 1, 5)]


def lsf(polynomial):
    """By the roots of its symmetric and antisymmetric parts."""
    padded = np.append(polynomial, 0)
    angles = np.angle([*np.roots(padded + padded[::-1]), *np.roots(padded - padded[::-1])])
    return np.sort(angles[(angles > 1e-6) & (angles < np.pi - 1e-6)])


def stable(rng, order, radius):
    pairs = rng.uniform(0.3, radius, order // 2) * np.exp(1j * rng.uniform(0.1, 3, order // 2))
    return np.atleast_1d(np.poly([*pairs, *pairs.conj(), *[0.4] * (order % 2)]).real)


def filters(poles=7, zeros=4, seed=0):
    """AR, MA, variance and gain for each node. There is no vibration at rest or without force."""
    rng = np.random.default_rng(seed)
    return [
        (stable(rng, poles, 0.85), stable(rng, zeros, 0.6), speed * force / 300, 2.0 + n)
        for n, (speed, force) in enumerate(NODES)
    ]


def xml(made, rate=1000):
    def run(tag, values):
        return f"<{tag}>{''.join(f'<value>{each}</value>' for each in values)}</{tag}>"

    models = [
        f"<model><modNum>{n}</modNum>{run('ARcoeff', ar)}{run('ARlsf', lsf(ar))}"
        + (run("MAcoeff", ma) + run("MAlsf", lsf(ma)) + f"<gain>{gain}</gain>") * (len(ma) > 1)
        + f"<var>{variance}</var><speedMod>{speed}</speedMod><forceMod>{force}</forceMod></model>"
        for n, ((ar, ma, variance, gain), (speed, force)) in enumerate(
            zip(made, NODES, strict=True), 1
        )
    ]
    return "\n".join(
        [
            '<?xml version="1.0" encoding="utf-8"?>\n<modelSet><material>Made up</material>',
            "<AccelUnits>m/s^2</AccelUnits><SpeedUnits>mm/s</SpeedUnits><ForceUnits>N</ForceUnits>",
            f"<SampleRate>{rate}</SampleRate><mu>0.35</mu><numMod>5</numMod><numTri>4</numTri>",
            "<maxSpeed>200</maxSpeed><maxForce>2</maxForce>",
            *(run("tri", each) for each in TRIANGLES),
            *models,
            "</modelSet>",
        ]
    )
