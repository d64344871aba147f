"""A scene: a probe and the things it can touch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from hapticd.base import library
from hapticd.base.errors import InputError
from hapticd.base.files import NotTomlError
from hapticd.base.model import Model, explained, read_versioned, write_versioned
from hapticd.driver.profile import Caps
from hapticd.effects import Effect
from hapticd.meshes.formats import LISTED, format_of
from hapticd.meshes.formats import MESH_SUFFIXES as MESH_SUFFIXES
from hapticd.scene.sandbox import MAX_CELLS, Sandbox
from hapticd.scene.soil import GRAVITY, Gravity, Soil
from hapticd.scene.solids import Box, Cylinder, HeightMap, Mesh, Plane, Sphere
from hapticd.scene.texture import Texture
from hapticd.scene.tool import Probe

BASE_HEIGHT = -0.02  # m, where a bare texture or soil is laid
TRAY = (0.15, 0.12, 0.03)  # m, that a bare soil fills
SHAPES = ("plane", "sphere", "box", "cylinder", "mesh", "heightmap", "sandbox")
MAX_OBJECTS = 256
EVERYWHERE = ("constant", "coupling")  # effects with no place of their own to explore
Part = Literal["object", "effect", "probe"]


Object = Annotated[
    Plane | Sphere | Box | Cylinder | Mesh | HeightMap | Sandbox, Field(discriminator="shape")
]


class Scene(Model):
    probe: Probe = Field(default_factory=Probe)
    objects: tuple[Object, ...] = Field(default=(), alias="object", max_length=MAX_OBJECTS)
    effects: tuple[Effect, ...] = Field(default=(), alias="effect", max_length=MAX_OBJECTS)
    limits: Caps = Field(default_factory=Caps)
    gravity: Gravity = GRAVITY  # m/s², on soil

    @field_validator("objects", mode="before")
    @classmethod
    def _each_names_its_shape(cls, objects: Any) -> Any:
        if isinstance(objects, dict):
            raise ValueError("write each one under [[object]], with double brackets")
        for number, each in enumerate(objects if isinstance(objects, list) else [], 1):
            if isinstance(each, dict) and each.get("shape") not in SHAPES:
                raise ValueError(f"number {number} needs `shape`: one of {', '.join(SHAPES)}")
        return objects

    @field_validator("effects")
    @classmethod
    def _some_come_singly(cls, effects: tuple[Effect, ...]) -> tuple[Effect, ...]:
        kinds = [each.kind for each in effects if getattr(each, "firmware", False)]
        if len(kinds) > len(set(kinds)):
            raise ValueError("only one spring and one viscosity can have `firmware = true`")
        if sum(each.kind == "coupling" for each in effects) > 1:
            raise ValueError("a scene can have only one coupling")
        return effects

    @model_validator(mode="after")
    def _the_probe_can_dig_each_sandbox(self) -> Self:
        tool, cells = self.probe.tool(), 0
        for number, each in enumerate(self.objects, 1):
            if isinstance(each, Sandbox):
                try:
                    each.check(tool)
                except InputError as error:
                    raise ValueError(InputError(error, where=f"`object[{number}]`")) from None
                cells += each.cells(tool)
        if cells > MAX_CELLS:
            raise ValueError(f"{cells:,} cells of soil are over {MAX_CELLS:,}. Raise `cell`")
        return self

    @classmethod
    def load(cls, name: str | Path) -> "Scene":
        """Load by name or path. A texture, soil or mesh is set in a scene of its own."""
        return cls.find(name, Path())

    @classmethod
    def find(
        cls, name: str | Path, folder: Path | None, kind: library.Kind | None = None
    ) -> "Scene":
        """As `load`, with paths relative to `folder`. With no folder, use only the library."""
        if str(name).lower().endswith(MESH_SUFFIXES):
            return cls._of_mesh(name, folder)
        path = library.locate(kind or library.renderable_kind(name, folder), name, folder)
        if format_of(path):
            return cls._of_mesh(name, folder)
        try:
            fields = read_versioned(path)
        except NotTomlError:
            raise InputError(
                f"{path} is neither a scene, texture or soil in TOML, nor a mesh. The mesh "
                f"formats are {LISTED}."
            ) from None
        if fields.keys() & {"density", "friction_deg"}:
            return cls.of(Soil.load(path))
        if fields.keys() & {"vibration", *Texture.model_fields}:
            return cls.of(Texture.load(path))
        with explained(path):
            return cls.model_validate(fields, context={"folder": path.parent})

    @classmethod
    def _of_mesh(cls, file: str | Path, folder: Path | None) -> "Scene":
        mesh = {"shape": "mesh", "file": file, "fit": True, "shading": True}
        position = (0.0, 0.0, BASE_HEIGHT - 0.01)
        with explained(file):
            fields = {"object": [{**mesh, "position": position, "texture": {"friction_mean": 0.2}}]}
            return cls.model_validate(fields, context={"folder": folder})

    @classmethod
    def of(cls, thing: "Renderable") -> "Scene":
        if isinstance(thing, Scene):
            return thing
        if isinstance(thing, Texture):
            return cls(objects=(Plane(position=(0.0, 0.0, BASE_HEIGHT), texture=thing),))
        if isinstance(thing, Soil):
            return cls(objects=(Sandbox(position=(0.0, 0.0, BASE_HEIGHT), size=TRAY, soil=thing),))
        if isinstance(thing, str | Path):
            return cls.load(thing)
        raise InputError(f"Give a scene, a texture, a soil, a name or a path, not {thing!r:.60}.")

    @property
    def varies(self) -> bool:
        """Whether the force depends on where the probe is or how it moves."""
        return bool(self.objects) or any(each.kind not in EVERYWHERE for each in self.effects)

    def changed(
        self, part: Part, index: int, values: Mapping[str, Any], folder: Path | None = Path()
    ) -> "Scene":
        """A copy with some keys of one part replaced. A `texture` or `soil` table is merged."""
        parts: dict[str, list[Any]] = {"object": [*self.objects], "effect": [*self.effects]}
        parts["probe"] = [self.probe]
        if not 0 <= index < len(parts.get(part, ())):
            raise InputError(f"The scene has no {part} number {index}; they count from 0.")
        old = dict(parts[part][index])
        for key in ("texture", "soil"):
            if isinstance(table := values.get(key), dict) and "name" not in table:
                values = {**values, key: {**dict(old.get(key) or {}), **table}}
        if values.get("shape", old.get("shape")) != old.get("shape"):  # the old sizes do not apply
            old = {key: old[key] for key in ("position", "stiffness") if key in old}
        parts[part][index] = {**old, **values}
        fields = {**parts, "probe": parts["probe"][0], "limits": self.limits}
        fields["gravity"] = self.gravity
        with explained("The change"):
            return Scene.model_validate(fields, context={"folder": folder, "file": old.get("file")})

    def reseeded(self, seed: int) -> Self:
        """A copy whose objects take the seeds `seed`, `seed + 1` and so on."""
        objects = [each.reseeded(seed + n) for n, each in enumerate(self.objects)]
        return self.replace(objects=objects)

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        fields, folder = self.plain(), Path(path).absolute().parent
        for each in fields["object"]:  # so that the folder can be moved with its meshes
            if Path(each.get("file", "")).is_relative_to(folder):
                each["file"] = Path(each["file"]).relative_to(folder).as_posix()
        write_versioned(Path(path), fields, overwrite)


Renderable = Scene | Texture | Soil | str | Path
