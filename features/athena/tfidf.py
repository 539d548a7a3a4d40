"""Each text as TF-IDF weights of the commonest training words."""

from scipy import sparse

from features.athena.family import TextFamily
from features.athena.pairs import Pairs
from features.athena.vocabulary import Vocabulary

TERMS = 5000


class Tfidf(TextFamily):
    def _learn(self, pairs: Pairs) -> None:
        self.vocabulary_ = Vocabulary(pairs.texts, TERMS)

    def _embed(self, texts: list[str]) -> sparse.csr_array:
        return self.vocabulary_.tfidf(texts)
