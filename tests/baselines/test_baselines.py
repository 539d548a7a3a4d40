import numpy as np
import pytest
import torch

from baselines.athena import Athena
from baselines.athena_trees import AthenaTrees
from baselines.fnc_baseline import FncBaseline
from baselines.majority import Majority
from baselines.ucl_mlp import UclMlp


@pytest.fixture
def train(sample):
    return sample.train("full")


def test_majority_answers_the_commonest_label(train):
    assert set(Majority().fit(train, train["stance"]).predict(train)) == {"unrelated"}


@pytest.mark.parametrize("kind", [FncBaseline, AthenaTrees, UclMlp, Athena])
def test_relatedness_carries_over_to_new_stories(kind, train, sample, vector_file):
    wanted = {"vectors": vector_file, "epochs": 3, "batch_size": 32}
    model = kind(**{key: wanted[key] for key in wanted.keys() & kind().get_params().keys()})
    test = sample.test("full")
    predicted = model.fit(train, train["stance"]).predict(test)
    assert ((predicted == "unrelated") == (test["stance"] == "unrelated")).mean() > 0.85


def test_the_sparse_first_layer_equals_a_dense_one(train, vector_file):
    model = Athena(vectors=vector_file, epochs=0, device="cpu").fit(train, train["stance"])
    (network,) = model._network.eval()
    batch = model._examples(train).batch(np.arange(9))
    matrix = torch.tensor(model.features_.transform(train).matrix()[:9].toarray())
    joint = len(model.centre_)
    matrix[:, :joint] = batch.dense[:, :joint]  # these alone are standardised
    first = torch.cat([network.dense.weight.T, network.sparse.weight])
    torch.testing.assert_close(network(batch), network.layers(matrix @ first + network.dense.bias))


def test_five_networks_decide_by_vote_not_by_confidence():
    model = Athena(networks=5, lift=0.0)
    model._learn_classes(["a", "b"])
    logits = torch.tensor([[[0.1, 0.0]] * 3 + [[0.0, 9.0]] * 2])
    assert model._probabilities(logits).argmax() == 0
    assert model._probabilities(logits).sum() == pytest.approx(1)


def test_families_can_be_switched_off(train):
    model = FncBaseline(without="counts, polarity", epochs=1).fit(train, train["stance"])
    assert model.features_.transform(train).pair.shape[1] == 1 + 15
    with pytest.raises(ValueError, match="count: not among"):
        FncBaseline(without="count").fit(train, train["stance"])


@pytest.mark.parametrize("kind", [FncBaseline, UclMlp])
def test_related_weight_multiplies_the_odds_of_related(kind, train):
    model = kind(epochs=1).fit(train, train["stance"])
    before = model.predict_proba(train[:5])
    after = model.set_params(related_weight=4.0).predict_proba(train[:5])
    np.testing.assert_allclose(after[:, :3] / after[:, 3:], 4 * before[:, :3] / before[:, 3:])
