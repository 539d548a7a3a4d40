"""Cosines between the vectors of each pair's two texts."""

from typing import ClassVar, Self

import numpy as np

from features.athena.family import PairFamily, TextFamily
from features.athena.pairs import Pairs

CHUNK = 4096  # pairs whose vectors are gathered at once


def paired_cosines(
    left: np.ndarray,
    left_index: np.ndarray,
    right: np.ndarray,
    right_index: np.ndarray,
    undefined: float,
) -> np.ndarray:
    """Compare the indexed rows, giving `undefined` where either is all zeros."""
    products = np.zeros(len(left_index))
    for start in range(0, len(products), CHUNK):
        rows = slice(start, start + CHUNK)
        products[rows] = np.vecdot(left[left_index[rows]], right[right_index[rows]])
    lengths = np.linalg.norm(left, axis=1)[left_index] * np.linalg.norm(right, axis=1)[right_index]
    return np.divide(products, lengths, out=np.full_like(products, undefined), where=lengths > 0)


class TopicDistance(PairFamily):
    """The cosine distance between a headline's and a body's topics."""

    topic_model: ClassVar[type[TextFamily]]

    def fit_pairs(self, pairs: Pairs) -> Self:
        self.topics_ = self.topic_model().fit_pairs(pairs)
        self._identify(self.topics_.identity_)
        return self

    def _describe(self, pairs: Pairs) -> np.ndarray:
        mixes = self.topics_.transform_pairs(pairs)
        return 1 - paired_cosines(
            mixes.headline_dense, pairs.headline_index, mixes.body_dense, pairs.body_index, 0
        )
