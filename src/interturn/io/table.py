"""What a format's reader is asked for, and what it returns: columns before roles and the uniform time base."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Self, TypeAlias

import numpy as np

from interturn.core.data.recording import Role
from interturn.core.types import FloatArray, IntArray

if TYPE_CHECKING:
    import polars as pl

    from interturn.core.data.readings import MeterLog

Texts: TypeAlias = "Sequence[str] | pl.Series"
NO_VALUES = np.zeros(0)
_PIECE_ROWS = 1_000_000
_PIECE_VALUES = 8_000_000


@dataclass(frozen=True)
class Request:
    names: Mapping[Role, str] = field(default_factory=dict)
    """The channels that the user named, which choose among several time bases."""
    in_pieces: bool = False
    piece_rows: int = field(default_factory=lambda: _PIECE_ROWS)

    def pieces(self, rows: int, columns: int) -> list[tuple[int, int]]:
        """Cut the rows into nearly equal ranges, so that the last is no scrap."""
        most = min(self.piece_rows, _PIECE_VALUES // max(columns, 1)) if self.in_pieces else max(rows, 1)
        count = max(1, -(-rows // most))
        return [(rows * index // count, rows * (index + 1) // count) for index in range(count)]


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: FloatArray
    unit: str = ""
    bare: bool = False
    """Its name is only a position, and says nothing of what it holds."""
    phase: str = ""
    """The phase, where the format has a field for it."""
    derived: bool = False
    """Known to be a magnitude, an angle or the like, and no waveform."""
    over_range: bool = False
    """It holds infinities, which stand for an instrument's marks of a value beyond its range."""


@dataclass(frozen=True, eq=False)
class Aside:
    """A channel on another time base, which is listed but not read. Its column holds the first values only."""

    column: Column
    samples: int


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length. With no `time_s`, one of the columns may be the time."""

    columns: tuple[Column, ...]
    rate_hz: float | None = None
    """The rate that the file states."""
    time_s: FloatArray | None = None
    start_time: datetime | None = None
    notes: tuple[str, ...] = ()
    time_unit_assumed: bool = False
    aside: tuple[Aside, ...] = ()
    texts: Mapping[str, Texts] = field(default_factory=dict)
    """The columns of text, such as a log's tags, row for row as they were read."""
    log: "MeterLog | None" = None
    not_a_waveform: str = ""
    """Why these rows cannot be read as a waveform, although they may be a log."""

    @property
    def rows(self) -> int:
        return self.columns[0].values.size if self.columns else 0

    def spread(self, places: IntArray) -> Self:
        """Move each row to its place, leaving NaN between."""
        columns = []
        for column in self.columns:
            values = np.full(places[-1] + 1, np.nan)
            values[places] = column.values
            columns.append(replace(column, values=values))
        return replace(self, columns=tuple(columns))
