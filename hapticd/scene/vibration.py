"""A measured vibration: ARMA filters of acceleration, at several speeds and forces."""

import math
from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from numpy.polynomial import polynomial
from numpy.typing import NDArray
from pydantic import Field, Strict, model_validator

from hapticd.base.model import Model, Number
from hapticd.scene.waves import Floats

MAX_NODES = 256
CYCLES = (np.arange(256) + 0.5) / 512  # a sample: even steps up to half a filter's rate
Lines = Annotated[tuple[Number, ...], Field(max_length=48, repr=False)]
Index = Annotated[int, Strict(), Field(ge=0)]


class Node(Model):
    """White noise of `variance` through gain × MA(z) / AR(z) is the acceleration in m/s²."""

    speed: Annotated[Number, Field(ge=0, le=10)]  # m/s
    force: Annotated[Number, Field(ge=0, le=1000)]  # N
    variance: Annotated[Number, Field(ge=0, le=1e12)]
    gain: Annotated[Number, Field(ge=-1e6, le=1e6)] = 1.0
    ar_lsf: Lines  # line spectral frequencies, radians a sample
    ma_lsf: Lines = ()

    @model_validator(mode="after")
    def _is_stable(self) -> Self:
        if any(a >= b for a, b in pairwise((0, *self.ar_lsf, math.pi))):
            raise ValueError("`ar_lsf` must rise from 0 to pi, or the filter is unstable")
        if not all(0 <= each <= math.pi + 1e-5 for each in self.ma_lsf):
            raise ValueError("`ma_lsf` must lie between 0 and pi")
        return self

    def density(self, cycles: Floats) -> Floats:
        """The one-sided power density, over frequencies in cycles a sample."""
        delay = np.exp(-2j * np.pi * cycles)
        ratio = _response(self.ma_lsf, delay) / _response(self.ar_lsf, delay)
        return np.asarray(2 * self.variance * np.abs(self.gain * ratio) ** 2)


def _response(lsf: tuple[float, ...], delay: NDArray[np.complex128]) -> NDArray[np.complex128]:
    factors = polynomial.polyval(
        delay, np.array([[1, -2 * math.cos(w), 1] for w in lsf]).reshape(-1, 3).T
    )
    even, odd = factors[::2].prod(axis=0), factors[1::2].prod(axis=0)
    both = even + odd * (1 - delay**2) if len(lsf) % 2 else even * (1 + delay) + odd * (1 - delay)
    return np.asarray(both / 2)


class VibrationModel(Model):
    rate: Annotated[Number, Field(ge=100, le=20_000)]  # Hz, at which the filters run
    mass: Annotated[Number, Field(ge=0, le=2)] = 0.05  # kg, of handle and hand
    min_speed: Annotated[Number, Field(ge=0, le=10)] = 0.0  # m/s; a slower stroke is silent
    min_force: Annotated[Number, Field(ge=0, le=1000)] = 0.0  # N, likewise
    smoothing_order: Literal[1, 2] = 1  # of the 20 Hz filter on speed and force
    max_speed: Annotated[Number, Field(gt=0, le=10)]  # m/s; a faster stroke counts as this
    max_force: Annotated[Number, Field(gt=0, le=1000)]  # N, likewise
    triangles: tuple[tuple[Index, Index, Index], ...] = Field(
        min_length=1, max_length=2 * MAX_NODES, repr=False
    )  # of nodes, counted from 0
    nodes: tuple[Node, ...] = Field(alias="node", min_length=3, max_length=MAX_NODES, repr=False)

    @model_validator(mode="after")
    def _can_be_interpolated(self) -> Self:
        if len({(len(node.ar_lsf), len(node.ma_lsf)) for node in self.nodes}) > 1:
            raise ValueError("its filters differ in order")
        if max(map(max, self.triangles)) >= len(self.nodes):
            raise ValueError(f"a triangle names a node beyond the {len(self.nodes)} that there are")
        if not len(self.faces()[0]):
            raise ValueError("none of its triangles has any area")
        return self

    def faces(self) -> tuple[NDArray[np.intp], Floats]:
        """The triangles with an area, and each one's matrix from (speed, force, 1) to weights."""
        corners = np.array(self.triangles)
        places = np.array([(node.speed, node.force, 1.0) for node in self.nodes])[corners]
        kept = np.abs(np.linalg.det(places)) > 1e-9 * self.max_speed * self.max_force
        return corners[kept], np.linalg.inv(places[kept].transpose(0, 2, 1))

    def at(self, speed: float, force: float) -> Node:
        """The filter that is rendered at this speed and force."""
        corners, matrices = self.faces()
        weights = matrices @ [min(speed, self.max_speed), min(force, self.max_force), 1.0]
        best = weights.min(axis=1).argmax()
        share, nodes = np.maximum(weights[best], 0), [self.nodes[each] for each in corners[best]]
        share /= share.sum()
        mixed = {key: (share @ [getattr(each, key) for each in nodes]) for key in Node.model_fields}
        mixed["variance"] *= speed >= self.min_speed and force >= self.min_force
        return Node.model_construct(**{key: value.tolist() for key, value in mixed.items()})
