"""The jobs that a run still needs."""

from dataclasses import dataclass

from benchmark.data.labels import in_task
from benchmark.jobs.fitting import Learner
from benchmark.jobs.work import FitJob, SearchJob
from benchmark.runs.evaluation import Evaluation
from benchmark.runs.folder import Record, RunFolder
from benchmark.runs.options import Options
from benchmark.runs.provenance import provenance
from benchmark.runs.variants import Variant
from features.fingerprint import digest, module_digest

PAIRS_OF_THE_ESTIMATES = 13_427
SECONDS_TO_START = 1.0
COST_OF_A_TRIAL = 0.8  # of a fit: less data, and pruning


@dataclass(frozen=True, eq=False)
class Step:
    variant: Variant
    record: Record
    seed: int | None  # None for the search
    seconds: float

    @property
    def label(self) -> str:
        what = (
            f"search ({self.variant.trials} trials)" if self.seed is None else f"seed {self.seed}"
        )
        return f"{self.variant.name} {what}"

    @property
    def is_ready(self) -> bool:
        return self.seed is None or not self.variant.trials or bool(self.record.searches)

    @property
    def work_name(self) -> str:
        return f"{self.variant.name}/{self.record.recipe}-{self.seed}"


class Plan:
    def __init__(self, evaluation: Evaluation, folder: RunFolder, options: Options) -> None:
        self.evaluation, self.folder, self.options = evaluation, folder, options

    def record(self, variant: Variant, earlier: Record | None) -> Record:
        """The earlier record if its results still hold, else an empty one."""
        inputs = self.evaluation.inputs_digest
        recipe = digest(self._study(variant), inputs, variant.trials, variant.stop_early)
        record = earlier
        if record is None or record.recipe != recipe:
            record = Record(variant.name, recipe, inputs, 0, provenance=dict(provenance()))
        record.target, record.code = variant.source.target, variant.source.code
        record.profile, record.overrides = self.options.profile, variant.overrides
        # Asking for fewer seeds drops none that are finished.
        record.planned_seeds = len({*map(int, record.seeds), *range(variant.seeds)})
        record.problem = None
        return record

    def steps(self, variant: Variant, record: Record) -> list[Step]:
        task = "stance" if variant.settings.get("tracker") is True else "full"
        pairs = sum(in_task(split.train, task).sum() for split in self.evaluation.scored)
        fit = SECONDS_TO_START + variant.seconds * pairs / PAIRS_OF_THE_ESTIMATES
        needed = "perturbed" if self.options.robustness else "checksum"
        seeds = [n for n in range(variant.seeds) if needed not in record.seeds.get(str(n), {})]
        steps = [Step(variant, record, seed, fit) for seed in seeds]
        if steps and not steps[0].is_ready:
            steps.insert(0, Step(variant, record, None, fit * variant.trials * COST_OF_A_TRIAL))
        return steps

    def job(self, step: Step) -> SearchJob | FitJob:
        return self.search_job(step.variant) if step.seed is None else self.fit_job(step, step.seed)

    def search_job(self, variant: Variant) -> SearchJob:
        folder = self.folder.path.resolve() / "studies" / f"{variant.name}-{self._study(variant)}"
        folds = self.evaluation.folds(with_development=True)
        return SearchJob(
            self._learner(variant), folds, self.options.threads, folder, variant.trials
        )

    def fit_job(self, step: Step, seed: int) -> FitJob:
        variant = step.variant
        return FitJob(
            self._learner(variant),
            self.evaluation.folds(with_development=variant.stop_early),
            self.options.threads,
            self.folder.work_folder(step.work_name),
            seed,
            step.record.searches,
            variant.stop_early,
            variant.explained if seed == 0 else 0,
            self.options.robustness,
        )

    def _learner(self, variant: Variant) -> Learner:
        return Learner(
            variant.source, variant.settings, self.evaluation.classes, self.options.device
        )

    def _study(self, variant: Variant) -> str:
        """It leaves out the number of trials and the test set, so a search outlasts both."""
        splitting = module_digest("benchmark.data.splits") if variant.needs_development else None
        return digest(variant.identity, self.evaluation.training_digest, splitting)
