"""Runs of tokens laid side by side, longest first and one step after another, with no padding."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Packing:
    texts: np.ndarray  # [rows] the text that each row reads
    rows: np.ndarray  # [runs] the row that each run belongs to
    ends: np.ndarray  # [runs] each run's last place
    sizes: list[int]  # the runs that are still going at each step
    sources: np.ndarray  # [N] the token at each place, counting through all padded texts
    places: np.ndarray  # [rows, L] the place of each token; 0 for padding

    def previous(self) -> np.ndarray:
        """Each place's predecessor, if one place per run is put in front for its start."""
        runs = self.sizes[0]
        return runs + np.arange(len(self.sources)) - np.repeat([runs, *self.sizes[:-1]], self.sizes)


def pack(run_lengths: np.ndarray, texts: np.ndarray, length: int) -> Packing:
    """Each row reads one of the texts, which are padded to `length`, in runs of these lengths."""
    rows, runs = np.nonzero(run_lengths)
    order = np.argsort(-run_lengths[rows, runs], kind="stable")
    rows, runs = rows[order], runs[order]
    lengths = run_lengths[rows, runs]
    starts = run_lengths.cumsum(axis=1)[rows, runs] - lengths
    steps, going = np.nonzero(np.arange(lengths[0])[:, None] < lengths)
    tokens = starts[going] + steps
    places = np.zeros((len(texts), length), np.int64)
    places[rows[going], tokens] = np.arange(len(steps))
    ends, sources = places[rows, starts + lengths - 1], texts[rows[going]] * length + tokens
    return Packing(texts, rows, ends, np.bincount(steps).tolist(), sources, places)


def pack_whole(lengths: np.ndarray, length: int) -> Packing:
    """One row and one run per text."""
    return pack(lengths[:, None], np.arange(len(lengths)), length)
