"""A file's bytes as numbered lines, whatever the encoding and line ends."""

import codecs
import io
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, compress, islice
from pathlib import Path

from hapticd.errors import InputError

MAX_BYTES = 2**31
MAX_LINE_LENGTH = 100_000
MAX_LINES_IN_CELL = 100
BATCH_LINES = 2000
BATCH_LENGTH = 500_000  # characters

Line = tuple[int, str]  # the 1-based number in the file, and the text without its line end

_CHUNK = 90_000  # characters; few enough to stay in the cache
_OTHER_FORMATS = {
    b"PK\x03\x04": "an xlsx or ods workbook, or another zip archive",
    b"\xd0\xcf\x11\xe0": "an xls workbook",
    b"MATLAB 5.0 MAT": "a MATLAB MAT file",
    b"MATLAB 7.3 MAT": "a MATLAB MAT file",
    b"TDSm": "a LabVIEW TDMS file",
    b"\x89HDF": "an HDF5 file",
    b"\x93NUMPY": "a NumPy .npy file",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF": "a PDF document",
    b"{\\rtf": "a rich text document",
}
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_UNDECODED = re.compile("[\udc80-\udcff]")
_SEPARATOR = re.compile(r"[,;\t|]")
_OPEN_QUOTE = re.compile(r'(?:^|[,;\t|]) *"(?:[^"]|"")*+$')


def read_lines(path: Path) -> Generator[Line, None, None]:
    """The lines that are not blank. A quoted cell's line breaks become spaces."""
    with closing(read_batches(path)) as batches:
        yield from chain.from_iterable(batches)


def read_batches(path: Path) -> Generator[list[Line], None, None]:
    """Those lines in lists, none of them empty."""
    try:
        with _open(path) as stream:
            yield from _batches(path, stream)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a readable file.") from None
    except UnicodeError:
        raise InputError(f"{path}: the text is damaged. Save it again as UTF-8 CSV.") from None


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
        """That many characters and the rest of their line, and whether they need no care."""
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


def _open(path: Path) -> io.TextIOWrapper:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 30} GiB. Split the file.")
    stream = path.open("rb")
    start = stream.peek()[:4096]
    encoding = _encoding(start)
    sample = start.decode(encoding, "replace")
    kind = next((name for magic, name in _OTHER_FORMATS.items() if start.startswith(magic)), None)
    if kind or len(_CONTROL.findall(sample)) > 4 + len(sample) / 50:
        stream.close()
        raise InputError(
            f"{path}: this is {kind or 'a binary file'}, not a plain text table. Export it as CSV."
        )
    return io.TextIOWrapper(
        stream,
        encoding,
        errors="surrogateescape" if encoding == "utf-8" else "strict",
        # Windows programs that translate line ends twice write CR CR LF: one end, not two.
        newline="\n" if "\r\r\n" in sample else None,
    )


def _encoding(start: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    even, odd = start[::2].count(0), start[1::2].count(0)
    if abs(even - odd) > 0.4 * len(start):
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _cleaned(path: Path, number: int, text: str) -> Line:
    text = text.rstrip("\r\x1a").replace("\r", " ")
    if len(text) > MAX_LINE_LENGTH:
        raise InputError(
            f"{path}, line {number}: longer than the limit of {MAX_LINE_LENGTH:,} characters. "
            "Save the table with one sample a line."
        )
    if not text.isascii():
        if _UNDECODED.search(text):
            text = text.encode("utf-8", "surrogateescape").decode("cp1252", "replace")
        text = text.lstrip("\ufeff")
    return number, text


def _close_quote(path: Path, number: int, text: str, rest: Iterator[Line]) -> str:
    separators = len(_SEPARATOR.findall(text))
    for _, more in islice(rest, MAX_LINES_IN_CELL):
        if 0 < separators == len(_SEPARATOR.findall(more)) and re.search(r"\d", more):
            break  # A row of its own, which a stray quote must not swallow.
        text += " " + more
        if text.count('"') % 2 == 0:
            return _cleaned(path, number, text)[1]
    raise InputError(f'{path}, line {number}: a quote (") is not closed. Close it or remove it.')
