"""What a meter reports: RMS values from time to time, and no waveform."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AwareDatetime, Field, field_validator, model_validator

from interturn.core.errors import InputError
from interturn.core.support.times import parse_time
from interturn.core.types import BoolArray, FloatArray, Frozen, IntArray

if TYPE_CHECKING:
    from interturn.core.data.recording import Role

Rms = Annotated[float, Field(ge=0, le=1e7)]


class Reading(Frozen):
    """One reading, as gateways send it in JSON: RMS line currents in amperes, and line-to-line voltages in volts."""

    time: AwareDatetime
    """UTC unless it names a zone. Unix time, in seconds or milliseconds, is taken too."""
    ia: Rms
    ib: Rms
    ic: Rms
    vab: Rms | None = None
    vbc: Rms | None = None
    vca: Rms | None = None
    pf: Annotated[float, Field(ge=-1, le=1)] | None = None
    """The power factor of all three phases. Meters differ on its sign, which is ignored."""
    hz: Annotated[float, Field(ge=0, le=2000)] | None = None
    """The supply's frequency. It matters only behind a drive."""

    @model_validator(mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return {str(key).lower(): item for key, item in value.items()} if isinstance(value, dict) else value

    @field_validator("time", mode="before")
    @classmethod
    def _any_spelling(cls, value: object) -> object:
        if isinstance(value, datetime):
            return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)
        return parse_time(str(value))


@dataclass(frozen=True, eq=False)
class Readings:
    """Many readings of one motor, a row for each. NaN marks what the meter did not report."""

    time_s: FloatArray
    """Unix time."""
    currents_a: FloatArray
    """Columns Ia, Ib and Ic."""
    voltages_v: FloatArray
    """Columns Vab, Vbc and Vca."""
    power_factor: FloatArray
    frequency_hz: FloatArray

    def __post_init__(self) -> None:
        rows = self.time_s.size
        if [column.shape for column in self._columns()] != [(rows,), (rows, 3), (rows, 3), (rows,), (rows,)]:
            raise InputError("Readings need, for each time, three currents and, if any, three voltages.")

    @classmethod
    def from_arrays(
        cls,
        time_s: ArrayLike,
        currents_a: ArrayLike,
        voltages_v: ArrayLike | None = None,
        power_factor: ArrayLike | None = None,
        frequency_hz: ArrayLike | None = None,
    ) -> Self:
        rows = np.size(time_s)

        def column(values: ArrayLike | None, *shape: int) -> FloatArray:
            return np.full(shape, np.nan) if values is None else np.asarray(values, dtype=np.float64)

        return cls(
            column(time_s),
            column(currents_a),
            column(voltages_v, rows, 3),
            column(power_factor, rows),
            column(frequency_hz, rows),
        )

    @classmethod
    def from_rows(cls, rows: ArrayLike | Sequence[Sequence[float | None]]) -> Self:
        """Build from rows of Unix time, ia, ib, ic, vab, vbc, vca, pf and hz, in which None is a missing value."""
        table = np.array(rows, dtype=np.float64).reshape(-1, len(Reading.model_fields))
        return cls(table[:, 0], table[:, 1:4], table[:, 4:7], table[:, 7], table[:, 8])

    @classmethod
    def of(cls, readings: Iterable[Reading]) -> Self:
        return cls.from_rows(
            [(r.time.timestamp(), r.ia, r.ib, r.ic, r.vab, r.vbc, r.vca, r.pf, r.hz) for r in readings]
        )

    def rows(self) -> list[list[float | None]]:
        """Return what `from_rows` takes."""
        table = np.column_stack(self._columns())
        rows: list[list[float | None]] = np.where(np.isfinite(table), table, np.array(None)).tolist()
        return rows

    def to_list(self) -> list[Reading]:
        """Return each reading that has its three currents."""
        complete = self[np.isfinite(self.currents_a.sum(axis=1))]
        return [
            Reading.model_validate(dict(zip(Reading.model_fields, row, strict=True)) | {"time": moment(time_s)})
            for time_s, row in zip(complete.time_s, complete.rows(), strict=True)
        ]

    def in_order(self) -> Self:
        """Sort by time. Of rows with one time the first is kept, and rows with no time are left out."""
        times_s, first = np.unique(self.time_s, return_index=True)
        return self[first[np.isfinite(times_s)]]

    def after(self, earlier: "Readings") -> Self:
        """Return the earlier readings followed by these."""
        return type(self)(*map(np.concatenate, zip(earlier._columns(), self._columns(), strict=True)))

    def __len__(self) -> int:
        return self.time_s.size

    def __getitem__(self, rows: slice | IntArray | BoolArray) -> Self:
        return type(self)(*(column[rows] for column in self._columns()))

    def _columns(self) -> list[FloatArray]:
        return [self.time_s, self.currents_a, self.voltages_v, self.power_factor, self.frequency_hz]


@dataclass(frozen=True, eq=False)
class MeterLog:
    """The readings in a file, in order of time, and what else the file tells of them."""

    readings: Readings
    dated: bool = True
    """False when the times count from the first row, because the file has no dates."""
    timed: bool = True
    """False when it has no times at all."""
    voltage_roles: tuple["Role", ...] = ()
    """The roles of the columns that gave the voltages."""
    phase_named_voltages: bool = False
    """True when the voltages' names say line to neutral. Many meters give line voltages under such names."""
    reversed_rotation: bool | None = None
    """True for A-C-B, where the file has angles."""
    voltage_step_v: float = 0.0
    """The resolution of line voltages that were worked out from magnitudes and angles."""
    current_thd_pct: float | None = None
    """The usual distortion of the currents, if the meter reports it."""


def moment(time_s: float) -> datetime:
    """Return a Unix time as a date and time in UTC."""
    return datetime.fromtimestamp(time_s, UTC)
