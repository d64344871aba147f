import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from hapticd.base.errors import InputError
from hapticd.mars import names
from hapticd.mars.labels import parse_label
from hapticd.mars.megdr import open_sheet
from tests.mars import tiles


@pytest.mark.parametrize("name", ["megt90n000cb.img", "megt90n000cb.RECONSTRUCTED.lbl"])
def test_the_planet_has_its_known_extremes_in_their_places(public_data, command, name):
    found = json.loads(
        command("info", public_data / "mola" / name, "--at", 18.65, -133.8, "--json")
    )
    assert (found["rows"], found["columns"]) == (720, 1440)
    assert (found["min_height"], found["max_height"]) == (-8068, 21134)
    assert (found["max_latitude_deg"], found["max_longitude_deg"]) == (17.375, 226.875)  # Olympus
    assert (found["min_latitude_deg"], found["min_longitude_deg"]) == (-32.875, 62.125)  # Hellas
    assert found["at_height"] > 18000


def test_pictures(tmp_path, command):
    image = tiles.write(tmp_path, "site", tiles.hills())
    command("info", image, "--plot", tmp_path / "map.png")
    assert "not a place on Mars" in command("show", "--out", tmp_path / "site.png")
    for name in ("map.png", "site.png"):
        with Image.open(tmp_path / name) as picture:
            assert np.asarray(picture.convert("L")).std() > 30


@pytest.mark.parametrize(
    ("name", "shape", "last"),
    [
        ("MEGT90N000EB.IMG", (2880, 5760), (-90 + 1 / 32, 360 - 1 / 32)),
        ("megt90n000fb.img", (5760, 11520), (-90 + 1 / 64, 360 - 1 / 64)),
        ("Megt00n180gb.Img", (5760, 11520), (-90 + 1 / 128, 360 - 1 / 128)),
        ("megt44s090hb.img", (5632, 11520), (-88 + 1 / 256, 180 - 1 / 256)),
    ],
)
def test_a_standard_name_needs_no_label(tmp_path, name, shape, last):
    with (tmp_path / name).open("wb") as file:
        file.seek(2 * shape[0] * shape[1] - 2)
        file.write(b"\xff\xfe")
    sheet = open_sheet(tmp_path / name)
    assert isinstance(sheet.counts, np.memmap)
    assert sheet.counts.shape == shape
    assert sheet.counts[sheet.nearest(*last)] == -2
    assert sheet.place(shape[0] - 1, shape[1] - 1) == last


@settings(max_examples=50)
@given(st.floats(-88, 88), st.floats(-180, 360), st.sampled_from([4, 16, 32, 64, 128]))
def test_the_tile_named_for_a_place_holds_it(latitude, longitude, resolution):
    extent = names.extent_of(names.stem_for(latitude, longitude, resolution))
    assert -1e-9 <= extent.north - latitude <= extent.rows / resolution
    assert (longitude - extent.west) % 360 <= extent.columns / resolution


def edit(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def test_a_label_scales_and_skips_and_points_in_another_case(tmp_path):
    z = tiles.hills()
    image = tiles.write(tmp_path, "site", z)
    image.write_bytes(bytes(96) + ((z + 8000) * 4).astype("<u2").tobytes())
    label = image.with_suffix(".lbl").rename(tmp_path / "OTHER.LBL")
    edit(label, "MSB_INTEGER", "LSB_UNSIGNED_INTEGER\nSCALING_FACTOR = 0.25\nOFFSET = -8000")
    edit(label, '"SITE.IMG"', '("SITE.IMG", 2)')
    assert (open_sheet(label).heights(np.arange(32), np.arange(48)) == z).all()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("SIMPLE CYLINDRICAL", "POLAR STEREOGRAPHIC", "POLAR STEREOGRAPHIC.*only SIMPLE"),
        ("= TOPOGRAPHY", "= PLANETARY_RADIUS", "not topography"),
        ("SITE.IMG", "MEGA90N000CB.IMG", "the areoid"),
        ("= MARS", "= MOON", "not Mars"),
        ("LINES = 32", "LINES = 33", "LINES is 33, but 0.25° at 128"),
        ("LINES = 32", "", "LINES is missing"),
        ("BITS = 16", "BITS = 32", "calls for 6144"),
        ("MSB_INTEGER", "LSB_INTEGER", "swapped"),
        ("= METER", "= COUNT", "not a length"),
        ("\nEND  ", "\n", "truncated"),
        ("UNIT =", "UNIT = =", "not valid PDS3 at line"),
        ("PDS_VERSION_ID", "<html>", "not a PDS3 label"),
    ],
)
def test_a_wrong_label_is_refused_with_its_cause(tmp_path, old, new, cause):
    image = tiles.write(tmp_path, "site", tiles.hills())
    edit(image.with_suffix(".lbl"), old, new)
    with pytest.raises(InputError, match=f"site.*{cause}"):
        open_sheet(image)


@settings(max_examples=10)
@given(st.integers(0, 900), st.integers(0, 9), st.text('="(){}<>^/*\n-#\0x1', max_size=3))
def test_a_damaged_label_is_refused_or_has_the_same_pixels(at, cut, junk):
    lines = tiles.label("site", (32, 48), 128, 10, 20).decode().splitlines()
    text = "\n".join(map(str.strip, lines))
    try:
        extent = parse_label(text[:at] + junk + text[at + cut :], "site.lbl").extent
    except InputError as error:
        assert "site.lbl" in str(error)
    else:
        assert extent == names.Extent(32, 48, 128, 10, 20)


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [
        ("megt90n000cb.img", 2073598, "2073598 bytes.*calls for 2073600.*truncated"),
        ("megt90n000cb.img", 0, "truncated"),
        ("megt90n000cb.img", 2073602, "too long"),
        ("megr90n000cb.img", 2073600, "radius, not topography. Use megt90n000cb"),
        ("MEGT_N_512_1.IMG", 8, "polar"),
        ("mars.img", 2073600, "neither a label"),
    ],
)
def test_a_wrong_image_is_refused_with_its_cause(tmp_path, name, size, cause):
    (tmp_path / name).write_bytes(bytes(size))
    with pytest.raises(InputError, match=cause):
        open_sheet(tmp_path / name)


def test_the_label_of_another_tile_is_refused(tmp_path):
    with pytest.raises(InputError, match="another size or place"):
        open_sheet(tiles.write(tmp_path, "megt44n000hb", tiles.hills()))


@pytest.mark.parametrize(
    ("suffix", "content", "cause"),
    [
        (".xml", "<Product_Observational/>", "is a label"),
        (".img.aux.xml", "<PAMDataset/>", "is a label"),
        (".HDR", "ENVI", "is a label"),
        (".label", "PDS_VERSION_ID = PDS3", "is a label"),
        (".prj", "GEOGCS", "coordinates"),
        (".img.gz", "packed", "Unpack it"),
    ],
)
def test_a_file_that_comes_with_a_tile_is_not_taken_for_it(tmp_path, suffix, content, cause):
    (path := tmp_path / f"megt90n000cb{suffix}").write_text(content)
    with pytest.raises(InputError, match=rf"{cause}.*ive megt90n000cb\.img"):
        open_sheet(path)
