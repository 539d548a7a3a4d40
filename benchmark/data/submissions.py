"""Prediction files: the challenge's three columns, optionally followed by probabilities."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmark.data.columns import describe_columns, header_key, text_key
from benchmark.data.labels import UNRELATED, in_task, require_labels
from benchmark.data.pairs import derive_ids
from benchmark.data.tables import Table, read_table, write_exact
from benchmark.errors import InputError

PROBABILITY_PREFIX = "p_"
ROUNDING_SLACK = 1e-6
PAIRS_NAMED = 3

Pair = tuple[str, str]  # The headline's key and the article's ID.


def read_submission(
    path: Path, test_full: pd.DataFrame, task: str, classes: Collection[str]
) -> pd.DataFrame:
    """Read `stance` and any `p_<class>` columns, in the order of the test rows the task scores."""
    table = read_table(path, ["headline", "stance"])
    scored = in_task(test_full, task)
    labels = {*classes, UNRELATED} if task == "stance" else set(classes)
    stances = table.column("stance")
    require_labels(stances, table.places, labels, "expected one of")
    answers = pd.DataFrame({"stance": stances}, dtype=object)

    given_ids, test_ids = _article_ids(table, test_full)
    given = _pairs(table.column("headline"), given_ids)
    whole = _pairs(test_full["headline"].tolist(), test_ids)
    related = [pair for pair, is_scored in zip(whole, scored, strict=True) if is_scored]
    if len(given) != len(whole) and set(given).isdisjoint(set(whole) - set(related)):
        rows = _match(table, given, related)
    else:
        rows = _match(table, given, whole)[scored]
    return answers.assign(**_probabilities(table, labels)).iloc[rows].reset_index(drop=True)


def write_submission(
    path: Path, test: pd.DataFrame, stances: Iterable[str], probabilities: pd.DataFrame | None
) -> None:
    """Write the official format, then the columns of `probabilities` as `p_<class>`."""
    columns = {
        "Headline": test["headline"].to_numpy(),
        "Body ID": test["body_id"].to_numpy(),
        "Stance": list(stances),
    }
    if probabilities is not None:
        for name, values in probabilities.items():
            label = str(name).removeprefix(PROBABILITY_PREFIX)
            columns[PROBABILITY_PREFIX + label] = values.to_numpy()
    write_exact(path, pd.DataFrame(columns))


def _article_ids(table: Table, test: pd.DataFrame) -> tuple[list[str], list[str]]:
    if table.has("body_id"):
        return table.column("body_id"), test["body_id"].tolist()
    if table.has("body"):  # All that a system can write for a corpus without IDs.
        return derive_ids(table.column("body")), derive_ids(test["body"].tolist())
    raise InputError(f"{table.path}: no header row names {describe_columns(['body_id'])}")


def _pairs(headlines: Sequence[str], ids: Sequence[str]) -> list[Pair]:
    keys = {headline: text_key(headline) for headline in set(headlines)}
    return [(keys[headline], body_id) for headline, body_id in zip(headlines, ids, strict=True)]


def _match(table: Table, given: list[Pair], wanted: list[Pair]) -> np.ndarray:
    """For each wanted pair, the row that answers it; repeats match in order of occurrence."""
    unused: dict[Pair, deque[int]] = defaultdict(deque)
    for row, pair in enumerate(given):
        unused[pair].append(row)
    rows = [unused[pair].popleft() if unused[pair] else -1 for pair in wanted]
    if foreign := sorted(row for left in unused.values() for row in left):
        known = set(wanted)
        causes = [
            f"{table.places[row]}: {_named(given[row])} is "
            + ("repeated more often than" if given[row] in known else "not")
            + " in the test set"
            for row in foreign[:PAIRS_NAMED]
        ]
        raise InputError(_first_of(causes, len(foreign)))
    if missing := [pair for pair, row in zip(wanted, rows, strict=True) if row < 0]:
        causes = [f"{table.path}: {_named(pair)} is missing" for pair in missing[:PAIRS_NAMED]]
        raise InputError(_first_of(causes, len(missing)))
    return np.array(rows)


def _named(pair: Pair) -> str:
    return f"the pair of {pair[0][:200]!r} and article {pair[1]}"


def _first_of(causes: list[str], total: int) -> str:
    rest = [f"and {total - len(causes):,} more"] if total > len(causes) else []
    return "\n".join(causes + rest)


def _probabilities(table: Table, labels: Collection[str]) -> dict[str, np.ndarray]:
    header = [header_key(name) for name in table.header]
    names = [PROBABILITY_PREFIX + label for label in sorted(labels)]
    return {
        name: _probability(table, header.index(header_key(name)))
        for name in names
        if header_key(name) in header
    }


def _probability(table: Table, position: int) -> np.ndarray:
    values = np.array([_number(row[position]) for row in table.rows])
    valid = (values >= 0) & (values <= 1 + ROUNDING_SLACK)
    if not valid.all():
        row = valid.argmin()
        raise InputError(
            f"{table.places[row]}: {table.header[position].strip()} is "
            f"{table.rows[row][position][:80]!r}, not a probability from 0 to 1"
        )
    return values


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))  # Below 1, a comma can only be a decimal mark.
    except ValueError:
        return np.nan
