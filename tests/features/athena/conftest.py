import pandas as pd
import pytest

HEADLINES = [
    "Mayor denies that the ferry sank",
    "Ferry Sank Near The Harbour, Witnesses Say",
    "Giant pumpkin wasn't a hoax",
    "Farmer grows giant pumpkin in a bathtub",
    "Comet will pass the moon on Friday",
]
BODIES = [
    "The ferry sank near the harbour on Monday. The mayor denied it. Divers found the ferry.",
    "A farmer grows a giant pumpkin in a bathtub. Neighbours doubt the pumpkin is real.",
    "Astronomers say a comet will pass the moon. " * 7 + "They expect the comet on Friday.",
]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    folder = tmp_path / "cache"
    monkeypatch.setenv("STANCEBENCH_CACHE", str(folder))
    return folder


@pytest.fixture
def table():
    return lambda *pairs: pd.DataFrame(pairs, columns=["headline", "body"])


@pytest.fixture
def news(table):
    return table(*((headline, body) for headline in HEADLINES for body in BODIES))


@pytest.fixture
def odd_pairs(table):
    return table(
        ("Ferry", "Ferry"),
        ("Zyxt qwrm", "Vlorp glemt brazzle"),
        ("Паром затонул", "Паром затонул вчера. 渡轮沉没了。"),
        ("?!", "..."),
        ("", ""),
        ("the of and", "a"),
    )


@pytest.fixture
def vectors(tmp_path):
    path = tmp_path / "vectors.txt"
    path.write_text("ferry 1 0\nboat 3 4\npumpkin 0 1\nsank 0 2\ncapsized 1 1\ngrows -1 0\n")
    return str(path)
