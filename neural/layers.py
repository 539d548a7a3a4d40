"""Layers that both of the paper's encoders are built from."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence

from features.entities import TAGS
from neural.batches import Batch

CHARACTER_EMBEDDING, CHARACTER_CELL, CHARACTER_DROPOUT, TAG_EMBEDDING = 30, 64, 0.2, 30
# Its exponential is exactly zero, yet a row of nothing else still has a softmax.
MASKED = -1e9


def take(rows: Tensor, index: Tensor) -> Tensor:
    """`rows[index]`, with a gradient that is fast and repeatable on every device."""
    return nn.functional.embedding(index, rows.flatten(1)).view(*index.shape, *rows.shape[1:])


def initialised_as_in_keras(network: nn.Module) -> nn.Module:
    """The paper's framework starts with orthogonal recurrences and open forget gates."""
    for name, weight in network.named_parameters():
        if "weight_hh" in name:
            nn.init.orthogonal_(weight)
        elif weight.ndim == 2:
            nn.init.xavier_uniform_(weight)
        else:
            nn.init.zeros_(weight)
            if "bias_ih" in name:
                nn.init.ones_(weight.detach().chunk(4)[1])
    return network


class SequenceDropout(nn.Dropout):
    """One mask per sequence, as in Keras: a mask per value costs a CPU as much as the LSTM."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0:
            return input
        return input * super().forward(input.new_ones(len(input), 1, input.shape[2]))


class Channels(nn.Module):
    """A token's frozen vector, joined with its spelling's and its entity tag's if wanted."""

    def __init__(self, dimensions: int, alphabet: int | None, tags: bool, dropout: float) -> None:
        super().__init__()
        self.width = dimensions + bool(alphabet) * 2 * CHARACTER_CELL + tags * TAG_EMBEDDING
        self.characters = nn.Embedding(alphabet, CHARACTER_EMBEDDING) if alphabet else None
        if alphabet:
            self.speller = nn.LSTM(CHARACTER_EMBEDDING, CHARACTER_CELL, bidirectional=True)
            self.spelling_dropout = nn.Dropout(CHARACTER_DROPOUT)
        self.tags = nn.Embedding(len(TAGS), TAG_EMBEDDING) if tags else None
        self.dropout = SequenceDropout(dropout)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        words = batch.vectors
        if self.characters:
            letters = self.characters(batch.spellings)
            packed = pack_padded_sequence(letters, batch.spelling_lengths, batch_first=True)
            _, (last, _) = self.speller(packed)  # [2, W, 64]
            words = torch.cat([words, self.spelling_dropout(torch.cat(last.unbind(), -1))], -1)
        return (
            self._tokens(take(words, batch.headline_words), batch.headline_tags),
            self._tokens(take(words, batch.article_words), batch.article_tags),
        )

    def _tokens(self, words: Tensor, tags: Tensor) -> Tensor:
        return self.dropout(torch.cat([words, self.tags(tags)], -1) if self.tags else words)


class SentenceChain(nn.Module):
    """A BiLSTM whose directions each hand their last state on to the next sentence.

    That equals two one-way LSTMs over the whole stream, one with each sentence turned round,
    which needs no loop over sentences and no packing, and so runs on the fast kernels.
    """

    def __init__(self, inputs: int, cell: int) -> None:
        super().__init__()
        self.rightwards = nn.LSTM(inputs, cell, batch_first=True)
        self.leftwards = nn.LSTM(inputs, cell, batch_first=True)

    def forward(self, tokens: Tensor, mirror: Tensor) -> Tensor:
        texts, length = mirror.shape
        turn = mirror + length * torch.arange(texts, device=mirror.device)[:, None]
        turned, _ = self.leftwards(take(tokens.flatten(0, 1), turn))
        return torch.cat([self.rightwards(tokens)[0], take(turned.flatten(0, 1), turn)], -1)


class Decoder(nn.Module):
    """Self-attention within each sentence (Eq. 6-8), then a backward LSTM over the sentences."""

    def __init__(self, width: int, cell: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.hidden, self.context = nn.Linear(width, width), nn.Linear(width, 1, bias=False)
        self.lstm = nn.LSTM(width, cell, batch_first=True)
        self.dropout, self.output = nn.Dropout(dropout), nn.Linear(cell, classes)

    def forward(self, tokens: Tensor, batch: Batch) -> Tensor:
        scores = self.context(self.hidden(tokens).tanh()).float().mT  # [P, 1, L]
        attention = torch.where(batch.outside[batch.article_of], MASKED, scores).softmax(-1)
        states, _ = self.lstm(attention @ tokens)  # [P, S, cell]
        pairs, sentences, _ = states.shape
        starts = sentences * torch.arange(pairs, device=states.device)
        last = take(states.flatten(0, 1), starts + batch.first_sentence[batch.article_of])
        return self.output(self.dropout(last))
