"""The challenge's baseline: its 44 features and 200 rounds of gradient boosting."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from baselines.boosting import BoostedTrees
from features.athena.union import CHALLENGE_FAMILIES, AthenaFeatures, families_without

if TYPE_CHECKING:
    from optuna import Trial


@dataclass(repr=False, eq=False, kw_only=True)
class FncBaseline(BoostedTrees):
    without: str = ""  # feature families to leave out, separated by commas
    epochs: int = 8
    depth: int = 3
    learning_rate: float = 0.1
    balance: float = 0.0
    related_weight: float = 1.0
    random_state: int = 0

    profiles: ClassVar[dict[str, dict[str, Any]]] = {"paper": {"related_weight": 1.0}}
    tasks: ClassVar[dict[str, dict[str, Any]]] = {"full": {"balance": 0.0, "related_weight": 4.0}}

    @staticmethod
    def search_space(trial: "Trial") -> dict[str, Any]:
        return {
            "depth": trial.suggest_int("depth", 2, 6),
            "learning_rate": trial.suggest_float("learning_rate", 0.03, 0.3, log=True),
            "balance": trial.suggest_float("balance", 0.0, 1.0),
        }

    def _new_features(self) -> AthenaFeatures:
        return AthenaFeatures(families_without(self.without, CHALLENGE_FAMILIES))
