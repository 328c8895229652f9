"""Turn columns of dates and times of day into seconds."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import numpy as np

from interturn.core.errors import InputError
from interturn.core.support.times import day_comes_first, parse_time
from interturn.core.types import FloatArray
from interturn.io.table import Texts

if TYPE_CHECKING:
    import polars as pl

_PROBE_ROWS = 100
_DAY_S = 86_400
_FIRST_REAL_YEAR = 1971
"""A spreadsheet gives a mere time of day a date in 1899 or 1904, and other programs one in 1970."""
_STAMP = (
    r"^(?:0 days )?(?<date>.*?)[T_, ]*(?:(?<hour>\d{1,3}):)?(?<minute>\d\d?):(?<second>\d\d)(?:[.,:](?<fraction>\d+))?"
    r" ?(?<half>[AaPp][Mm])? ?(?<zone>Z|UTC|[-+]\d\d(?::?\d\d)?)?$"
)


def stamp_seconds(columns: Sequence[Texts]) -> tuple[FloatArray, datetime | None]:
    """Return the seconds since the first row, and that row's moment if the date is there and unambiguous.

    The date and the time of day may share a column or have one each.
    """
    import polars as pl

    texts = _one_column([pl.Series(column, dtype=pl.String) for column in columns])
    parts = texts.str.strip_chars(" '").str.extract_groups(_STAMP).struct.unnest()
    if _are_hours_and_minutes(parts):
        short = pl.col("hour").is_null()
        parts = parts.with_columns(
            hour=pl.when(short).then("minute").otherwise("hour"),
            minute=pl.when(short).then("second").otherwise("minute"),
            second=pl.when(short).then(pl.lit("0")).otherwise("second"),
        )
    hour, minute, second = (pl.col(name).cast(pl.Float64, strict=False) for name in ("hour", "minute", "second"))
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
    fraction = ("0." + pl.col("fraction")).cast(pl.Float64, strict=False)
    clock = hour.fill_null(0) * 3600 + minute * 60 + second + fraction.fill_null(0)
    seconds = parts.select(clock).to_series().to_numpy().copy()
    dates = parts["date"].fill_null("")
    days, midnight = _days([date for date in dates.unique(maintain_order=True) if date])
    if days:
        seconds += dates.replace_strict(days, default=None, return_dtype=pl.Float64).to_numpy() * _DAY_S
    if midnight and midnight.year < _FIRST_REAL_YEAR:
        days, midnight = {}, None
    if not days:
        # A spreadsheet shows stamps with fractions as minutes and seconds, which start again each hour.
        turn_s = 3600 if parts["hour"].is_null().all() else _DAY_S
        seconds[1:] += turn_s * np.cumsum(np.diff(seconds) < -turn_s / 2)
    timed = np.flatnonzero(np.isfinite(seconds))
    if not timed.size:
        return _whole_days(texts.to_list())
    if len(zones := parts["zone"].drop_nulls().unique()):  # Each row has its own, which changes with summer time.
        offsets_s = {zone: _offset_s(zone) for zone in zones}
        seconds -= parts["zone"].replace_strict(offsets_s, default=0.0, return_dtype=pl.Float64).to_numpy()
    first_s = float(seconds[timed[0]])
    return seconds - first_s, midnight + timedelta(seconds=first_s) if midnight else None


def _are_hours_and_minutes(parts: "pl.DataFrame") -> bool:
    """Say what stamps of two fields are. Minutes and seconds have no date, and have a fraction, repeat or pass 24."""
    if not parts["hour"].null_count():
        return False
    head = parts.head(_PROBE_ROWS).drop_nulls("minute")
    if (head["date"] != "").any() or head["half"].count():
        return True
    repeats = (head["second"] == head["second"].shift()).sum() > head.height / 2
    return not (head["fraction"].count() or repeats or (parts["minute"].cast(int, strict=False) > 24).any())


def _offset_s(zone: str) -> float:
    return (parse_time("2000-01-02 00:00") - parse_time(f"2000-01-02 00:00{zone}")).total_seconds()


def _one_column(columns: list["pl.Series"]) -> "pl.Series":
    clocks = [column for column in columns if ":" in column[0]]
    dates = [column for column in columns if ":" not in column[0]]
    if clocks and dates and re.match(r"\d+:", clocks[0][0].strip()):
        return dates[0] + " " + clocks[0]
    return (clocks or dates)[0]


def _days(dates: list[str]) -> tuple[dict[str, float], datetime | None]:
    """Count each date's days from the first. If day and month could be either way round, take the shorter span."""
    if not dates:
        return {}, None
    order = day_comes_first(dates)
    try:
        moments = [parse_time(date, day_first=order) for date in dates]
        midnight: datetime | None = moments[0]
    except InputError:
        readings = [[parse_time(date, day_first=first) for date in dates] for first in (True, False)]
        moments, midnight = min(readings, key=lambda reading: max(reading) - min(reading)), None
    return {date: float((moment - moments[0]).days) for date, moment in zip(dates, moments, strict=True)}, midnight


def _whole_days(texts: list[str]) -> tuple[FloatArray, datetime | None]:
    days, first = _days([date for date in dict.fromkeys(texts) if date])
    return np.array([days.get(text, np.nan) * _DAY_S for text in texts]), first
