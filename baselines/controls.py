"""Models that see one text only. What they score takes no comparing of the two."""

from typing import ClassVar

import pandas as pd

from baselines.perceptron import FeatureBatches
from baselines.ucl_mlp import UclMlp


class OneText(UclMlp):
    hidden_column: ClassVar[str]

    def _learn_inputs(self, X: pd.DataFrame) -> None:
        super()._learn_inputs(self._blanked(X))

    def _examples(self, X: pd.DataFrame) -> FeatureBatches:
        return super()._examples(self._blanked(X))

    def _blanked(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.assign(**{self.hidden_column: "."})


class HeadlineOnly(OneText):
    hidden_column = "body"


class ArticleOnly(OneText):
    hidden_column = "headline"
