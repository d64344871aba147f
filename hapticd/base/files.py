"""Writes files so that nothing is lost, and reads text, TOML and XML as people save them."""

import os
import re
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder

import tomli

from hapticd.base.claims import check_unclaimed
from hapticd.base.decoding import decode
from hapticd.base.errors import HapticError, InputError, Parameter

MAX_TOML_BYTES = 1 << 20
WINDOWS = sys.platform == "win32"
PRIVATE = 0o600  # the mode of a file that only its owner may read
PATIENCE = 2.0  # s for which a virus scanner or an indexer may hold a new file on Windows

# Names that Windows refuses or changes: a device's name with any suffix, a reserved character
# (a colon would hide the data inside another file), or a final dot or space.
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
    check_unclaimed(path)
    if not overwrite and path.exists() and path.stat().st_size > 0:
        raise InputError(
            f"{path} already exists. Choose another name, or use ", Parameter("overwrite"), "."
        )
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


def make_folder(path: Path, *, private: bool) -> None:
    """Make a folder unless it exists. A `private` folder is closed to other accounts."""
    path.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)


def sync_folders(*folders: Path) -> None:
    """Flush folders to disk, so that new files' names survive a power cut. Windows cannot."""
    for folder in folders if os.name == "posix" else ():
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def writing(path: Path, overwrite: bool = False, *, private: bool = False) -> Iterator[Path]:
    """A temporary file to write, which becomes `path` only if the block succeeds.

    Only its owner can read a `private` file, or enter a folder that is made for it.
    """
    check_target(path, overwrite)
    temporary = path.with_name(f".{secrets.token_hex(4)}-{path.name[-100:]}")
    try:
        make_folder(path.parent, private=private)
        if private:
            temporary.touch(PRIVATE, exist_ok=False)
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
    """A file of up to `limit` bytes, with plain line ends. `kind` names it, as in "a TOML"."""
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


class Located(Element):
    line = 0  # of its file, on which it begins


class NotTomlError(InputError):
    """A file of some other kind, where a TOML file is needed."""

    def __init__(self, where: object) -> None:
        super().__init__(f"{where} is another kind of file than the TOML file that is needed here.")


def read_xml(path: Path, limit: int) -> Element:
    return parse_xml(read_text(path, limit, "this kind of"), path)


def parse_xml(text: str, where: object) -> Element:
    """Every element is `Located`."""
    from defusedxml import DefusedXmlException, ElementTree

    def located(tag: str, attributes: dict[str, str]) -> Element:
        element = Located(tag, attributes)
        element.line = parser.parser.CurrentLineNumber
        return element

    parser: Any = ElementTree.XMLParser(target=TreeBuilder(element_factory=located))
    try:  # A declaration is an error below a blank line, and its encoding has been dealt with.
        parser.feed(re.sub(r"\A\s*<\?xml\s[^>]*>", lambda cut: "\n" * cut[0].count("\n"), text))
        root: Element = parser.close()
    except DefusedXmlException:
        raise InputError(
            f"{where} declares XML entities, which are not read. Write them out."
        ) from None
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"{where} is not valid XML: {error}.") from None
    return root


def read_toml(path: Path) -> dict[str, Any]:
    with suppress(OSError):
        if path.stat().st_size > MAX_TOML_BYTES and not _meant_as_toml("", path):
            raise NotTomlError(path)
    return parse_toml(read_text(path, MAX_TOML_BYTES, "a TOML"), path)


def _meant_as_toml(text: str, where: object) -> bool:
    named = not isinstance(where, PurePath) or ".toml" in where.name.lower()
    return "\0" not in text[:1000] and (named or bool(re.search(r"(?m)^ *format *= *\d+\b", text)))


def parse_toml(text: str, where: object) -> dict[str, Any]:
    try:
        # The standard library's copy has no limit on a dotted key: one of 20 kB takes 400 MB.
        tables = tomli.loads(text)
        repr(tables)  # fails for a number or a nesting that no later message could quote
    except RecursionError:
        raise InputError(f"{where} is nested too deeply. Is it the right file?") from None
    except ValueError as error:
        if not _meant_as_toml(text, where):
            raise NotTomlError(where) from None
        raise InputError(f"{where} is not valid TOML: {error}.{_hint(text, str(error))}") from None
    return tables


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
