"""What compiled code is written with: vectors, C structures, function pointers and atomics."""

from hapticd.native.atomics import Atomic, fence
from hapticd.native.foreign import address_of, prototype
from hapticd.native.hooks import Hook, call, hook
from hapticd.native.jit import entry, kernel, subroutine
from hapticd.native.structs import Array, Span, Struct
from hapticd.native.vectors import (
    Vec,
    cross,
    dot,
    each_times,
    each_within,
    finite,
    limited,
    norm,
    zero,
)

__all__ = [
    "Array",
    "Atomic",
    "Hook",
    "Span",
    "Struct",
    "Vec",
    "address_of",
    "call",
    "cross",
    "dot",
    "each_times",
    "each_within",
    "entry",
    "fence",
    "finite",
    "hook",
    "kernel",
    "limited",
    "norm",
    "prototype",
    "subroutine",
    "zero",
]
