"""Every command that the manual shows exists, with its options, and every link leads somewhere."""

import re
import shlex
from pathlib import Path

import click
import pytest

from hapticd.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def parse(words):
    command, name = main, "hapticd"
    while words and isinstance(command, click.Group) and not words[0].startswith("-"):
        name, command, words = command.resolve_command(click.Context(command), words)
    command.make_parser(click.Context(command, info_name=name)).parse_args(words)


def commands(text):
    blocks = "".join(re.findall(r"(?s)```sh\n(.*?)```", text)).replace("\\\n", " ")
    return re.findall(r"(?m)(?:^|; )hapticd ([^;|>\n]+)", blocks)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_shows_real_commands_and_links(page):
    text = page.read_text(encoding="utf-8")
    for command in commands(text):
        parse(shlex.split(command, comments=True))
    for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@pytest.mark.parametrize("wrong", ["sample import a.png --height-range 1", "sysid walls"])
def test_a_wrong_command_would_be_noticed(wrong):
    (command,) = commands(f"```sh\nhapticd {wrong}\n```")
    with pytest.raises(click.UsageError):
        parse(command.split())
