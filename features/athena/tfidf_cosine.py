"""The cosine of a headline's and a body's TF-IDF weights, over all their stems, seen or not."""

from typing import Self

import numpy as np

from features.athena.family import PairFamily
from features.athena.pairs import Pairs
from features.athena.words import StemWeights


class TfidfCosine(PairFamily):
    columns = ("tfidf_cosine",)

    def fit_pairs(self, pairs: Pairs) -> Self:
        self._identify(pairs.texts_digest)
        self.weights_ = self._cached("fit", lambda: StemWeights(pairs.texts))
        return self

    def _describe(self, pairs: Pairs) -> np.ndarray:
        headline_weights = [self.weights_.weigh(headline) for headline in pairs.headlines]
        cosines = np.zeros(len(pairs))
        for body, rows, headlines in pairs.by_body():
            in_body = self.weights_.weigh(body)
            cosines[rows] = [
                sum(weight * in_body.get(term, 0) for term, weight in headline_weights[i].items())
                for i in headlines
            ]
        return cosines
