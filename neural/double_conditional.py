"""The double-conditional encoder (Conforti, Pilehvar and Collier 2018, Eq. 1-2)."""

from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence

from neural.batches import Batch
from neural.conditioned import ConditionedLSTM
from neural.encoder import ArticleEncoder
from neural.layers import Channels, Decoder, SentenceChain, SequenceDropout


class DoubleConditionalNetwork(nn.Module):
    def __init__(self, channels: Channels, decoder: Decoder, cell: int, dropout: float) -> None:
        super().__init__()
        self.channels, self.decoder, self.dropout = channels, decoder, SequenceDropout(dropout)
        self.headline = nn.LSTM(channels.width, cell, bidirectional=True)
        self.conditioned = ConditionedLSTM(channels.width, cell)
        self.article = SentenceChain(2 * cell, cell)

    def forward(self, batch: Batch) -> Tensor:
        headlines, articles = self.channels(batch)
        packed = pack_padded_sequence(headlines, batch.headline_lengths, batch_first=True)
        _, last_state = self.headline(packed)
        tokens = self.dropout(self.conditioned(articles, last_state, batch))  # Eq. 1: [P, L, 256]
        tokens = self.dropout(self.article(tokens, batch.mirror[batch.article_of]))  # Eq. 2
        return self.decoder(tokens, batch)


class DoubleConditional(ArticleEncoder):
    def _assemble(self, channels: Channels, decoder: Decoder) -> nn.Module:
        return DoubleConditionalNetwork(channels, decoder, self.cell, self.lstm_dropout)
