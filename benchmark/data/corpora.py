"""Corpora by name or path. A split's files are not touched until that split is asked for."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmark.data import published
from benchmark.data.labels import classes_of, in_task, refuse_slips, require_labels
from benchmark.data.names import BUILT_IN
from benchmark.data.pairs import read_labelled_pairs
from benchmark.data.splits import Split, story_folds
from benchmark.data.stories import in_canonical_order, number_stories
from benchmark.errors import InputError
from features.fingerprint import path_digest

COLUMNS = ["headline", "body", "body_id", "stance", "story"]
SAMPLE_FOLDER = Path(__file__).parent / "sample"
SAMPLE_NOTE = "The sample is invented, model-written and model-labelled: its scores mean nothing."
ARC_NOTE = "ARC's own split leaks: all of its test claims also occur in training."
SINGLE_FILE_FOLDS = 5


class Files(NamedTuple):
    pairs: str
    bodies: str | None = None


Layout = dict[str, Files]
FNC_LAYOUT = {
    "train": Files("train_stances.csv", "train_bodies.csv"),
    "test": Files("competition_test_stances.csv", "competition_test_bodies.csv"),
}
ARC_LAYOUT = {
    "train": Files("arc_stances_train.csv", "arc_bodies.csv"),
    "test": Files("arc_stances_test.csv", "arc_bodies.csv"),
}
PLAIN_LAYOUT = {"train": Files("train.csv"), "test": Files("test.csv")}
DEV_FILE = "dev.csv"


class Corpus:
    """Labelled pairs as frames of `headline, body, body_id, stance, story`."""

    def __init__(
        self,
        name: str,
        folder: Path,
        layout: Layout,
        notes: Collection[str] = (),
        publication: published.Publication | None = None,
    ) -> None:
        self.name = name
        self.folder = folder
        self._layout = layout
        self._notes = notes
        self._publication = publication
        self._loaded: dict[str, pd.DataFrame] = {}

    @property
    def notes(self) -> list[str]:
        """What a reader of this corpus's scores must know."""
        return list(self._notes)

    def train(self, task: str) -> pd.DataFrame:
        return self._rows("train", task)[COLUMNS]

    def test(self, task: str) -> pd.DataFrame:
        return self._rows("test", task)[COLUMNS]

    def dev(self, task: str) -> pd.DataFrame | None:
        if "dev" not in self._layout:
            return None
        self.require_known_classes(classes_of(self.train(task)), task, "dev")
        return self._rows("dev", task)[COLUMNS]

    def require_known_classes(
        self, classes: Collection[str], task: str, split: str = "test"
    ) -> None:
        """Refuse labels outside `classes`, which may be those of another corpus's training set."""
        rows = self._rows(split, task)
        cause = "this class is absent from training, which has"
        require_labels(rows["stance"], rows["place"], classes, cause)

    def checksums(self, split: str) -> dict[str, str]:
        """The SHA-256 of each file behind `train`, `dev` or `test`, for provenance."""
        self._rows(split, "full")
        return {name: path_digest(self.folder / name) for name in self._layout[split] if name}

    def _rows(self, split: str, task: str) -> pd.DataFrame:
        if split not in self._loaded:
            pairs = self._load(split)
            self._loaded[split] = pairs if split == "test" else in_canonical_order(pairs)
        pairs = self._loaded[split]
        rows = pairs[in_task(pairs, task)].reset_index(drop=True)
        if rows.empty:
            path = self.folder / self._layout[split].pairs
            raise InputError(f"{path}: every pair is unrelated, so task {task} has nothing to use")
        return rows

    def _load(self, split: str) -> pd.DataFrame:
        files = self._layout[split]
        if self._publication:
            for name in filter(None, files):
                self._publication.provide(self.folder / name)
        bodies = self.folder / files.bodies if files.bodies else None
        pairs = read_labelled_pairs(self.folder / files.pairs, bodies)
        if split == "train":
            refuse_slips(pairs["stance"].tolist(), pairs["place"].tolist())
        return pairs.assign(story=number_stories(pairs))


class SingleFileCorpus(Corpus):
    """One labelled CSV, of which a fifth of the stories is held out as the test set."""

    def __init__(self, name: str, path: Path) -> None:
        super().__init__(name, path.parent, dict.fromkeys(("train", "test"), Files(path.name)))
        self._path = path

    @property
    def notes(self) -> list[str]:
        notes = [self._split.note or "A fifth of the file is held out for testing, by story."]
        if dropped := len(self._whole) - len(self._split.train) - len(self._split.dev):
            notes.append(
                f"{dropped:,} unrelated pairs straddle the split and are left out, "
                "so the test set has a smaller share of unrelated pairs than the file."
            )
        return notes

    @cached_property
    def _whole(self) -> pd.DataFrame:
        return super()._load("train")

    @cached_property
    def _split(self) -> Split:
        whole = self._whole  # Outside the `try`: its errors already name the file.
        try:
            return story_folds(whole, SINGLE_FILE_FOLDS)[0]
        except InputError as error:
            raise InputError(f"{self._path}: {error}") from error

    def _load(self, split: str) -> pd.DataFrame:
        return self._split.train if split == "train" else self._split.dev


def open_corpus(name: str, data_dir: Path | None = None) -> Corpus:
    """Open `fnc1`, `arc`, `sample`, a folder or one labelled CSV, reading nothing yet."""
    match name:
        case "fnc1":
            return Corpus(name, published.FNC1.home(data_dir), FNC_LAYOUT, [], published.FNC1)
        case "arc":
            return Corpus(name, published.ARC.home(data_dir), ARC_LAYOUT, [ARC_NOTE], published.ARC)
        case "sample":
            return Corpus(name, SAMPLE_FOLDER, FNC_LAYOUT, [SAMPLE_NOTE])
    path = Path(name).expanduser()
    if path.is_dir():
        return Corpus(_own_name(path.resolve().name), path, _layout_of(path))
    if path.is_file():
        return SingleFileCorpus(_own_name(path.stem), path)
    raise InputError(f"dataset {name!r} is not {', '.join(BUILT_IN)}, a folder or a CSV file")


def _own_name(name: str) -> str:
    """A user's corpus must not pass for the published one, whose scores it may not share."""
    return f"{name}-copy" if name in BUILT_IN else name


def _layout_of(folder: Path) -> Layout:
    layouts = [
        layout
        for layout in (FNC_LAYOUT, ARC_LAYOUT, PLAIN_LAYOUT)
        if any((folder / files.pairs).exists() for files in layout.values())
    ]
    if not layouts:
        four = ", ".join(str(name) for files in FNC_LAYOUT.values() for name in files)
        raise InputError(f"{folder}: expected train.csv and test.csv, or {four}")
    if len(layouts) > 1:
        rivals = " and ".join(layout["train"].pairs for layout in layouts)
        raise InputError(f"{folder}: holds more than one corpus ({rivals}); give each a folder")
    return layouts[0] | ({"dev": Files(DEV_FILE)} if (folder / DEV_FILE).exists() else {})
