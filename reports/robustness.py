"""How much each model's macro-F1 moves when the scored pairs are perturbed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reports import metrics
from reports.layout import TextTable, number, span
from reports.results import ModelResult
from reports.scoring import ScoredModel, ScoredRun
from reports.statistics import Estimate, Resampled, estimate, resample

CAPTION = (
    "The change in macro-F1 on a fixed sample of articles, paired on stories and seeds. "
    "Flipped is the percentage of answers that changed."
)


@dataclass
class Effect:
    model: ModelResult
    perturbation: str
    change: Estimate
    flipped: float


def effects(scored: ScoredRun) -> list[Effect]:
    return [effect for entry in scored.ranked for effect in _effects_on(entry, scored)]


def robustness_table(scored: ScoredRun) -> TextTable:
    rows = [
        [
            effect.model.marked_name,
            effect.perturbation,
            number(effect.change.value, "+z.1f"),
            span(effect.change.low, effect.change.high, "+z.1f"),
            number(effect.flipped, ".1f"),
        ]
        for effect in effects(scored)
    ]
    header = ["Model", "Perturbation", "Change", "95% interval", "Flipped"]
    return TextTable("Robustness", header, rows, CAPTION, text_columns=2)


def _effects_on(entry: ScoredModel, scored: ScoredRun) -> list[Effect]:
    probed = {n: seed.perturbed for n, seed in enumerate(entry.model.seeds) if seed.perturbed}
    if not probed:
        return []
    first, classes = next(iter(probed.values())), scored.run.classes
    rows = first["rows"]
    stories = pd.factorize(scored.stories[rows])[0]

    def resampled(answers: np.ndarray) -> Resampled:
        return resample(scored.gold[rows], answers, stories, scored.weights[rows], len(classes))

    before = entry.answers[list(probed)][:, rows]
    clean, found = resampled(before), []
    for name in first["answers"]:
        after = np.array([metrics.encode(own["answers"][name], classes) for own in probed.values()])
        moved = resampled(after)
        change = Resampled(moved.by_seed - clean.by_seed, moved.without_story - clean.without_story)
        found.append(Effect(entry.model, name, estimate([change]), 100 * (after != before).mean()))
    return found
