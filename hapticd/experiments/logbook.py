"""A study's folder, and in it each participant's log: JSON lines that are only ever added to."""

import hashlib
import json
import os
import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Self

import filelock
from pydantic import Field, TypeAdapter

from hapticd.errors import HapticError, InputError
from hapticd.experiments.protocol import Protocol
from hapticd.experiments.records import Begun, Entry, Finish, Header, Record, Start
from hapticd.files import writing
from hapticd.scene.model import FORMAT, explained, without_format

LOG = "trials.jsonl"
MAX_BYTES = 256 << 20
_ENTRY: TypeAdapter[Entry] = TypeAdapter(Annotated[Entry, Field(discriminator="kind")])


@dataclass
class Participant:
    """All that is on disk about one."""

    folder: Path
    header: Header
    entries: list[Entry] = field(default_factory=list)
    torn: bytes = b""  # a last line whose writing was cut short; it was never a finished trial

    @property
    def label(self) -> str:
        """Letters and digits only."""
        return self.folder.name.removeprefix("sub-")

    @property
    def attempts(self) -> list[Record]:
        return [each for each in self.entries if isinstance(each, Record)]

    @property
    def results(self) -> list[Record]:
        """Neither spoiled nor practice."""
        return [each for each in self.attempts if not (each.spoiled or each.trial.practice)]

    @property
    def latest(self) -> Begun | Record | None:
        """The last attempt. One that has only begun is under way, or was cut off."""
        return next((e for e in reversed(self.entries) if isinstance(e, Begun | Record)), None)

    @property
    def finished(self) -> bool:
        return any(isinstance(each, Finish) for each in self.entries)

    @property
    def simulated(self) -> bool:
        """Its observer, or its device."""
        profiles = (each.profile for each in self.entries if isinstance(each, Start))
        return self.header.simulated_observer or any(each and each.simulated for each in profiles)


def label_of(code: str) -> str:
    """Fit for a file's name and for BIDS. Codes that differ have labels that differ."""
    plain = re.sub(r"[^A-Za-z0-9]", "", code)[:40]
    return plain if plain == code else f"{plain}x{hashlib.sha256(code.encode()).hexdigest()[:8]}"


def has_begun(study: str | Path, code: str) -> bool:
    return (_folder(study, code) / LOG).exists()


def _folder(study: str | Path, code: str) -> Path:
    return Path(study, f"sub-{label_of(code)}")


def read_participant(folder: Path) -> Participant:
    path = folder / LOG
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES >> 20} MiB. Is it the right file?")
        *lines, torn = path.read_bytes().removeprefix(b"\xef\xbb\xbf").split(b"\n")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    participant = None
    for number, line in enumerate([*lines, torn], 1):
        where = f"{path}, line {number}"
        try:
            fields = json.loads(line) if line.strip() else None
        except (ValueError, RecursionError):
            if participant and number > len(lines):
                participant.torn = torn
                break
            raise InputError(f"{where} is damaged. Restore it from a copy.") from None
        with explained(where):
            if participant and fields is not None:
                participant.entries.append(_ENTRY.validate_python(fields))
            elif isinstance(fields, dict):
                header = Header.model_validate(
                    without_format(fields, where), context={"folder": None}
                )
                participant = Participant(folder, header)
    if participant is None:
        raise InputError(f"{path} is empty. Restore it from a copy.")
    return participant


def read_study(folder: str | Path) -> list[Participant]:
    """By their numbers. `folder` may also be one participant's."""
    folders = _participants(Path(folder)) or [each.parent for each in Path(folder).glob(LOG)]
    if not folders:
        raise InputError(f"{folder} holds no participant's data. Give the folder that --out named.")
    return sorted(map(read_participant, folders), key=lambda each: each.header.number)


def _participants(study: Path) -> list[Path]:
    return sorted(each.parent for each in study.glob(f"sub-*/{LOG}"))


class Logbook:
    """One participant's log, open for adding to. Only one program can have it."""

    def __init__(
        self,
        study: str | Path,
        protocol: Protocol,
        code: str,
        *,
        number: int | None = None,
        resume: bool = False,
        simulated_observer: bool = False,
    ) -> None:
        """A new participant takes the lowest free `number`, unless one is given."""
        study, code = Path(study), code.strip()
        if not (code.isprintable() and 0 < len(code) <= 100):
            raise InputError("A participant's code is 1 to 100 characters, on one line.")
        folder = _folder(study, code)
        with _failing(study), ExitStack() as held:
            study.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(study / ".lock", timeout=30):
                others = [_header(each) for each in _participants(study)]
                own = _admitted(others, protocol, code, number, simulated_observer, resume)
                folder.mkdir(exist_ok=True)
                held.enter_context(
                    filelock.FileLock(folder / ".lock", timeout=0, thread_local=False)
                )
                if not (folder / LOG).exists():
                    with writing(folder / LOG) as temporary:
                        temporary.write_bytes(_line({"format": FORMAT, **own.plain()}))
                    _sync(folder, study)
            self.participant = read_participant(folder)
            self._file = held.enter_context((folder / LOG).open("r+b", buffering=0))
            self._mend()
            self._held, self._adding = held.pop_all(), threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._held.close()

    def add(self, entry: Entry) -> None:
        """It is on the disk when this returns."""
        with self._adding, _failing(self.participant.folder):
            self._append(_line(entry.plain()))
            self.participant.entries.append(entry)

    def _append(self, line: bytes) -> None:
        end = self._file.seek(0, os.SEEK_END)
        try:
            while line:
                line = line[self._file.write(line) :]
            os.fsync(self._file.fileno())
        except OSError:
            self._file.truncate(end)
            raise

    def _mend(self) -> None:
        """Set a torn line aside, and end a whole one."""
        if torn := self.participant.torn:
            with (self.participant.folder / "torn.txt").open("ab") as aside:
                aside.write(torn + b"\n")
            self._file.truncate(self._file.seek(-len(torn), os.SEEK_END))
        self._file.seek(-1, os.SEEK_END)
        if self._file.read(1) != b"\n":
            self._append(b"\n")


def _header(folder: Path) -> Header:
    """Without the trials, so that damage to one participant's does not stop the next."""
    where = f"{folder / LOG}, line 1"
    with (folder / LOG).open("rb") as file, explained(where):
        try:
            fields = dict(json.loads(file.readline(MAX_BYTES)))
        except (ValueError, TypeError, RecursionError):
            raise InputError(f"{where} is damaged. Restore it from a copy.") from None
        return Header.model_validate(without_format(fields, where), context={"folder": None})


def _admitted(
    others: list[Header],
    protocol: Protocol,
    code: str,
    number: int | None,
    simulated: bool,
    resume: bool,
) -> Header:
    own = next(
        (each for each in others if label_of(each.participant).lower() == label_of(code).lower()),
        None,
    )
    if own and not (resume and own.participant == code):
        raise InputError(
            f"{own.participant!r} has data here. Give that code with --resume, or another."
        )
    if resume and not own:
        raise InputError(f"{code!r} has no data here to resume. Check the code and the folder.")
    if any(each.protocol.plain() != protocol.plain() for each in others):
        raise InputError(
            "Those in this folder had another protocol, or other textures. Give a new folder, "
            "or leave the protocol out to go on with theirs."
        )
    if any(each.simulated_observer != simulated for each in others):
        if own and own.simulated_observer:
            raise InputError(f"{code!r} is a simulated observer. Give --simulated-observer again.")
        raise InputError("Simulated observers and people cannot share a folder. Give another.")
    taken = {each.number for each in others if each is not own}
    if number is not None and (number in taken or (own and own.number != number)):
        raise InputError(
            f"Number {number} is not free for {code!r}. Leave it out, or choose another."
        )
    if number is None:
        number = min(set(range(1, len(taken) + 2)) - taken)
    return own or Header(
        participant=code, number=number, simulated_observer=simulated, protocol=protocol
    )


def stored_protocol(study: Path) -> Protocol | None:
    return next((_header(each).protocol for each in _participants(study)), None)


def _line(fields: object) -> bytes:
    return json.dumps(fields, allow_nan=False).encode() + b"\n"


def _sync(*folders: Path) -> None:
    """So that a new file's name survives a power cut. Windows cannot open a folder."""
    for folder in folders if os.name == "posix" else ():
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _failing(place: Path) -> Iterator[None]:
    try:
        yield
    except filelock.Timeout:
        raise InputError(
            f"Another program is running this participant in {place}. End it first."
        ) from None
    except OSError as error:
        raise HapticError(
            f"Cannot write in {place}: {error.strerror}. Mend that, and resume."
        ) from None
