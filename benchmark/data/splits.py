"""Development folds that share no story, since a shared headline rewards memory."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmark.data.labels import is_related
from benchmark.data.stories import number_texts
from benchmark.errors import InputError

ALWAYS_TRAINING = -1
SMALLEST_SHARE_OF_EVEN_FOLD = 0.25
BY_ARTICLE = (
    "There are too few stories for {k} balanced folds, so pairs are grouped by article: "
    "a headline can be on both sides, and held-out scores may be too high."
)


class Split(NamedTuple):
    train: pd.DataFrame
    dev: pd.DataFrame
    weights: np.ndarray
    """One per development row; they restore the class mix where straddling pairs were dropped."""
    note: str | None


Sides = tuple[np.ndarray, np.ndarray]  # Row masks: training, development.


def story_folds(train: pd.DataFrame, k: int) -> list[Split]:
    """Split k ways by story, stratified; each side keeps the rows' order."""
    if k < 2:
        raise InputError(f"a split needs at least 2 folds, not {k}")
    labels = number_texts(train["stance"])
    sides, note = _by_story(train, labels, k), None
    if not all(_is_usable(side, labels, is_related(train), k) for side in sides):
        folds = _deal(number_texts(train["body"]), labels, k)
        sides, note = _sides(folds, folds, k), BY_ARTICLE.format(k=k)
    if not all(dev.any() for _, dev in sides):
        raise InputError(
            f"{train['body'].nunique()} articles are too few to hold out {k} folds "
            "and keep every class in training"
        )
    return [
        Split(
            train[fit].reset_index(drop=True),
            train[dev].reset_index(drop=True),
            np.ones(dev.sum()) if (fit | dev).all() else _weights(labels, dev),
            note,
        )
        for fit, dev in sides
    ]


def _by_story(train: pd.DataFrame, labels: np.ndarray, k: int) -> list[Sides]:
    article_folds = _deal(train["story"].to_numpy(), labels, k)
    headlines = number_texts(train["headline"])
    # A headline follows its related articles; one that has none follows its first story.
    order = np.lexsort([train["story"].to_numpy(), ~is_related(train), headlines])
    leading_rows = order[np.unique(headlines[order], return_index=True)[1]]
    return _sides(article_folds[leading_rows][headlines], article_folds, k)


def _sides(headline_folds: np.ndarray, article_folds: np.ndarray, k: int) -> list[Sides]:
    return [
        (
            (headline_folds != fold) & (article_folds != fold),
            (headline_folds == fold) & (article_folds == fold),
        )
        for fold in range(k)
    ]


def _deal(groups: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """Give each row a fold: groups go, weightiest first, where their classes are scarcest."""
    groups = np.unique(groups, return_inverse=True)[1]
    counts = np.zeros((groups.max() + 1, labels.max() + 2))  # Per group: each class, then all.
    np.add.at(counts, (groups, labels), 1)
    counts[:, -1] = counts.sum(axis=1)
    totals = counts.sum(axis=0)
    held = np.zeros((k, len(totals)))
    folds = np.full(len(counts), ALWAYS_TRAINING)
    for group in np.argsort(-((counts / totals) ** 2).sum(axis=1), kind="stable"):
        crowding = (held * counts[group] / totals**2).sum(axis=1)
        # A fold that held all of a class would leave its training side without that class.
        crowding[(held + counts[group] == totals).any(axis=1)] = np.inf
        fold = crowding.argmin()
        if crowding[fold] < np.inf:
            folds[group] = fold
            held[fold] += counts[group]
    return folds[groups]


def _is_usable(sides: Sides, labels: np.ndarray, related: np.ndarray, k: int) -> bool:
    fit, dev = sides
    return bool(
        np.isin(labels, labels[fit]).all()
        and np.isin(labels[~(fit | dev)], labels[dev]).all()  # Else no weight makes up for them.
        and (dev & related).sum() >= max(1, SMALLEST_SHARE_OF_EVEN_FOLD * related.sum() / k)
    )


def _weights(labels: np.ndarray, dev: np.ndarray) -> np.ndarray:
    weights = np.bincount(labels)[labels[dev]] / np.bincount(labels[dev])[labels[dev]]
    return weights / weights.mean()
