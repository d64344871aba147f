"""Scenes as a client sends them: a service reads no path, so files go whole or by the library."""

from pathlib import Path
from typing import Any

from hapticd.meshes.gltf import self_contained
from hapticd.scene import library
from hapticd.scene.model import Model
from hapticd.scene.scene import Renderable, Scene
from hapticd.scene.soil import Soil
from hapticd.scene.solids import Faceted
from hapticd.scene.texture import Texture


def portable(scene: Renderable) -> Any:
    """A file here is sent whole. Any other text is a name in the service's library."""
    if isinstance(scene, str) and not Path(scene).is_file():
        return scene
    whole = Scene.of(scene)
    objects = [
        each.replace(file=_shelved(each.file))
        if isinstance(each, Faceted) and Path(each.file).is_absolute()
        else each
        for each in whole.objects
    ]
    return whole.replace(objects=objects).plain()


def portable_changes(given: dict[str, Any]) -> dict[str, Any]:
    values = dict(given)
    for key, load in (("texture", Texture.load), ("soil", Soil.load)):
        value = values.get(key)
        if isinstance(value, str | Path) and Path(value).is_file():
            value = load(value)
        if isinstance(value, Model):  # whole, so that nothing of the old one is kept
            values[key] = value.model_dump(mode="json")
    if isinstance(values.get("file"), str | Path):
        values["file"] = _shelved(values["file"])
    return values


def _shelved(file: str | Path) -> str:
    """A mesh is too large to send, so it is put in the library."""
    if not library.is_file(path := Path(file)):
        return str(file)
    content = self_contained(path) if path.suffix.lower() == ".gltf" else b""
    return library.adopt("mesh", path, content)
