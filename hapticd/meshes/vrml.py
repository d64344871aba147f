"""Parses VRML97 into the elements that the same scene has in X3D.

These libraries were tried. trimesh 5.2 and assimp-py 1.1 have no reader for it. pymeshlab 2025.7
(280 MB) refuses a sound file of a Box and an Extrusion. VTK 9.7 (570 MB) reports success for a
misspelt field. PyVRML97 2.3 gives an empty message for a file that is cut short.
"""

import gzip
import re
import zlib
from pathlib import Path
from xml.etree.ElementTree import Element

from hapticd.base.decoding import decode
from hapticd.base.errors import InputError
from hapticd.meshes.formats import FORMATS
from hapticd.meshes.soup import AGAIN
from hapticd.meshes.vrml_tokens import NUMERIC, Tokens
from hapticd.meshes.x3d_nodes import FACETED, LINE, MAX_BYTES, MAX_DEPTH, SOLIDS
from hapticd.meshes.x3d_sweeps import SWEPT

SUFFIXES = FORMATS["VRML"]
GZIP = b"\x1f\x8b"

_GROUP = "children bboxCenter bboxSize"
_LOOK = "ccw solid creaseAngle"
_PAINT = "color colorPerVertex normal normalPerVertex texCoord"
# The nodes that make up shapes. Their fields are checked, or a misspelt one would be its default.
FIELDS = {
    "Transform": f"{_GROUP} translation rotation scale scaleOrientation center",
    "Group": _GROUP,
    "Anchor": f"{_GROUP} description parameter url",
    "Billboard": f"{_GROUP} axisOfRotation",
    "Collision": f"{_GROUP} collide proxy",
    "Switch": "choice children whichChoice",
    "LOD": "level children center range",
    "Shape": "appearance geometry",
    "Appearance": "material texture textureTransform",
    "Material": "diffuseColor ambientIntensity emissiveColor shininess specularColor transparency",
    "Coordinate": "point",
    "Box": "size",
    "Sphere": "radius",
    "Cylinder": "radius height side top bottom",
    "Cone": "bottomRadius height side bottom",
    "IndexedFaceSet": f"coord coordIndex convex {_LOOK} {_PAINT} colorIndex normalIndex "
    "texCoordIndex",
    "Extrusion": f"crossSection spine scale orientation beginCap endCap convex {_LOOK}",
    "ElevationGrid": f"height xDimension zDimension xSpacing zSpacing {_LOOK} {_PAINT}",
}
HOLDERS = {"children", "choice", "level", "proxy", "appearance", "geometry", "coord", "color"}
HOLDERS |= {"material", "texture", "textureTransform", "normal", "texCoord"}  # fields of nodes
OTHERS = re.compile(
    r"Inline|Text|IndexedLineSet|PointSet|Color|Normal|FontStyle|Texture(Coordinate|Transform)"
    r"|(Image|Movie|Pixel)Texture|(Directional|Point|Spot)Light|Background|Fog|Viewpoint|Sound"
    r"|(Navigation|World)Info|AudioClip|Script"
    r"|(Cylinder|Plane|Proximity|Sphere|Time|Touch|Visibility)Sensor"
    r"|(Color|Coordinate|Normal|Orientation|Position|Scalar)Interpolator"
)


def read_vrml(path: Path) -> tuple[Element, dict[str, Element]]:
    """The scene, and the node that each `USE` in it stands for."""
    parser = _Parser(Tokens(_text(path)))
    return parser.scene(), parser.used


def _text(path: Path) -> str:
    with path.open("rb") as file:
        packed = file.read(2) == GZIP
        file.seek(0)
        try:
            raw = (gzip.GzipFile(fileobj=file) if packed else file).read(MAX_BYTES + 1)
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(f"its gzip data is damaged or cut short. {AGAIN}") from None
    if len(raw) > MAX_BYTES:
        raise InputError(
            f"its text is over the limit of {MAX_BYTES >> 20} MiB. Export it as STL or PLY."
        )
    text = decode(raw)
    header = " ".join(text[:1000].upper().split())
    if header.startswith(("#VRML V2.0", "#VRML 2.0")):
        return text
    kinds = {"#VRML V1": "VRML 1.0", "#X3D": "X3D in the classic encoding", "<": "XML"}
    if kind := next((kinds[start] for start in kinds if header.startswith(start)), ""):
        raise InputError(f"it is {kind}. Export it as VRML97 (2.0), or as a plain .x3d file.")
    raise InputError("it does not begin with `#VRML V2.0 utf8`. Export it as VRML97.")


class _Parser:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._named: dict[str, Element] = {}  # a name may be given again, and the latest holds
        self._prototypes: set[str] = set()
        self.used: dict[str, Element] = {}

    def scene(self) -> Element:
        scene = Element("Scene")
        while self._tokens.ahead():
            if not self._passed_over(word := self._tokens.word()):
                scene.extend(self._node(word, "children", 0))
        return scene

    def _passed_over(self, word: str) -> bool:
        """Skip the statement that `word` begins, if it only declares or animates."""
        if word == "ROUTE":
            self._tokens.route()
        elif word in ("PROTO", "EXTERNPROTO"):
            self._prototypes.add(self._tokens.word())
            self._tokens.skip()
            self._tokens.skip()
        return word in ("ROUTE", "PROTO", "EXTERNPROTO")

    def _node(self, word: str, field: str, depth: int) -> list[Element]:
        """Parse the node that `word` begins. The list is empty for NULL."""
        tokens, line = self._tokens, str(self._tokens.line)
        if depth > MAX_DEPTH:
            raise tokens.error(f"it is nested over {MAX_DEPTH} deep. Flatten it.")
        if word == "NULL":
            return []
        if word == "USE":
            if (name := tokens.word()) not in self._named:
                raise tokens.error(f"it USEs {name!r:.80}, and no DEF before that has that name.")
            self.used[key := str(len(self.used))] = original = self._named[name]
            self._check_place(original.tag, field)
            return [Element(original.tag, {"USE": key, LINE: line})]
        name, kind = (tokens.word(), tokens.word()) if word == "DEF" else ("", word)
        if kind in self._prototypes:
            raise tokens.error(
                f"{kind!r:.60} is a PROTO, and those are not expanded. Export plain shapes."
            )
        if kind not in FIELDS and not OTHERS.fullmatch(kind):
            raise tokens.error(f"{kind!r:.60} is not a node of VRML97. Correct or remove it.")
        self._check_place(kind, field)
        node = Element(kind, {LINE: line})
        if name:
            node.set("DEF", name)
            self._named[name] = node
        tokens.expect("{", kind)
        while not tokens.closes("}", f"the {kind} of line {line}"):
            self._field(node, depth)
        return [node]

    def _check_place(self, kind: str, field: str) -> None:
        """A node in the wrong place would be passed over, and its shape lost."""
        if kind in (*SOLIDS, *FACETED, *SWEPT, "Text") and field not in ("geometry", ""):
            raise self._tokens.error(f"a {kind} must be the `geometry` of a Shape. Put it in one.")
        if field == "coord" and kind != "Coordinate":
            raise self._tokens.error(f"`coord` is a {kind}. Make it a Coordinate.")

    def _field(self, node: Element, depth: int) -> None:
        tokens = self._tokens
        if self._passed_over(field := tokens.word()):
            return
        if node.tag == "Script" and field in ("eventIn", "eventOut", "field", "exposedField"):
            tokens.word(), tokens.word()  # its type and its name
            if field.startswith("event"):
                return
        if node.tag in FIELDS and field not in FIELDS[node.tag].split():
            raise tokens.error(f"a {node.tag} has no field {field!r:.60}. Correct or remove it.")
        line, listed, values = tokens.line, tokens.takes("["), []
        while not (listed and tokens.closes("]", f"the `{field:.40}` of line {line}")):
            if tokens.ahead() in NUMERIC:
                values.append(tokens.numbers())
            elif tokens.ahead() == '"':
                values.append(tokens.string())
            elif (word := tokens.word()).upper() in ("TRUE", "FALSE"):
                values.append(word.lower())
            elif node.tag in FIELDS and field not in HOLDERS:
                raise tokens.error(f"`{field}` has {word!r:.60} in place of a number. Correct it.")
            elif not self._passed_over(word):
                found = self._node(word, "" if node.tag == "Script" else field, depth + 1)
                node.extend([] if field == "proxy" else found)  # a proxy is never seen
            if not listed:
                break
        if values:
            node.set(field, " ".join(values))
