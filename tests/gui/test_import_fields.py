import pytest

from hapticd import InputError
from hapticd.cli.sample import import_
from hapticd_gui.sampling.importing import FIELDS, read_texture


def test_every_option_of_the_command_has_a_field():
    of_output = {"file", "out", "plot", "overwrite", "json", "as_json"}
    options = {each.name for each in import_.params if each.expose_value} - of_output
    keys = {field.key for field in FIELDS}
    assert keys - {"from", "to", "pitch_y"} == options - {"between"}


def test_the_fields_reach_the_import_as_the_command_gives_them(tmp_path, monkeypatch):
    monkeypatch.setattr("hapticd.import_texture", lambda path, **options: options)
    files = [tmp_path / "log.csv"]
    unset = next(field.default for field in FIELDS if field.key == "up")
    assert read_texture(files, {"up": unset}) == {}
    typed = {"up": "-y", "tare": "0.1, 0 -2.5", "missing": "-25400; None"}
    wanted = {"up": "-y", "tare": (0.1, 0, -2.5), "missing": (-25400, "none")}
    assert read_texture(files, typed) == wanted
    for wrong in ({"tare": "1, 2"}, {"tare": "1 2 none"}, {"missing": "gap"}):
        with pytest.raises(InputError, match="Write"):
            read_texture(files, wrong)
