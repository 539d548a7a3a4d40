"""The tracker, the controls and the robustness table."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from baselines.controls import ArticleOnly, HeadlineOnly
from benchmark import api
from benchmark.errors import InputError
from benchmark.jobs.perturb import perturbed_copies, with_typos
from benchmark.jobs.tracked import Tracked
from neural.training import Training

SMALL = {"dataset": "sample", "seeds": 1, "trials": 0, "jobs": 1}
TEXT = ["headline", "body"]
FRAGILE = """
import numpy as np

class Fragile:
    def fit(self, X, y):
        self.classes_ = np.unique(y)

    def predict_proba(self, X):
        return np.eye(3)[np.where(X["headline"].str.endswith("not true"), 1, 2)]
"""


class Unsure:
    """Its classes are in an order of its own."""

    def fit(self, X, y):
        self.classes_, self.labels = np.array(["discuss", "agree", "disagree"]), set(y)

    def predict_proba(self, X):
        self.asked = len(X)
        return np.tile([0.34, 0.33, 0.33], (len(X), 1))


@pytest.fixture
def tracking(tiny_checkpoint):
    return {"task": "full", "settings": {"tracker": "true", "tracker_embedder": tiny_checkpoint}}


def test_the_stance_model_meets_related_pairs_only(sample):
    train, test = sample.train("full"), sample.test("full")
    model = Tracked(Unsure(), "").fit(train[TEXT], train["stance"])
    passed = model.tracker_.chance_of_related(test) >= 0.5
    assert list(model.predict(test)) == list(np.where(passed, "discuss", "unrelated"))
    assert model.stance.labels == {"agree", "disagree", "discuss"}
    assert model.stance.asked == passed.sum() < len(test)
    assert (passed == (test["stance"] != "unrelated")).mean() > 0.9
    lone = test[~passed][:1]
    np.testing.assert_allclose(model.predict_proba(lone), model.predict_proba(test)[lone.index])


def test_a_tracked_model_is_searched_on_all_classes(tracking):
    found = api.run("fnc-baseline", **SMALL | {"trials": 2}, **tracking)
    (model,) = found.result.models
    assert found.scores["f1_unrelated"].item() > 90 and len(model.trials[0].curve) > 1
    assert len(model.provenance[tracking["settings"]["tracker_embedder"]]) == 32


@pytest.mark.parametrize("name", ["ucl-mlp", "my_model.py:MyModel"])
def test_a_tracked_model_is_saved_whole(name, my_model, tracking, sample):
    trained, _ = api.train(name, "saved", dataset="sample", trials=0, **tracking)
    pairs = sample.test("full")
    pd.testing.assert_frame_equal(api.load("saved", name).predict(pairs), trained.predict(pairs))
    assert isinstance(trained.estimator, Tracked)


def test_the_tracker_needs_unrelated_pairs():
    with pytest.raises(InputError, match="--task full"):
        api.run("majority", **SMALL, settings={"tracker": True})


def test_a_fine_tuned_fit_serves_both_tasks(tiny_nli, monkeypatch):
    monkeypatch.setattr("benchmark.jobs.monitor.CHECKPOINT_SECONDS", 0)
    epochs, run_epoch = [], Training.run_epoch
    monkeypatch.setattr(Training, "run_epoch", lambda self: epochs.append(run_epoch(self)))
    settings = {"checkpoint": tiny_nli, "epochs": 1, "epoch_pairs": 16, "tracker_embedder": ""}
    api.run("cross-encoder", **SMALL, settings=settings)
    full = api.run("cross-encoder", **SMALL, settings=settings, task="full")
    assert len(epochs) == 1 and full.scores["f1_unrelated"].item() > 90
    api.run("cross-encoder", **SMALL, settings=settings | {"tracker": False}, task="full")
    api.run("cross-encoder", **SMALL, settings=settings | {"learning_rate": 0.1})
    assert len(epochs) == 3


@pytest.mark.parametrize(
    ("kind", "seen", "hidden"), [(HeadlineOnly, *TEXT), (ArticleOnly, *TEXT[::-1])]
)
def test_a_control_sees_one_text(kind, seen, hidden, sample):
    train, test = sample.train("stance"), sample.test("stance")
    model = kind().fit(train, train["stance"])
    answers = {c: model.predict_proba(test.assign(**{c: test[c].to_numpy()[::-1]})) for c in TEXT}
    np.testing.assert_array_equal(answers[hidden], model.predict_proba(test))
    assert not np.allclose(answers[seen], model.predict_proba(test))


def test_typos_are_seeded_swaps(sample):
    text = " ".join(sample.test("stance")["body"].unique())
    changed = [
        (a, b) for a, b in zip(text.split(), with_typos(text).split(), strict=True) if a != b
    ]
    assert 0.02 < len(changed) / len(text.split()) < 0.1
    assert all(sorted(a) == sorted(b) and a[0] == b[0] for a, b in changed)
    pairs = sample.test("stance")[TEXT]
    for name, copy in perturbed_copies(pairs).items():
        assert not copy.equals(pairs)
        pd.testing.assert_frame_equal(perturbed_copies(pairs[3:4])[name], copy[3:4])


def test_the_robustness_table_finds_a_weakness(sample):
    Path("fragile.py").write_text(FRAGILE)
    api.run("fragile.py:Fragile", **SMALL, out="out")
    assert "Robustness" not in Path("out/report.md").read_text()
    api.run("fragile.py:Fragile", **SMALL, out="out", robustness=True)
    api.report("out")
    table = pd.read_csv("out/robustness.csv", index_col="perturbation")
    shares = sample.test("stance")["stance"].value_counts(normalize=True)
    constant_f1 = 200 * shares / (1 + shares) / 3
    expected = constant_f1["disagree"] - constant_f1["discuss"]
    assert table["flipped"].to_dict() == {"typos": 0, "tautology": 100, "irrelevant sentence": 0}
    assert table["change"].tolist() == pytest.approx([0, expected, 0], abs=1e-3)
    for name in ("report.md", "report.html", "report.tex"):
        assert "tautology" in Path("out", name).read_text()
