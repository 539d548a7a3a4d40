"""The frozen part of the stancebench model: an article read once, with its headlines looking on.

The article does not attend to the headlines, nor they to each other. So its states hold for every
headline and every seed, and a pair's label does not depend on the other pairs.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from features.cache import cached
from features.checkpoints import Checkpoint
from neural.deberta import Attention, Sequences, is_deberta_v3, position_table
from neural.devices import autocast, is_mixed


class Reading(NamedTuple):
    article: np.ndarray  # [upper layers, tokens, width]: what enters each upper layer
    headlines: list[np.ndarray]  # each [tokens, width]: what enters the lowest of them


def onlookers(article: int, headlines: list[int], device: torch.device) -> Attention:
    """For these numbers of tokens; each headline has an opening token of its own.

    A headline and the article stand where they would in the checkpoint's own pair.
    """
    places = [np.r_[0, article : article + size - 1] for size in headlines]
    positions = torch.tensor(np.concatenate([np.arange(article), *places]), device=device)
    texts = torch.tensor(np.arange(len(headlines) + 1).repeat([article, *headlines]), device=device)
    visible = texts[:, None] == texts
    visible[:, 1:article] = True
    return Attention(positions, visible)


class Reader(Checkpoint):
    def __init__(self, checkpoint: str, upper_layers: int) -> None:
        super().__init__(checkpoint, "AutoModelForSequenceClassification")
        if not is_deberta_v3(self.settings):
            raise ValueError(f"{checkpoint} is not a DeBERTa-v3; cross-encoder takes any encoder")
        self.lower_layers = max(0, self.settings["num_hidden_layers"] - upper_layers)

    def read(
        self, article: list[int], headlines: list[list[int]], device: torch.device, precision: str
    ) -> Reading:
        def compute() -> tuple[np.ndarray, list[np.ndarray]]:
            with torch.no_grad(), autocast(device, precision):
                return self._read(article, headlines, device)

        arithmetic = [device.type, is_mixed(device, precision)]
        key = [self.identity, self.lower_layers, arithmetic, article, headlines]
        return Reading(*cached(__name__, key, compute))

    @cached_property
    def _tables(self) -> Tensor:
        encoder = self._network.deberta.encoder
        with (
            torch.no_grad(),
            torch.autocast(encoder.rel_embeddings.weight.device.type, enabled=False),
        ):
            distances = encoder.get_rel_embedding()
            return torch.stack([position_table(layer, distances) for layer in encoder.layer])

    def upper_tables(self) -> Tensor:
        return self._tables[self.lower_layers :]

    def _read(
        self, article: list[int], headlines: list[list[int]], device: torch.device
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        deberta = self._network.to(device).deberta
        layers, tables = deberta.encoder.layer, self._tables.to(device)
        texts = [self.framed(text)[0] for text in (article, *headlines)]
        length, *sizes = map(len, texts)
        tokens = deberta.embeddings(torch.tensor(np.concatenate(texts), device=device)[None])[0]
        together = Sequences([onlookers(length, sizes, device)], layers[0])
        for number in range(self.lower_layers):
            tokens = together.through(layers[number], tables[number, :, together.span], tokens)
        states, *rest = tokens.split([length, *sizes])
        alone, entering = Sequences([onlookers(length, [], device)], layers[0]), [states]
        for number in range(self.lower_layers, len(layers) - 1):
            entering.append(
                alone.through(layers[number], tables[number, :, alone.span], entering[-1])
            )
        return torch.stack(entering).half().cpu().numpy(), [x.half().cpu().numpy() for x in rest]
