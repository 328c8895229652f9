"""The one-page summary of a batch."""

import os
from collections import Counter
from pathlib import Path

import polars as pl

from interturn.core.support.files import PathLike, write_text
from interturn.report.page import render_page

MOST_LISTED = {"act": 500, "watch": 200, "not_assessed": 100, "error": 100, "ok": 50}
_VERDICTS = ("fault", "suspect", "inconclusive", "error", "healthy")
_FLAGGED = pl.col("verdict").is_in(["fault", "suspect"])
_BY_SIZE = [
    pl.col("verdict").eq_missing("fault"),
    pl.col("cause").eq_missing("open_phase"),
    *(pl.when(_FLAGGED).then(size).alias(size) for size in ("ampere_turns_pct", "residual_a")),
]
# The sound recordings that deserve a look are those that could have hidden the most.
_BY_LIMIT = [pl.col("detection_limit_pct"), pl.col("detection_limit_a")]


class Summary:
    """Sees the table of results go by in parts, and keeps the counts and the rows that most need a look."""

    def __init__(self, source: str, table_name: str) -> None:
        self._source, self._table_name = source, table_name
        self._verdicts: Counter[str] = Counter()
        self._grades: Counter[str] = Counter()
        self._listed: dict[str, pl.DataFrame] = {}

    def add(self, part: pl.DataFrame) -> pl.DataFrame:
        """Take note of some rows, and hand them on."""
        self._verdicts.update(part["verdict"].fill_null("error"))
        for (attention,), rows in part.partition_by("attention", as_dict=True).items():
            grade = str(attention or "error")
            self._grades[grade] += rows.height
            candidates = pl.concat([self._listed.get(grade, rows.clear()), rows])
            ranked = candidates.sort(
                _BY_LIMIT if grade == "ok" else _BY_SIZE, descending=True, nulls_last=True, maintain_order=True
            )
            self._listed[grade] = ranked.head(MOST_LISTED[grade])
        return part

    @property
    def counts(self) -> dict[str, int]:
        """Rows by the stator's verdict."""
        return {verdict: self._verdicts[verdict] for verdict in _VERDICTS if self._verdicts[verdict]}

    @property
    def grades(self) -> dict[str, int]:
        """Rows by how much attention the whole motor needs."""
        return {grade: self._grades[grade] for grade in MOST_LISTED if self._grades[grade]}

    def write(self, path: PathLike) -> None:
        page = render_page(
            "batch.html",
            source=self._source,
            folder=f"{Path(self._source)}{os.sep}",
            table_name=self._table_name,
            counts={grade: self._grades[grade] for grade in MOST_LISTED},
            listed={grade: self._listed[grade].to_dicts() for grade in self.grades},
        )
        write_text(path, page)
