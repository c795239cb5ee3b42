import pytest

from fasrank.cli.main import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command in a scratch folder, and return its status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def cli(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return cli
