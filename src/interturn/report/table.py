"""Diagnoses as flat rows, for a notebook, a batch or a route."""

import cmath
import math
from collections.abc import Collection, Iterable, Mapping

import polars as pl

from interturn.core.findings.results import Diagnosis
from interturn.report.overview import CHECK_COLUMNS, check_columns, lead

Row = dict[str, str | float | None]
Columns = Mapping[str, type[pl.DataType]]

COLUMNS: dict[str, type[pl.DataType]] = {
    "source": pl.String,
    "verdict": pl.String,
    "cause": pl.String,
    "phase": pl.String,
    "residual_a": pl.Float64,
    "ampere_turns_pct": pl.Float64,
    "detection_limit_a": pl.Float64,
    "detection_limit_pct": pl.Float64,
    "confidence": pl.String,
    "condition": pl.String,
    "events": pl.Int64,
    "onset_s": pl.Float64,
    "frequency_hz": pl.Float64,
    "current_a": pl.Float64,
    "model_verdict": pl.String,
    "model_class": pl.String,
    "model_value": pl.Float64,
    "headline": pl.String,
    "reason": pl.String,
    "next_step": pl.String,
    "notes": pl.String,
    "error": pl.String,
    "residual_angle_deg": pl.Float64,
    "attention": pl.String,
    "finding": pl.String,
    **{column: pl.Float64 if figure else pl.String for column, (_, figure) in CHECK_COLUMNS.items()},
}


def result_row(diagnosis: Diagnosis) -> Row:
    """Flatten a diagnosis. Columns that do not apply are left out."""
    row: Row = diagnosis.model_dump(include=set(COLUMNS) - {"events", "notes"})
    row |= {"events": len(diagnosis.events), "notes": " ".join(diagnosis.notes) or None} | _size(diagnosis)
    leader = lead(diagnosis)
    row |= {"attention": leader.status, "finding": leader.headline} | check_columns(diagnosis)
    if diagnosis.events:
        row["onset_s"] = diagnosis.events[0].start_s
    if diagnosis.point:
        row |= {"frequency_hz": diagnosis.point.frequency_hz, "current_a": abs(diagnosis.point.i1_a)}
    if model := next((finding for finding in diagnosis.findings if finding.target), None):
        row["model_verdict"] = "abstains" if model.abstained else model.verdict
        row["model_class" if isinstance(model.prediction, str) else "model_value"] = model.prediction
    return row | {"source": diagnosis.source.encode(errors="backslashreplace").decode()}


def _size(diagnosis: Diagnosis) -> Row:
    """The unexplained I2, also where it is too small to flag: a trend starts there."""
    row: Row = {}
    if residual := diagnosis.residual:
        size_a, angle = cmath.polar(residual.value_a)
        row = {"residual_a": size_a, "residual_angle_deg": math.degrees(angle)}
        if diagnosis.detection_limit_pct and diagnosis.detection_limit_a:
            row["ampere_turns_pct"] = size_a * diagnosis.detection_limit_pct / diagnosis.detection_limit_a
    return row | diagnosis.severity.model_dump(include=set(COLUMNS)) if diagnosis.severity else row


def carried_names(own: Collection[str], taken: Collection[str]) -> dict[str, str]:
    """Name a manifest's own columns in a table of results: one whose name is taken gets `manifest_` before it."""
    names = {}
    for column in own:
        name = column
        while name in taken or (name != column and name in own):
            name = f"manifest_{name}"
        names[column] = name
    return names


def frame(rows: Iterable[Row], columns: Columns) -> pl.DataFrame:
    """Gather rows under these columns. A cell that a row lacks is empty."""
    return pl.DataFrame([[row.get(name) for name in columns] for row in rows], schema=columns, orient="row")


def to_table(diagnoses: Diagnosis | Iterable[Diagnosis]) -> pl.DataFrame:
    """Return a polars frame with a row for each diagnosis, under the columns of a batch's table."""
    results = [diagnoses] if isinstance(diagnoses, Diagnosis) else diagnoses
    return frame(map(result_row, results), COLUMNS).drop("error")
