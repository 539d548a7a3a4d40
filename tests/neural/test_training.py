import numpy as np
import pandas as pd
import pytest
import torch

from neural.classifier import balanced_weights
from neural.comatching import CoMatching
from neural.devices import autocast, has_bfloat16
from neural.double_conditional import DoubleConditional


@pytest.fixture
def train(sample):
    return sample.train("stance")


@pytest.mark.parametrize("kind", [CoMatching, DoubleConditional])
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_an_encoder_learns(kind, precision, train, vector_file, monkeypatch):
    if precision == "bfloat16" and not has_bfloat16(torch.device("cpu")):
        monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
        monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)  # torch's own kernels emulate
    # The label needs a word from the headline and one from the article's second sentence.
    headlines, bodies = np.random.default_rng(0).choice(["hoax", "said"], (2, len(train)))
    pairs = pd.DataFrame({"headline": headlines, "body": "The council.\n\nA " + bodies + "."})
    labels = np.where(headlines == "said", "discuss", np.where(bodies == "hoax", "agree", "other"))
    model = kind(vectors=vector_file, min_count=0, cell=8, epochs=8, learning_rate=0.02)
    model.set_params(precision=precision, device="cpu", headlines_per_article=None, batch_size=32)
    assert list(model.fit(pairs, labels).predict(pairs)) == list(labels)


@pytest.mark.parametrize(
    ("capabilities", "mixed"), [({"avx2": True}, False), ({"amx_bf16": True}, True)]
)
def test_bfloat16_is_chosen_only_with_its_instructions(capabilities, mixed, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    with autocast(torch.device("cpu"), "auto"):
        assert torch.is_autocast_enabled("cpu") == mixed


def test_an_epoch_shows_each_article_with_some_of_its_headlines(train, vector_file):
    model = CoMatching(vectors=vector_file, cell=2, epochs=0, batch_size=16)
    examples = model.fit(train, train["stance"])._examples(train)
    epochs = [np.concatenate(examples.epoch(np.random.default_rng(n))) for n in range(20)]
    assert set(train["body"].iloc[epochs[0]].value_counts()) == {2}
    assert len(epochs[0]) == 2 * train["body"].nunique() == round(examples.frequency.sum())
    assert set(np.concatenate(epochs)) == set(range(len(train)))


def test_divergence_is_an_error(train, vector_file):
    model = CoMatching(vectors=vector_file, cell=2, epochs=3, learning_rate=1e30)
    with pytest.raises(FloatingPointError, match="diverged"):
        model.fit(train, train["stance"])


def test_fitting_leaves_the_callers_random_numbers_alone(train, vector_file):
    before = torch.get_rng_state()
    CoMatching(vectors=vector_file, cell=2, epochs=1).fit(train, train["stance"]).predict(train[:2])
    assert torch.equal(torch.get_rng_state(), before)


def test_full_balance_weighs_the_classes_equally():
    labels = np.array([0, 0, 0, 1])
    np.testing.assert_allclose(balanced_weights(labels, 1), [2 / 3, 2 / 3, 2 / 3, 2], rtol=1e-6)
    np.testing.assert_allclose(balanced_weights(labels, 0), 1)
