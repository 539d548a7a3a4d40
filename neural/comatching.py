"""The co-matching attention encoder (Conforti, Pilehvar and Collier 2018, Eq. 3-5)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from neural.batches import Batch
from neural.encoder import ArticleEncoder
from neural.layers import MASKED, Channels, Decoder, SentenceChain, SequenceDropout, take


class CoMatchingNetwork(nn.Module):
    def __init__(self, channels: Channels, decoder: Decoder, cell: int, dropout: float) -> None:
        super().__init__()
        width = 2 * cell
        self.channels, self.decoder, self.dropout = channels, decoder, SequenceDropout(dropout)
        self.headline = nn.LSTM(channels.width, cell, bidirectional=True)
        self.article = SentenceChain(channels.width, cell)
        self.project = nn.Linear(width, width)
        self.match = nn.Linear(2 * width, width)

    def forward(self, batch: Batch) -> Tensor:
        headlines, articles = self.channels(batch)
        packed = pack_padded_sequence(headlines, batch.headline_lengths, batch_first=True)
        headlines, _ = pad_packed_sequence(self.headline(packed)[0], batch_first=True)
        headlines = self.dropout(headlines)  # [H, C, 256]
        articles = self.dropout(self.article(articles, batch.mirror))  # [A, L, 256]

        claims, tokens = take(headlines, batch.headline_of), take(articles, batch.article_of)
        scores = take(self.project(headlines), batch.headline_of) @ tokens.mT  # [P, C, L]
        padding = batch.headline_padding[batch.headline_of, :, None]
        attention = scores.masked_fill(padding, MASKED).softmax(1).mT  # Eq. 3
        aligned = attention @ claims  # Eq. 4

        # Eq. 5. Its difference half is linear, so it is applied once per text, not once per pair.
        difference, product = self.match.weight.chunk(2, dim=1)
        matched = take(
            nn.functional.linear(articles, -difference, self.match.bias), batch.article_of
        )
        matched = torch.baddbmm(
            matched, attention, take(headlines @ difference.T, batch.headline_of)
        )
        matched = torch.addmm(matched.flatten(0, 1), (aligned * tokens).flatten(0, 1), product.T)
        return self.decoder(matched.relu_().view(tokens.shape), batch)


@dataclass(repr=False, eq=False, kw_only=True)
class CoMatching(ArticleEncoder):
    context: str = "cross-encoder/nli-deberta-v3-xsmall"
    epochs: int = 15

    def _assemble(self, channels: Channels, decoder: Decoder) -> nn.Module:
        return CoMatchingNetwork(channels, decoder, self.cell, self.lstm_dropout)
