"""A route's results for a spreadsheet, and for a program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from interturn.core.findings.results import Diagnosis
from interturn.core.support.files import write_text
from interturn.io.lists.rows import csv_text
from interturn.report.table import COLUMNS, Columns, Row, carried_names, frame, result_row
from interturn.route.plan import Plan, Visit
from interturn.route.standing import Standing
from interturn.route.visits import JudgedVisit, Record, untested

_DIGITS = 5
_RESULTS = {name: kind for name, kind in COLUMNS.items() if not name.startswith("model_")}
_SUMMARY: Columns = {
    "rank": pl.Int64,
    **dict.fromkeys(("motor_id", "description", "attention", "finding", "change", "action", "time"), pl.String),
    "visits": pl.Int64,
    "missed": pl.Boolean,
    **_RESULTS,
}
_VISITS: Columns = {"visit": pl.Int64, "motor_id": pl.String, "time": pl.String, "in_reference": pl.Boolean, **_RESULTS}


@dataclass(frozen=True)
class MotorResult:
    """All that a route found of one motor."""

    plan: Plan
    visits: tuple[JudgedVisit, ...]
    standing: Standing
    page: str
    """The path of its page from the route's folder."""

    @property
    def diagnosis(self) -> Diagnosis:
        """That of its newest visit."""
        return self.visits[-1].diagnosis if self.visits else untested("Not tested yet", "No recording is listed.")

    def summary(self) -> Row:
        """Its standing in flat cells."""
        newest, standing = self.visits[-1] if self.visits else None, self.standing
        return {
            "motor_id": self.plan.motor_id,
            "description": self.plan.description or None,
            "attention": standing.attention,
            "finding": " ".join(f"{finding.removesuffix('.')}." for finding in standing.findings),
            "change": standing.change or None,
            "action": standing.action,
            "time": _when(newest.visit) if newest else None,
            "visits": len(self.visits),
            "missed": self.plan.missed,
            "error": newest.diagnosis.reason if newest and newest.unread else None,
        }

    def as_json(self) -> dict[str, object]:
        """Its standing, and the keys of its newest visit's diagnosis."""
        return {**self.summary(), "page": self.page, **self.diagnosis.model_dump(mode="json")}


def _when(visit: Visit) -> str | None:
    """In a form that a spreadsheet takes for a date."""
    return None if visit.number else f"{visit.time:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def _record_row(record: Record) -> Row:
    if record.error:
        return {"source": record.row.file, "error": record.diagnosis.reason}
    return result_row(record.diagnosis)


def summary_table(motors: Sequence[MotorResult]) -> pl.DataFrame:
    """One row a motor, worst first, with the figures of its newest visit."""

    rows = []
    for rank, motor in enumerate(motors, 1):
        newest = motor.visits[-1].records[0] if motor.visits else None
        own = (_record_row(newest) if newest else {}) | motor.summary() | {"rank": rank}
        rows.append((own, {**motor.plan.columns, **(newest.row.cells if newest else {})}))
    return _table(rows, _SUMMARY)


def visits_table(motors: Sequence[MotorResult]) -> pl.DataFrame:
    """One row a recording, by motor and then by time."""
    rows = []
    for motor in motors:
        for number, judged in enumerate(motor.visits, 1):
            own: Row = {"visit": number, "motor_id": motor.plan.motor_id, "time": _when(judged.visit)}
            own["in_reference"] = judged.learnt
            rows += [(_record_row(record) | own, record.row.cells) for record in judged.records]
    return _table(rows, _VISITS)


def _table(rows: Sequence[tuple[Row, Mapping[str, str]]], columns: Columns) -> pl.DataFrame:
    """Put the user's own columns after ours, less those that ours only repeat."""
    own = dict.fromkeys(key for _, cells in rows for key in cells if key not in ("file", "motor_id", "time"))
    names = carried_names([key for key in own if key != "description" or key not in columns], columns)
    carried = ({name: cells.get(key) or None for key, name in names.items()} | row for row, cells in rows)
    return frame(carried, {**columns, **dict.fromkeys(names.values(), pl.String)})


def write_table(table: pl.DataFrame, path: Path) -> None:
    """Write CSV. Excel needs a byte-order mark to show any letter beyond ASCII."""
    text = csv_text(table.with_columns(pl.col(pl.Float64).round_sig_figs(_DIGITS)))
    write_text(path, text if text.isascii() else f"\ufeff{text}")
