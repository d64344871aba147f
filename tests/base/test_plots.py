import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager

from hapticd.base import plots
from hapticd.base.page import as_png


def font_of(path, character):
    """With a solid block for that character."""
    pen, builder = TTGlyphPen(None), FontBuilder(1000)
    pen.moveTo((0, 0))
    for corner in ((0, 700), (900, 700), (900, 0)):
        pen.lineTo(corner)
    pen.closePath()
    builder.setupGlyphOrder([".notdef", "block"])
    builder.setupCharacterMap({ord(character): "block"})
    builder.setupGlyf({".notdef": TTGlyphPen(None).glyph(), "block": pen.glyph()})
    builder.setupHorizontalMetrics({".notdef": (1000, 0), "block": (1000, 0)})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Blocks", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path)
    return str(path)


@pytest.mark.filterwarnings("error::UserWarning")  # as Matplotlib gives for each box that it draws
def test_an_installed_font_fills_in_and_the_lack_of_one_is_said_once(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [font])
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    font = font_of(tmp_path / "blocks.ttf", "砂")
    plots._advise.cache_clear()
    figure = plots.blank("P80", 1, 1, 1)
    figure.axes[0].bar(["砂"], [1])
    as_png(figure)
    assert not caplog.messages
    for _ in range(2):
        as_png(plots.blank("纸", 1, 1, 1))
    assert caplog.messages == [plots.NO_FONT]
