"""Each quantity of a log with its own times, from a wide table or a long one of tag, time and value."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from interturn.core.data.recording import CURRENTS
from interturn.core.errors import InputError
from interturn.core.types import BoolArray, FloatArray, IntArray
from interturn.io.channels.roles import distinct
from interturn.io.channels.units import split_units, tidy_unit
from interturn.io.logs.names import has_voltages, magnitude_sets, words
from interturn.io.source import MAX_CHANNELS
from interturn.io.table import Column, Table, Texts
from interturn.io.timebase.clock import find_clock

_SPREADSHEET_DAYS = (30_000, 70_000)
_SPREADSHEET_EPOCH_DAYS = 25_569
_VALUE = re.compile(r"\b(?:value|val|wert|valeur|valor|reading|avg|average|mean)\b")
_UNIT = re.compile(r"\b(?:units?|uom|einheit|unité|eu)\b")
_QUALITY = re.compile(r"\b(?:quality|status|qualität|qualité)\b")
_BAD = re.compile(r"(?i)bad|invalid|uncertain|questionable|fail|error|stale|time ?out|comm|no data")
_MOTOR = re.compile(r"(?:motor|asset|device|meter|machine|equipment|feeder)(?: (?:id|name|no|tag))?")
_TURN_ROWS = 30
_MOST_KEYS = 5
_MOST_LONG_COLUMNS = 5


@dataclass(frozen=True, eq=False)
class Series:
    column: Column
    time_s: FloatArray
    """Unix time, or seconds from any origin in a file without dates."""


@dataclass(frozen=True)
class Timing:
    dated: bool = False
    timed: bool = True
    """False when the rows were only counted."""
    unit_known: bool = True


def series_of(table: Table, source: str, *, named: bool) -> tuple[list[Series], Timing]:
    """Return the table's quantities. `named` says that the user chose the tags, which then need not be understood."""
    columns, time_s, timing = _with_times(table, source)
    columns = distinct(columns)
    texts = {heading: _coded(cells) for heading, cells in table.texts.items()}
    good = np.ones(table.rows, dtype=bool)
    for heading, (labels, codes) in texts.items():
        if _QUALITY.search(words(heading)):
            good &= ~np.array([bool(_BAD.search(label)) for label in labels])[codes]
    is_wide = len(columns) > _MOST_LONG_COLUMNS or magnitude_sets(columns, CURRENTS) or has_voltages(columns)
    if not is_wide and (long := _from_long(columns, texts, time_s, good, named=named)):
        return long, timing
    if not good.all():
        columns = tuple(replace(column, values=np.where(good, column.values, np.nan)) for column in columns)
    return [Series(column, time_s) for column in columns], timing


def check_one_motor(table: Table, source: str) -> None:
    """Refuse a wide table whose rows belong to several motors, as one of its columns tells."""
    listed = {heading: _coded(cells)[0] for heading, cells in table.texts.items() if _MOTOR.fullmatch(words(heading))}
    for column in table.columns:
        if _MOTOR.fullmatch(words(column.name)) and not column.unit and not np.any(column.values % 1):
            listed[column.name] = [f"{value:g}" for value in np.unique(column.values)]
    for heading, labels in listed.items():
        if len(labels := [label[:30] for label in labels if label]) > 1:
            raise InputError(
                f"{source} holds the rows of several motors ({heading}: {', '.join(labels[:6])}). Export one motor."
            )


def check_not_in_turns(table: Table, source: str) -> None:
    """Refuse waveforms whose rows take turns between channels or motors, which would read as one faster recording."""
    first = table.columns[0].values if table.time_s is None else table.time_s
    # A flag may alternate too, but then the time moves on with every row.
    moves_on = (table.time_s is not None or len(table.columns) > 1) and np.diff(first[:_TURN_ROWS]).all()
    for cells in () if moves_on else table.texts.values():
        labels = list(cells[:_TURN_ROWS])
        turn = len(set(labels))
        if 1 < turn <= len(labels) / 4 and labels[turn:] == labels[:-turn]:
            raise InputError(
                f"The rows of {source} take turns between {', '.join(str(label)[:30] for label in labels[:turn])}. "
                "Export one motor, with a column for each channel."
            )


def joined(series: Iterable[Series]) -> list[Series]:
    """Put series of one name end to end, as from the pieces of a file or from a file for each month."""
    parts: dict[str, list[Series]] = {}
    for item in series:
        parts.setdefault(f"{item.column.name} {item.column.unit}", []).append(item)
    return [
        Series(
            replace(first.column, values=np.concatenate([item.column.values for item in (first, *rest)])),
            np.concatenate([item.time_s for item in (first, *rest)]),
        )
        if rest
        else first
        for first, *rest in parts.values()
    ]


def _with_times(table: Table, source: str) -> tuple[Sequence[Column], FloatArray, Timing]:
    if table.time_s is not None and table.start_time:
        first_s = table.time_s[np.isfinite(table.time_s)][:1].sum()
        return table.columns, table.time_s - first_s + table.start_time.timestamp(), Timing(dated=True)
    clock = find_clock(table, source)
    columns = [table.columns[index] for index in clock.channels]
    if clock.time is not None:
        column = table.columns[clock.time]
        days = column.values[np.isfinite(column.values)]
        in_days = days.size > 1 and _SPREADSHEET_DAYS[0] < days.min() and days.max() < _SPREADSHEET_DAYS[1]
        if in_days and not column.unit and (np.ptp(days) < days.size / 2 or "date" in column.name.lower()):
            return columns, np.round((column.values - _SPREADSHEET_EPOCH_DAYS) * 86_400, 3), Timing(dated=True)
        return columns, column.values * clock.factor, Timing(bool(clock.start_time), unit_known=not clock.unit_assumed)
    if table.time_s is not None:
        return columns, table.time_s, Timing()
    start_s = table.start_time.timestamp() if table.start_time else 0.0
    timing = Timing(dated=bool(table.start_time), timed=bool(table.rate_hz))
    return columns, start_s + np.arange(table.rows) / (table.rate_hz or 1), timing


def _coded(cells: Texts) -> tuple[list[str], IntArray]:
    """Return a text column's distinct labels, and each row's place among them."""
    import polars as pl

    column = pl.Series(cells, dtype=pl.String).fill_null("").str.strip_chars()
    labels = column.unique(maintain_order=True)
    return labels.to_list(), column.cast(pl.Enum(labels)).to_physical().to_numpy().astype(np.int64)


def _from_long(
    columns: Sequence[Column],
    texts: dict[str, tuple[list[str], IntArray]],
    time_s: FloatArray,
    good: BoolArray,
    *,
    named: bool,
) -> list[Series]:
    """Split the column of values by its tags, which one text column holds, or two together."""
    numbers = [column for column in columns if not _QUALITY.search(words(column.name))]
    value = next((column for column in numbers if _VALUE.search(words(column.name))), numbers[-1] if numbers else None)
    units = next((coded for heading, coded in texts.items() if _UNIT.search(words(heading))), None)
    keys = [
        coded
        for heading, coded in texts.items()
        if coded is not units and not _QUALITY.search(words(heading)) and 1 < len(coded[0]) <= MAX_CHANNELS
    ][:_MOST_KEYS]
    if value is None or not keys:
        return []
    best: tuple[bool, int] = (False, 0)
    for parts in [*combinations(keys, 1), *combinations(keys, 2)]:
        codes = parts[0][1] * MAX_CHANNELS + parts[-1][1]
        firsts = np.sort(np.unique(codes, return_index=True)[1])[: MAX_CHANNELS + 1]
        tags = split_units([" ".join(labels[places[row]] for labels, places in parts) for row in firsts])
        tagged = [
            Column(name, value.values[:0], unit or (tidy_unit(units[0][units[1][row]]) if units else ""))
            for (name, unit), row in zip(tags, firsts, strict=True)
        ]
        understood = bool(magnitude_sets(tagged, CURRENTS) or has_voltages(tagged)) and not named
        if best < (understood, len(tagged)) and len(tagged) <= MAX_CHANNELS:
            best, chosen = (understood, len(tagged)), (distinct(tagged), codes, codes[firsts])
    if not best[1] or not (best[0] or len(columns) < 3):
        return []
    tagged_columns, codes, wanted = chosen
    order = np.argsort(codes, kind="stable")
    starts, stops = (np.searchsorted(codes[order], wanted, side=side) for side in ("left", "right"))
    values, time_s = np.where(good, value.values, np.nan)[order], time_s[order]
    return [
        Series(replace(column, values=values[start:stop]), time_s[start:stop])
        for column, start, stop in zip(tagged_columns, starts, stops, strict=True)
    ]
