"""The protocol as an OpenRPC document."""

from typing import Any

from pydantic.json_schema import models_json_schema

from hapticd.scene.model import Model
from hapticd.scene.scene import Scene
from hapticd.service.catalogue import METHODS
from hapticd.service.protocol import PROTOCOL, Code, Events, Problem, Telemetry

_PLACE = "#/components/schemas/{model}"


def schema() -> dict[str, Any]:
    models: list[type[Model]] = [Scene, Problem, Telemetry, Events]
    models += [model for each in METHODS.values() for model in (each.params, each.result)]
    pairs: Any = [(model, "validation") for model in dict.fromkeys(models)]
    references, definitions = models_json_schema(pairs, ref_template=_PLACE)
    schemas = definitions["$defs"]
    methods = []
    for name, method in METHODS.items():
        params = schemas[references[method.params, "validation"]["$ref"].rpartition("/")[2]]
        methods.append(
            {
                "name": name,
                "summary": method.handler.__doc__,
                "x-access": method.access,
                "params": [
                    {"name": key, "required": key in params.get("required", ()), "schema": shape}
                    for key, shape in params["properties"].items()
                ],
                "result": {"name": "result", "schema": references[method.result, "validation"]},
            }
        )
    errors = {code.name: {"code": int(code), "message": code.name.lower()} for code in Code}
    return {
        "openrpc": "1.3.2",
        "info": {"title": "hapticd", "version": str(PROTOCOL)},
        "methods": methods,
        "components": {"schemas": schemas, "errors": errors},
    }
