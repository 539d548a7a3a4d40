"""What an iterative model expects of whoever watches its training."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

State = dict[str, Any]  # arrays and JSON; `epoch` and `weights` are the model as it would predict


class Monitor(Protocol):
    def resume(self) -> State | None:
        """The state at which an interrupted fit stopped, if any."""

    def stop_after(self, probabilities: np.ndarray | None, state: Callable[[], State]) -> bool:
        """Receive an epoch's development probabilities; say whether training is over."""

    def best(self) -> State | None:
        """The state whose weights to keep, or None for the last."""
