"""Small good inputs, for the mutations to start from."""

import base64
import datetime
import gzip
import io
import json
import struct
import tempfile
import tomllib
from functools import cache
from pathlib import Path

import h5py
import numpy as np
import openpyxl
from PIL import Image
from scipy.io import savemat, wavfile

from hapticd.base.history import History
from hapticd.base.library import SHIPPED
from hapticd.runtime.offline import Rendering, Waypoints
from hapticd.runtime.recording.recorder import Recorder
from hapticd.runtime.snapshot import Snapshot
from hapticd.scene.scene import Scene
from tests.fuzz.mutation import zipped
from tests.mars import tiles
from tests.tables import recorders

FROZEN = Path(__file__).parents[1] / "frozen"


def frozen(*names):
    return [(FROZEN / name).read_bytes() for name in names]


def scene():
    """The frozen one, with no need of the file beside it."""
    return frozen("scene-1.toml")[0].replace(b"texture-1.toml", b"sandpaper-p50")


def shipped(*patterns):
    return [path.read_bytes() for each in patterns for path in sorted(SHIPPED.glob(each))]


def written(write, *arguments, **options):
    write(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def csv(**columns):
    rows = np.column_stack(list(columns.values()))
    return written(np.savetxt, rows, "%.7g", ",", header=",".join(columns), comments="")


DELIMITED = [
    b't,x (mm),y,z,Fz [mN],phase\n0,0.5,0,1,12.5,"press, slow"\n0.001,1e-2,0,2,13.1,slide\n',
    "sep=;\nLength;1,5 µm\nSample rate;100 Hz\n\nx;f\nmm;N\n1,5;1.234,5\n2,5;−3\n".encode(),
    b"# dt = 2 ms\n# Lengths in mm\n# x (m) y_mm\n1 2\n3 4\n---\n5 6\n",
    b"time\tv\n2024-01-31T23:59:59.5Z\t1\n2024-02-01T00:00:00.5+01:00\t2\n",
    b"Step 1\nLoad,2 N\nT,Fx\nsec,N\n0,1\n1,2\nStep 2\nLoad,3 N\nT,Fx\n0,1\n1,2\n",
    b"Counts per Unit Force: 1000\nForce Units: N\nRDT Sample Rate: 7000\n"
    b"RDT Sequence,Fx\n1,200\n3,400\n",
    b"%time,field.header.stamp,field.force.x\n1700000000000000000,0,1\n1700000000002000000,0,2\n",
    b"1700000000,0,tool,1,2,3,4,5,6\n1700000000,2000000,tool,1,2,3,4,5,6\n",
    b"__time,/a/force/x,/a/force/y,/b/data\n0.1,1,2,\n0.2,,,3\n0.3,4,5,\n",
    b"t;x\n02-Jan-2024 10:00:00.5;1\n20240102_100001;2\nTue Jan 02 10:00:02 CET 2024;3\n",
    "clock|x_in\n12:03:04.250|1\n12:03:05|2\n".encode("utf-16"),
]
_SEGMENT = (
    "\t\nChannels\t2\nSamples\t2\t2\nDate\t2024/01/31\t2024/01/31\nTime\t10:00:0{0}\t10:00:0{0}\n"
    "Y_Unit_Label\tmN\tmm\nX_Unit_Label\tms\tms\nX0\t{0}\t{0}\nDelta_X\t0,5\t0,5\n"
    "***End_of_Header***\n***Start_Special***\n1\t2\n***End_Special***\n"
    "X_Value\tf\tx\tComment\n0\t1,25\t2\tgood\n0,5\t3\t4\n"
)
LVM = [
    f"LabVIEW Measurement\t\nX_Columns\t{x}\n***End_of_Header***\n{segments}".encode()
    for x, segments in (
        ("No", _SEGMENT.format(0) + _SEGMENT.format(1)),
        ("One", _SEGMENT.format(0)),
    )
]


def mat():
    run = {"t": np.arange(4.0), "x_mm": np.arange(4, dtype="i2"), "fs": 100.0, "name": "dry"}
    arrays = {"run": run, "m": np.ones((4, 2), "f4"), "dt": 0.5}
    # Only compressed, as MATLAB saves it: a changed byte in a plain file often crashes SciPy.
    packed = written(savemat, arrays, do_compression=True)
    return [b"MATLAB 5.0 MAT-file".ljust(116) + packed[116:]]  # with no date


def hdf5():
    with h5py.File(file := io.BytesIO(), "w") as arrays:
        arrays["run/t"], arrays["fs"] = np.arange(4.0), 100
        arrays.create_dataset("run/x_mm", data=np.arange(4), chunks=(2,), compression="gzip")
        arrays["run/t"].attrs["MATLAB_class"] = np.bytes_("double")
    return [file.getvalue()]


def on_disk(write, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        path = write(Path(folder, "a"), *arguments)
        return next(path.glob("a*"), path).read_bytes()


def wav():
    wave = np.sin(np.arange(40)).reshape(-1, 2)
    kinds = (wave, (wave * 9000).astype("i2"), (wave * 99 + 128).astype("u1"))
    return [written(wavfile.write, 1000, each) for each in kinds]


def tdms():
    timed = {"wf_increment": 1e-3, "unit_string": "N", "NI_Number_Of_Scales": 1}
    timed |= {"NI_Scale[0]_Scale_Type": "Linear", "NI_Scale[0]_Linear_Slope": 4.0}
    timed |= {"NI_Scale[0]_Linear_Y_Intercept": 1.0}
    clock = np.datetime64("2024-01-02T00:00:00.000") + np.arange(4)
    channels = ("g", "fx", np.arange(4.0), timed), ("h", "at", clock), ("h", "note", ["a"])
    return [on_disk(recorders.tdms, *channels)]


def uff():
    force = recorders.function("hammer", np.arange(9.0), 13, "N")
    kinds = {"binary": 1}, {"abscissa_spacing": 0}, {"func_type": 4}
    return [on_disk(recorders.uff, force, force | kind | {"id1": "tip"}) for kind in kinds]


def bags():
    topics = {"/ft": [(1.0, 0.0, 2.0)] * 3}
    return [on_disk(recorders.bag, kind, topics) for kind in ("ros1", "SQLITE3", "MCAP")]


def xlsx(rows):
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Run")
    for row in rows:
        sheet.append(row)
    return written(book.save)


def ods(rows):
    def cell(value):
        kind, key = ("string", "string-value") if isinstance(value, str) else ("float", "value")
        return f'<table:table-cell office:value-type="{kind}" office:{key}="{value}"/>'

    gap = '<table:table-cell table:number-columns-repeated="2"/>'
    body = "".join(
        f'<table:table-row table:number-rows-repeated="1">{"".join(map(cell, row))}{gap}'
        "</table:table-row>"
        for row in rows
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f'<table:table table:name="A">{body}</table:table>',
        }
    )


def workbooks():
    start, span = datetime.datetime(2024, 1, 31), datetime.timedelta(seconds=1.5)
    rows = [[start + span * n, span * n, n / 4] for n in range(3)]
    return [
        xlsx([["Load", 2, "mN"], [], ["Time", "since", "x (mm)"], *rows]),
        ods([["t", "x_mm"], [0, 1.5], [1, 2.5]]),
    ]


OBJ = b"""# a notched face, and one by relative numbers
v 0 0 0\nv 2 0 0\nv 2 2 0\nv 1 0.5 0\nv 0 2 0\nv 1 1 \\\n 1.5\nvn 0 0 1
f 1/1/1 2//1 3 4 5\nf -1 -2 -3\nl 1 2
"""
_FACET = "facet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 1 {}\nendloop\n"
STL = [
    f"solid a\n{_FACET.format(0)}endfacet\n{_FACET.format(1)}endfacet\nendsolid a\n".encode(),
    bytes(80) + struct.pack("<I", 2) + struct.pack("<12fH", *range(12), 0) * 2,
]
_PLY = (
    "ply\nformat {} 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n"
    "element face 2\nproperty list uchar int vertex_indices\nproperty uchar red\nend_header\n"
)
_POINTS = [0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0.5]
PLY = [
    (_PLY.format("ascii") + "0 0 0\n1 0 0\n1 1 0\n0 1 0.5\n3 0 1 2 9\n4 0 1 2 3 9\n").encode(),
    _PLY.format("binary_little_endian").encode()
    + struct.pack("<12fB3iBB4iB", *_POINTS, 3, 0, 1, 2, 9, 4, 0, 1, 2, 3, 9),
]


def gltf():
    content = struct.pack("<12f6H", *_POINTS, 0, 1, 2, 0, 2, 3)
    shown = {"attributes": {"POSITION": 0}}
    tree = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [
            {"children": [1], "mesh": 0, "rotation": [0.0, 0.0, 0.6, 0.8], "scale": [1.0, 2, 1]},
            {"mesh": 0, "matrix": np.eye(4).ravel().tolist()},
        ],
        "meshes": [{"primitives": [shown | {"indices": 1}, shown | {"mode": 5}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "byteOffset": 0},
            {"bufferView": 1, "componentType": 5123, "count": 6, "type": "SCALAR"},
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": 48, "byteStride": 12},
            {"buffer": 0, "byteOffset": 48, "byteLength": 12},
        ],
        "buffers": [{"byteLength": 60}],
    }
    head = json.dumps(tree).encode().ljust(1000)
    sizes = struct.pack("<3I", 2, 1088, 1000)
    binary = b"glTF" + sizes + b"JSON" + head + struct.pack("<I", 60) + b"BIN\0" + content
    uri = "data:application/octet-stream;base64," + base64.b64encode(content).decode()
    tree["buffers"][0]["uri"] = uri
    return [json.dumps(tree).encode(), binary]


X3D = b"""<X3D><head><unit category="length" conversionFactor="0.5"/></head><Scene>
<Transform DEF="A" translation="1 0 0" rotation="0 1 0 1" scale="1 2 1" center="0 1 0">
<MetadataString name="Mass" value='"2"'/><Shape DEF="S"><Appearance>
<Material diffuseColor="1 0 0"/></Appearance><Cylinder radius="1" top="false"/></Shape></Transform>
<Switch whichChoice="0"><Shape USE="S"/></Switch>
<Shape><IndexedFaceSet coordIndex="0 1 2 3 4 -1 0 1 2" ccw="false">
<Coordinate DEF="P" point="0 0 0, 2 0 0, 2 2 0, 1 .5 0, 0 2 0"/></IndexedFaceSet></Shape>
<Shape><IndexedTriangleSet index="0 1 2"><Coordinate USE="P"/></IndexedTriangleSet></Shape>
<Shape><ElevationGrid xDimension="2" zDimension="2" xSpacing="2" height="0 1 2 3"/></Shape>
<Shape><Extrusion spine="0 0 0 0 1 0 1 2 0" scale="1 1" orientation="0 1 0 .5"/></Shape>
</Scene></X3D>"""
_VRML = b"""#VRML V2.0 utf8
PROTO P [ field SFFloat f 1 ] { Group {} } WorldInfo { title "a \\" b" info ["c"] }
DEF A Transform { translation 1 0 0 rotation 0 1 0 1 children [
 DEF S Shape { appearance Appearance { material Material { diffuseColor 1 0 0 } }
  geometry Cone { bottomRadius 2 bottom FALSE } } ] }
Switch { whichChoice 0 choice USE S } # a remark
Shape { geometry IndexedFaceSet { coordIndex [ 0, 1, 2, 3, 4, -1 ]
 coord Coordinate { point [ 0 0 0, 2 0 0, 2 2 0, 1 .5 0, 0 2 0 ] } } }
Shape { geometry Extrusion { spine [ 0 0 0, 0 1 0, 1 2 0 ] crossSection [ 1 1, 1 -1, 0 0 ] } }
Shape { geometry ElevationGrid { xDimension 2 zDimension 2 height [ 0 1 2 3 ] } }
DEF T Script { field SFNode n USE A eventIn SFBool b } ROUTE T.a TO A.b
"""
VRML = [_VRML, _VRML, _VRML, gzip.compress(_VRML, mtime=0)]
MATRICES = [
    b"Heights\n1,2,3,4\n5,NaN,7,8\n9,10,,12.5\n",
    b";0;1;2;3\n0;1,5;2;3;4\n1;4;5;6;7\n2;4;5;6;7\n",
    b"ncols 2\nNODATA_value -9999\n1 2\n-9999 4\n",
]
_HEIGHTS = np.arange(20.0).reshape(4, 5) ** 2


def arrays():
    return [written(np.save, _HEIGHTS), written(np.save, _HEIGHTS.astype(">i2").T)]


def images():
    kinds = ("u1", "PNG"), ("u2", "PNG"), ("f4", "TIFF"), ("u1", "BMP"), ("u1", "JPEG")
    return [written(Image.fromarray(_HEIGHTS.astype(kind)).save, form) for kind, form in kinds]


def label():
    return [tiles.label("a", (4, 6), 4, 10.0, 20.0).replace(b"  ", b"")]


def profile(count=300):
    z = np.convolve(np.random.default_rng(0).normal(size=count), np.hanning(9), "same")
    return csv(x_um=np.arange(count) * min(10.0, 1e5 / count), z_um=z)


def force_log(count=400):
    t, noise = np.arange(count) / 1000, np.random.default_rng(0).normal(size=count)
    friction = 0.4 + 0.02 * np.convolve(noise, np.hanning(9), "same")
    return csv(t=t, x=min(0.02, 200 / count) * t, fx=-friction, fz=np.ones(count))


def turned_log(count=200):
    """With y up, and a lift at each end."""
    x, load = np.arange(count) * 1e-4, 2.0 * (np.abs(np.arange(count) - count / 2) < count / 3)
    return csv(x=x, y=(2 - load) / 100, z=0 * x, fx=-0.4 * load, fy=load, fz=0 * x)


def truemap():
    heights = np.sin(np.arange(48, dtype="<f4")) / 1000
    sizes = struct.pack("<2I4f", 8, 6, 0.04, 0.03, 0, 0)
    return [b"Binary TrueMap Data File v2.0\r\n\0made\0" + sizes + heights.tobytes()]


def netcdf():
    from SurfaceTopography import Topography

    def write(path):
        Topography(np.sin(np.arange(48)).reshape(8, 6), (40, 30), unit="um").to_netcdf(str(path))
        return path

    return [on_disk(write)]


def cuts(count=8):
    depth, noise = np.linspace(0.004, 0.02, count), np.random.default_rng(0).normal(1, 0.02, count)
    return csv(depth=depth, width=np.full(count, 0.03), draft=(3e3 * depth**2 + 9 * depth) * noise)


def response(count=64):
    drive = np.random.default_rng(0).normal(size=count)
    noise = np.random.default_rng(1).normal(0, 0.01, count)
    ringing = np.exp(-np.arange(60) / 10) * np.sin(np.arange(60) / 2)
    return csv(t=np.arange(count) / 1000, u=drive, y=np.convolve(drive, ringing)[:count] + noise)


CAMERA_YAML = b"""%YAML:1.0
image_width: 640
image_height: 480
camera_matrix: !!opencv-matrix
   rows: 3
   data: [ 500., 0., 320., 0., 500., 240., 0., 0., 1. ]
distortion_coefficients:
   data: [ 0.1, -0.2, 0., 0., 0.05 ]
avg_reprojection_error: 0.3
"""
LOAD_CELL = [
    b"Hello\r\n" + b"".join(line % (n, 7 * n) for n in range(10))
    for line in (b"%d,%d.5\r\n", b"ST,GS,+  %d.%d kg\r\n", b"t=%d; %d,25 N\n")
]


def requests():
    described = tomllib.loads(scene().decode())
    calibration = tomllib.loads(frozen("calibration-1.toml")[0].decode())
    del calibration["format"], described["format"]
    calls = [
        ("hello", {"name": "a", "protocol": 1, "token": "t"}),
        ("check", {"scene": described, "speed": 0.1}),
        ("load", {"scene": described, "level": True}),
        ("load", ["wall"]),
        ("scene", {"name": "grating", "kind": "texture"}),
        ("change", {"values": {"stiffness": 200.0, "texture": {"name": "dots"}}, "index": 0}),
        ("limit", {"peak_force": 2.0, "continuous_force": 1.0}),
        ("start", {"seconds": 0.1}),
        ("steer", {"to": [0.01, 0.0], "press": True, "device": 0}),
        ("subscribe", {"topic": "telemetry", "fields": ["tick"], "every": 100, "device": 0}),
        ("acquire", {"seconds": 5.0}),
        ("calibrate", {"measured": calibration}),
        ("sample", {"specimen": "acetate", "conditions": {"speed": 0.02}, "save_as": "a"}),
    ]
    batches = [
        [("load", ["sandbox"]), ("terrain", {"index": 0})],
        [("job", {"job": 1, "raw": True}), ("status", {}), ("stop", {}), ("reset", {})],
    ]

    def request(call):
        return {"jsonrpc": "2.0", "id": 1, "method": call[0], "params": call[1]}

    messages = [*map(request, calls), *(list(map(request, batch)) for batch in batches)]
    return [json.dumps(each).encode() for each in messages]


def record(path, scene, seconds):
    """A circling stroke, recorded from part of the way through."""
    t = np.arange(0, seconds + 2.1, 0.01)
    circle = np.column_stack([t, 0.01 * np.cos(t), 0.01 * np.sin(t), np.maximum(-t, -0.024)])
    rendering = Rendering(Scene.of(scene), Waypoints.of(circle), 8000)
    batches, servo = iter(rendering), rendering.servo
    next(batches)
    recorder = Recorder(path, True, servo, Snapshot(servo), History(1).reader())
    for _ in batches:
        recorder.drain()
    recorder.drain(last=True)


@cache
def recordings():
    """By scene."""
    with tempfile.TemporaryDirectory() as folder:
        for scene in ("objects", "sandbox", FROZEN / "waves-1.toml"):
            record(Path(folder, f"{Path(scene).stem}.hrec"), scene, -0.03)
        return {path.stem: path.read_bytes() for path in sorted(Path(folder).iterdir())}
