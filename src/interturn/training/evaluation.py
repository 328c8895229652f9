"""Evaluate a method on a manifest, and train a model of it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import interturn
from interturn.core.data.dataset import Dataset
from interturn.core.errors import InputError
from interturn.core.types import IntArray
from interturn.io.lists.rows import column_key
from interturn.io.manifest import column_of
from interturn.methods.target import Target, Task
from interturn.methods.trained import Model, Training
from interturn.methods.valid_range import ValidRange
from interturn.parallel import Runner
from interturn.training.data.splits import Split, group_columns, group_rows
from interturn.training.data.table import IN_PROCESS, Progress, build_table, no_progress, runner_for
from interturn.training.data.targets import Labels, read_target
from interturn.training.recipe import Recipe
from interturn.training.scoring import metrics
from interturn.training.scoring.limits import verdict_limits
from interturn.training.scoring.validation import HeldOut, Study, cross_validate


@dataclass(frozen=True)
class Plan:
    """What to predict, and how to hold data out."""

    target: str
    group_by: str | None = None
    """A column, or several with commas. Without it, each file is a group."""
    task: Task | None = None
    sound: str | None = None
    folds: int | None = None
    seed: int = 0
    currents_only: bool = False
    random_split: bool = False
    """Also score the papers' random split."""

    def __post_init__(self) -> None:
        if self.folds is not None and self.folds < 2:
            raise InputError(f"{self.folds} folds leave nothing to hold out. Give 2 or more.", "folds")


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a method scored on what it had not seen."""

    method: str
    plan: Plan
    study: Study
    held_out: HeldOut
    random: HeldOut | None = None
    test: Dataset | None = None
    """The manifest that was scored, when it is not the one that was trained on."""

    @cached_property
    def metrics(self) -> dict[str, float]:
        return self.held_out.metrics

    @cached_property
    def trivial(self) -> dict[str, float]:
        return self.held_out.trivial

    @property
    def rows(self) -> IntArray:
        """The manifest row of each held-out case."""
        return self.study.table.entry[self.held_out.cases]

    def predictions(self) -> pl.DataFrame:
        """Return each held-out case, with its manifest's columns, in the manifest's order."""
        held, table = self.held_out, self.study.table
        own: dict[str, Any] = {"part": [table.parts[case] for case in held.cases], "fold": held.fold + 1}
        if classes := held.target.classes:
            own |= {"true": np.take(classes, held.truth), "predicted": np.take(classes, held.predicted)}
            own |= {f"p_{name}": column for name, column in zip(classes, held.output.T, strict=True)}
        else:
            own |= {"true": held.truth, "predicted": held.output}
            own |= {} if held.bounds is None else {"low": held.bounds[:, 0], "high": held.bounds[:, 1]}
        own["refused"] = [table.measured[row].refusal for row in self.rows]
        given = {name: np.take(cells, self.rows) for name, cells in table.dataset.columns.items() if name not in own}
        return pl.DataFrame(given | own)[np.argsort(held.cases)]

    def to_json(self) -> dict[str, Any]:
        """Return everything but the single predictions, as plain values."""
        held, study = self.held_out, self.study
        groups = study.groups[held.cases]
        simulated = np.array([entry.simulated for entry in study.table.dataset.entries])
        origins = {"measured": ~simulated[self.rows], "simulated": simulated[self.rows]}
        found: dict[str, Any] = {
            "metrics": self.metrics,
            "trivial": self.trivial,
            "intervals": metrics.score_intervals(held.target, held.truth, held.predicted, groups, study.seed),
            "method": self.method,
            "target": held.target.name,
            "task": held.target.task,
            "test": self.test and self.test.source,
            "group_by": self.plan.group_by or "file",
            "groups": len(set(groups)),
            "folds": len(set(held.fold)),
            "seed": study.seed,
            "rows": len(set(self.rows)),
            "cases": len(held.cases),
            "by_origin": {
                name: {
                    "rows": len(set(self.rows[of])),
                    "metrics": metrics.score(held.target, held.truth[of], held.predicted[of]),
                }
                for name, of in origins.items()
                if of.any()
            },
            "refused": study.table.refused,
            "notes": study.table.notes + self._cautions(),
        }
        if self.random:
            found["random_split"] = self.random.metrics
        return found | self._by_class()

    def _by_class(self) -> dict[str, Any]:
        held, classes = self.held_out, self.study.target.classes
        if not classes:
            return {}
        confusion = metrics.confusion_matrix(held.truth, held.predicted, len(classes))
        rates, positive = metrics.class_rates(confusion), metrics.positive_class(held.target)
        return {
            "classes": list(classes),
            "positive": None if positive is None else classes[positive],
            "confusion": confusion.tolist(),
            "by_class": {name: {key: float(rates[key][k]) for key in rates} for k, name in enumerate(classes)},
        }

    def _cautions(self) -> list[str]:
        study = self.study
        if self.test:
            seen = [item.conditions for item in study.table.measured]
            valid = ValidRange.of([item for item in seen[: -len(self.test)] if item])
            breaches = [why for item in seen[-len(self.test) :] if item and (why := next(valid.breaches(item), ""))]
            return [f"In use the model would abstain on {len(breaches)} scored rows: {why}." for why in breaches[:1]]
        lone = [name for k, name in enumerate(study.target.classes) if len(set(study.groups[study.labels == k])) == 1]
        return [f"Only one group holds the class {name}, so it is never learnt when it is scored." for name in lone]


def labels_and_groups(dataset: Dataset, plan: Plan) -> tuple[Target, Labels, IntArray]:
    """Return the target, and each row's label and group, or say why they cannot be used."""
    target, labels = read_target(dataset, plan.target, task=plan.task, sound=plan.sound)
    groups = group_rows(dataset, plan.group_by)
    if plan.folds and plan.folds > len(set(groups)):
        raise InputError(f"{dataset.source} has {len(set(groups))} groups, too few for {plan.folds} folds. Ask fewer.")
    if all(len(set(labels[groups != group])) < 2 for group in np.unique(groups)):
        raise InputError(
            f"Too few groups: whichever is held out, one value of {plan.target} is left to learn. "
            "Add groups, or group by another column."
        )
    return target, labels, groups


def prepare(
    dataset: Dataset, recipe: Recipe, plan: Plan, *, runner: Runner = IN_PROCESS, progress: Progress = no_progress
) -> Study:
    """Check the labels and groups, and only then read the recordings."""
    target, labels, groups = labels_and_groups(dataset, plan)
    recipe.check(target)
    table = build_table(dataset, recipe.extractor(), currents_only=plan.currents_only, runner=runner, progress=progress)
    return Study(table, target, labels[table.entry], groups[table.entry], plan.seed)


def evaluate(
    dataset: Dataset,
    recipe: Recipe,
    plan: Plan,
    *,
    test: Dataset | None = None,
    runner: Runner = IN_PROCESS,
    progress: Progress = no_progress,
) -> Evaluation:
    """Score a method on held-out groups of `dataset`; or train it on all of `dataset` and score it on `test`."""
    if test:
        test = _as_test(dataset, test, plan)
    study = prepare(dataset.joined(test) if test else dataset, recipe, plan, runner=runner, progress=progress)
    runner = runner_for(runner, study.table.dataset)
    in_test = study.table.entry >= len(dataset)
    splits = [Split(np.flatnonzero(~in_test), np.flatnonzero(in_test))] if test else study.splits(plan.folds)
    held_out = cross_validate(study, splits, recipe.fit, runner=runner, progress=progress)
    random = None
    if plan.random_split:
        splits = study.splits(plan.folds, random=True)
        random = cross_validate(study, splits, recipe.fit, runner=runner, progress=progress)
    return Evaluation(recipe.method, plan, study, held_out, random, test)


def _as_test(dataset: Dataset, test: Dataset, plan: Plan) -> Dataset:
    """Check that two manifests are apart. The scored one may lack the group columns, and is then grouped by file."""
    if plan.random_split or plan.folds:
        raise InputError(
            "A test manifest is one fixed split. Leave out the folds and the random split.",
            "folds" if plan.folds else "random_split",
        )
    trained = {entry.path for entry in dataset.entries}
    for entry in test.entries:
        if entry.path in trained:
            raise InputError(f"{entry.place}: {entry.path.name} is also in {dataset.source}. Keep it in one of them.")
    if column_key(plan.target) in dataset.columns:
        column_of(test, plan.target)  # Once the two are joined, a message could not say which lacks it.
    files = tuple(str(entry.path) for entry in test.entries)
    names = group_columns(dataset, plan.group_by) if plan.group_by else []
    return replace(test, columns={**dict.fromkeys(map(column_key, names), files), **test.columns})


def train(
    dataset: Dataset, recipe: Recipe, plan: Plan, *, runner: Runner = IN_PROCESS, progress: Progress = no_progress
) -> tuple[Model, Evaluation]:
    """Score a method on held-out groups, then fit it to every usable row."""
    evaluation = evaluate(dataset, recipe, plan, runner=runner, progress=progress)
    study, held = evaluation.study, evaluation.held_out
    problem = study.problem(np.arange(len(study.table)))
    if np.ptp(problem.labels) == 0:
        raise InputError(f"The usable rows all have one value of {plan.target}. {study.table.refused[0]}")
    usable = study.table.usable[held.cases]
    files = group_rows(dataset)[evaluation.rows]
    model = recipe.MODEL(
        method=recipe.method,
        target=study.target,
        training=Training(
            manifest=Path(dataset.source).name,
            measured=len(dataset) - dataset.simulated_rows,
            simulated=dataset.simulated_rows,
            refused=len(study.table.refused),
            group_by=plan.group_by or "file",
            groups=len(set(study.groups)),
            seed=plan.seed,
            settings=recipe.model_dump(mode="json"),
            metrics=evaluation.metrics,
            trivial=evaluation.trivial,
            made_with=f"interturn {interturn.__version__}",
        ),
        valid=ValidRange.of([item.conditions for item in study.table.measured if item.conditions]),
        limits=verdict_limits(study.target, held.truth[usable], held.output[usable], files[usable]),
        error_bound=None if study.target.classes else metrics.error_bound((held.output - held.truth)[usable]),
        features=problem.names,
        extractor=study.table.extractor,
        predictor=recipe.fit(problem),
        **recipe.extras(problem),
    )
    return model, evaluation
