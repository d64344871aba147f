"""A tutorial's own commands, run in the page's order."""

import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from click.testing import CliRunner

from hapticd.cli import main

TUTORIALS = Path(__file__).parents[2] / "docs" / "tutorials"


class Page(ExitStack):
    """A block of TOML is saved under the name in its first line. No command may be left out."""

    def __init__(self, name, replacing=None):
        super().__init__()
        text = (TUTORIALS / name).read_text(encoding="utf-8")
        for old, new in (replacing or {}).items():
            text = text.replace(old, str(new))
        for file, content in re.findall(r"(?s)```toml\n# (\S+)\n(.*?)```", text):
            Path(file).write_text(content, encoding="utf-8")
        lines = "".join(re.findall(r"(?s)```sh\n(.*?)```", text)).splitlines()
        self.commands = [shlex.split(line, comments=True) for line in lines]

    def __exit__(self, kind, *rest):
        super().__exit__(kind, *rest)
        assert kind or not self.commands

    def _next(self, start):
        words = self.commands.pop(0)
        assert shlex.join(words).startswith(start)
        return words

    def run(self, start):
        """The next command, which must succeed. Returns all that it printed."""
        words = self._next(f"hapticd {start}")
        result = CliRunner().invoke(main, words[1:], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    def start(self, start):
        """The next command, in a terminal of its own."""
        program, *words = self._next(start)
        python = [sys.executable, *["-m", "hapticd"] * (program == "hapticd")]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        process = self.enter_context(subprocess.Popen([*python, *words], **pipes))
        self.callback(process.kill)
        return process


def read_until(process, pattern):
    """The match in the next line that has one."""
    said = []
    for line in process.stdout:
        if found := re.search(pattern, line):
            return found
        said.append(line)
    raise AssertionError(f"It ended without {pattern!r}:\n{''.join(said)}")
