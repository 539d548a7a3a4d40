"""Texts as streams of word numbers: the input of the recurrent encoders."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd

from features.cache import cached
from features.entities import PLACEHOLDERS, TAGS, anonymise, tag_entities
from features.storage import Storable
from features.text import SentenceSplitter, tokenize
from features.vectors import load_vectors

Text = list[list[str]]  # sentences of tokens
PADDING, RARE_CHARACTER = 0, 1
MIN_CHARACTER_COUNT = 101
WORD_LENGTH = 35


@dataclass
class Streams:
    """Each text's sentences end to end, in reading order, padded at the end only."""

    words: np.ndarray  # [texts, tokens] rows of the vector table
    tags: np.ndarray  # [texts, tokens]
    sentence_lengths: np.ndarray  # [texts, sentences] in reading order, then zeros


@dataclass
class StreamedPairs:
    vectors: np.ndarray  # [distinct words, dimensions]
    spellings: np.ndarray  # [distinct words, characters]
    headlines: Streams
    articles: Streams
    headline_of: np.ndarray  # [pairs]
    article_of: np.ndarray  # [pairs]


@dataclass
class Streamer(Storable):
    """Learns sentence boundaries, words and characters from training text."""

    vectors: str
    min_count: int
    headline_length: int
    sentence_length: int
    sentences: int
    backward: bool
    recogniser: str | None
    anonymous: bool

    def fit(self, X: pd.DataFrame) -> Self:
        headlines, bodies = sorted(set(X["headline"])), sorted(set(X["body"]))
        self.splitter_ = SentenceSplitter().fit(bodies)
        self.vectors_ = load_vectors(self.vectors)
        counts = cached(__name__, [headlines, bodies], lambda: self._count(headlines, bodies))
        self.frequent_ = sorted(word for word, n in counts["words"].items() if n >= self.min_count)
        self.alphabet_ = sorted(
            letter for letter, n in counts["characters"].items() if n >= MIN_CHARACTER_COUNT
        )
        return self

    def transform(self, X: pd.DataFrame) -> StreamedPairs:
        headline_of, headlines = pd.factorize(X["headline"], sort=True)
        article_of, bodies = pd.factorize(X["body"], sort=True)
        texts = self._openings(list(headlines), list(bodies))
        tags = self._tags(texts)
        if self.anonymous:
            texts = [list(map(anonymise, *both)) for both in zip(texts, tags, strict=True)]
        words = sorted({word for text in texts for sentence in text for word in sentence})
        numbers = {word: number for number, word in enumerate(words)}
        cut = len(headlines)
        return StreamedPairs(
            self._vectors(words),
            self._spellings(words),
            self._streams(texts[:cut], tags[:cut], numbers),
            self._streams(texts[cut:], tags[cut:], numbers),
            headline_of,
            article_of,
        )

    def _count(self, headlines: list[str], bodies: list[str]) -> dict[str, dict[str, int]]:
        sentences = chain(headlines, *map(self.splitter_.split, bodies))
        words = Counter(chain.from_iterable(map(tokenize, sentences)))
        return {"words": dict(words), "characters": dict(Counter("".join(words.elements())))}

    def _openings(self, headlines: list[str], bodies: list[str]) -> list[Text]:
        def opening(sentences: list[str], length: int) -> Text:
            # A text with no token still needs one, to be read at all.
            return [tokenize(sentence)[:length] for sentence in sentences] or [["."]]

        def compute() -> list[Text]:
            return [opening([text.strip() or "."], self.headline_length) for text in headlines] + [
                opening(self.splitter_.split(text, self.sentences), self.sentence_length)
                for text in bodies
            ]

        sizes = [self.headline_length, self.sentence_length, self.sentences]
        key = [headlines, bodies, sizes, self.splitter_.identity_]
        return cached(__name__, key, compute)

    def _tags(self, texts: list[Text]) -> list[Text]:
        if self.recogniser is None:
            return [[["O"] * len(sentence) for sentence in text] for text in texts]
        tagged = iter(tag_entities(list(chain.from_iterable(texts)), self.recogniser))
        return [[next(tagged) for _ in text] for text in texts]

    def _vectors(self, words: list[str]) -> np.ndarray:
        # A placeholder takes the vector of the word inside its brackets.
        named = {placeholder: placeholder[1:-1].lower() for placeholder in PLACEHOLDERS.values()}
        kept = {*self.frequent_, *named}
        rows = [row for row, word in enumerate(words) if word in kept or self.min_count == 0]
        vectors = np.zeros((len(words), self.vectors_.dimensions), np.float32)
        vectors[rows] = self.vectors_.lookup([named.get(words[row], words[row]) for row in rows])
        return vectors

    def _spellings(self, words: list[str]) -> np.ndarray:
        numbers = {letter: n for n, letter in enumerate(self.alphabet_, RARE_CHARACTER + 1)}
        return _padded([[numbers.get(c, RARE_CHARACTER) for c in w[:WORD_LENGTH]] for w in words])

    def _streams(self, texts: list[Text], tags: list[Text], numbers: dict[str, int]) -> Streams:
        step = -1 if self.backward else 1
        tag_numbers = {tag: number for number, tag in enumerate(TAGS)}
        return Streams(
            _padded(
                [[numbers[w] for sentence in text[::step] for w in sentence] for text in texts]
            ),
            _padded([[tag_numbers[t] for row in text[::step] for t in row] for text in tags]),
            _padded([[len(sentence) for sentence in text[::step]] for text in texts]),
        )


def _padded(rows: list[list[int]]) -> np.ndarray:
    lengths = np.array([len(row) for row in rows])
    matrix = np.full((len(rows), lengths.max()), PADDING, np.int32)
    matrix[np.arange(matrix.shape[1]) < lengths[:, None]] = list(chain.from_iterable(rows))
    return matrix
