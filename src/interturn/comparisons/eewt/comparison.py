"""The first paper's Tables 2 and 3: every preset on every target, with and without PCA."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

from interturn.comparisons.checkpoint import Checkpoint, fingerprint
from interturn.comparisons.eewt.presets import PRESETS
from interturn.core.data.dataset import Dataset
from interturn.core.errors import InputError
from interturn.core.types import FloatArray
from interturn.methods.models.eewt_trees import EewtExtractor
from interturn.parallel import Runner
from interturn.training.data.table import IN_PROCESS, Progress, build_table, no_progress
from interturn.training.evaluation import Plan, labels_and_groups
from interturn.training.recipe import Problem, recipe_for
from interturn.training.recipes.eewt_trees import EewtTrees
from interturn.training.scoring.metrics import classification_metrics, confusion_matrix
from interturn.training.scoring.validation import Study, cross_validate
from interturn.training.transformers import Pca
from interturn.training.tuning import fit_preset

TRIVIAL = "Constant guess"


@dataclass(frozen=True)
class Comparison:
    """`scores` has a row for each target, split, PCA and classifier. Scores are fractions.

    With two classes, the rates are those of the `positive` class, which is the sound one, as in the paper.
    """

    scores: pl.DataFrame
    notes: list[str]


@dataclass(frozen=True, eq=False)
class _Job:
    study: Study
    random: bool
    folds: int | None
    pca: Pca
    preset: str
    search: bool


@dataclass
class _Timed:
    """A fitted pipeline as the evaluator wants it, which notes how fast it predicts."""

    pipeline: Any
    classes: int
    rates: list[float]

    def predict(self, features: FloatArray) -> FloatArray:
        posteriors = np.zeros((len(features), self.classes))
        start = time.perf_counter()
        posteriors[:, self.pipeline.classes_] = self.pipeline.predict_proba(features)
        self.rates.append(len(features) / (time.perf_counter() - start))
        return posteriors


def _run(job: _Job) -> dict[str, Any]:
    study, classes = job.study, job.study.target.classes
    rates: list[float] = []

    def fit(problem: Problem) -> _Timed:
        if job.random:  # The paper's inner folds ignore groups too.
            problem = replace(problem, groups=np.arange(len(problem.groups)))
        return _Timed(fit_preset(PRESETS[job.preset], problem, pca=job.pca, search=job.search), len(classes), rates)

    held = cross_validate(study, study.splits(job.folds, random=job.random), None if job.preset == TRIVIAL else fit)
    positive = 0 if len(classes) == 2 else None
    return {
        "target": study.target.name,
        "split": "random" if job.random else "grouped",
        "pca": job.pca,
        "classifier": job.preset,
        "positive": None if positive is None else classes[positive],
        **classification_metrics(confusion_matrix(held.truth, held.predicted, len(classes)), positive),
        "predictions_per_s": round(float(np.median(rates))) if rates else None,
    }


def compare(
    dataset: Dataset,
    plans: Sequence[Plan],
    settings: Mapping[str, object] | None = None,
    *,
    presets: Sequence[str] = tuple(PRESETS),
    search: bool = True,
    resume: Path | None = None,
    runner: Runner = IN_PROCESS,
    progress: Progress = no_progress,
) -> Comparison:
    """Score each preset on each plan's target. `settings` choose the features, and which PCA stands beside none."""
    recipe = cast(EewtTrees, recipe_for("eewt-trees", settings))
    if fixed := recipe.model_fields_set - {"pca", *EewtExtractor.model_fields}:
        raise InputError(f"The comparison's presets fix {', '.join(sorted(fixed))}. Leave that out.", "set")
    if any(plan.task == "regress" for plan in plans):
        raise InputError(
            "The first paper's comparison is of classifiers. To regress, choose the method park-cubist.", "method"
        )
    labelled = [labels_and_groups(dataset, replace(plan, task="classify")) for plan in plans]
    table = build_table(
        dataset, recipe.extractor(), currents_only=plans[0].currents_only, runner=runner, progress=progress
    )
    reductions: tuple[Pca, Pca] = ("none", "centred" if recipe.pca == "none" else recipe.pca)
    jobs, studies = {}, []
    for plan, (target, labels, groups) in zip(plans, labelled, strict=True):
        studies.append(Study(table, target, labels[table.entry], groups[table.entry], plan.seed))
        for random, pca, name in product((False, True)[: 1 + plan.random_split], reductions, (*presets, TRIVIAL)):
            key = f"{target.name}/{random}/{plan.folds}/{pca}/{name}/{search}"
            jobs[key] = _Job(studies[-1], random, plan.folds, pca, name, search)
    rows = Checkpoint(resume, fingerprint(*studies, PRESETS)).map(runner, _run, jobs, progress)
    notes = [
        *table.account(f"{len(set(studies[0].groups)):,} groups by {plans[0].group_by or 'file'}"),
        "Each classifier is tuned by a nested grid search." if search else "Each classifier has its preset values.",
    ]
    return Comparison(pl.DataFrame(list(rows.values()), infer_schema_length=None), notes)
