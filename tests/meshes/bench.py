"""Time and peak memory to load a mesh and build its tree, each in a fresh process (Linux).

python tests/meshes/bench.py [--formats stl ply glb obj] [--triangles 1280 ...]
"""

import argparse
import math
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np


def write(path, count):
    """Icospheres side by side, as large as divide `count`."""
    import trimesh

    level = min(int(math.log(count / 20, 4) + 1e-9), 8)
    one = trimesh.creation.icosphere(level)
    copies = range(round(count / len(one.faces)))
    points = np.concatenate([one.vertices + np.array([3 * n, 0, 0]) for n in copies])
    faces = np.concatenate([one.faces + n * len(one.vertices) for n in copies])
    trimesh.Trimesh(points, faces, process=False).export(path)


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    seconds = time.perf_counter() - start
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    print(f" {seconds:7.3f} s {peak * 1024 / 1e6:5.0f} MB |", end="")
    return result


def measure(path):
    from hapticd.meshes.preview import simplified
    from hapticd.meshes.reading import read_mesh
    from hapticd.meshes.shading import corner_normals
    from hapticd.meshes.tree import build_tree

    corner_normals(build_tree(np.eye(3, dtype=np.float32)[None])[0])  # load the compiled code
    soup = timed(read_mesh, path)
    triangles, _ = timed(build_tree, soup.corners)
    timed(corner_normals, triangles)
    timed(simplified, triangles)
    print(f" {len(triangles):,} {path.suffix}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--formats", nargs="+", default=["stl", "ply"])
    parser.add_argument(
        "--triangles", nargs="+", type=int, default=[1280, 81_920, 1_310_720, 10_485_760]
    )
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(options.measure)
        sys.exit()
    print("".join(f"{step:>19} |" for step in ("load", "tree", "normals", "preview")), flush=True)
    for suffix in options.formats:
        for count in options.triangles:
            with tempfile.TemporaryDirectory() as folder:
                write(path := Path(folder, f"spheres.{suffix}"), count)
                subprocess.run([sys.executable, __file__, "--measure", path], check=True)
