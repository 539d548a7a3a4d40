"""What the models that fine-tune a pretrained transformer have in common."""

from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from neural.training import NeuralClassifier

NLI_LABELS = {
    "agree": "entailment",
    "disagree": "contradiction",
    "discuss": "neutral",
    "unrelated": "neutral",
}


class FineTuned(NeuralClassifier):
    warmup_steps: ClassVar[int] = 20
    gradient_limit: ClassVar[float] = 1.0
    shares_fits: ClassVar[bool] = True  # the runner keeps them for other tasks and test sets
    tasks: ClassVar[dict[str, dict[str, Any]]] = {"full": {"tracker": True}}


def capped(chances: np.ndarray, total: int) -> np.ndarray:
    """Frequencies that sum to `total`, proportional to `chances` as far as none may pass 1."""
    tails = np.sort(chances).cumsum()[::-1]
    return np.minimum(1, chances * ((total - np.arange(len(tails))) / tails).max())


def drawn(frequency: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Distinct rows, by evenly spaced picks along the shuffled frequencies."""
    order = random.permutation(len(frequency))
    ends = frequency[order].cumsum()
    picks = np.arange(round(ends[-1])) + random.uniform(0.001, 0.999)
    return order[np.searchsorted(ends, picks)]


def thaw(*modules: nn.Module) -> None:
    """Make weights trainable, in memory of their own: the checkpoint's must stay as they are."""
    for module in modules:
        for weight in module.requires_grad_().parameters():
            weight.data = weight.data.clone()


def set_dropout(network: nn.Module, rate: float) -> None:
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.p = rate


@torch.no_grad()
def stance_head(last: nn.Linear, config: Any, classes: np.ndarray) -> nn.Linear:
    """A last layer for `classes`, each starting as the checkpoint's label of the same meaning."""
    rows = {name.lower(): int(row) for row, name in config.id2label.items()}
    head = nn.Linear(last.in_features, len(classes))
    for number, name in enumerate(classes):
        row = rows.get(name, rows.get(NLI_LABELS.get(name)))
        if row is not None:
            head.weight[number] = last.weight[row]
            head.bias[number] = 0 if last.bias is None else last.bias[row]
    return head
