"""C structures declared as annotated classes, shared by Python and compiled code.

Compiled code holds a structure by pointer, so passing one costs nothing, and assigning one to a
field copies its bytes. Python owns the memory, which starts zeroed.
"""

import ctypes
import operator
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, Generic, Self, TypeVar, cast, get_args, get_origin

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, imputils
from numba.core.typing import templates
from numpy.typing import NDArray

from hapticd.native.vectors import VEC, Vec

T = TypeVar("T")

_PLAIN: dict[Any, tuple[np.dtype[Any], Any]] = {
    float: (np.dtype("f8"), types.float64),
    int: (np.dtype("i8"), types.int64),
    np.float32: (np.dtype("f4"), types.float32),
    np.int32: (np.dtype("i4"), types.int32),
    bool: (np.dtype("?"), types.boolean),
    Vec: (np.dtype(("f8", 3)), VEC),
}


class Struct:
    """Subclasses annotate their fields as float, int, bool, Vec, a Struct, a Span or an Array.

    Bulk data may use NumPy's float32 and int32.
    """

    dtype: ClassVar[np.dtype[np.void]]
    kinds: ClassVar[dict[str, Any]]
    __slots__ = ("_kept", "_memory", "address")

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.kinds = dict(cls.__annotations__)
        cls.dtype = np.dtype([(name, _dtype(kind)) for name, kind in cls.kinds.items()], align=True)
        for name, kind in cls.kinds.items():
            setattr(cls, name, _field(get_origin(kind) or kind, _offset(cls, name)))

    def __init__(self, **fields: object) -> None:
        memory = (ctypes.c_int64 * (self.dtype.itemsize // 8 + 1))()
        self._memory: object = memory  # whatever owns these bytes
        self._kept: dict[int, object] = {}  # whatever they point to, by the pointer's address
        self.address = ctypes.addressof(memory)
        for name, value in fields.items():
            if name not in self.kinds:
                raise TypeError(f"{type(self).__name__} has no field {name!r}")
            setattr(self, name, value)

    @classmethod
    def _at(cls, address: int, owner: "Struct") -> Self:
        """A live view of memory that `owner` keeps alive."""
        view = cls.__new__(cls)
        view.address, view._memory, view._kept = address, owner, owner._kept
        return view

    @property
    def _numba_type_(self) -> Any:
        return numba_type(cast(Any, type(self)))

    def keep(self, owner: object) -> Self:
        """Keep `owner`, whose memory this structure points to, alive as long as the structure."""
        self._kept[-id(owner)] = owner
        return self

    def copy(self) -> Self:
        """A snapshot of the fields. What they point to is shared."""
        copy = type(self)().keep(tuple(self._kept.values()))
        _move(copy.address, self.address, self.dtype.itemsize)
        return copy

    def plain(self) -> dict[str, Any]:
        """The fields by name, for a structure that points to nothing."""
        values = {name: getattr(self, name) for name in self.kinds}
        for name, value in values.items():
            if isinstance(value, Struct | Vec):
                values[name] = value.plain() if isinstance(value, Struct) else list(value)
        return values

    def restore(self, values: Mapping[str, Any]) -> None:
        """Set fields from what `plain` gave, perhaps in another version with other fields."""
        for name in values.keys() & self.kinds.keys():
            field, value = getattr(self, name), values[name]
            if isinstance(field, Struct) != isinstance(value, Mapping):
                continue  # the name meant something else in that version
            if isinstance(field, Struct):
                field.restore(value)
            else:
                setattr(self, name, value)


# ctypes.memmove lets go of the GIL, and taking that back from a busy thread delays a command.
_move = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)(
    ctypes.cast(ctypes.memmove, ctypes.c_void_p).value or 0
)
_Triple = ctypes.c_double * 3
_SCALARS: dict[Any, Any] = {float: ctypes.c_double, int: ctypes.c_int64, bool: ctypes.c_bool}
_SCALARS |= {np.float32: ctypes.c_float, np.int32: ctypes.c_int32}


def _offset(cls: type[Struct], name: str) -> int:
    fields: Any = cls.dtype.fields
    return int(fields[name][1])


def _field(kind: Any, offset: int) -> property:
    """Python's access to one field."""
    scalar = _SCALARS.get(kind)

    def get(struct: Struct) -> Any:
        at = struct.address + offset
        if scalar:
            return scalar.from_address(at).value
        return Vec(*_Triple.from_address(at)) if kind is Vec else kind._at(at, struct)

    def put(struct: Struct, value: Any) -> None:
        at = struct.address + offset
        if scalar:
            scalar.from_address(at).value = value
        elif kind is Vec:
            _Triple.from_address(at)[:] = list(value)
        elif isinstance(value, kind):
            _move(at, value.address, kind.dtype.itemsize)
            struct._kept[at] = tuple(value._kept.values())
        else:
            raise TypeError(f"{value!r} is not a {kind.__name__}")

    return property(get, put)


class StructType(types.Type):  # type: ignore[misc]
    """Numba's view of a structure: a pointer to it."""

    def __init__(self, annotation: Any) -> None:
        self.cls = get_origin(annotation) or annotation
        self.item = next(iter(get_args(annotation)), float if issubclass(self.cls, Array) else None)
        name = f"{self.cls.__module__}.{self.cls.__qualname__}"
        super().__init__(name=f"{name}[{numba_type(self.item)}]" if self.item else name)


def has_numba_type(annotation: Any) -> bool:
    return annotation in _PLAIN or (isinstance(annotation, type) and issubclass(annotation, Struct))


@cache  # every call from Python asks for each argument's
def numba_type(annotation: Any) -> Any:
    return _PLAIN[annotation][1] if annotation in _PLAIN else StructType(annotation)


def _dtype(annotation: Any) -> np.dtype[Any]:
    return _PLAIN[annotation][0] if annotation in _PLAIN else cast(Struct, annotation).dtype


class Span(Struct, Generic[T]):
    """A pointer to an array of values or structures, and its length. Indexing is unchecked."""

    data: int
    size: int

    @staticmethod
    def over(array: NDArray[Any]) -> "Span[Any]":
        """A span over the rows of a contiguous array, which it keeps alive and does not copy."""
        if not array.flags.c_contiguous:
            raise ValueError("a span needs a contiguous array")
        return Span(data=array.ctypes.data, size=len(array)).keep(array)

    @staticmethod
    def of(items: Sequence[Struct]) -> "Span[Any]":
        """A span over contiguous copies of `items`."""
        content = b"".join(ctypes.string_at(item.address, item.dtype.itemsize) for item in items)
        memory = ctypes.create_string_buffer(content)
        return Span(data=ctypes.addressof(memory), size=len(items)).keep((memory, list(items)))

    def items(self, cls: type[T]) -> Iterator[T]:
        """Live views of the structures, for Python."""
        kind = cast(type[Struct], cls)
        for index in range(self.size):
            yield cast(T, kind._at(self.data + index * kind.dtype.itemsize, self))

    def __getitem__(self, index: int) -> T:
        raise TypeError("only compiled code indexes a span")

    def __setitem__(self, index: int, value: T) -> None:
        raise TypeError("only compiled code indexes a span")


class Array(Struct):
    """Floats that lie in the structure itself: `class Window(Array, length=64)`."""

    def __init_subclass__(cls, length: int) -> None:
        cls.kinds, cls.dtype = {}, np.dtype([("items", "f8", length)])

    def _items(self) -> Any:
        return (ctypes.c_double * (self.dtype.itemsize // 8)).from_address(self.address)

    def plain(self) -> dict[str, Any]:
        return {"items": self._items()[:]}

    def restore(self, values: Mapping[str, Any]) -> None:
        self._items()[:] = values["items"]

    def __getitem__(self, index: int) -> float:
        raise TypeError("only compiled code indexes an array")

    def __setitem__(self, index: int, value: float) -> None:
        raise TypeError("only compiled code indexes an array")


# The rest of this file registers these classes with Numba.


def field_pointer(builder: Any, kind: StructType, struct: Any, name: str) -> Any:
    return builder.gep(struct, [ir.IntType(64)(_offset(kind.cls, name))])


def load_field(context: Any, builder: Any, kind: StructType, struct: Any, name: str) -> Any:
    if name == "address":
        return builder.ptrtoint(struct, ir.IntType(64))
    pointer = field_pointer(builder, kind, struct, name)
    return _load(context, builder, kind.cls.kinds[name], pointer)


def _load(context: Any, builder: Any, annotation: Any, pointer: Any) -> Any:
    if annotation not in _PLAIN:
        return pointer
    kind = numba_type(annotation)
    typed = builder.bitcast(pointer, context.get_data_type(kind).as_pointer())
    return context.unpack_value(builder, kind, typed)


def _store(context: Any, builder: Any, annotation: Any, pointer: Any, value: Any) -> None:
    if annotation not in _PLAIN:
        size = ir.IntType(64)(_dtype(annotation).itemsize)
        cgutils.raw_memmove(builder, pointer, value, size, 1)
        return
    kind = numba_type(annotation)
    typed = builder.bitcast(pointer, context.get_data_type(kind).as_pointer())
    context.pack_value(builder, kind, value, typed)


def item_pointer(context: Any, builder: Any, kind: StructType, span: Any, index: Any) -> Any:
    start = "address" if issubclass(kind.cls, Array) else "data"
    data = builder.inttoptr(load_field(context, builder, kind, span, start), cgutils.voidptr_t)
    return builder.gep(data, [builder.mul(index, index.type(_dtype(kind.item).itemsize))])


class _Fields(templates.AttributeTemplate):  # type: ignore[misc]
    key = StructType

    def generic_resolve(self, kind: StructType, name: str) -> Any:
        annotation = {"address": int, **kind.cls.kinds}.get(name)
        return numba_type(annotation) if annotation else None


class _Indexing(templates.AbstractTemplate):  # type: ignore[misc]
    def generic(self, arguments: Any, keywords: Any) -> Any:
        span, _, *value = arguments
        if not (isinstance(span, StructType) and span.item):
            return None
        item = numba_type(span.item)
        return types.none(span, types.int64, item) if value else item(span, types.int64)


def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (kind, given), (struct, value) = signature.args, arguments
    annotation = kind.cls.kinds[name]
    value = context.cast(builder, value, given, numba_type(annotation))
    _store(context, builder, annotation, field_pointer(builder, kind, struct, name), value)


def _get_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    return _load(context, builder, kind.item, item_pointer(context, builder, kind, *arguments))


def _set_item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, (span, index, value) = signature.args[0], arguments
    _store(context, builder, kind.item, item_pointer(context, builder, kind, span, index), value)
    return context.get_dummy_value()


def _unbox(kind: Any, struct: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(struct, "address")
    pointer = c.pyapi.long_as_voidptr(address)
    c.pyapi.decref(address)
    return extending.NativeValue(pointer, is_error=c.pyapi.c_api_error())


extending.register_model(StructType)(extending.models.OpaqueModel)
extending.unbox(StructType)(_unbox)
templates.infer_getattr(_Fields)
imputils.lower_getattr_generic(StructType)(load_field)
imputils.lower_setattr_generic(StructType)(_set_field)
templates.infer_global(operator.getitem)(_Indexing)
templates.infer_global(operator.setitem)(_Indexing)
imputils.lower_builtin(operator.getitem, StructType, types.int64)(_get_item)
imputils.lower_builtin(operator.setitem, StructType, types.int64, types.Any)(_set_item)
