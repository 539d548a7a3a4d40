import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark.data.corpora import open_corpus
from benchmark.data.splits import story_folds
from benchmark.data.stories import number_stories
from benchmark.errors import InputError

SAMPLE = open_corpus("sample")


def frame(rows):
    pairs = pd.DataFrame(rows, columns=["headline", "body", "stance"], dtype=object)
    return pairs.assign(story=number_stories(pairs))


def assert_sound(pairs, folds):
    for train, dev, weights, note in folds:
        for column in ["body"] if note else ["headline", "body", "story"]:
            assert set(train[column]).isdisjoint(dev[column])
        assert set(train["stance"]) == set(pairs["stance"])
        kept = pd.concat([train, dev])
        assert (kept["stance"] != "unrelated").sum() == (pairs["stance"] != "unrelated").sum()
        assert list(dev) == list(pairs)
        assert dev.index.equals(pd.RangeIndex(len(weights)))
        assert len(dev) > 0
    held_out = [body for fold in folds for body in set(fold.dev["body"])]
    assert len(held_out) == len(set(held_out))


@pytest.mark.parametrize("task", ["stance", "full"])
def test_folds_and_nested_folds_share_no_story(task):
    pairs = SAMPLE.train(task)
    folds = story_folds(pairs, 5)
    nested = story_folds(folds[0].train, 5)
    assert_sound(pairs, folds)
    assert_sound(folds[0].train, nested)
    assert {fold.note for fold in folds + nested} == {None}


def test_weights_restore_the_class_mix():
    pairs = SAMPLE.train("full")
    for _, dev, weights, _ in story_folds(pairs, 5):
        mix = pd.Series(weights).groupby(dev["stance"]).sum() / len(dev)
        assert mix.to_dict() == pytest.approx(dict(pairs["stance"].value_counts(normalize=True)))
    assert all((fold.weights == 1).all() for fold in story_folds(SAMPLE.train("stance"), 5))


def test_too_few_stories_are_grouped_by_article_with_a_note():
    pairs = frame([("one claim", f"b{n}", "ab"[n % 2]) for n in range(12)])
    folds = story_folds(pairs, 3)
    assert_sound(pairs, folds)
    assert "grouped by article" in folds[0].note
    assert [sorted(fold.dev["stance"]) for fold in folds] == [["a", "a", "b", "b"]] * 3


def test_the_only_story_of_a_class_stays_in_training():
    pairs = frame([(f"h{n}", f"b{n}", "common" if n else "rare") for n in range(10)])
    folds = story_folds(pairs, 3)
    assert_sound(pairs, folds)
    assert folds[0].note is None


@pytest.mark.parametrize("k", [1, 3])
def test_impossible_splits_are_refused(k):
    with pytest.raises(InputError, match="folds"):
        story_folds(frame([("h", "x", "a"), ("h", "y", "a")]), k)


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(seed=st.integers(0, 2**16), stories=st.integers(1, 25), k=st.integers(2, 4))
def test_any_corpus_splits_soundly_whatever_its_row_order(seed, stories, k):
    random = np.random.default_rng(seed)
    rows = []
    for _ in range(120):
        story = int(stories * random.random() ** 2)
        other = story if random.random() < 0.5 else random.integers(stories)
        stance = random.choice(["a", "b", "c"], p=[0.7, 0.28, 0.02])
        headline, body = f"h{story}.{random.integers(3)}", f"b{other}.{random.integers(9)}"
        rows.append((headline, body, str(stance) if story == other else "unrelated"))
    pairs = frame(rows)
    folds = story_folds(pairs, k)
    assert_sound(pairs, folds)
    shuffled = story_folds(frame([rows[n] for n in random.permutation(len(rows))]), k)
    for fold, again in zip(folds, shuffled, strict=True):
        assert sorted(fold.dev.to_numpy().tolist()) == sorted(again.dev.to_numpy().tolist())


def test_fnc1_folds_are_balanced(fnc1):
    pairs = fnc1.train("stance")
    folds = story_folds(pairs, 5)
    assert_sound(pairs, folds)
    for fold in folds:
        shares = fold.dev["stance"].value_counts() / pairs["stance"].value_counts()
        assert fold.note is None
        assert shares.between(0.19, 0.21).all()
