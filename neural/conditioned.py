"""A BiLSTM that reads every sentence of every pair, starting from the headline's last state."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from neural.batches import Batch
from neural.devices import upload
from neural.layers import take


class ConditionedLSTM(nn.Module):
    def __init__(self, inputs: int, cell: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, cell, bidirectional=True)

    def forward(self, articles: Tensor, start: tuple[Tensor, Tensor], batch: Batch) -> Tensor:
        """From articles [A, L, inputs] and (h, c) of [2, H, cell] each, to [P, L, 2 x cell]."""
        device, length = articles.device, articles.shape[1]
        pairs, sizes, sources, places = _pack(batch.sentence_lengths, batch.article_rows, length)
        headlines = batch.headline_of[upload(pairs, device)]
        hidden, cell = (take(s.transpose(0, 1), headlines).transpose(0, 1) for s in start)
        tokens = articles.flatten(0, 1)
        if tokens.is_cuda:  # cuDNN's one call beats launching kernels step by step
            packed = PackedSequence(take(tokens, upload(sources[0], device)), torch.tensor(sizes))
            states, _ = self.lstm(packed, (hidden.contiguous(), cell.contiguous()))
            return take(states.data, upload(places[0], device))
        halves = [
            take(
                self._read(
                    tokens, upload(sources[way], device), sizes, hidden[way], cell[way], way
                ),
                upload(places[way], device),
            )
            for way in range(2)
        ]
        return torch.cat(halves, -1)

    def _read(
        self,
        tokens: Tensor,
        order: Tensor,
        sizes: list[int],
        hidden: Tensor,
        cell: Tensor,
        way: int,
    ) -> Tensor:
        """One direction. The input's share of the gates, most of the work, is done per article."""
        inward, recurrent, bias, other_bias = self.lstm.all_weights[way]
        gates = take(nn.functional.linear(tokens, inward, bias + other_bias), order)
        states = []
        for step in gates.split(sizes):
            size = len(step)
            write, keep, content, show = torch.addmm(step, hidden[:size], recurrent.T).chunk(4, 1)
            cell = torch.addcmul(keep.sigmoid() * cell[:size], write.sigmoid(), content.tanh())
            hidden = show.sigmoid() * cell.tanh()
            states.append(hidden)
        return torch.cat(states)


def _pack(
    sentence_lengths: np.ndarray, article_of: np.ndarray, length: int
) -> tuple[np.ndarray, list[int], np.ndarray, np.ndarray]:
    """Lay all sentences side by side, longest first, with no padding.

    Returns each sentence's pair; the sentences still running at each step; and, for each direction,
    the article token read at each packed place and the packed place of each pair's token.
    """
    pairs, sentences = np.nonzero(sentence_lengths)
    order = np.argsort(-sentence_lengths[pairs, sentences], kind="stable")
    pairs, sentences = pairs[order], sentences[order]
    lengths = sentence_lengths[pairs, sentences]
    ends = sentence_lengths.cumsum(axis=1)[pairs, sentences]
    steps, running = np.nonzero(np.arange(lengths[0])[:, None] < lengths)
    tokens = np.stack([(ends - lengths)[running] + steps, ends[running] - 1 - steps])
    places = np.zeros((2, len(article_of), length), np.int64)
    places[[[0], [1]], pairs[running], tokens] = np.arange(len(steps))
    return pairs, np.bincount(steps).tolist(), article_of[pairs[running]] * length + tokens, places
