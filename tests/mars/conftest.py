import pytest
from click.testing import CliRunner

from hapticd.cli.terrain import terrain


@pytest.fixture(autouse=True)
def no_archive(monkeypatch):
    """No test can reach the real archive, or a proxy."""
    monkeypatch.setattr("hapticd.mars.download.ARCHIVE", "unusable")
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def command():
    def run(*words):
        result = CliRunner().invoke(terrain, list(map(str, words)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run
