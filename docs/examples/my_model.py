"""Logistic regression on the words of the headline and of the article."""

from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline


class MyModel:
    def __init__(self, strength=1.0):
        self.strength = strength

    @staticmethod
    def search_space(trial):
        return {"strength": trial.suggest_float("strength", 0.01, 100, log=True)}

    def fit(self, X, y):
        words = make_column_transformer(
            (TfidfVectorizer(), "headline"), (TfidfVectorizer(), "body")
        )
        classifier = LogisticRegression(C=self.strength, class_weight="balanced", max_iter=1000)
        self.pipeline_ = make_pipeline(words, classifier).fit(X, y)
        self.classes_ = self.pipeline_.classes_
        return self

    def predict_proba(self, X):
        return self.pipeline_.predict_proba(X)
