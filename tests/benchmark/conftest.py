import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from benchmark import cli
from benchmark.data.corpora import SAMPLE_FOLDER

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def command(monkeypatch, capsys):
    """Run the command line in this process; return its status, stdout and stderr."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["stancebench", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def my_model(tmp_path):
    """A file of the test's own, to be edited at will."""
    return Path(shutil.copy(EXAMPLES / "my_model.py", tmp_path))


@pytest.fixture
def own_corpus(tmp_path):
    return Path(shutil.copytree(SAMPLE_FOLDER, tmp_path / "corpus"))


@pytest.fixture
def rewrite():
    def rewrite(path, change):
        change(pd.read_csv(path, dtype=str, keep_default_na=False)).to_csv(path, index=False)

    return rewrite


@pytest.fixture
def predictions():
    def read(folder):
        files = {
            str(p.relative_to(folder)): p.read_bytes()
            for p in Path(folder).glob("predictions/*/*.csv")
        }
        assert files
        return files

    return read
