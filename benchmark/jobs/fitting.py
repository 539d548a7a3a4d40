"""One fit of any model, ours or a user's, and its probabilities."""

import random
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmark.jobs.monitor import EpochMonitor
from benchmark.jobs.source import ModelSource, traits_of
from reports.metrics import score

TEXT = ["headline", "body"]


class Development(NamedTuple):
    """Training stories, and others on which to make choices."""

    train: pd.DataFrame
    dev: pd.DataFrame
    weights: np.ndarray


@dataclass(frozen=True)
class Learner:
    source: ModelSource
    settings: dict[str, Any]  # parameters that the search may not change
    classes: list[str]
    device: str

    def fit(
        self,
        parameters: dict[str, Any],
        seed: int,
        data: pd.DataFrame | Development,
        checkpoint: Path,
        prune: Callable[[list[float]], bool] = lambda curve: False,
    ) -> tuple[Any, EpochMonitor]:
        """Fit on all of a frame, or on a split's training side while watching the other."""
        kind = self.source.load()
        traits = traits_of(kind)
        train, dev = (data.train, data.dev[TEXT]) if isinstance(data, Development) else (data, None)
        monitor = EpochMonitor(checkpoint, lambda found: self.macro_f1(found, data), prune)
        offered = {"random_state": seed, "device": self.device}
        taken = {name: value for name, value in offered.items() if name in traits["defaults"]}
        if not self.source.is_built_in:
            _seed_global_generators(seed)
        model = kind(**(self.settings | parameters | taken))
        watched = {"dev": dev, "monitor": monitor} if traits["iterative"] else {}
        model.fit(train[TEXT], train["stance"].to_numpy(object, copy=True), **watched)
        return model, monitor

    def macro_f1(self, probabilities: np.ndarray, split: Development) -> float:
        predicted = likeliest(_checked(probabilities), self.classes)
        return score(split.dev["stance"], predicted, self.classes, split.weights)["macro_f1"]


def probabilities_of(model: Any, pairs: pd.DataFrame, classes: list[str]) -> np.ndarray:
    """One column per class, in the order of `classes` whatever the model's own."""
    own = [str(label) for label in model.classes_]
    found = np.asarray(model.predict_proba(pairs[TEXT]), float)
    if sorted(own) != classes or found.shape != (len(pairs), len(classes)):
        raise ValueError(
            f"expected {len(pairs)} rows of probabilities for the classes {classes}; "
            f"the model gave an array of shape {found.shape} for {own}"
        )
    return _checked(found[:, np.argsort(own)])


def likeliest(probabilities: np.ndarray, classes: list[str]) -> np.ndarray:
    return np.array(classes, object)[probabilities.argmax(axis=1)]


def _checked(probabilities: np.ndarray) -> np.ndarray:
    if not np.isfinite(probabilities).all():
        raise FloatingPointError("training diverged: the model's probabilities are not numbers")
    return probabilities


def _seed_global_generators(seed: int) -> None:
    """For models that draw from them instead of taking a `random_state`."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
