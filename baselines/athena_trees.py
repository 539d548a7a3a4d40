"""XGBoost on the Athena features."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from baselines.boosting import BoostedTrees
from features.athena.union import AthenaFeatures, families_without
from features.vectors import DEFAULT_VECTORS

if TYPE_CHECKING:
    from optuna import Trial


@dataclass(repr=False, eq=False, kw_only=True)
class AthenaTrees(BoostedTrees):
    without: str = ""  # feature families to leave out, separated by commas
    vectors: str = DEFAULT_VECTORS
    epochs: int = 8
    depth: int = 4
    learning_rate: float = 0.1
    text_share: float = 0.2
    row_share: float = 1.0
    min_child_weight: float = 5.0
    balance: float = 0.8
    related_weight: float = 1.0
    random_state: int = 0

    profiles: ClassVar[dict[str, dict[str, Any]]] = {"quick": {"epochs": 4}}
    tasks: ClassVar[dict[str, dict[str, Any]]] = {"full": {"balance": 0.5}}

    @staticmethod
    def search_space(trial: "Trial") -> dict[str, Any]:
        return {
            "depth": trial.suggest_int("depth", 2, 6),
            "learning_rate": trial.suggest_float("learning_rate", 0.03, 0.2, log=True),
            "min_child_weight": trial.suggest_float("min_child_weight", 1, 50, log=True),
            "balance": trial.suggest_float("balance", 0.5, 1.0),
        }

    def _new_features(self) -> AthenaFeatures:
        return AthenaFeatures(families_without(self.without), self.vectors)
