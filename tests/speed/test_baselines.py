"""The features and Athena's epoch against their plain counterparts."""

from itertools import pairwise

import numpy as np
import pandas as pd
import torch
from torch import nn

from baselines.athena import HIDDEN, Athena
from features.athena.union import CHALLENGE_FAMILIES, FAMILIES, AthenaFeatures
from features.cache import uncached
from neural.training import Training
from tests.speed.plain_features import plain_challenge_features


def all_pairs(corpus):
    return pd.concat([corpus.train("full"), corpus.test("full")], ignore_index=True)


def test_challenge_features(fnc1, race):
    pairs = all_pairs(fnc1)
    race(
        uncached()(lambda: len(AthenaFeatures(CHALLENGE_FAMILIES).fit(pairs).transform(pairs))),
        lambda: len(plain_challenge_features(pairs.sample(400, random_state=0))),
    )


def test_all_families_from_a_cold_cache(fnc1, once):
    train, pairs = fnc1.train("full"), all_pairs(fnc1)
    features = once(uncached()(lambda: AthenaFeatures(FAMILIES).fit(train).transform(pairs)))
    assert len(features) == len(pairs)


def test_athena_epoch(fnc1, race):
    train = fnc1.train("stance")
    model = Athena(epochs=0, device="cpu").fit(train, train["stance"])
    labels = model._learn_classes(train["stance"])
    training = Training(model, model._examples(train), labels)

    matrix = torch.from_numpy(model.features_.transform(train).matrix().toarray())
    widths = pairwise([matrix.shape[1], *HIDDEN, 3])
    layers = [part for sizes in widths for part in (nn.Linear(*sizes), nn.ReLU())]
    dense = nn.Sequential(*layers[:-1])
    optimizer, targets = torch.optim.Adam(dense.parameters()), torch.from_numpy(labels)

    def baseline():
        for rows in torch.randperm(len(train)).split(model.batch_size):
            optimizer.zero_grad()
            nn.functional.cross_entropy(dense(matrix[rows]), targets[rows]).backward()
            optimizer.step()
        return len(train)

    def ours():
        training.run_epoch()
        return int(np.sum(training.examples.frequency))

    race(ours, baseline)
