"""Carries a run through: plans it, hands out its jobs, and keeps each result as it arrives."""

from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmark.console import messages, say
from benchmark.data.submissions import read_submission
from benchmark.errors import InputError
from benchmark.jobs.fitting import likeliest
from benchmark.jobs.source import ModelSource
from benchmark.ownership import exclusively
from benchmark.runs.evaluation import Evaluation
from benchmark.runs.folder import Record, RunFolder
from benchmark.runs.options import Options
from benchmark.runs.plan import Plan, Step
from benchmark.runs.progress import Progress
from benchmark.runs.variants import Request, resolve
from benchmark.runs.workers import Failure, Workers, default_jobs, open_workers
from features.fingerprint import path_digest
from features.storage import write_bytes
from reports.results import OUT_OF_DATE, RunResult


class Runner:
    def __init__(
        self,
        requests: Sequence[Request],
        options: Options,
        submissions: Sequence[Path] = (),
        label: str | None = None,
    ) -> None:
        """Check all input; write nothing."""
        self.options = options
        self.evaluation = Evaluation(options)
        self.variants = resolve(requests, options)
        self.submissions = {path: self._read_submission(path) for path in submissions}
        self.data = self.evaluation.describe(any(v.needs_development for v in self.variants))
        self.folder = RunFolder(Path(options.out or self._default_folder(label)))
        self.folder.require_compatible(self.data)
        self.plan = Plan(self.evaluation, self.folder, options)
        self.records: dict[str, Record] = {}
        self.failed: list[str] = []
        if options.device == "cuda" and not options.scheduler:
            _require_cuda()

    def pending(self) -> list[Step]:
        earlier = self.folder.records()
        return [
            step
            for variant in self.variants
            for step in self.plan.steps(
                variant, self.plan.record(variant, earlier.get(variant.name))
            )
        ]

    def jobs(self, steps: int) -> int:
        return max(1, min(self.options.jobs or default_jobs(self.options.threads), steps))

    def run(self, command: str) -> RunResult:
        with exclusively(self.folder.path):
            self.records = self.folder.records()
            self._require_distinct_names()
            self.folder.begin(self.data, self.evaluation.table, command)
            self._mark_changed_code()
            steps = self._adopt_variants()
            self._join_submissions()
            result = self._report()
            if not steps:
                return result
            jobs = self.jobs(len(steps))
            with open_workers(jobs, self.options.threads, self.options.scheduler) as workers:
                self._work_through(steps, workers)
            return self.folder.result(self.records, self.evaluation.table)

    def _adopt_variants(self) -> list[Step]:
        steps = []
        for variant in self.variants:
            earlier = self.records.get(variant.name)
            record = self.records[variant.name] = self.plan.record(variant, earlier)
            (self.folder.save if record is earlier else self.folder.replace)(record)
            steps += self.plan.steps(variant, record)
        return steps

    def _mark_changed_code(self) -> None:
        """Models that this command leaves alone keep their scores, marked if no longer current."""
        for record in self.records.values():
            with suppress(InputError):  # its file may be gone
                if record.target and ModelSource(record.target).code != record.code:
                    record.problem = f"{OUT_OF_DATE}: its code changed after it ran"
                    self.folder.save(record)

    def _work_through(self, steps: list[Step], workers: Workers) -> None:
        progress = Progress({step.label: step.seconds for step in steps}, workers.capacity)
        say(progress.outlook(self.folder.path))
        running: dict[Future[Any], Step] = {}
        with messages.status(progress):
            while steps or running:
                ready = [step for step in steps if step.is_ready]
                for step in ready[: max(0, workers.capacity - len(running))]:
                    steps.remove(step)
                    progress.start(step.label)
                    running[workers.submit(self.plan.job(step))] = step
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    step, outcome = running.pop(future), _outcome(future)
                    if isinstance(outcome, Failure):
                        for other in [s for s in steps if s.variant is step.variant]:
                            steps.remove(other)
                            progress.skip(other.label)
                        progress.finish(step.label, "failed")
                        self._keep_failure(step, outcome)
                    else:
                        self._keep(step, outcome)
                        progress.finish(step.label, "done")
                    self._report()

    def _keep(self, step: Step, folds: list[dict[str, Any]]) -> None:
        if step.seed is None:
            step.record.searches = folds
            self.folder.save(step.record)
            return
        classes = self.evaluation.classes
        probabilities = np.concatenate([fold.pop("probabilities") for fold in folds])
        answers = pd.DataFrame(probabilities.round(6), columns=[f"p_{c}" for c in classes])
        answers["stance"] = likeliest(probabilities, classes)
        times = {key: sum(f[key] for f in folds) for key in ("fit_seconds", "predict_seconds")}
        step.record.provenance |= folds[0].pop("checkpoints") | {
            "device": folds[0].pop("device"),
            "threads": str(self.options.threads),
            "final fit": "stopped early" if step.variant.stop_early else "all training stories",
        }
        self.folder.add_seed(
            step.record, step.seed, self.evaluation.table, answers, folds[0] | times
        )
        self.folder.clear_work(step.work_name)

    def _keep_failure(self, step: Step, failure: Failure) -> None:
        log = self.folder.path / "logs" / f"{step.variant.name}.log"
        say(f"{failure.message} (details in {log})")
        self.failed.append(step.variant.name)
        step.record.problem = failure.message
        self.folder.save(step.record)
        write_bytes(log, failure.details.encode())

    def _report(self) -> RunResult:
        result = self.folder.result(self.records, self.evaluation.table)
        self.folder.write_report(result)
        return result

    def _read_submission(self, path: Path) -> pd.DataFrame:
        evaluation = self.evaluation
        if evaluation.split != "test":
            raise InputError(f"{path} answers the test set, which this run does not score")
        test = evaluation.test_corpus.test("full")
        return read_submission(path, test, evaluation.task, evaluation.classes)

    def _require_distinct_names(self) -> None:
        files = [path.stem.casefold() for path in self.submissions]
        trained = [variant.name for variant in self.variants]
        trained += [name for name, record in self.records.items() if record.target]
        for path in self.submissions:
            name = path.stem.casefold()
            if files.count(name) > 1 or name in map(str.casefold, trained):
                raise InputError(f"{path}: another row is called {path.stem}; rename the file")
        for variant in self.variants:
            if variant.name in self.records and not self.records[variant.name].target:
                raise InputError(f"{self.folder.path} has a submission called {variant.name}")

    def _join_submissions(self) -> None:
        for path, answers in self.submissions.items():
            record = Record(path.stem, path_digest(path), self.evaluation.inputs_digest)
            self.records[record.name] = record
            self.folder.add_seed(record, 0, self.evaluation.table, answers, {})

    def _default_folder(self, label: str | None) -> Path:
        data = self.data
        other = f"on-{data['test_dataset']}" if data["test_dataset"] != data["dataset"] else None
        split = data["split"].replace(":", "") if data["split"] != "test" else None
        parts = [label, data["dataset"], other, data["task"], self.options.profile, split]
        return Path("runs", "-".join(filter(None, parts)))


def _outcome(future: Future[Any]) -> Any:
    """Jobs return their own failures, so an exception here means that the worker died."""
    if future.cancelled():
        return Failure("the scheduler cancelled its job, or went away", "")
    if error := future.exception():
        return Failure("its worker process died, perhaps for lack of memory", repr(error))
    return future.result()


def _require_cuda() -> None:
    import torch

    if not torch.cuda.is_available():
        raise InputError("--device cuda: torch finds no CUDA device")
