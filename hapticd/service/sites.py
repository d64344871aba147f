"""The bucket-soil model, for simulators in other languages. Each connection has its own site."""

import base64
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from pydantic import Field, StrictBool

from hapticd.errors import InputError
from hapticd.excavator import Bucket, Site, Worksite
from hapticd.excavator.worksite import Triple
from hapticd.scene.model import Model, Number, explained
from hapticd.service import protocol as p
from hapticd.service.methods import method

if TYPE_CHECKING:
    from hapticd.service.connection import Connection

MAX_CELLS = 1024  # along a side
_sites: "WeakKeyDictionary[Connection, Worksite]" = WeakKeyDictionary()


class OpenSite(Model):
    bucket: Bucket
    site: dict[str, object] = Field(default_factory=dict, description="The keys of a Site.")


class MoveBucket(Model):
    tip: tuple[Number, Number, Number]
    pitch_deg: Number
    heading_deg: Number = 0.0
    seconds: Number
    changes: StrictBool = True  # false leaves the changed terrain for a later move to report


class Changed(Model):
    row: int
    column: int
    rows: int
    columns: int
    z: str = Field(description="Row after row of little-endian float32, in Base64.")
    loose: str


class Met(Model):
    force: Triple
    moment: Triple
    mode: str
    load: float
    fill: float
    changed: Changed | None = None


@method("watch")
def open_site(client: "Connection", params: OpenSite) -> p.Terrain:
    """Give this connection ground to dig, in place of any that it had. No motor is involved."""
    with explained("site"):
        site = Site.model_validate(params.site, context={"folder": None})
    if site.cells > MAX_CELLS:
        raise InputError(f"A site in the service has at most {MAX_CELLS} cells along a side.")
    _sites[client] = Worksite(params.bucket, site)
    return p.Terrain.of(_sites[client].relief())


@method("watch")
def move_bucket(client: "Connection", params: MoveBucket) -> Met:
    """Move the bucket through that ground, and get the force and the cells that have changed."""
    if (worksite := _sites.get(client)) is None:
        raise InputError("This connection has no site. Call `open_site` first.")
    contact = worksite.move(**params.model_dump(exclude={"changes"}))
    changed = None
    if params.changes and (patch := worksite.changes()):
        z, loose = (base64.b64encode(grid.astype("<f4").data).decode() for grid in patch[2:])
        rows, columns = patch.z.shape
        changed = Changed(
            row=patch.row, column=patch.column, rows=rows, columns=columns, z=z, loose=loose
        )
    kept = {key: value for key, value in contact._asdict().items() if key in Met.model_fields}
    return Met(**kept, changed=changed)
