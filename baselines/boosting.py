"""Gradient-boosted trees over pair features, grown an epoch at a time."""

from abc import abstractmethod
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import xgboost
from scipy.sparse import csr_matrix
from scipy.special import softmax

from features.athena.pairs import PairFeatures
from features.athena.union import AthenaFeatures
from neural.classifier import Monitor, StanceClassifier, balanced_weights, related_bonus

ROUNDS_PER_EPOCH = 25
TEXT_BLOCKS = ("headline_dense", "body_dense", "headline_sparse", "body_sparse")
Stage = dict[str, Any]  # an epoch's `trees`, and the `columns` of each text block that they saw


class BoostedTrees(StanceClassifier):
    """Each epoch sees all joint columns and a fresh `text_share` of those that describe one text.

    XGBoost's own column sampling would still build histograms for all 11,000 columns.
    """

    epochs: int
    depth: int
    learning_rate: float
    balance: float
    related_weight: float
    random_state: int
    text_share: float = 1.0
    row_share: float = 1.0
    min_child_weight: float = 1.0

    @abstractmethod
    def _new_features(self) -> AthenaFeatures: ...

    def fit(
        self,
        X: pd.DataFrame,
        y: Any,
        *,
        dev: pd.DataFrame | None = None,
        monitor: Monitor | None = None,
    ) -> Self:
        self.__dict__.pop("_boosters", None)
        labels = self._learn_classes(y)
        self.features_ = self._new_features().fit(X)
        features = self.features_.transform(X)
        held_out = self.features_.transform(dev) if dev is not None and monitor else None
        state = monitor.resume() if monitor else None
        stages: list[Stage] = state["weights"] if state else []
        margins = self._margins(features, stages)
        dev_margins = self._margins(held_out, stages) if held_out else None
        while len(stages) < self.epochs:
            stages.append(self._grow(features, labels, margins, len(stages)))
            probabilities = None
            if held_out:
                dev_margins = dev_margins + self._margins(held_out, stages[-1:])
                probabilities = self._probabilities(dev_margins)
            if monitor and monitor.stop_after(
                probabilities, lambda: {"epoch": len(stages), "weights": list(stages)}
            ):
                break
        best = monitor.best() if monitor else None
        self.stages_ = best["weights"] if best else stages
        self.epochs_ = len(self.stages_)
        trees = [tree for booster in self._boosters for tree in booster.get_dump()]
        self.parameter_count_ = sum(tree.count("\n") for tree in trees)  # one line per node
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        margins = self._margins(self.features_.transform(X), self.stages_, self._boosters)
        return self._probabilities(margins)

    def _probabilities(self, margins: np.ndarray) -> np.ndarray:
        return softmax(margins + related_bonus(self.classes_, self.related_weight), axis=1)

    def _grow(
        self, features: PairFeatures, labels: np.ndarray, margins: np.ndarray, epoch: int
    ) -> Stage:
        """Fit one epoch's trees, and add their answers to `margins`."""
        random = np.random.default_rng([self.random_state, epoch])
        columns = {
            name: np.flatnonzero(random.random(getattr(features, name).shape[1]) < self.text_share)
            for name in TEXT_BLOCKS
        }
        matrix = _matrix(features, columns)
        weights = balanced_weights(labels, self.balance)
        data = xgboost.QuantileDMatrix(
            matrix, labels, weight=weights, base_margin=margins, max_bin=64
        )
        settings = {
            "objective": "multi:softprob",
            "num_class": len(self.classes_),
            "max_depth": self.depth,
            "eta": self.learning_rate,
            "subsample": self.row_share,
            "min_child_weight": self.min_child_weight,
            "max_bin": 64,
            "seed": int(random.integers(2**31)),
        }
        booster = xgboost.train(settings, data, ROUNDS_PER_EPOCH)
        margins += _answers(booster, matrix, len(self.classes_))
        return {"columns": columns, "trees": np.frombuffer(booster.save_raw("ubj"), np.uint8)}

    def _margins(
        self,
        features: PairFeatures,
        stages: list[Stage],
        boosters: list[xgboost.Booster] | None = None,
    ) -> np.ndarray:
        margins = np.zeros((len(features), len(self.classes_)))
        for stage, booster in zip(stages, boosters or map(_booster, stages), strict=True):
            margins += _answers(booster, _matrix(features, stage["columns"]), len(self.classes_))
        return margins

    @cached_property
    def _boosters(self) -> list[xgboost.Booster]:
        return [_booster(stage) for stage in self.stages_]


def _booster(stage: Stage) -> xgboost.Booster:
    return xgboost.Booster(model_file=bytearray(stage["trees"]))


def _answers(booster: xgboost.Booster, matrix: csr_matrix, classes: int) -> np.ndarray:
    start = np.zeros((matrix.shape[0], classes), np.float32)
    return booster.inplace_predict(matrix, predict_type="margin", base_margin=start)


def _matrix(features: PairFeatures, columns: dict[str, np.ndarray]) -> csr_matrix:
    blocks = {name: getattr(features, name)[:, kept] for name, kept in columns.items()}
    return csr_matrix(replace(features, **blocks).matrix())  # XGBoost takes no sparse arrays
