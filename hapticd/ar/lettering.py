"""Renders text as masks, using a system font for any letter that the default font lacks."""

import logging
import re
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path

import matplotlib
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from hapticd.base.plots import characters

FONT = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
LONGEST = 400  # characters
REMEDY = "Install one that does, such as fonts-noto-cjk for Chinese, Japanese and Korean."

log = logging.getLogger(__name__)
Mask = NDArray[np.uint8]


def line_height(size: int) -> int:
    return round(1.4 * size)


@lru_cache(maxsize=256)
def lettered(text: str, size: int, widest: int) -> Mask:
    """Render one line, shortened in its middle if too wide. Digits are cached one by one."""
    text = " ".join(text.split())
    kept = min(len(text), LONGEST)
    while True:
        cut = text if kept == len(text) else f"{text[: kept // 3]}…{text[kept // 3 - kept - 1 :]}"
        mask = np.hstack([_run(each, size) for each in re.findall(r"[0-9]|[^0-9]+", cut) or [""]])
        if mask.shape[1] <= widest or not kept:
            return mask[:, :widest]
        kept = min(kept - 1, kept * widest // mask.shape[1])


@lru_cache(maxsize=1024)
def _run(text: str, size: int) -> Mask:
    if not all(map(_font_for, text)):
        _warn_once()
    runs = groupby(text or " ", _font_for)
    return np.hstack([_in_font(path or FONT, "".join(run), size) for path, run in runs])


@cache
def _warn_once() -> None:
    log.warning("No installed font has some of the labels' letters, so they are boxes. %s", REMEDY)


def _in_font(path: str, text: str, size: int) -> Mask:
    font = _font(path, size)
    mask = Image.new("L", (max(round(font.getlength(text)), 1), line_height(size)))
    ImageDraw.Draw(mask).text((0, round(1.05 * size)), text, 255, font, "ls")
    return np.asarray(mask)


@cache
def _font(path: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size)


@lru_cache(maxsize=4096)
def _font_for(letter: str) -> str | None:
    """The default font if it has the letter, and otherwise the first system font that does."""
    if ord(letter) in characters(FONT) or not letter.isprintable():
        return FONT
    return next((path for path in _system_fonts() if ord(letter) in characters(path)), None)


@cache
def _system_fonts() -> list[str]:
    from matplotlib.font_manager import findSystemFonts

    return sorted(findSystemFonts(), key=lambda path: (len(Path(path).name), path))
