"""A model folder: everything needed to predict, and nothing that loading would execute."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmark.data.columns import flaw
from benchmark.errors import InputError
from benchmark.jobs.explain import sentence_effects
from benchmark.jobs.fitting import TEXT, likeliest, probabilities_of
from benchmark.jobs.source import ModelSource
from benchmark.ownership import read_manifest, require_ours
from benchmark.runs.variants import find_model
from features.cache import uncached
from features.fingerprint import path_digest
from features.storage import DamagedFileError, replacing, restore, store, write_bytes, write_json
from features.text import SentenceSplitter

KIND, FORMAT = "stancebench model", 2
MANIFEST, ARRAYS, USERS_STATE, CARD = "model.json", "model.safetensors", "model.skops", "README.md"
PREDICTED, EVIDENCE = "predicted", "evidence"


@dataclass
class Model:
    """A trained model, as `train` returns it and `load` reads it."""

    estimator: Any
    classes: list[str]
    splitter: SentenceSplitter

    def predict(self, pairs: pd.DataFrame, *, explain: bool = False) -> pd.DataFrame:
        """`predicted` and `p_<class>` for each `headline` and `body`; `explain` adds `evidence`."""
        for column in TEXT:
            if column not in pairs:
                raise InputError(f"the pairs have no column {column!r}")
            for row, text in pairs[column].items():
                if cause := flaw(column, text):
                    raise InputError(f"row {row}: {cause}")
        probabilities = self._probabilities(pairs)
        answers = pd.DataFrame(probabilities, pairs.index, [f"p_{c}" for c in self.classes])
        answers.insert(0, PREDICTED, likeliest(probabilities, self.classes))
        if explain:
            found = sentence_effects(self._probabilities, self.splitter, pairs, probabilities)
            answers[EVIDENCE] = [max(effects, key=lambda effect: effect[1])[0] for effects in found]
        return answers

    def _probabilities(self, pairs: pd.DataFrame) -> np.ndarray:
        if pairs.empty:
            return np.zeros((0, len(self.classes)))
        with uncached():
            return probabilities_of(self.estimator, pairs, self.classes)


def require_free(folder: Path) -> None:
    require_ours(folder / MANIFEST, KIND, FORMAT)


def save(model: Model, source: ModelSource, folder: Path, facts: dict[str, Any], card: str) -> None:
    from benchmark.jobs.tracked import Tracked

    own_class = None if source.is_built_in else source.class_name
    manifest = {"kind": KIND, "format": FORMAT, "classes": model.classes, "class": own_class}
    if not (folder / MANIFEST).exists():  # so that an interrupted save leaves a folder of ours
        write_json(folder / MANIFEST, manifest)
    files, estimator, tracked = [ARRAYS], model.estimator, None
    if isinstance(estimator, Tracked):
        estimator, tracked = estimator.stance, copy(estimator)
        tracked.stance = None  # it is stored as if it stood alone
    if own_class:
        _save_users_state(estimator, folder / USERS_STATE)
        files.append(USERS_STATE)
    elif hasattr(estimator, "device"):
        estimator.device = "auto"  # the machine that loads it may have another
    parts = {"estimator": None if own_class else estimator, "splitter": model.splitter}
    store(parts | {"tracked": tracked}, folder / ARRAYS)
    write_bytes(folder / CARD, card.encode())
    checksums = {name: path_digest(folder / name) for name in files}
    write_json(folder / MANIFEST, manifest | facts | {"checksums": checksums})


def load(folder: str | Path, model: str | None = None, trust: Sequence[str] = ()) -> Model:
    """Read a model folder. A user's own class must be named again as `model`."""
    folder = Path(folder)
    manifest = read_manifest(folder / MANIFEST, KIND, FORMAT)
    for name in [ARRAYS, *([USERS_STATE] if manifest["class"] else [])]:
        path = folder / name
        if not path.is_file() or path_digest(path) != manifest.get("checksums", {}).get(name):
            raise InputError(f"{path} is missing, damaged or half saved: train the model again")
    try:
        stored = restore(folder / ARRAYS)
    except DamagedFileError as error:
        raise InputError(str(error)) from error
    estimator = stored["estimator"]
    if manifest["class"]:
        source = ModelSource(find_model(model)[1].target) if model else None
        if source is None or source.class_name != manifest["class"]:
            raise InputError(
                f"{folder} holds no code: name its class with --model FILE.py:{manifest['class']}"
            )
        estimator = _load_users_state(source.load(), folder / USERS_STATE, trust)
    if tracked := stored.get("tracked"):
        tracked.stance, estimator = estimator, tracked
    return Model(estimator, manifest["classes"], stored["splitter"])


def _save_users_state(estimator: Any, path: Path) -> None:
    import skops.io

    try:
        with replacing(path) as scratch:
            skops.io.dump(vars(estimator), scratch)
    except TypeError as error:
        raise InputError(f"{type(estimator).__name__} cannot be saved: {error}") from error


def _load_users_state(kind: type[Any], path: Path, trust: Sequence[str]) -> Any:
    import skops.io

    # Naming the class trusts the file that it is in, and no other.
    foreign = skops.io.get_untrusted_types(file=path)
    own = [name for name in foreign if name.rpartition(".")[0] == kind.__module__]
    if unknown := sorted(set(foreign) - {*own, *trust}):
        allowing = " ".join(f"--trust {name}" for name in unknown)
        raise InputError(f"{path} uses types that skops does not know as safe; allow: {allowing}")
    estimator = object.__new__(kind)
    vars(estimator).update(skops.io.load(path, trusted=foreign))
    return estimator
