"""Invented runs: a table of pairs, and models that are right with a chosen probability."""

import zlib

import numpy as np
import pandas as pd
import pytest

from reports.results import ModelResult, RunResult, SeedResult, Trial


@pytest.fixture
def make_run():
    def make(pairs=1200, stories=40, classes=("agree", "disagree", "discuss"), **fields):
        rng = np.random.default_rng(0)
        table = pd.DataFrame(
            {
                "headline": [f"Headline {row}" for row in range(pairs)],
                "body": [f"Article {row // 4} opens. It ends." for row in range(pairs)],
                "body_id": np.arange(pairs) // 4,
                "stance": rng.choice(classes, pairs),
                "story": np.arange(pairs) % stories,
                "weight": 1.0,
            }
        )
        setting = {"dataset": "fnc1", "test_dataset": "fnc1", "task": "stance", "split": "test"}
        fields = setting | {"data_digest": "d1"} | fields
        return RunResult(classes=list(classes), table=table, **fields)

    return make


@pytest.fixture
def add_model():
    def add(run, name, skill, seeds=3, first_seed=0, **fields):
        """`skill` is the share of pairs answered from the true label; the rest are guesses."""
        gold, results = run.table["stance"].to_numpy(dtype=str), []
        for seed in range(first_seed, first_seed + seeds):
            rng = np.random.default_rng([zlib.crc32(name.encode()), seed])
            guesses = rng.choice(run.classes, len(gold))
            predicted = np.where(rng.random(len(gold)) < skill, gold, guesses)
            results.append(SeedResult(seed, predicted, None, 10.0 + seed, 0.5, 4))
        fields = {"planned_seeds": seeds, "profile": "quick"} | fields
        run.models.append(ModelResult(name, results, **fields))
        return run.models[-1]

    return add


@pytest.fixture
def run(make_run, add_model):
    """A searched model, a weak one, an incomplete one and a failed one."""
    run = make_run(notes=["These stories are invented."], commands=["stancebench run --all"])
    add_model(run, "athena", 0.2, parameter_count=7_150_000)
    best = add_model(run, "comatching", 0.7, search_seconds=120.0, provenance={"cpu": "abacus"})
    best.trials = [
        Trial(0, 50.0, "complete", {"rate": 0.01}, [40.0, 50.0]),
        Trial(1, 41.0, "pruned", {"rate": 0.1}, [41.0, float("nan")]),
        Trial(2, None, "failed", {"rate": 1.0}),
    ]
    best.importance = {"rate": 1.0}
    best.seeds[0].probabilities = 0.1 + 0.7 * (best.seeds[0].predicted[:, None] == run.classes)
    best.sentence_effects = {5: [("Article 1 opens.", 0.4), ("It ends.", -0.1)]}
    add_model(run, "xgboost", 0.21, seeds=2, planned_seeds=3)
    add_model(run, "ucl-mlp", 0, seeds=0, planned_seeds=3, problem="ran out of memory")
    return run


@pytest.fixture
def hostile_text():
    return "=SUM(A1) </script><script>top.hacked=1</script><examples/> a|b \\input{x} [bold] *_$%&#"


@pytest.fixture
def hostile_run(make_run, add_model, hostile_text):
    """Every place that holds a user's text holds some that each format would obey."""
    text = hostile_text
    run = make_run(40, 8, classes=(text, "né 否"), dataset=text, notes=[text], commands=[text])
    run.table[["headline", "body"]] = text
    model = add_model(run, text, 0.3, parameters={text: text}, provenance={text: text})
    model.trials, model.importance = [Trial(0, 1.0, parameters={text: text})], {text: 1.0}
    model.sentence_effects = {row: [(text, 0.2)] for row in range(40)}
    add_model(run, "[bold]\x1b[31m\nsecond", 0.3)
    add_model(run, "third", 0, seeds=0, problem=text)
    return run
