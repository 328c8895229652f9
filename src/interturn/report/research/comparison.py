"""The comparison of classifiers, laid out as the first paper's tables, for a terminal or a page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from interturn.core.support.quantities import number
from interturn.report.page import render_page
from interturn.report.research.evaluation import METRIC_NAMES, aligned
from interturn.report.text import printable

_TWO_CLASSES = ("accuracy", "sensitivity", "selectivity", "precision", "f1")
_MORE_CLASSES = ("weighted_f1", "macro_f1")
_PCA_NAMES = {"none": "No PCA", "centred": "PCA", "scaled": "Scaled PCA"}


@dataclass(frozen=True)
class Cell:
    text: str
    beside: str = ""
    best: bool = False

    def __str__(self) -> str:
        return "*" * self.best + self.text + (f" {self.beside:>7}" if self.beside else "")


@dataclass(frozen=True)
class Sheet:
    """One table, with a row of cells for each classifier."""

    title: str
    headings: list[tuple[str, str]]
    rows: dict[str, list[Cell]]


def _sheets(scores: pl.DataFrame) -> Iterator[Sheet]:
    for (target,), part in scores.group_by("target", maintain_order=True):
        positive = part["positive"][0]
        title = str(target) + (f", with {positive} as the positive class" if positive else "")
        # Five scores and their brackets, twice over, are too wide for one table.
        wide = positive and part["split"].n_unique() > 1
        for piece in part.partition_by("pca", maintain_order=True) if wide else [part]:
            yield _score_sheet(title, piece, _TWO_CLASSES if positive else _MORE_CLASSES)
    timed = scores.drop_nulls("predictions_per_s")
    speeds = timed.pivot("pca", index="classifier", values="predictions_per_s", aggregate_function="median")
    yield Sheet(
        "Prediction speed of the classifier alone, which varies from run to run",
        [(_PCA_NAMES[pca], "Rows a second") for pca in speeds.columns[1:]],
        {name: [Cell(number(rate, 2)) for rate in rates] for name, *rates in speeds.iter_rows()},
    )


def _score_sheet(title: str, scores: pl.DataFrame, metrics: Sequence[str]) -> Sheet:
    found = {(row["classifier"], row["pca"], row["split"]): row for row in scores.iter_rows(named=True)}
    columns = [(pca, metric) for pca in scores["pca"].unique(maintain_order=True) for metric in metrics]
    rows: dict[str, list[Cell]] = {name: [] for name in scores["classifier"]}
    for pca, metric in columns:
        best = max(found[name, pca, "grouped"][metric] for name in rows)
        for name, cells in rows.items():
            value, random = found[name, pca, "grouped"][metric], found.get((name, pca, "random"))
            cells.append(Cell(f"{100 * value:.1f}", f"({100 * random[metric]:.1f})" if random else "", value == best))
    return Sheet(title, [(_PCA_NAMES[pca], METRIC_NAMES[metric]) for pca, metric in columns], rows)


def _legend(scores: pl.DataFrame) -> str:
    brackets = (
        " In brackets: the paper's random split, where any gain is a leak." if "random" in scores["split"] else ""
    )
    return f"Scores are in percent, on held-out groups.{brackets}"


def comparison_text(scores: pl.DataFrame, notes: Sequence[str]) -> str:
    """Return the tables as plain text. A star marks the best of each column."""
    blocks = ["\n".join(map(printable, [*notes, f"{_legend(scores)} A star marks the best."]))]
    for sheet in _sheets(scores):
        upper, lower = zip(*sheet.headings, strict=True)
        spans = [name if upper.index(name) == k else "" for k, name in enumerate(upper)]
        body = [[name, *map(str, cells)] for name, cells in sheet.rows.items()]
        blocks.append(f"{printable(sheet.title)}\n{aligned([['', *spans], ['', *lower], *body])}")
    return "\n\n".join(blocks)


def comparison_html(scores: pl.DataFrame, notes: Sequence[str]) -> str:
    """Return the tables as one self-contained page."""
    return render_page("comparison.html", sheets=list(_sheets(scores)), notes=[*notes, _legend(scores)])
