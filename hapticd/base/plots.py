"""The colours, the frame and the fonts that all figures share."""

import logging
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from matplotlib import figure, font_manager
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

REAL, VIRTUAL, INK = "#0072b2", "#d55e00", "#222222"
NO_FONT = (
    "Some characters in a picture are drawn as boxes, since no installed font has them. On Debian "
    "or Ubuntu, Chinese, Japanese and Korean need fonts-wqy-microhei or fonts-noto-cjk, and most "
    "other scripts fonts-noto-core."
)


class Figure(figure.Figure):
    """Where Matplotlib's own font lacks a character, it is saved with an installed one."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        for axes in self.axes:  # this gives the ticks their text
            axes.get_xticklabels()
            axes.get_yticklabels()
        texts = self.findobj(Text)
        used = {ord(each) for text in texts for each in text.get_text() if each.isalpha()}
        usual = font_manager.findfont(font_manager.FontProperties())
        if families := _families_with(frozenset(used - characters(usual))):
            for text in texts:
                text.set_fontfamily([*text.get_fontfamily(), *families])
        super().savefig(*args, **kwargs)


def blank(title: str, rows: int, columns: int, height: float, **sharing: Any) -> Figure:
    made = Figure(figsize=(10, height), layout="constrained")
    made.subplots(rows, columns, **sharing)
    made.suptitle(title, parse_math=False)
    for axes in made.axes:
        axes.spines[["top", "right"]].set_visible(False)
    return made


def _families_with(wanted: frozenset[int]) -> list[str]:
    """The files are searched, since Matplotlib's own list misses a font that was added later."""
    families = []
    for path in sorted(font_manager.findSystemFonts(), key=_plainest) if wanted else ():
        if wanted and (found := wanted & characters(path)):
            families.append(_family(path))
            wanted -= found
    if wanted:
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # one for each character
        _advise()
    return families


def _plainest(path: str) -> tuple[bool, int, str]:
    name = Path(path).name
    return "Regular" not in name, len(name), name


@cache
def characters(path: str) -> frozenset[int]:
    """Those that a font file can draw at any size."""
    with suppress(OSError, RuntimeError):
        font = FT2Font(path)
        if font.scalable and "LastResort" not in font.family_name:  # which has only boxes
            return frozenset(font.get_charmap())
    return frozenset()


@cache
def _family(path: str) -> str:
    font_manager.fontManager.addfont(path)
    return FT2Font(path).family_name


@cache
def _advise() -> None:
    logging.getLogger("hapticd").warning(NO_FONT)
