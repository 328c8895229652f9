"""The Cubist paper's comparison: six learners, and then the finalists under every preprocessor and resampler."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from interturn.comparisons.checkpoint import Checkpoint, fingerprint
from interturn.comparisons.park.regressors import PAPER_GRIDS, Data, Grid, Settings, instances, predict_grid
from interturn.comparisons.park.resampling import Resampler, three_way
from interturn.core.data.dataset import Dataset
from interturn.core.errors import InputError
from interturn.core.types import FloatArray, IntArray
from interturn.parallel import Runner
from interturn.training.data.splits import Split
from interturn.training.data.table import IN_PROCESS, Progress, no_progress
from interturn.training.evaluation import Plan, prepare
from interturn.training.preprocessors import PREPROCESSORS, Preprocessing, fit_transform
from interturn.training.recipes.columns import informative_columns
from interturn.training.recipes.park_cubist import ParkCubist
from interturn.training.scoring.metrics import mae, regression_metrics, rmsle
from interturn.training.scoring.validation import Fold, Study

METRICS = {"mae": mae, "rmsle": rmsle}
PAPER_FINALISTS = ("cubist", "knn")
CONSTANT = "constant guess"


@dataclass(frozen=True)
class Preset:
    grids: Mapping[str, Grid]
    screening: Resampler
    resamplers: tuple[Resampler, ...]
    preprocessors: tuple[Preprocessing, ...] = PREPROCESSORS


PRESETS = {
    "full": Preset(
        PAPER_GRIDS,
        Resampler("bootstrap", 10),
        (
            *(Resampler("bootstrap", repeats) for repeats in (50, 25)),
            *(Resampler("bootstrap-632", repeats) for repeats in (50, 25)),
            *(Resampler("cv", repeats, folds) for repeats in (10, 1) for folds in (6, 3)),
        ),
    ),
    "quick": Preset(
        {
            "cubist": {"committees": (1, 20), "neighbours": (1, 3, 6, 9)},
            "knn": PAPER_GRIDS["knn"],
            "boosting": {"trees": (100, 150), "splits": (3, 10), "step": (0.1,), "leaf_rows": (10,)},
            "forest": {"trees": (100,), "features": (3, 10)},
            "svm": {"cost": (1, 8, 128), "sigma": (0.01, 0.06)},
            "network": {"hidden": (2, 10), "decay": (0.001, 0.01)},
        },
        Resampler("bootstrap", 3),
        (Resampler("bootstrap", 3), Resampler("bootstrap-632", 3), Resampler("cv", 2, 3), Resampler("cv", 1, 3)),
    ),
}


@dataclass(frozen=True, eq=False)
class Comparison:
    target: str
    scores: pl.DataFrame
    """A row for each split, stage, learner, preprocessor, resampler and tuning metric."""
    predictions: pl.DataFrame
    """The second stage's test predictions, from each learner's best row on the validation set."""
    notes: list[str]


class Job(NamedTuple):
    """Fit a grid on one side of a split and predict the other."""

    learner: str
    preprocessor: Preprocessing
    settings: Sequence[Settings]
    fold: Fold
    truth: FloatArray


class Tuned(NamedTuple):
    """The settings that one way of tuning chose."""

    learner: str
    preprocessor: Preprocessing
    resampler: str
    tuned_on: str
    settings: Settings
    resampled_error: float
    median_resampled_error: float
    """Over the learner's whole grid."""


def _predictions(job: Job) -> list[list[float]]:
    problem, fold = job.fold.problem, job.fold
    if not fold.owners.size:
        return [fold.trivial().tolist()] * len(job.settings)
    columns = informative_columns(problem)
    transform = fit_transform(job.preprocessor, problem.features[:, columns])
    seen, unseen = (transform.apply(features[:, columns]) for features in (problem.features, fold.features))
    by_row = predict_grid(job.learner, job.settings, Data(seen, problem.labels, unseen, problem.seed))
    return [fold.pooled(row).tolist() for row in by_row]


def _errors(job: Job) -> list[list[float]]:
    return [[metric(job.truth, np.array(row)) for metric in METRICS.values()] for row in _predictions(job)]


def _key(*parts: Any) -> str:
    """Name a job by its content, so that resamplers that draw the same split fit it once."""
    flat = [[side.tolist() for side in part] if isinstance(part, Split) else part for part in parts]
    return hashlib.sha256(repr(flat).encode()).hexdigest()[:24]


@dataclass(frozen=True, eq=False)
class _Run:
    study: Study
    preset: Preset
    checkpoint: Checkpoint
    runner: Runner
    progress: Progress

    def tune(
        self, cases: IntArray, pairs: Sequence[tuple[str, Preprocessing]], resamplers: Sequence[Resampler]
    ) -> Iterator[Tuned]:
        """Choose settings for each learner and preprocessor, by each resampler and metric, within `cases`."""
        groups, seed = self.study.groups[cases], self.study.seed
        drawn = {each: [Split(cases[a], cases[b]) for a, b in each.splits(groups, seed)] for each in resamplers}
        distinct = {_key(split): split for splits in drawn.values() for split in splits}
        folds = {name: self.study.fold(split) for name, split in distinct.items()}
        grids = {learner: instances(grid) for learner, grid in self.preset.grids.items()}
        jobs = {
            _key(*pair, name): Job(*pair, grids[pair[0]], fold, self.study.labels[fold.cases])
            for pair, (name, fold) in product(pairs, folds.items())
        }
        errors = self.checkpoint.map(self.runner, _errors, jobs, self.progress)
        for pair, resampler in product(pairs, resamplers):
            scores = [np.array(errors[_key(*pair, _key(split))]) for split in drawn[resampler]]
            for metric, column in zip(METRICS, resampler.estimate(scores).T, strict=True):
                best = grids[pair[0]][column.argmin()]
                yield Tuned(*pair, str(resampler), metric, best, float(column.min()), float(np.median(column)))

    def predict(self, tuned: Sequence[Tuned], split: Split) -> list[FloatArray]:
        """Fit each choice on one side of a split, and predict the other."""
        fold = self.study.fold(split)
        wanted: dict[tuple[str, Preprocessing], list[Settings]] = {}
        for item in tuned:
            settings = wanted.setdefault((item.learner, item.preprocessor), [])
            settings += [] if item.settings in settings else [item.settings]
        jobs = {
            _key(*pair, settings, split): Job(*pair, settings, fold, self.study.labels[fold.cases])
            for pair, settings in wanted.items()
        }
        found = dict(zip(wanted, self.checkpoint.map(self.runner, _predictions, jobs).values(), strict=True))
        return [np.array(found[item[:2]][wanted[item[:2]].index(item.settings)]) for item in tuned]

    def stage(self, tuned: Sequence[Tuned], train: IntArray, **scored: IntArray) -> list[dict[str, Any]]:
        """Score each choice, and the constant guess, on each named set of cases."""
        rows = [item._asdict() | {"settings": _spelt(item.settings)} for item in tuned] + [{"learner": CONSTANT}]
        for name, cases in scored.items():
            split = Split(train, cases)
            for row, predicted in zip(
                rows, [*self.predict(tuned, split), self.study.fold(split).trivial()], strict=True
            ):
                errors = regression_metrics(self.study.labels[cases], predicted)
                row |= {f"{name}_{metric}": value for metric, value in errors.items()} | {name: predicted}
        return rows

    def both_stages(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        train, validation, test = three_way(self.study.groups, self.study.seed)
        larger = np.sort(np.concatenate([train, validation]))
        everyone: list[tuple[str, Preprocessing]] = [(learner, "standard") for learner in self.preset.grids]
        screened = [item for item in self.tune(larger, everyone, [self.preset.screening]) if item.tuned_on == "mae"]
        first = self.stage(screened, larger, test=test)

        finalists = dict.fromkeys([*PAPER_FINALISTS, min(screened, key=lambda item: item.resampled_error).learner])
        pairs = list(product(finalists, self.preset.preprocessors))
        second = self.stage(
            list(self.tune(train, pairs, self.preset.resamplers)), train, validation=validation, test=test
        )

        rows = [{"stage": stage} | row for stage, part in ((1, first), (2, second)) for row in part]
        scores = [{key: value for key, value in row.items() if key not in ("validation", "test")} for row in rows]
        predictions = []
        for learner in finalists:
            best = min((row for row in second if row["learner"] == learner), key=lambda row: row["validation_mae"])
            columns = {"learner": learner, "true": self.study.labels[test], "predicted": best["test"]}
            predictions.append(pl.DataFrame(columns))
        return pl.DataFrame(scores, infer_schema_length=None), pl.concat(predictions)


def _spelt(settings: Settings) -> str:
    return " ".join(f"{name}={value}" for name, value in settings.items())


def compare(
    dataset: Dataset,
    plan: Plan,
    preset: Preset = PRESETS["quick"],
    *,
    resume: Path | None = None,
    runner: Runner = IN_PROCESS,
    progress: Progress = no_progress,
) -> Comparison:
    """Run both stages on held-out groups and, if the plan asks, again on the paper's random split."""
    if plan.task == "classify" or plan.folds:
        raise InputError(
            "This comparison regresses a number on fixed splits. Leave out the task and the folds.",
            "folds" if plan.folds else "task",
        )
    study = prepare(dataset, ParkCubist(), replace(plan, task="regress"), runner=runner, progress=progress)
    studies = {"grouped": study} | (
        {"random": replace(study, groups=np.arange(len(study.table)))} if plan.random_split else {}
    )
    checkpoint = Checkpoint(resume, fingerprint(study, preset))
    results = {name: _Run(each, preset, checkpoint, runner, progress).both_stages() for name, each in studies.items()}
    scores, predictions = (
        pl.concat([tables[k].select(pl.lit(name).alias("split"), pl.all()) for name, tables in results.items()])
        for k in (0, 1)
    )
    train, validation, test = (len(set(study.groups[part])) for part in three_way(study.groups, study.seed))
    grouping = f"{train} training, {validation} validation and {test} test groups by {plan.group_by or 'file'}"
    return Comparison(study.target.name, scores, predictions, study.table.account(grouping))
