"""Reads a text file as numbered lines, a batch at a time."""

import io
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, compress, islice
from pathlib import Path
from typing import BinaryIO

from hapticd.base.decoding import encoding_of
from hapticd.base.errors import InputError
from hapticd.tables.kinds import other_kind

MAX_BYTES = 2**31
MAX_LINE_LENGTH = 100_000
MAX_LINES_IN_CELL = 100
BATCH_LINES = 2000
BATCH_LENGTH = 500_000  # characters

Line = tuple[int, str]  # the 1-based number in the file, and the text without its line end

_CHUNK = 90_000  # characters; few enough to stay in the cache
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_SEPARATOR = re.compile(r"[,;\t|]")
_OPEN_QUOTE = re.compile(r'(?:^|[,;\t|]) *"(?:[^"]|"")*+$')


def read_lines(path: Path) -> Generator[Line, None, None]:
    """The lines that are not blank. A quoted cell's line breaks become spaces."""
    with closing(read_batches(path)) as batches:
        yield from chain.from_iterable(batches)


def read_batches(path: Path, piped: bytes | None = None) -> Generator[list[Line], None, None]:
    """The lines that `read_lines` gives, in lists that are never empty."""
    piped = drained(path) if piped is None else piped
    try:
        with (
            path.open("rb") if piped is None else io.BytesIO(piped) as file,
            _checked(path, file) as stream,
        ):
            yield from _batches(path, stream)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a readable file.") from None
    except UnicodeError:
        raise InputError(
            f"{path}: the text is damaged, or mixes encodings. Save it again as UTF-8 CSV."
        ) from None


def drained(path: Path) -> bytes | None:
    """All that a pipe holds, since it cannot be read twice. None for an ordinary file."""
    try:
        if path.is_file():
            return None
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a readable file.") from None


def batched(lines: Iterable[Line]) -> Iterator[list[Line]]:
    batch, length = [], 0
    for line in lines:
        batch.append(line)
        length += len(line[1])
        if len(batch) == BATCH_LINES or length > BATCH_LENGTH:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


def _batches(path: Path, stream: io.TextIOWrapper) -> Iterator[list[Line]]:
    count = 0

    def read(length: int) -> tuple[list[str], bool]:
        """The lines in the next `length` characters, and whether they need no cleaning."""
        nonlocal count
        chunk = stream.read(length) + stream.readline(MAX_LINE_LENGTH + 3)
        texts = chunk.removesuffix("\n").split("\n") if chunk else []
        count += len(texts)
        return texts, chunk.isascii() and not any(each in chunk for each in '"\r\x1a')

    def following() -> Iterator[Line]:
        while texts := read(0)[0]:
            yield _cleaned(path, count, texts[0])

    while (found := read(_CHUNK if count else BATCH_LENGTH))[0]:
        texts, plain = found
        lines: Iterator[Line] = enumerate(texts, count - len(texts) + 1)
        if plain and max(map(len, texts)) <= MAX_LINE_LENGTH:
            whole = list(compress(lines, map(str.strip, texts)))
        else:
            lines = (_cleaned(path, *line) for line in lines)
            whole = list(_whole_lines(path, lines, following()))
        yield from (whole[at : at + BATCH_LINES] for at in range(0, len(whole), BATCH_LINES))


def _whole_lines(path: Path, lines: Iterator[Line], following: Iterator[Line]) -> Iterator[Line]:
    for number, text in lines:
        if '"' in text and text.count('"') % 2 and _OPEN_QUOTE.search(text):
            text = _close_quote(path, number, text, chain(lines, following))
        if text and not text.isspace():
            yield number, text


def _checked(path: Path, file: BinaryIO) -> io.TextIOWrapper:
    """The file's text, unless it is too long or is not text."""
    kind = other_kind(file.read(64))
    if file.seek(0, io.SEEK_END) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GiB. Split the file.")
    file.seek(0)
    stream = io.TextIOWrapper(file, encoding_of(file))
    sample = file.read(4096).decode(stream.encoding, "replace")
    if kind or len(_CONTROL.findall(sample)) > 4 + len(sample) / 50:
        name, remedy = kind or ("a damaged or binary file", "Export it as CSV.")
        raise InputError(f"{path}: this is {name}, not a plain text table. {remedy}")
    file.seek(0)
    # Windows programs that translate line ends twice write CR CR LF: one end, not two.
    stream.reconfigure(newline="\n" if "\r\r\n" in sample else None)
    return stream


def _cleaned(path: Path, number: int, text: str) -> Line:
    text = text.rstrip("\r\x1a").replace("\r", " ")
    if len(text) > MAX_LINE_LENGTH:
        raise InputError(
            f"{path}, line {number}: longer than the limit of {MAX_LINE_LENGTH:,} characters. "
            "Save the table with one sample a line."
        )
    return number, text.lstrip("\ufeff")  # Files that were joined keep their marks.


def _close_quote(path: Path, number: int, text: str, rest: Iterator[Line]) -> str:
    separators = len(_SEPARATOR.findall(text))
    for _, more in islice(rest, MAX_LINES_IN_CELL):
        if 0 < separators == len(_SEPARATOR.findall(more)) and re.search(r"\d", more):
            break  # A row of its own, which a stray quote must not swallow.
        text += " " + more
        if text.count('"') % 2 == 0:
            return _cleaned(path, number, text)[1]
    raise InputError(f'{path}, line {number}: a quote (") is not closed. Close it or remove it.')
