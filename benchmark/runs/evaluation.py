"""The pairs that a run trains on and those that it scores, with the labels kept apart."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from benchmark.data.corpora import open_corpus
from benchmark.data.labels import classes_of
from benchmark.data.splits import Split, story_folds
from benchmark.errors import InputError
from benchmark.jobs.fitting import TEXT, Development
from benchmark.jobs.work import Fold
from benchmark.runs.options import Options
from features.fingerprint import digest

DEVELOPMENT_FOLDS = 5  # the first is held out for a model's choices


class Evaluation:
    def __init__(self, options: Options) -> None:
        self.task = options.task
        self.corpus = open_corpus(options.dataset, options.data_dir)
        self.test_corpus = self.corpus
        if options.test_on and options.test_on != options.dataset:
            self.test_corpus = open_corpus(options.test_on, options.data_dir)
        train = self.corpus.train(self.task)
        self.classes = classes_of(train)
        if len(self.classes) < 2:
            raise InputError(f"{options.dataset}: every training pair is {self.classes[0]}")
        self.given_dev = self.corpus.dev(self.task)
        if options.folds:
            self.split, self.scored = f"dev:{options.folds}", story_folds(train, options.folds)
        elif options.dev_only:
            self.split, self.scored = "dev:1", [_development(train, self.given_dev)]
        else:
            self.test_corpus.require_known_classes(self.classes, self.task)
            self.split, self.scored = "test", [_whole(train, self.test_corpus.test(self.task))]
        self.table = pd.concat(
            [split.dev.assign(weight=split.weights) for split in self.scored], ignore_index=True
        )

    def folds(self, with_development: bool) -> list[Fold]:
        """What jobs get: never the scored pairs' labels."""
        inner = self._inner if with_development else [None] * len(self.scored)
        return [
            Fold(outer.train, Development(*split[:3]) if split else None, outer.dev[TEXT])
            for outer, split in zip(self.scored, inner, strict=True)
        ]

    @cached_property
    def training_digest(self) -> str:
        frames = [split.train for split in self.scored]
        if self.split == "test" and self.given_dev is not None:
            frames.append(self.given_dev)
        return digest([_digest(frame, [*TEXT, "stance"]) for frame in frames])

    @cached_property
    def inputs_digest(self) -> str:
        """All that predictions depend on; a corrected test label needs only scoring again."""
        return digest(self.training_digest, _digest(self.table, [*TEXT, "body_id"]))

    def describe(self, with_development: bool) -> dict[str, Any]:
        """What a run folder records of its data."""
        splits = self.scored + (self._inner if with_development else [])
        notes = [*self.corpus.notes, *self.test_corpus.notes, *(split.note for split in splits)]
        checksums = self.corpus.checksums("train")
        if self.split == "test":
            checksums |= self.test_corpus.checksums("test")
        return {
            "dataset": self.corpus.name,
            "test_dataset": self.test_corpus.name,
            "task": self.task,
            "split": self.split,
            "classes": self.classes,
            "inputs_digest": self.inputs_digest,
            "data_digest": digest(self.inputs_digest, self.table["stance"]),
            "checksums": checksums,
            "notes": list(dict.fromkeys(filter(None, notes))),
        }

    @cached_property
    def _inner(self) -> list[Split]:
        # Whatever is scored makes no choice, so development folds are split once more.
        given = self.given_dev if self.split == "test" else None
        return [_development(split.train, given) for split in self.scored]


def _development(train: pd.DataFrame, given: pd.DataFrame | None) -> Split:
    return story_folds(train, DEVELOPMENT_FOLDS)[0] if given is None else _whole(train, given)


def _whole(train: pd.DataFrame, held_out: pd.DataFrame) -> Split:
    return Split(train, held_out, np.ones(len(held_out)), None)


def _digest(frame: pd.DataFrame, columns: list[str]) -> str:
    return digest([pd.factorize(frame[column]) for column in columns])
