"""The Cubist paper's comparison, for a terminal or a page."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from interturn.core.support.quantities import number
from interturn.report.page import render_page
from interturn.report.research.evaluation import aligned
from interturn.report.text import printable

_TEST = {"test_mae": "Test MAE", "test_rmsle": "RMSLE", "test_error_sd": "Spread", "test_worst_error": "Worst"}
_FIRST = {"learner": "Learner", "resampled_error": "Tuning MAE", "median_resampled_error": "Grid median", **_TEST}
_SECOND = {"learner": "Learner", "preprocessor": "Preprocessor", "validation_mae": "Validation MAE", **_TEST}
_SPLITS = {"grouped": "held-out groups", "random": "the paper's random split, whose gain is a leak"}


class Sheet(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]


def _cell(value: Any) -> str:
    return number(value) if isinstance(value, float) else str(value or "")


def _sheet(title: str, table: pl.DataFrame, columns: dict[str, str]) -> Sheet:
    return Sheet(title, list(columns.values()), [list(map(_cell, row)) for row in table.select(*columns).iter_rows()])


def sheets(scores: pl.DataFrame) -> Iterator[Sheet]:
    """Yield the first stage, the second by preprocessor, and the second by resampler, for each kind of split."""
    for (split,), part in scores.group_by("split", maintain_order=True):
        where = _SPLITS[str(split)]
        first, second = (part.filter(pl.col("stage") == stage) for stage in (1, 2))
        settings = {"settings": "Best settings"}
        yield _sheet(f"Stage 1, on {where}", first.sort("resampled_error", nulls_last=True), _FIRST | settings)
        best = second.sort("validation_mae", maintain_order=True).unique(
            ["learner", "preprocessor"], keep="first", maintain_order=True
        )
        yield _sheet(f"Stage 2, the best of each preprocessor, on {where}", best, _SECOND | settings)
        medians = second.drop_nulls("resampler").pivot(
            "learner", index=["resampler", "tuned_on"], values="validation_mae", aggregate_function="median"
        )
        columns = {"resampler": "Resampler", "tuned_on": "Tuned on"} | {name: name for name in medians.columns[2:]}
        yield _sheet(f"Stage 2, median validation MAE of each resampler, on {where}", medians, columns)


def comparison_text(target: str, scores: pl.DataFrame, notes: Sequence[str]) -> str:
    """Return the tables as plain text."""
    head = "\n".join(map(printable, [f"Errors of {target}, in its own unit.", *notes]))
    return "\n\n".join([head, *(f"{s.title}\n{aligned([s.headings, *s.rows])}" for s in sheets(scores))])


def comparison_html(target: str, scores: pl.DataFrame, predictions: pl.DataFrame, notes: Sequence[str]) -> str:
    """Return the tables, and plots of the finalists on the test groups, as one self-contained page."""
    from interturn.report.research.park import plot_errors, plot_predictions
    from interturn.report.style import figure_html

    parts = predictions.filter(pl.col("split") == "grouped").partition_by("learner", maintain_order=True)
    truth = parts[0]["true"].to_numpy()
    predicted = {part["learner"][0]: part["predicted"].to_numpy() for part in parts}
    errors = {name: values - truth for name, values in predicted.items()}
    figures = [
        figure_html(plot_predictions(truth, predicted, target), "Predicted against true values"),
        figure_html(plot_errors(errors, target), "Distribution of the errors"),
    ]
    return render_page("park_comparison.html", target=target, sheets=list(sheets(scores)), figures=figures, notes=notes)
