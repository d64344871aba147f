"""Writing video, so that it appears whole or not at all."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image as Pillow
from PIL.PngImagePlugin import PngInfo

from hapticd.ar.camera import Image
from hapticd.ar.frames import STAMP, size_of
from hapticd.ar.opencv import cv2
from hapticd.errors import HapticError, InputError
from hapticd.files import move, scratch_beside, writing

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".avi": "MJPG"}

Write = Callable[[Image], None]


@contextmanager
def writing_video(
    path: Path, size: tuple[int, int], rate: float, overwrite: bool = False, generated: bool = False
) -> Iterator[Write]:
    """To .mp4, .mov or .avi, or to a folder of PNGs if the name has no ending.

    What is `generated` is stamped so, and is known for that when it is opened again.
    """
    folder = not path.suffix or path.is_dir()
    if not folder and path.suffix.lower() not in CODECS:
        raise InputError(f"{path} must end in .mp4, .mov or .avi, or name a folder for PNG images.")
    count = 0
    with (
        _folder(path, overwrite, generated)
        if folder
        else _file(path, size, rate, overwrite, generated)
    ) as put:

        def write(image: Image) -> None:
            nonlocal count
            if size_of(image) != tuple(size):  # OpenCV would leave it out without a word
                raise InputError(f"A frame of {size_of(image)} does not fit {path}, of {size}.")
            put(image)
            count += 1

        yield write
        if not count:
            raise InputError(f"There were no frames to write to {path}.")


@contextmanager
def _file(
    path: Path, size: tuple[int, int], rate: float, overwrite: bool, generated: bool
) -> Iterator[Write]:
    codec, count = CODECS[path.suffix.lower()], 0
    right, below = size[0] % 2, size[1] % 2  # the codecs need even sides
    with writing(path, overwrite) as temporary:
        name, even = str(temporary.absolute()), (size[0] + right, size[1] + below)
        writer = cv2.VideoWriter(name, cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*codec), rate, even)
        if not writer.isOpened():
            raise HapticError(
                f"Cannot write {path}: OpenCV has no {codec} encoder for {size[0]} × {size[1]} at "
                f"{rate:g} frames/s. Try another ending, or name a folder for PNG images."
            )

        def put(image: Image) -> None:
            nonlocal count
            padded = cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_REPLICATE)
            writer.write(cv2.cvtColor(padded, cv2.COLOR_RGB2BGR))
            count += 1

        try:
            yield put
        finally:
            writer.release()
        if generated:
            with temporary.open("ab") as file:
                file.write(_padding(STAMP.encode(), avi=codec == "MJPG"))
        check = cv2.VideoCapture(name, cv2.CAP_FFMPEG)  # the writer reports no errors
        stored = check.get(cv2.CAP_PROP_FRAME_COUNT)
        check.release()
        if stored != count:
            raise HapticError(f"Cannot write {path}: frames are missing from it. Is the disk full?")


def _padding(text: bytes, avi: bool) -> bytes:
    """A last chunk that players pass over: OpenCV writes no metadata."""
    if avi:
        return b"JUNK" + len(text).to_bytes(4, "little") + text
    return (len(text) + 8).to_bytes(4, "big") + b"free" + text


@contextmanager
def _folder(path: Path, overwrite: bool, generated: bool) -> Iterator[Write]:
    notes = PngInfo()
    if generated:
        notes.add_text("Comment", STAMP)
    try:
        path = path.resolve()
        _check_folder(path, overwrite)
        with scratch_beside(path) as scratch:
            new, count = Path(scratch, "new"), 0
            new.mkdir()

            def put(image: Image) -> None:
                nonlocal count
                name = new / f"frame-{count:06}.png"
                Pillow.fromarray(image).save(name, compress_level=1, pnginfo=notes)
                count += 1

            yield put
            _check_folder(path, overwrite)
            if path.exists():
                move(path, Path(scratch, "old"))
            move(new, path)
    except OSError as error:
        raise HapticError(f"Cannot write {path}: {error.strerror or error}.") from error


def _check_folder(path: Path, overwrite: bool) -> None:
    held = list(path.iterdir()) if path.exists() else []
    for each in held:
        if not (re.fullmatch(r"frame-\d+\.png", each.name) and each.is_file()):
            raise InputError(f"{path} holds other files, such as {each.name}. Name a new folder.")
    if held and not overwrite:
        raise InputError(f"{path} already holds frames. Choose another name, or pass --overwrite.")
