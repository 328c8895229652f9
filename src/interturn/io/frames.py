"""Data frames: those of pandas and polars, and those that Parquet files hold."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, Protocol

import polars as pl

from interturn.core.errors import InputError
from interturn.core.support.times import parse_time
from interturn.io.channels.units import split_unit
from interturn.io.source import Source
from interturn.io.table import Column, Request, Table
from interturn.io.text.cells import kind_of
from interturn.io.text.stamps import stamp_seconds

RATE_KEY = "sample_rate_hz"
START_KEY = "start_time"
_TEXT = (pl.String, pl.Categorical, pl.Enum)
_TICKS_PER_S = {"ms": 1e3, "us": 1e6, "ns": 1e9}


class Frame(Protocol):
    """A pandas or polars data frame."""

    @property
    def columns(self) -> Any: ...


def read_frame(frame: Frame, request: Request) -> tuple[Source, Iterator[Table]]:
    """Return a stand-in for the file that a frame does not have, and the frame's columns."""
    table = frame.lazy().collect() if isinstance(frame, pl.DataFrame | pl.LazyFrame) else _from_pandas(frame)
    source = Source("The data frame", b"", int(table.estimated_size()))
    return source, frame_tables(table.lazy(), {}, source, request)


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Convert through NumPy, since polars' own conversion needs pyarrow. The index may be the time."""
    columns = [(str(name), series) for name, series in frame.items()]
    if frame.index.dtype.kind in "fMm" or frame.index.name is not None:
        columns.insert(0, (str(frame.index.name or "time"), frame.index.to_series()))
    if len({name for name, _ in columns}) < len(columns):
        raise InputError("The data frame has two columns of one name. Rename or drop one.")
    converted = {}
    for name, series in columns:
        if series.dtype.kind in "Mm":
            converted[name] = pl.Series(series.to_numpy(f"{series.dtype.kind}8[ns]"))
        elif series.dtype.kind in "fiu":
            converted[name] = pl.Series(series.to_numpy(float, na_value=math.nan))
        else:
            converted[name] = pl.Series([str(cell) for cell in series], dtype=pl.String)
    return pl.DataFrame(converted)


def frame_tables(frame: pl.LazyFrame, metadata: dict[str, str], source: Source, request: Request) -> Iterator[Table]:
    """Read the numeric columns, with the time from a column of dates or durations if there is one."""
    frame = _with_whole_stamps(frame)
    schema = frame.collect_schema()
    rows = frame.select(pl.len()).collect().item()
    numeric = [name for name, kind in schema.items() if kind.is_numeric()]
    source.check_size(rows, len(numeric) + 1, in_pieces=request.in_pieces)
    if not numeric:
        raise InputError(f"{source.name} has no column of numbers. Save it with a column for each current.")
    rate_hz = float(metadata[RATE_KEY]) if RATE_KEY in metadata else None
    start_time = parse_time(metadata[START_KEY]) if START_KEY in metadata else None
    clock = _Stamps.find(frame, schema)
    worded = [name for name, kind in schema.items() if kind in _TEXT and not (clock and name == clock.name)]
    kept = {*numeric, *worded, clock and clock.name}
    wanted = [pl.nth(index) for index, name in enumerate(schema) if name in kept]
    for start, stop in request.pieces(rows, len(numeric)):
        piece = frame.slice(start, stop - start).select(wanted).collect()
        texts = {name: piece[name].cast(pl.String) for name in worded}
        table = Table(tuple(_column(piece[name]) for name in numeric), rate_hz, start_time=start_time, texts=texts)
        yield clock.apply(table, piece[clock.name]) if clock else table


def _with_whole_stamps(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Turn a column of dates into moments, together with the column of times of day if there is one."""
    kinds = frame.collect_schema().dtypes()
    if pl.Date not in kinds or pl.Datetime in kinds:
        return frame
    dates = pl.nth(kinds.index(pl.Date()))
    if pl.Time not in kinds:
        return frame.with_columns(dates.cast(pl.Datetime))
    times = pl.nth(kinds.index(pl.Time()))
    return frame.with_columns(dates.dt.combine(times)).drop(pl.selectors.by_index(kinds.index(pl.Time())))


def _column(series: pl.Series) -> Column:
    name, unit = split_unit(series.name)
    return Column(name, series.cast(pl.Float64).to_numpy(), unit, bare=name.isdigit() or name.startswith("__index"))


class _Stamps:
    """A column of dates, durations or date strings, counted from its first value so that no digits are lost."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._origin: int | None = None
        self._start: datetime | None = None

    @classmethod
    def find(cls, frame: pl.LazyFrame, schema: pl.Schema) -> "_Stamps | None":
        for index, (name, kind) in enumerate(schema.items()):
            if kind in (pl.Datetime, pl.Duration, pl.Time, pl.String):
                head = frame.select(pl.nth(index)).head(1000).collect().to_series().drop_nulls()
                if head.n_unique() > 1 and (kind != pl.String or kind_of(head[0]) == "s"):
                    return cls(name)
        return None

    def apply(self, table: Table, series: pl.Series) -> Table:
        if series.dtype == pl.String:
            time_s, start = stamp_seconds([series.fill_null("").to_list()])
            self._start = self._start or start
            since_s = (start - self._start).total_seconds() if start and self._start else 0.0
            return replace(table, time_s=time_s + since_s, start_time=start)
        ticks, per_s = series.to_physical(), _TICKS_PER_S[getattr(series.dtype, "time_unit", "ns")]
        if self._origin is None:
            self._origin = ticks.drop_nulls()[0]
        start = table.start_time
        if series.dtype == pl.Datetime:
            start = datetime.fromtimestamp(0, UTC) + timedelta(microseconds=self._origin * 10**6 // int(per_s))
        seconds = ((ticks - self._origin) / per_s).fill_null(math.nan)
        return replace(table, time_s=seconds.to_numpy(), start_time=start)
