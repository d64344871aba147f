"""The base of every description: frozen, bounded, and strict about unknown keys."""

import difflib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import tomli_w
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    Strict,
    ValidationError,
    ValidationInfo,
)

from hapticd.errors import InputError
from hapticd.files import read_toml, writing
from hapticd.scene import library

FORMAT = 1

Number = Annotated[float, Strict()]  # not `true`, and not "1"
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Coordinate = Annotated[Number, Field(ge=-100, le=100)]  # m
Point = tuple[Coordinate, Coordinate, Coordinate]
Stiffness = Annotated[Number, Field(gt=0, le=1e6)]  # N/m
Seed = Annotated[int, Strict(), Field(ge=0, lt=2**63)]


def _not_zero(direction: Point) -> Point:
    if max(map(abs, direction)) < 1e-9:
        raise ValueError("a direction cannot be zero")
    return direction


Direction = Annotated[Point, AfterValidator(_not_zero)]


@contextmanager
def explained(where: object) -> Iterator[None]:
    """Turn a failed validation into an error that names the place and the remedy."""
    try:
        yield
    except ValidationError as error:
        problems = [_explain(problem) for problem in error.errors()[:5]]
        raise InputError(f"{where}: {' '.join(problems)}") from None


def _explain(problem: Mapping[str, Any]) -> str:
    path = list(problem["loc"])
    if path[:1] in (["object"], ["objects"], ["condition"]):
        del path[2:3]  # its shape, or its method
    steps = [f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in path]
    place = "".join(steps).lstrip(".")[:200]
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if problem["type"] == "extra_forbidden":
        key = str(problem["loc"][-1])
        if key in _keys(Model):
            return f"`{place}` does not belong here. Is this the right kind of file, or table?"
        close = difflib.get_close_matches(key.lower()[:100], _keys(Model), n=1)
        return f"unknown key `{place}`. " + (
            f"Did you mean `{close[0]}`?" if close else "Remove it."
        )
    if problem["type"] == "union_tag_not_found":
        return f"`{place}` needs {problem['ctx']['discriminator']}."
    if problem["type"] == "missing":
        return f"`{place}` is missing."
    if problem["type"] == "value_error" or isinstance(problem["input"], Mapping):
        return f"`{place}`: {message}." if place else f"{message}."
    return f"`{place}` is {problem['input']!r:.60}: {message[0].lower()}{message[1:]}."


def _keys(cls: type[BaseModel]) -> set[str]:
    own = {field.alias or name for name, field in cls.model_fields.items()}
    return own.union(*(_keys(subclass) for subclass in cls.__subclasses__()))


if TYPE_CHECKING:
    _Base = BaseModel
else:

    class _Explaining(type(BaseModel)):
        """Constructors raise our own error. Nested validation does not pass through here."""

        def __call__(cls, **fields):
            with explained(cls.__name__):
                return super().__call__(**fields)

    class _Base(BaseModel, metaclass=_Explaining):
        pass


class Model(_Base):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, populate_by_name=True, defer_build=True
    )

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed, checked like the original."""
        kept = {name: getattr(self, name) for name in self.model_fields_set}
        return type(self)(**{**kept, **changes})

    def plain(self) -> dict[str, Any]:
        """The fields as JSON and TOML hold them."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)


def looked_up(
    kind: library.Kind, load: Callable[[Path], Model], given: Any, info: ValidationInfo
) -> Any:
    """A name or a path, alone or as `name` in a table whose other keys override it."""
    changes = dict(given) if isinstance(given, dict) else {"name": given}
    if not isinstance(changes.get("name"), str | Path):
        return given
    folder = (info.context or {}).get("folder", Path())  # None allows only the library
    try:
        return load(library.locate(kind, changes.pop("name"), folder)).replace(**changes)
    except InputError as error:
        raise ValueError(str(error)) from None


def read_versioned(path: Path) -> dict[str, Any]:
    """The keys of one of our TOML files, once its format is known to be readable."""
    return without_format(read_toml(path), path)


def without_format(fields: Mapping[str, Any], where: object) -> dict[str, Any]:
    rest = dict(fields)
    version = rest.pop("format", None)
    if version is None:
        raise InputError(f"{where}: `format` is missing. Put `format = {FORMAT}` at the top.")
    if type(version) is not int:
        raise InputError(f"{where}: `format` is {version!r:.40}. Write `format = {FORMAT}`.")
    if version != FORMAT:
        raise InputError(
            f"{where}: `format` is {version!r:.40}, and this hapticd reads format {FORMAT}. "
            "If a newer one wrote the file, upgrade."
        )
    return rest


def write_versioned(path: Path, fields: Mapping[str, Any], overwrite: bool) -> None:
    with writing(path, overwrite) as temporary:
        temporary.write_text(tomli_w.dumps({"format": FORMAT, **fields}), encoding="utf-8")
