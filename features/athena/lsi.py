"""Each text in a latent semantic space, which here also captures style."""

import numpy as np
from scipy.sparse import csc_matrix

from features.athena.family import TextFamily
from features.athena.pairs import Pairs
from features.athena.vocabulary import Vocabulary

TOPICS = 300
TERMS = 10_000
WORD_OR_MARK = r"\w+|[^\w\s]"


class Lsi(TextFamily):
    def _learn(self, pairs: Pairs) -> None:
        from gensim.models import LsiModel

        self.vocabulary_ = Vocabulary(
            pairs.texts, TERMS, stop_words=(), pattern=WORD_OR_MARK, lowercase=False
        )
        self.projection_ = np.zeros((len(self.vocabulary_.columns), TOPICS), np.float32)
        weights = self.vocabulary_.tfidf(pairs.texts)[:, : len(self.projection_)]
        if weights.nnz:
            model = LsiModel(
                csc_matrix(weights.T),  # gensim multiplies with *, which arrays do elementwise
                num_topics=min(TOPICS, *weights.shape),
                id2word=dict(enumerate(self.vocabulary_.columns)),
                dtype=np.float32,
                random_seed=0,
            )
            directions = model.projection.u  # (terms, topics), fewer if the corpus's rank is low
            self.projection_[:, : directions.shape[1]] = directions

    def _embed(self, texts: list[str]) -> np.ndarray:
        return self.vocabulary_.tfidf(texts)[:, : len(self.projection_)] @ self.projection_
