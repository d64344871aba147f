import errno
import importlib
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from hapticd.native import Atomic, cache

posix = pytest.mark.skipif(os.name == "nt", reason="Windows has access lists instead")
SOURCE = """
import ctypes

from hapticd.native import Atomic, entry, hook

@entry(nogil=False)
def triple(x):
    return 3 * x

@entry(nogil=False)
def halve(x):
    return x / 2

@hook
def seven(state: Atomic) -> int:
    return 7

def answers():
    called = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(seven.prepare())
    return [triple(2), triple(0.5), halve(3), called(None)]
"""
ANSWERS = [6, 1.5, 1.5, 7]


class Starts:
    """Imports a small compiled module afresh, as a new process would."""

    def __init__(self, folder):
        self.root, self.source = folder / "cache" / "compiled", folder / "cached_sums.py"
        self.source.write_text(SOURCE)

    def forget(self):
        sys.modules.pop("cached_sums", None)
        for each in (cache._root, cache.folder_of, cache._warn_once):
            each.cache_clear()

    def compiled(self):
        """How many of its four functions this start had to compile."""
        self.forget()
        sums = importlib.import_module("cached_sums")
        assert sums.answers() == ANSWERS
        hits = sum(each.stats.cache_hits.total() for each in (sums.triple, sums.halve))
        return 4 - hits - sums.seven._compiled.cache_hits

    @property
    def files(self):
        return sorted(self.root.glob("*/*"))


@pytest.fixture
def starts(tmp_path, monkeypatch):
    Atomic().load()  # from the usual cache
    made = Starts(tmp_path)
    monkeypatch.setenv("HAPTICD_CACHE", str(made.root.parent))
    monkeypatch.syspath_prepend(tmp_path)
    yield made
    made.forget()


def test_a_second_start_compiles_nothing_and_says_nothing(starts, caplog):
    assert [starts.compiled(), starts.compiled(), len(starts.files)] == [4, 0, 4]
    assert not [each for each in caplog.records if each.name == cache.__name__]


def flipped(content):
    bit = random.Random(len(content)).randrange(8 * len(content))
    return (int.from_bytes(content) ^ 1 << bit).to_bytes(len(content))


@pytest.mark.parametrize(
    "damage",
    [
        flipped,
        lambda content: b"",
        lambda content: content[:32],
        lambda content: content[: len(content) // 2],
        lambda content: content + b"\0",
        lambda content: bytes(len(content)),
    ],
)
def test_damaged_code_is_rebuilt_and_never_run(starts, damage, caplog):
    starts.compiled()
    for file in starts.files:
        file.write_bytes(damage(file.read_bytes()))
    assert [starts.compiled(), starts.compiled()] == [4, 0]
    assert caplog.text.count("is damaged") == 1


def test_sound_code_cannot_stand_in_for_another_function(starts):
    starts.compiled()
    halve, *others = starts.files
    for file in others:
        file.write_bytes(halve.read_bytes())
    assert starts.compiled() == 3


@posix
def test_code_that_another_account_could_have_changed_is_rebuilt(starts):
    starts.compiled()
    folder = starts.files[0].parent
    for path in (folder, *starts.files[:2]):
        path.chmod(0o777)
    linked = starts.files[2]
    linked.symlink_to(linked.rename(starts.root / "elsewhere"))
    assert [starts.compiled(), starts.compiled()] == [3, 0]
    assert {path.stat().st_mode & 0o077 for path in (folder, *starts.files)} == {0}


@posix
def test_a_folder_of_another_account_is_not_used(starts, monkeypatch, caplog):
    monkeypatch.setattr(cache, "ACCOUNT", os.geteuid() + 1)
    assert [starts.compiled(), starts.compiled(), starts.files] == [4, 4, []]
    assert "another account can write there" in caplog.text


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_cache_still_serves_what_it_has(starts, code, monkeypatch, caplog):
    def refuse(*arguments):
        raise OSError(code, os.strerror(code))

    starts.compiled()
    starts.files[0].unlink()
    monkeypatch.setattr(Path, "write_bytes", refuse)
    assert [starts.compiled(), starts.compiled(), len(starts.files)] == [1, 1, 3]
    assert "full or read-only" in caplog.text


def test_processes_that_compile_at_once_leave_a_sound_cache(starts):
    command = [sys.executable, "-c", "import cached_sums; print(cached_sums.answers())"]
    running = [
        subprocess.Popen(command, cwd=starts.source.parent, stdout=subprocess.PIPE, text=True)
        for _ in range(3)
    ]
    assert [each.communicate()[0].strip() for each in running] == [str(ANSWERS)] * 3
    assert starts.compiled() == 0


def test_an_edit_to_a_lone_module_is_noticed(starts):
    starts.compiled()
    starts.source.write_text(SOURCE.replace("3 * x", "x + x + x"))
    assert starts.compiled() == 4
