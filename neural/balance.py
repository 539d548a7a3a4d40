"""Loss weights that lift the rare classes."""

import numpy as np


def balanced_weights(
    labels: np.ndarray, balance: float, frequency: np.ndarray | None = None
) -> np.ndarray:
    """A weight per pair, averaging 1: equal at `balance` 0, equal per class at 1."""
    weights = np.bincount(labels, frequency)[labels] ** -float(balance)
    return (weights / np.average(weights, weights=frequency)).astype(np.float32)
