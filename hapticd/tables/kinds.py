"""What kind of file this is, by its first bytes."""

import re
from pathlib import Path

from hapticd.base.errors import InputError

# Those that a reader of their own takes. Three are a bag's kinds of storage.
_RECORDERS = {
    "wav": rb"(RIFF|RIFX|RF64)....WAVE",
    "tdms": rb"TDSm",
    "uff": rb"(\s*\n)? {4}-1 *\r?\n(?=[ \d]{6}[ b\r\n]) +[1-9]\d{1,3}(?!\d)",
    "ros1": rb"#ROSBAG V",
    "mcap": rb"\x89MCAP",
    "sqlite": rb"SQLite format 3\0",
}
_CSV, _UNPACK, _WAV = "Export it as CSV.", "Unpack it first.", "Convert it to WAV."
_PIPED = "Give its path, since it cannot be read from a pipe."
_OTHERS = (
    (rb"PK\x03\x04", "an xlsx or ods workbook, or another zip archive", _CSV),
    (rb"\xd0\xcf\x11\xe0", "an xls workbook", _CSV),
    (rb"MATLAB \d\.\d MAT", "a MATLAB MAT file", _CSV),
    (rb"\x89HDF", "an HDF5 file", _CSV),
    (_RECORDERS["wav"], "a WAV file", _PIPED),
    (_RECORDERS["tdms"], "a LabVIEW TDMS file", _PIPED),
    (rb"#ROSBAG V|\x89MCAP", "a ROS bag", _PIPED),
    (rb"TDSh", "the index of a TDMS file", "Give the .tdms file."),
    (rb"rosbag2_bagfile_information:", "the index of a ROS 2 bag", "Give the bag's folder."),
    (
        rb"header: *\r?\n +(seq|stamp):|force: *\r?\n +x:",
        "a ROS topic as YAML",
        "Echo it with -p in ROS 1, or --csv in ROS 2.",
    ),
    (rb"hapticd recording", "a recording", "Make a table of it with `hapticd export`."),
    (rb"\x93NUMPY", "a NumPy .npy file", _CSV),
    (rb"\x80[\x02-\x05]", "a Python pickle", _CSV),
    (rb"PAR1\x15|ARROW1\0", "a Parquet or Arrow file", _CSV),
    (rb"CDF[\x01\x02\x05]", "a NetCDF file", _CSV),
    (rb"MDF {5}\d", "an ASAM MDF file", _CSV),
    (rb"\x1f\x8b", "a gzip archive", _UNPACK),
    (rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd|Rar!\x1a", "a compressed archive", _UNPACK),
    (rb"fLaC|OggS\0|ID3[\x02-\x04]|FORM....AIF[FC]", "a FLAC, Ogg, MP3 or AIFF sound", _WAV),
    (rb"....ftyp|RIFF....AVI ", "an MP4, M4A or AVI file", _WAV),
    (rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|GIF8[79]a", "an image", "Give a table of numbers."),
    (rb"glTF[\x01\x02]|ply\r?\nformat ", "a mesh", "Give a table of numbers."),
    (rb"%PDF", "a PDF document", _CSV),
    (rb"\{\\rtf", "a rich text document", _CSV),
)


def first_bytes(path: Path) -> bytes:
    """A ROS 2 bag is a folder, which has none."""
    try:
        if _is_bag_folder(path):
            return b""
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not an ordinary file. Give the path of a readable file.")
        with path.open("rb") as file:
            return file.read(512)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a readable file.") from None


def recorder_of(path: Path) -> str | None:
    """Which of the formats that recorders write this is: WAV, TDMS, UFF or a ROS bag."""
    start = first_bytes(path)
    marked = (name for name, mark in _RECORDERS.items() if re.match(mark, start, re.DOTALL))
    return "folder" if _is_bag_folder(path) else next(marked, None)


def other_kind(start: bytes) -> tuple[str, str] | None:
    """What a file is, if it is known not to be a text table, and what to do with it."""
    return next((each[1:] for each in _OTHERS if re.match(each[0], start, re.DOTALL)), None)


def _is_bag_folder(path: Path) -> bool:
    return (path / "metadata.yaml").is_file()
