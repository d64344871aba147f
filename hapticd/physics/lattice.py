"""A quick sum of the waves of a pattern of dots, whose frequencies lie on a lattice.

Wave (i, j) is cos(i U + j V), which is made of the cosines and sines of i U and of j V. So some
forty of those serve five hundred waves.
"""

import math

from hapticd.native import Span, Struct, Vec, dot, subroutine
from hapticd.native.lanes import WIDTH, cosine, lanes, put, spread, total


class Lattice(Struct):
    u: Vec  # cycles/m
    v: Vec
    orders: Span[float]  # 0, 1, 2 and on, to a multiple of the lanes' width
    rows: int  # of i, from 0
    # By i and then j: the amplitudes of (i, j) and (-i, j), added and subtracted.
    even: Span[float]
    odd: Span[float]
    cosines: Span[float]  # scratch, for i U
    sines: Span[float]


@subroutine
def lattice_sum(lattice: Lattice, site: Vec) -> tuple[float, Vec]:
    """The height and the slope."""
    u, v, columns = dot(lattice.u, site), dot(lattice.v, site), lattice.orders.size
    for first in range(0, lattice.rows, WIDTH):
        turns = lanes(lattice.orders, first) * u
        put(lattice.cosines, first, cosine(turns))
        put(lattice.sines, first, cosine(turns - 0.25))
    height = down_u = down_v = spread(0.0)
    for first in range(0, columns, WIDTH):
        real = imaginary = real_fall = imaginary_rise = spread(0.0)
        for i in range(lattice.rows):
            at = i * columns + first
            even, odd = lanes(lattice.even, at), lanes(lattice.odd, at)
            cos, sin, order = lattice.cosines[i], lattice.sines[i], lattice.orders[i]
            real, imaginary = real + even * cos, imaginary + odd * sin
            real_fall += even * (order * sin)
            imaginary_rise += odd * (order * cos)
        j = lanes(lattice.orders, first)
        cosines, sines = cosine(j * v), cosine(j * v - 0.25)
        height += cosines * real - sines * imaginary
        down_u += cosines * real_fall + sines * imaginary_rise
        down_v += j * (sines * real + cosines * imaginary)
    return total(height), (lattice.u * total(down_u) + lattice.v * total(down_v)) * -math.tau
