"""Labelling a CSV of pairs of any length, a chunk at a time."""

import csv
import sys
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmark.data.pairs import stream_pairs
from benchmark.data.tables import write_for_spreadsheets
from benchmark.errors import InputError
from benchmark.serving.coverage import COVERAGE, coverage_by_claim
from benchmark.serving.saved import PREDICTED, Model

ROWS_PER_CHUNK = 5000


def label_file(
    model: Model, pairs: Path, bodies: Path | None, out: Path | None, explain: bool, by_claim: bool
) -> None:
    if out and out.exists() and not _is_ours(out):
        raise InputError(f"{out} exists and holds no predictions of ours: choose another --out")
    chunks = stream_pairs(pairs, bodies, ROWS_PER_CHUNK)
    if by_claim:
        summary = coverage_by_claim(model, (texts for _, texts in chunks))
        write_for_spreadsheets(out or sys.stdout, [summary.round(6)])
    else:
        write_for_spreadsheets(out or sys.stdout, _labelled(model, chunks, explain, pairs))


def _labelled(
    model: Model, chunks: Iterator[tuple[pd.DataFrame, pd.DataFrame]], explain: bool, path: Path
) -> Iterator[pd.DataFrame]:
    for own, texts in chunks:
        answers = model.predict(texts, explain=explain).round(6)
        if taken := sorted(set(own) & set(answers)):
            raise InputError(f"{path} already has a column {taken[0]!r}: rename it")
        yield pd.concat([own, answers], axis=1)


def _is_ours(path: Path) -> bool:
    with path.open(encoding="utf-8", errors="replace", newline="") as file:
        header = next(csv.reader([file.readline(2**16)]), [])
    labelled = PREDICTED in header and any(column.startswith("p_") for column in header)
    return labelled or COVERAGE in header
