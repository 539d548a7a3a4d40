"""Whether each side uses an odd number of refuting words, as two negations cancel."""

import numpy as np

from features.athena.family import PairFamily
from features.athena.pairs import Pairs
from features.athena.refuting import refuting_words


class Polarity(PairFamily):
    columns = ("polarity_headline", "polarity_body")

    def _describe(self, pairs: Pairs) -> np.ndarray:
        return np.column_stack(
            [
                _parity(pairs.headlines)[pairs.headline_index],
                _parity(pairs.bodies)[pairs.body_index],
            ]
        )


def _parity(texts: list[str]) -> np.ndarray:
    return np.array([len(refuting_words(text)) % 2 for text in texts])
