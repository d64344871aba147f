"""Each parser, with its seeds and its mutation. `read` goes on to use what was parsed."""

import json
import math
from collections.abc import Callable
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import hapticd
from hapticd.base.errors import HapticError
from hapticd.base.serial_lines import Splitter
from hapticd.driver.calibration import Calibration
from hapticd.driver.profile import Profile
from hapticd.excavator import Excavator, Machine
from hapticd.excavator.attempt import load_task
from hapticd.excavator.journal import Journal
from hapticd.excavator.trench import Trench
from hapticd.experiments import Protocol
from hapticd.experiments.logbook import read_participant
from hapticd.experiments.tidy import write_csv
from hapticd.feed.cues import CueReader
from hapticd.feed.datagram import Cue, Dropped, Packet, Reply
from hapticd.feed.log import LoadLog
from hapticd.feed.profile import LeverProfile
from hapticd.loadcell import lines
from hapticd.loadcell.cell import Cell
from hapticd.mars.megdr import open_sheet
from hapticd.meshes.heights import read_heights
from hapticd.meshes.reading import read_mesh
from hapticd.native import Vec
from hapticd.runtime.accelerometer import Pickup
from hapticd.runtime.actuator import Actuator
from hapticd.runtime.offline import Waypoints
from hapticd.runtime.recording.export import export
from hapticd.runtime.recording.format import Recording
from hapticd.scene.stability import judge
from hapticd.scene.texture import unpack_raw
from hapticd.service.admission import Peer
from hapticd.service.config import Config
from hapticd.service.guest import Guest
from hapticd.service.protocol import Code
from hapticd.service.requests import Requests
from hapticd.service.server import Server, listen
from hapticd.service.wire import encode
from hapticd.tables import read_tables
from hapticd.tables.units import SI
from hapticd_calibration.reading import read_records
from hapticd_drivers.haply import inverse3, pantograph
from hapticd_drivers.hid import controls, descriptor, protocol, usages
from tests.drivers.hid import descriptors
from tests.fuzz import mutation, seeds
from tests.fuzz.seeds import frozen, shipped
from tests.meshes import models
from tests.rigs import PROFILE
from tests.rover import carts
from tests.textures import toolkit

STROKE = [[0, 0, 0, 0.03], [0.01, 0, 0, -0.025], [0.02, 0.01, 0.002, -0.025]]
NO_JOBS = "No job is run here."


class Target(NamedTuple):
    file: str
    seeds: Callable[[], list[bytes]]
    mutate: Callable
    read: Callable[[Path], object]
    setting: Callable | None = None  # a context manager, whose value `read` takes as well


def each_that_works(*calls):
    found = []
    for call, *arguments in calls:
        with suppress(HapticError):
            found.append(call(*arguments))
    return found


def tables(path):
    def use(table):
        def column(name, quantity):
            return table.column(name, quantity=quantity)

        return each_that_works(
            (table.describe,),
            (table.time,),
            (table.setting, "length", "length"),
            (table.setting, "load", "force"),
            *((table.signal, name) for name in table.names[:6]),
            *((column, name, quantity) for name in table.names[:3] for quantity in SI),
        )

    return [use(table) for table in read_tables(path, need_header=False)[:5]]


def heights(path):
    return read_heights(path, (0.1, 0.1), 1e-3)


def scene(path):
    loaded = hapticd.Scene.load(path)
    return loaded, judge(loaded, PROFILE, 4000), hapticd.render(loaded, STROKE, rate=4000)


def machine(path):
    excavator = Excavator(Machine.load(path))
    excavator.step([1, -1, 1, -1], 0.05)
    return excavator.machine, excavator.state()


def lever(path):
    profile = LeverProfile.load(path)
    return profile, profile.effect(PROFILE), profile.commands([1, -1, 0.5, 0])


def calibration(path):
    measured = Calibration.load(path)
    return measured, measured.applied(PROFILE.replace(name="sim", simulated=True))


def mechanism(path):
    from hapticd.mechanisms.mechanism import Mechanism
    from hapticd.mechanisms.simulation import Simulation

    return Simulation(Mechanism.load(path)).instant()


@contextmanager
def four_bar():
    from hapticd.mechanisms.mechanism import Mechanism
    from hapticd.mechanisms.simulation import Simulation

    yield Simulation(Mechanism.load(seeds.FROZEN / "mechanism-1.toml"))


def motion(path, simulation):
    from hapticd.mechanisms.motion import StoredMotion

    played = StoredMotion.load(path, simulation)
    return played.at(played.seconds / 3).poses


def vehicle(path):
    from hapticd.rover.vehicle import Vehicle

    made = Vehicle(path, 3.7, 0.002, 0.1)
    return made.mass, made.reach, made.drives, made.wheelbase


def camera(path):
    from hapticd.ar.camera import Camera

    lens = Camera.load(path)
    return lens, lens.rays([[0, 0], [lens.cx, lens.cy]])


def tile(path):
    path.with_suffix(".img").write_bytes(bytes(48))
    sheet = open_sheet(path)
    return sheet.label, sheet.extremes()


def recording(path):
    opened = Recording(path)
    each_that_works(*((export, opened, path.with_suffix(end), True) for end in (".json", ".h5")))
    return opened.warnings(), replayed(path)


def replayed(path):
    return hapticd.replay(path).ticks


def journal(path):
    replay = Journal.load(path).replay()
    replay.advance(0.05)
    return replay.excavator.state(), replay.score()


def trials(path):
    participant = read_participant(path.parent)
    write_csv([participant], path.with_suffix(".csv"), overwrite=True)
    return participant.header, participant.entries


def hid(path):
    reports = descriptor.parse(path.read_bytes())
    stick = controls.Controls(reports)
    stick.take(bytes([stick.report.id]) + b"\xa5" * stick.report.length)
    pid = protocol.PidReports(reports)
    sent = [pid.full_gain(), pid.constant(1, -1.0), pid.effect(1, usages.Usage.CONSTANT_FORCE, 1)]
    if pid.has_conditions:
        sent += [pid.condition(1, 1, 0.5, 0.5, 0.5), pid.effect(2, usages.Usage.SPRING, 0)]
    return stick.sensed(), stick.resolution, pid.loaded(b"\1\2", usages.Usage.LOAD_SUCCESS), sent


def haply(path):
    found = []
    for firmware in inverse3.Inverse3(), *map(pantograph.Pantograph, pantograph.LINKAGES.values()):
        found.append(firmware.position(path.read_bytes()))
        request = firmware.request(Vec(1.0, -1.0, 0.0))
        module = inverse3 if isinstance(firmware, inverse3.Inverse3) else pantograph
        found.append(module.REQUEST.unpack(request))
    return found


def load_cell(path):
    heard, cell = Splitter().feed(path.read_bytes()), Cell(port="none", reading=1)
    if not (readings := lines.alike(heard[-12:])):
        return None
    layout = lines.Layout.of(cell, readings)
    parsed = (layout.parse(line)[0] for line in heard)
    return [each for each in parsed if each is not lines.GARBLED and each is not lines.OVERLOADED]


def datagram(path):
    data = path.read_bytes()
    try:
        if data.startswith(b"HLEV"):
            return Reply.unpack(data, None)
        packet, profile = Packet.unpack(data, None), LeverProfile()
    except Dropped:
        return None
    reader = CueReader(profile)
    reader.read(packet._replace(values=(0.0,) * 6), (1, 1, -1, -1), 0.0)
    cues = reader.read(packet, (1, 1, -1, -1), 0.1)
    for cue in cues:
        assert all(0 <= each <= 1 for each in (cue.impacts, cue.impact, cue.vibration, cue.stall))
        assert not cue.vibration or 1 <= cue.frequency <= 90
    return packet, cues, profile.felt(packet.loads(), profile.wrench_scales)


def no_job(work, device):
    raise HapticError(NO_JOBS)


@contextmanager
def service():
    """On a simulated device. It accepts no connection: lines are handed to it."""
    with ExitStack() as stack:
        listener = stack.enter_context(listen("127.0.0.1", 0, None))
        device = stack.enter_context(hapticd.open("sim", rate=1000, wait="sleep"))
        server = Server(device.runtime, listener, None)
        stack.callback(server.hub.admission.close)
        server.hub.admit = server.hub.admission.admits = lambda *client: True
        server.hub.jobs.begin = no_job
        yield server


def request(path, server):
    sent = []
    wire = SimpleNamespace(send=lambda message: sent.append(encode(message)))
    client = Guest(wire, Peer(("127.0.0.1", 1), ("127.0.0.1", 2), None), trusted=True)
    requests = Requests(server.hub, client)
    requests._session._publisher.add = lambda topic, device, messages: list(messages())
    server.hub.lease.acquire(client, 10)
    try:
        requests.answer(path.read_bytes())
    finally:
        server.hub.lease.release(client, "is done")
    replies = [json.loads(line) for line in sent]
    if b"%d" % Code.INTERNAL in b"".join(sent):
        raise AssertionError(f"the service failed: {replies}")
    assert all(map(math.isfinite, server.hub.device.status().force))
    for each in replies:
        if isinstance(each, dict) and "error" in each and each["error"]["message"] != NO_JOBS:
            raise HapticError(each["error"]["message"])


def of_text(file, made, read, setting=None):
    return Target(file, made if callable(made) else lambda: made, mutation.text, read, setting)


def of_bytes(file, made, read, mutate=mutation.binary):
    return Target(file, made if callable(made) else lambda: made, mutate, read)


def of_toml(read, *names, samples=()):
    return Target("a.toml", lambda: frozen(*names) + shipped(*samples), mutation.toml, read)


def _by_chance(data, chance):
    return chance.choice([mutation.text, mutation.binary])(data, chance)


TARGETS = {
    "delimited": of_text("a.csv", seeds.DELIMITED, tables),
    "lvm": of_text("a.lvm", seeds.LVM, tables),
    "mat": of_bytes("a.mat", seeds.mat, tables),
    "hdf5": of_bytes("a.h5", seeds.hdf5, tables),
    "workbook": of_bytes("a.xlsx", seeds.workbooks, tables, mutation.archive),
    "wav": of_bytes("a.wav", seeds.wav, tables),
    "tdms": of_bytes("a.tdms", seeds.tdms, tables),
    "uff": of_bytes("a.uff", seeds.uff, tables, _by_chance),
    "bag": of_bytes("a.bag", seeds.bags, tables),
    "path": of_text("a.csv", [b"t,x,y,z\n0,0,0,1\n0.5,1,0,0\n1,2,0,0\n"], Waypoints.read),
    "loads": of_text("a.csv", [b"t,fx,fy,fz_kN\n0,0,0,1\n0.5,1,0,0\n1,2,0,0\n"], LoadLog.read),
    "import": of_text(
        "a.csv", [seeds.profile(), seeds.force_log(), seeds.turned_log()], hapticd.import_texture
    ),
    "cuts": of_text("a.csv", [seeds.cuts()], lambda path: hapticd.fit_soil(path, density=1500)),
    "signals": of_text("a.csv", [seeds.response()], lambda path: read_records(path, "u", "y")),
    "motion": of_text("a.csv", lambda: frozen("mechanism-1-motion.csv"), motion, four_bar),
    "obj": of_text("a.obj", [seeds.OBJ], read_mesh),
    "stl": of_bytes("a.stl", seeds.STL, read_mesh, mutation.by_content),
    "ply": of_bytes("a.ply", seeds.PLY, read_mesh, _by_chance),
    "off": of_text("a.off", [models.OFF.encode()], read_mesh),
    "collada": of_bytes("a.dae", [models.collada().encode()], read_mesh, mutation.xml),
    "3mf": of_bytes("a.3mf", [models.three_mf()], read_mesh, mutation.archive),
    "truemap": of_bytes("a.tmd", seeds.truemap, hapticd.import_texture),
    "netcdf": of_bytes("a.nc", seeds.netcdf, hapticd.import_texture),
    "gltf": of_bytes("a.gltf", seeds.gltf, read_mesh, mutation.by_content),
    "x3d": of_bytes("a.x3d", [seeds.X3D], read_mesh, mutation.xml),
    "vrml": of_text("a.wrl", seeds.VRML, read_mesh),
    "matrix": of_text("a.csv", seeds.MATRICES, heights),
    "npy": of_bytes("a.npy", seeds.arrays, heights, mutation.by_content),
    "image": of_bytes("a.png", seeds.images, heights),
    "label": of_text("a.lbl", seeds.label, tile),
    "scene": of_bytes(
        "a.toml",
        lambda: [seeds.scene(), *shipped("scenes/[eotw]*", "scenes/sandbox.*")],
        scene,
        mutation.toml,
    ),
    "texture": of_toml(scene, "texture-1.toml", "waves-1.toml", samples=["textures/[dg]*"]),
    "soil": of_toml(scene, "soil-1.toml", samples=["soils/clay.*"]),
    "machine": of_toml(machine, "machine-1.toml", samples=["machines/*"]),
    "trench": of_toml(Trench.load, "trench-1.toml"),
    "task": of_toml(load_task, "task-1-pipe.toml"),
    "lever": of_toml(lever, "lever-1.toml"),
    "config": of_toml(lambda path: Config.load(str(path)), "config-1.toml"),
    "actuator": of_toml(lambda path: Actuator.load(str(path)).band, "actuator-1.toml"),
    "accelerometer": of_toml(lambda path: Pickup.load(str(path)), "accelerometer-1.toml"),
    "profile": of_toml(Profile.load_file, "profile-1.toml"),
    "calibration": of_toml(calibration, "calibration-1.toml"),
    "protocol": of_toml(Protocol.load, "experiment-1.toml", samples=["experiments/*"]),
    "mechanism": of_toml(mechanism, "mechanism-1.toml", samples=["mechanisms/*"]),
    "camera": of_toml(camera, "camera-1.toml"),
    "yaml": of_text("a.yml", [seeds.CAMERA_YAML], camera),
    "vehicle": of_bytes("a.x3d", lambda: frozen("vehicle-1.x3d"), vehicle, mutation.xml),
    "mjcf": of_bytes("a.xml", [carts.mjcf().encode()], vehicle, mutation.xml),
    "urdf": of_bytes("a.urdf", [carts.urdf().encode()], vehicle, mutation.xml),
    "toolkit": of_bytes(
        "a.xml", [toolkit.xml(toolkit.filters()).encode()], hapticd.import_texture, mutation.xml
    ),
    "raw": of_bytes(
        "a.npz",
        lambda: frozen("texture-1.raw.npz"),
        lambda path: list(unpack_raw(path, path)),
        mutation.archive,
    ),
    "run": of_bytes("a.npz", lambda: frozen("run-1.npz"), read_records, mutation.archive),
    "recording": of_bytes(
        "a.hrec", lambda: frozen("recording-1.hrec"), recording, mutation.recording
    ),
    "recording-2": of_bytes(
        "a.hrec", lambda: frozen("recording-2.hrec"), recording, mutation.recording
    ),
    "replay": of_bytes(
        "a.hrec", lambda: [*seeds.recordings().values()], replayed, mutation.recording
    ),
    "journal": of_bytes("a.hdig", lambda: frozen("journal-1.hdig"), journal, mutation.archive),
    "journal-2": of_bytes("a.hdig", lambda: frozen("journal-2.hdig"), journal, mutation.recording),
    "trials": of_bytes(
        "trials.jsonl", lambda: frozen("trials-1.jsonl"), trials, mutation.documents
    ),
    "hid": of_bytes("a", [descriptors.stick(), descriptors.stick(axes=1)], hid),
    "haply": of_bytes(
        "a", [inverse3.REPLY.pack(0x2B, 0, -0.1, 0.1), pantograph.REPLY.pack(5, 40, 140)], haply
    ),
    "loadcell": of_text("a", seeds.LOAD_CELL, load_cell),
    "datagram": of_bytes(
        "a",
        [
            Packet(0, 1, 2, 3, 0.5, (1.0, 2, 3, 4, 5, 6)).pack(None),
            Packet(1, 0, 2, 3, 0.5, (1.0,) * 6, (Cue(7, 0.5, 30, 0.2, 1),) * 4).pack(None),
            Reply("running", 2, 3, 0.5, (0, 1, 0, 1), (1, 0, 1, 0), (1, 2)).pack(None),
        ],
        datagram,
    ),
    "request": Target("a", seeds.requests, mutation.document, request, service),
}
