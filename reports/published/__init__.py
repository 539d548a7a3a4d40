"""Published figures on FNC-1, and when they may stand beside a run's."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from reports.results import RunResult


def paper() -> dict[str, Any]:
    return _read("paper.toml")


def table4() -> dict[str, dict[str, float]]:
    """The paper's scores by variant, in the printed order."""
    table = paper()["table4"]
    return {
        name: dict(zip(table["columns"], row, strict=True)) for name, row in table["rows"].items()
    }


def paper_scores(run: RunResult) -> dict[str, dict[str, float]]:
    """Table 4, if the run is the paper's experiment; otherwise nothing."""
    return table4() if run.is_fnc1_test and run.task == "stance" else {}


def systems(run: RunResult) -> list[dict[str, Any]]:
    """Published results on the run's test set and task, with the paper's for the run's models."""
    if not run.is_fnc1_test:
        return []
    shown = {"athena", "double-conditional", "comatching", *(model.name for model in run.models)}
    printed = [
        {"system": name, "source": f"the paper, Table 4 row {row}", **scores}
        for row, (name, scores) in enumerate(paper_scores(run).items(), start=1)
        if name in shown
    ]
    return printed + _read("systems.toml").get(run.task, [])


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))
