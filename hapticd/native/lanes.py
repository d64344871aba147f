"""Eight floats that compiled code works on at once.

The compiler vectorises a sum only if it may reorder it, and the result would then depend on the
processor. Here the order is written down, so every machine gives the same bits.
"""

import operator
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing import templates
from numpy.typing import NDArray

from hapticd.native.jit import intrinsic, kernel
from hapticd.native.structs import item_pointer

WIDTH = 8


class Lanes(Protocol):
    def __add__(self, other: "Lanes | float") -> "Lanes": ...

    def __sub__(self, other: "Lanes | float") -> "Lanes": ...

    def __mul__(self, other: "Lanes | float") -> "Lanes": ...


def aligned(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """A copy that starts a cache line. Lanes that straddle two lines are slower to load."""
    room = np.empty(values.size + WIDTH)
    first = -room.ctypes.data // room.itemsize % WIDTH
    room[first : first + values.size] = values.ravel()
    return room[first : first + values.size].reshape(values.shape)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


LANES = LanesType()
_VECTOR, _LANE = ir.VectorType(ir.DoubleType(), WIDTH), ir.IntType(32)


class _LanesModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _spread(builder: Any, value: Any) -> Any:
    if value.type == _VECTOR:
        return value
    vector = _VECTOR(None)
    for lane in range(WIDTH):
        vector = builder.insert_element(vector, value, _LANE(lane))
    return vector


def _at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pointer = item_pointer(context, builder, signature.args[0], *arguments[:2])
    return builder.bitcast(pointer, _VECTOR.as_pointer())


@intrinsic
def lanes(typing: Any, floats: Any, first: Any) -> Any:
    """Eight items of a span or an array, from `first` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_at(context, builder, signature, arguments), align=8)

    return LANES(floats, types.int64), emit


@intrinsic
def put(typing: Any, floats: Any, first: Any, values: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _at(context, builder, signature, arguments), align=8)

    return types.none(floats, types.int64, LANES), emit


def _operation(signature: Any, build: Callable[..., Any]) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return build(builder, *(_spread(builder, argument) for argument in arguments))

    if len(signature.args) == 1:
        return intrinsic(lambda typing, a: (signature, emit))
    return intrinsic(lambda typing, a, b: (signature, emit))


def _llvm(name: str) -> Callable[..., Any]:
    def build(builder: Any, values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f64")
        return builder.call(function, [values])

    return _operation(LANES(LANES), build)


def _bound(comparison: str) -> Callable[..., Any]:
    def build(builder: Any, values: Any, bound: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, values, bound), values, bound)

    return _operation(LANES(LANES, types.float64), build)


def _total(builder: Any, values: Any) -> Any:
    parts = [builder.extract_element(values, _LANE(lane)) for lane in range(WIDTH)]
    while half := len(parts) // 2:
        parts = [builder.fadd(a, b) for a, b in zip(parts[:half], parts[half:], strict=True)]
    return parts[0]


spread = _operation(LANES(types.float64), _spread)
total = _operation(types.float64(LANES), _total)
magnitude, rounded = _llvm("fabs"), _llvm("rint")
at_most, at_least = _bound("<"), _bound(">")


@kernel
def cosine(turns: Lanes) -> Lanes:
    """The cosine of an angle in turns, within 4e-9."""
    return sine(complement(turns))


@kernel
def complement(turns: Lanes) -> Lanes:
    """The angle within a quarter turn of zero whose sine is this one's cosine."""
    folded: Lanes = spread(0.25) - magnitude(turns - rounded(turns))
    return folded


@kernel
def sine(u: Lanes) -> Lanes:
    """Of an angle within a quarter turn of zero. Stored textures rely on these constants."""
    v = u * u
    return u * (
        (((v * 39.535813712 - 76.549656821) * v + 81.600998193) * v - 41.341654929) * v
        + 6.2831851596
    )


def _define_operator(name: str, instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return getattr(builder, instruction)(operands[0], _spread(builder, operands[1]))

    rights = (LANES, types.float64)
    for function in (getattr(operator, name), getattr(operator, f"i{name}")):
        cases = {"cases": [LANES(LANES, right) for right in rights]}
        templates.infer_global(function)(type("Template", (templates.ConcreteTemplate,), cases))
        for right in rights:
            extending.lower_builtin(function, LANES, right)(lower)


extending.register_model(LanesType)(_LanesModel)
_define_operator("add", "fadd")
_define_operator("sub", "fsub")
_define_operator("mul", "fmul")
