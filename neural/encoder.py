"""The parameters and input that the paper's two encoders share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd
from torch import nn

from features.entities import DEFAULT_RECOGNISER
from features.streams import RARE_CHARACTER, Streamer
from features.vectors import DEFAULT_VECTORS
from neural.batches import PairBatches
from neural.layers import Channels, Decoder
from neural.training import NeuralClassifier

if TYPE_CHECKING:
    from optuna import Trial

# Table 3, which has no class weights and no averaging.
PAPER = {
    "min_count": 8,
    "embedding_dropout": 0.1,
    "lstm_dropout": 0.3,
    "dense_dropout": 0.2,
    "learning_rate": 1e-3,
    "weight_decay": 0.0,
    "balance": 0.0,
    "averaging": 0.0,
    "epochs": 70,
    "batch_size": 32,
    "headlines_per_article": None,
    "precision": "float32",
}


@dataclass(repr=False, eq=False, kw_only=True)
class ArticleEncoder(NeuralClassifier):
    vectors: str = DEFAULT_VECTORS
    min_count: int = 8  # rarer training words get zero vectors; 0 gives every word its vector
    headline_length: int = 15
    sentence_length: int = 35
    sentences: int = 7
    direction: str = "backward"
    characters: bool = False
    entities: bool = False
    anonymise: bool = False
    recogniser: str = DEFAULT_RECOGNISER
    cell: int = 128
    embedding_dropout: float = 0.1
    lstm_dropout: float = 0.3
    dense_dropout: float = 0.2
    epochs: int = 10
    batch_size: int = 64
    headlines_per_article: int | None = 4  # drawn anew each epoch; None: all, in random batches
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    balance: float = 0.8
    averaging: float = 2.0
    precision: str = "auto"
    device: str = "auto"
    random_state: int = 0

    profiles: ClassVar[dict[str, dict[str, Any]]] = {
        "quick": {"epochs": 3},
        "paper": PAPER,
    }

    @staticmethod
    def search_space(trial: "Trial") -> dict[str, Any]:
        return {
            "learning_rate": trial.suggest_float("learning_rate", 7e-4, 2e-3, log=True),
            "balance": trial.suggest_float("balance", 0.5, 1.0),
            "embedding_dropout": trial.suggest_float("embedding_dropout", 0.1, 0.5),
        }

    @abstractmethod
    def _assemble(self, channels: Channels, decoder: Decoder) -> nn.Module: ...

    def _learn_inputs(self, X: pd.DataFrame) -> None:
        if self.direction not in ("backward", "forward"):
            raise ValueError(f"direction must be backward or forward, not {self.direction!r}")
        self.streamer_ = Streamer(
            vectors=self.vectors,
            min_count=self.min_count,
            headline_length=self.headline_length,
            sentence_length=self.sentence_length,
            sentences=self.sentences,
            backward=self.direction == "backward",
            recogniser=self.recogniser if self.entities or self.anonymise else None,
            anonymous=self.anonymise,
        ).fit(X)

    def _examples(self, X: pd.DataFrame) -> PairBatches:
        return PairBatches(
            self.streamer_.transform(X),
            self._device,
            backward=self.streamer_.backward,
            batch_size=self.batch_size,
            headlines_per_article=self.headlines_per_article,
        )

    def _new_network(self) -> nn.Module:
        alphabet = RARE_CHARACTER + 1 + len(self.streamer_.alphabet_)
        channels = Channels(
            self.streamer_.vectors_.dimensions,
            alphabet if self.characters else None,
            self.entities,
            self.embedding_dropout,
        )
        decoder = Decoder(2 * self.cell, self.cell, len(self.classes_), self.dense_dropout)
        return self._assemble(channels, decoder)
