import csv
import os
from pathlib import Path

import pytest

from benchmark.data.corpora import open_corpus
from benchmark.data.published import FNC1


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or rows to a file in the test's folder."""

    def write(content, name="file.csv"):
        path = tmp_path / name
        if isinstance(content, list):
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def fnc1():
    root = os.environ.get("STANCEBENCH_DATA")
    if not root or not all(Path(root, FNC1.folder, name).exists() for name in FNC1.checksums):
        pytest.skip("STANCEBENCH_DATA does not hold FNC-1")
    return open_corpus("fnc1", Path(root))
