"""Small tiles, with labels laid out as the archive's are."""

import numpy as np

LABEL = """PDS_VERSION_ID = PDS3
RECORD_TYPE = FIXED_LENGTH
RECORD_BYTES = {record}
^IMAGE = "{name}.IMG"
TARGET_NAME = MARS
START_TIME = 1997-09-15T19:10:00.000
PRODUCT_CREATION_TIME = 2003-04-03
DESCRIPTION = "A test's tile. This text runs over lines, and one of them is the word
  END
  as might happen, with LINES = 7 and /* no comment */ in it."
OBJECT = IMAGE
  NAME = TOPOGRAPHY /* 90° N */
  LINES = {rows}
  LINE_SAMPLES = {columns}
  SAMPLE_TYPE = MSB_INTEGER
  SAMPLE_BITS = 16
  UNIT = METER
END_OBJECT = IMAGE
OBJECT = IMAGE_MAP_PROJECTION
  ^DATA_SET_MAP_PROJECTION = "DSMAP.CAT"
  MAP_PROJECTION_TYPE = "SIMPLE CYLINDRICAL"
  FIRST_STANDARD_PARALLEL = "N/A"
  POSITIVE_LONGITUDE_DIRECTION = "EAST"
  MAP_RESOLUTION = {resolution:.1f} <PIXEL/DEGREE>
  MAXIMUM_LATITUDE = {north} <DEGREE>
  MINIMUM_LATITUDE = {south} <DEGREE>
  WESTERNMOST_LONGITUDE = {west} <DEGREE>
  EASTERNMOST_LONGITUDE = {east} <DEGREE>
END_OBJECT = IMAGE_MAP_PROJECTION
END
"""


def label(name, shape, resolution, north, west):
    rows, columns = shape
    edges = {"north": north, "south": north - rows / resolution}
    edges |= {"west": west, "east": west + columns / resolution}
    sizes = {"rows": rows, "columns": columns, "record": 2 * columns, "resolution": resolution}
    text = LABEL.format(name=name.upper(), **sizes, **edges)
    return "".join(f"{line:78}\r\n" for line in text.splitlines()).encode()


def write(folder, name, z, resolution=128, north=10.0, west=20.0):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.lbl").write_bytes(label(name, z.shape, resolution, north, west))
    z.astype(">i2").tofile(folder / f"{name}.img")
    return folder / f"{name}.img"


def hills(rows=32, columns=48):
    return np.random.default_rng(0).integers(-2200, -2140, (rows, columns))
