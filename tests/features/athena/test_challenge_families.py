import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from features.athena.union import CHALLENGE_FAMILIES, AthenaFeatures
from features.cache import uncached
from tests.speed.plain_features import plain_challenge_features


@pytest.fixture
def describe(table):
    def columns(family, headline, body):
        features = AthenaFeatures([family]).fit_transform(table((headline, body)))
        return dict(zip(features.pair_names, features.pair[0].tolist(), strict=True))

    return columns


def nonzero(columns):
    return {name: value for name, value in columns.items() if value}


def test_overlap_is_the_jaccard_index_of_stems(describe):
    assert describe("overlap", "Cats chase mice", "A cat chased") == {"overlap": 2 / 4}


def test_refuting_finds_plurals_inflections_and_contractions_in_the_headline(describe):
    flags = describe("refuting", "Doubts: it isn't debunked, nothing", "A hoax")
    assert nonzero(flags) == {"refuting_doubts": 1, "refuting_not": 1, "refuting_debunk": 1}


def test_two_refuting_words_cancel(describe):
    polarity = describe("polarity", "Not a hoax", "Fake, fake and false")
    assert polarity == {"polarity_headline": 0, "polarity_body": 1}


def test_counts_match_substrings_within_each_window(describe):
    # "the cat" lies between characters 100 and 255, and "ran" beyond them.
    counts = describe("counts", "The cat ran", f"{'x' * 120} the cats {'x' * 150} ran")
    assert nonzero(counts) == {
        "content_words_in_body": 2,
        "content_words_in_first_255": 1,
        "words_in_body": 3,
        "words_in_first_255": 2,
        "word_2grams_in_body": 1,
        "word_2grams_in_first_255": 1,
        "char_2grams_in_body": 5,  # "ca", "at", " r", "ra", "an"
        "char_2grams_in_first_255": 2,
        "char_4grams_in_body": 1,  # " ran"
    }


def test_the_44_features_equal_the_plain_loop(news, odd_pairs):
    X = pd.concat([news, odd_pairs])
    features = AthenaFeatures(CHALLENGE_FAMILIES).fit_transform(X)
    assert features.pair.shape == (len(X), 44)
    assert features.pair[:, 18:].any(axis=0).sum() >= 24
    np.testing.assert_array_equal(features.pair, plain_challenge_features(X))


WORDS = st.sampled_from(["a", "ab", "aba", "the", "don't", "denied", "Hoax!", "été", "b" * 45])
TEXTS = st.lists(WORDS, max_size=25).map(" ".join)


@settings(max_examples=25, deadline=None, suppress_health_check=list(HealthCheck))
@given(headlines=st.lists(TEXTS, min_size=1, max_size=3), bodies=st.tuples(TEXTS, TEXTS))
def test_repetitive_texts_equal_the_plain_loop(table, headlines, bodies):
    X = table(*((headline, body) for headline in headlines for body in bodies))
    with uncached():
        features = AthenaFeatures(CHALLENGE_FAMILIES).fit_transform(X)
    np.testing.assert_array_equal(features.pair, plain_challenge_features(X))
