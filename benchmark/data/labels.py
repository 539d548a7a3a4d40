"""Tasks and label sets. Labels come from the data, so slips must be told from real classes."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from benchmark.data.records import Place
from benchmark.errors import InputError
from reports.metrics import UNRELATED

TASKS = ("stance", "full")
FNC_STANCES = frozenset({"agree", "disagree", "discuss"})
FNC_LABELS = FNC_STANCES | {UNRELATED}
MAX_CLASSES = 100


def classes_of(train: pd.DataFrame) -> list[str]:
    return sorted(set(train["stance"]))


def is_related(pairs: pd.DataFrame) -> np.ndarray:
    return pairs["stance"].to_numpy() != UNRELATED


def in_task(pairs: pd.DataFrame, task: str) -> np.ndarray:
    """Which rows the task trains on and scores."""
    if task not in TASKS:
        raise InputError(f"unknown task {task!r}: choose {' or '.join(TASKS)}")
    return is_related(pairs) | (task == "full")


def require_labels(
    labels: Iterable[str], places: Iterable[Place], known: Collection[str], cause: str
) -> None:
    for label, place in zip(labels, places, strict=True):
        if label not in known:
            raise InputError(f"{place}: unknown label {label[:80]!r}; {cause} {_listed(known)}")


def refuse_slips(labels: Sequence[str], places: Sequence[Place]) -> None:
    """Refuse a training label that is a slip of the hand and would become a class of its own."""
    counts = Counter(labels)
    if len(counts) > MAX_CLASSES:
        raise InputError(
            f"{places[0].path}: {len(counts):,} different labels, over the limit of {MAX_CLASSES}"
        )
    classes = {label for label in counts if not _is_slip(label, counts)}
    require_labels(labels, places, classes, "the file's other labels are")


def _is_slip(label: str, counts: Counter[str]) -> bool:
    if label in FNC_LABELS:
        return False
    if len(FNC_LABELS & counts.keys()) >= 2 and _resembles(label, FNC_LABELS):
        return True
    rare = counts[label] < max(3, counts.total() / 100)
    commoner = [other for other in counts if counts[other] >= 10 * counts[label]]
    return rare and (counts.keys() >= FNC_STANCES or _resembles(label, commoner))


def _resembles(label: str, others: Iterable[str]) -> bool:
    return bool(get_close_matches(label, others, cutoff=0.8))


def _listed(labels: Collection[str]) -> str:
    return ", ".join(sorted(labels))
