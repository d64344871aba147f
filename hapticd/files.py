"""Writing files so that nothing is lost, and reading TOML and XML as people save it."""

import codecs
import os
import re
import secrets
import shutil
import sys
import time
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any
from xml.etree import ElementTree

from hapticd.errors import HapticError, InputError

MAX_NPY_HEADER = 1000  # characters. A plain array's has 118, and a damaged one parses slowly.
MAX_TOML_BYTES = 1 << 20
# tomllib's memory grows as the square of a key's parts. It also makes integers too long to print.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")
_LONG_INTEGER = re.compile(r"\b0[xob]\w{1000}")
WINDOWS = sys.platform == "win32"
PATIENCE = 2.0  # s for which a virus scanner or an indexer may hold a new file on Windows

# A device's name, with any ending; a colon, which would hide the data inside another file; a last
# character that Windows would drop; and those that it refuses.
_NOT_ON_WINDOWS = re.compile(
    r'(?i)^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[1-9¹²³]) *(\.|$)|[<>:"|?*\x00-\x1f]|[. ]$'
)


def check_target(path: Path, overwrite: bool) -> None:
    """Refuse a path that cannot or must not be written. Call it before any long work."""
    try:
        _check_target(path, overwrite)
    except OSError as error:
        raise InputError(f"Cannot write {str(path)[:300]}: {error.strerror}.") from None


def _check_target(path: Path, overwrite: bool) -> None:
    _check_names(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file name.")
    if not overwrite and path.exists() and path.stat().st_size > 0:
        raise InputError(f"{path} already exists. Choose another name, or pass --overwrite.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file. Give a file name.")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and can_write_in(folder)):
        raise InputError(f"Cannot write {path}: {folder} is not a writable folder.")
    if WINDOWS and path.exists():
        try:
            _patiently(lambda: path.open("r+b").close())
        except PermissionError:
            raise InputError(
                f"{path} is read-only, or open in another program. Close it there."
            ) from None


def _check_names(path: PurePath) -> None:
    for name in path.parts[bool(path.anchor) :] if WINDOWS else ():
        if name != ".." and _NOT_ON_WINDOWS.search(name):
            raise InputError(f"Windows does not allow the name {name!r:.120}. Choose another.")


def can_write_in(folder: Path) -> bool:
    if not WINDOWS:
        return os.access(folder, os.W_OK)
    try:  # there `os.access` says yes to every folder, and `tempfile` then tries for ever
        (probe := folder / f".{secrets.token_hex(4)}").touch(exist_ok=False)
    except OSError:
        return False
    with suppress(OSError):
        probe.unlink()
    return True


def move(source: Path, target: Path) -> None:
    """Rename a file or a folder in one step, in place of any file that is there."""
    _patiently(lambda: source.replace(target))


def _patiently(action: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE
    while WINDOWS and time.monotonic() < deadline:
        with suppress(PermissionError):
            action()
            return
        time.sleep(0.02)
    action()


@contextmanager
def writing(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """A temporary file to write, which becomes `path` only if the block succeeds."""
    check_target(path, overwrite)
    temporary = path.with_name(f".{secrets.token_hex(4)}-{path.name[-100:]}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        check_target(path, overwrite)
        move(temporary, path)
    except OSError as error:
        raise HapticError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A temporary folder. On Windows, what is made in `tempfile`'s stays closed to other users."""
    _check_names(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    (scratch := path.with_name(f".{secrets.token_hex(4)}")).mkdir()
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def read_text(path: Path, limit: int, kind: str) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    if len(raw) > limit:
        raise InputError(
            f"{path} is over {limit >> 20} MiB, the limit for {kind} file. Is it the right file?"
        )
    return re.sub(r"\r+\n?", "\n", decode(raw)).replace("\N{NO-BREAK SPACE}", " ")


def read_xml(path: Path, limit: int) -> ElementTree.Element:
    text = read_text(path, limit, "this kind of")
    if "<!ENTITY" in text:
        raise InputError(f"{path} declares XML entities, which are not read. Write them out.")
    try:
        return ElementTree.fromstring(text.lstrip())
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{path} is not valid XML: {error}.") from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_TOML_BYTES, "a TOML")
    if _DEEP_KEY.search(text):
        raise InputError(f"{path} is nested too deeply. Is it the right file?")
    if _LONG_INTEGER.search(text):
        raise InputError(f"{path} has a number of over 1,000 digits. Is it the right file?")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"{path} is nested too deeply. Is it the right file?") from None
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}.{_hint(text, str(error))}") from None


def decode(raw: bytes) -> str:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", errors="replace")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")


_HINTS = {
    r"=\s*-?\d+,\d": "Write decimals with a point, as in 0.5.",
    r"[\u201c\u201d\u2018\u2019]": 'Use straight quotes (").',
    r"\u2212": "Use a plain hyphen as the minus sign.",
    r"[=,\[]\s*-?\.\d": "Write a zero before the decimal point.",
    r"=\s*(True|False|TRUE|FALSE)": "Write true and false in lower case.",
    r"=\s*-?[\d.]+\s*[a-df-zA-DF-Zµ]": "Give the number alone, in SI units.",
    r"=\s*[A-Za-z]": "Put text in quotes.",
    r"^[^=\[#]+$": "Start a title or a remark with #.",
}


def _hint(text: str, error: str) -> str:
    place = re.search(r"at line (\d+)", error)
    line = text.rstrip().split("\n")[int(place[1]) - 1 :][:1] if place else text.split("\n")[-1:]
    shown = "".join(line)[:120]
    hint = next((hint for pattern, hint in _HINTS.items() if re.search(pattern, shown)), "")
    return f" The line is {shown!r}. {hint}".rstrip() if shown else ""
