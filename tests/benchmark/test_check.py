import json
from pathlib import Path

import numpy as np
import pytest

from baselines.boosting import BoostedTrees

OPTIONS = ["--dataset", "sample", "--profile", "quick", "--task", "full", "--jobs", 1]
MODELS = ["majority", "fnc-baseline"]


@pytest.fixture
def check(command):
    command("run", *MODELS, *OPTIONS, "--seeds", 3, "--out", "first")
    assert command("check", "first", "--against", "reference.json", "--update")[0] == 0

    def check(*arguments):
        assert command("run", *OPTIONS, *arguments, "--out", "second")[0] == 0
        return command("check", "second", "--against", "reference.json")

    return check


def test_an_unchanged_model_passes_and_a_summary_is_written(check):
    status, shown, _ = check(*MODELS)
    assert status == 0 and Path("second/check.md").read_text().strip() == shown.strip()


def test_shuffled_training_labels_are_caught(check, monkeypatch):
    fit, shuffle = BoostedTrees.fit, np.random.default_rng(0).permutation
    monkeypatch.setattr(BoostedTrees, "fit", lambda self, X, y, **kw: fit(self, X, shuffle(y)))
    status, shown, _ = check(*MODELS)
    assert status == 1 and "DROPPED" in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["majority"], "lacks"),
        ([*MODELS, "--task", "stance"], "task"),
        ([*MODELS, "--profile", "paper"], "profile"),
        ([*MODELS, "--dev-only"], "split"),
    ],
)
def test_what_cannot_be_compared_does_not_pass(check, arguments, message):
    status, _, said = check(*arguments)
    assert status == 2 and message in said


def test_another_corpus_does_not_pass(check, own_corpus, rewrite):
    rewrite(own_corpus / "train_stances.csv", lambda rows: rows[1:])
    assert check(*MODELS, "--dataset", own_corpus)[0] == 2


def test_update_overwrites_only_references(check, command):
    Path("notes.json").write_text(json.dumps({"mine": 1}))
    assert command("check", "first", "--against", "notes.json", "--update")[0] == 2
    assert json.loads(Path("notes.json").read_text()) == {"mine": 1}
    assert command("check", "first", "--against", "gone.json")[0] == 2
