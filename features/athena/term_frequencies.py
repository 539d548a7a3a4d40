"""UCL's bag of words: plain frequencies, with negations and hedges left in."""

from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from features.athena.family import TextFamily
from features.athena.pairs import Pairs
from features.athena.vocabulary import Vocabulary

TERMS = 5000
STOP_WORDS = ENGLISH_STOP_WORDS - {
    *("cannot", "cant", "couldnt", "hasnt", "never", "no", "none", "noone", "nor", "not"),
    *("nothing", "seem", "seemed", "seeming", "seems"),
}


class TermFrequencies(TextFamily):
    def _learn(self, pairs: Pairs) -> None:
        self.vocabulary_ = Vocabulary(pairs.texts, TERMS, STOP_WORDS)

    def _embed(self, texts: list[str]) -> sparse.csr_array:
        return self.vocabulary_.frequencies(texts)
