"""The double-conditional encoder (Conforti, Pilehvar and Collier 2018, Eq. 1-2)."""

from torch import Tensor, nn

from neural.batches import Batch
from neural.encoder import ArticleEncoder
from neural.layers import Channels, Decoder, SequenceDropout
from neural.lstms import BiLSTM, ConditionedLSTM, SentenceChain
from neural.tokens import Tokens


class DoubleConditionalNetwork(nn.Module):
    def __init__(self, channels: Channels, decoder: Decoder, cell: int, dropout: float) -> None:
        super().__init__()
        self.channels, self.decoder, self.dropout = channels, decoder, SequenceDropout(dropout)
        self.headline = BiLSTM(channels.width, cell)
        self.conditioned = ConditionedLSTM(channels.width, cell)
        self.article = SentenceChain(2 * cell, cell)

    def forward(self, batch: Batch) -> Tensor:
        headlines, articles = self.channels(batch)
        last_state = self.headline.last_state(headlines, batch.headlines.lengths)
        tokens = self.dropout(self.conditioned(articles, last_state, batch))  # Eq. 1: [P, L, 256]
        mirror, lengths = batch.mirror[batch.article_of], batch.articles.lengths[batch.article_rows]
        tokens = self.dropout(self.article(Tokens.of(tokens), mirror, lengths))  # Eq. 2
        return self.decoder(self.decoder.pool(tokens, batch.outside[batch.article_of]), batch)


class DoubleConditional(ArticleEncoder):
    def _assemble(self, channels: Channels, decoder: Decoder) -> nn.Module:
        return DoubleConditionalNetwork(channels, decoder, self.cell, self.lstm_dropout)
