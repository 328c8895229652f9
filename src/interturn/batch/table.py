"""The table of results: recognising one, and writing it a part at a time."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import polars as pl

from interturn.core.errors import InputError
from interturn.core.support.files import atomic_path, check_output
from interturn.io.lists.rows import csv_text
from interturn.report.table import COLUMNS, Row, frame

SUFFIXES = (".parquet", ".csv")
ROWS_PER_PART = 1000
_SIGNATURE = list(COLUMNS)[:5]
_HEADER = re.compile(r"\W{1,3}".join(_SIGNATURE).encode())


def is_results(path: Path) -> bool:
    """Say whether a file is a table that some batch wrote, and so neither a recording nor the user's own work."""
    with suppress(OSError, pl.exceptions.PolarsError):
        if path.suffix.lower() == ".parquet" and path.is_file():
            with path.open("rb") as stream:
                return list(pl.read_parquet_schema(stream))[: len(_SIGNATURE)] == _SIGNATURE
        if path.suffix.lower() == ".csv" and path.is_file():
            with path.open("rb") as stream:
                return bool(_HEADER.search(stream.read(80)))
    return False


def check_destination(path: Path, source: Path, *, force: bool) -> None:
    """Refuse, before the long work, a name that cannot be written or whose file must not be lost."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot write a table as {path}. End its name with {' or '.join(SUFFIXES)}.")
    check_output(path, is_results, force=force, inputs=[source])


def parts(rows: Iterable[Row], extra_columns: Iterable[str]) -> Iterator[pl.DataFrame]:
    """Gather rows into frames of bounded size. `extra_columns` hold text."""
    columns = COLUMNS | dict.fromkeys(extra_columns, pl.String)
    remaining = iter(rows)
    while some := list(islice(remaining, ROWS_PER_PART)):
        yield frame(some, columns)


def write_parts(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """Write the frames as one CSV or Parquet file, atomically, without holding them all."""
    with atomic_path(path) as scratch:
        if path.suffix.lower() == ".csv":
            with scratch.open("w", encoding="utf-8", newline="") as stream:
                for index, part in enumerate(frames):
                    stream.write(csv_text(part).removeprefix(csv_text(part.clear()) if index else ""))
            return
        with tempfile.TemporaryDirectory(prefix=".", dir=scratch.parent) as folder:
            files = []
            for index, part in enumerate(frames):
                files.append(Path(folder, f"{index}.parquet"))
                part.write_parquet(files[-1])
            pl.scan_parquet(files, glob=False, low_memory=True).sink_parquet(scratch, row_group_size=10 * ROWS_PER_PART)
