"""The configuration part of a record."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from interturn.core.errors import InputError
from interturn.core.support.times import parse_time
from interturn.io.text.cells import split_lines

BINARY_TYPES = {"BINARY": "<i2", "BINARY32": "<i4", "FLOAT32": "<f4"}
_ANALOG_FIELDS = 13


@dataclass(frozen=True)
class Analog:
    name: str
    phase: str
    unit: str
    multiplier: float
    offset: float
    skew_s: float
    largest_count: float
    to_primary: float


@dataclass(frozen=True)
class Config:
    analogs: tuple[Analog, ...]
    status_count: int
    rates: tuple[tuple[float, int], ...]
    """Each rate in hertz with the number of its last sample. A rate of 0 leaves the time to the stamps."""
    start_time: datetime | None
    data_type: str
    stamp_s: float
    is_1991: bool

    @property
    def samples(self) -> int:
        return self.rates[-1][1]


def row_type(data_type: str, analog_count: int, status_count: int) -> np.dtype[np.void]:
    """The layout of one row of a binary data file."""
    analog = ("analog", BINARY_TYPES[data_type], (analog_count,))
    return np.dtype([("number", "<u4"), ("stamp", "<u4"), analog, ("status", "<u2", (-(-status_count // 16),))])


class _Lines:
    """The lines that are not blank, as fields, remembering the place for messages."""

    def __init__(self, text: str) -> None:
        self._lines: Iterator[tuple[int, str]] = enumerate(split_lines(text.replace("\x1a", "").replace("\0", "")), 1)
        self.number = 0

    def take(self, *, blank: bool = False, optional: bool = False) -> list[str]:
        for self.number, line in self._lines:  # noqa: B020
            if blank or line.strip():
                return [field.strip() for field in line.split(",")]
        if optional:
            return [""]
        raise ValueError("the configuration ends too soon")


def parse_config(text: str, name: str) -> Config:
    lines = _Lines(text)
    try:
        return _parse(lines)
    except (ValueError, IndexError, OverflowError) as error:
        cause = "a field is missing" if isinstance(error, IndexError) else str(error)[:80]
        raise InputError(
            f"{name} is not a valid COMTRADE configuration at line {lines.number} ({cause}). Copy or export it again."
        ) from error


def _parse(lines: _Lines) -> Config:
    station = lines.take()
    is_1991 = len(station) < 3 or station[-1] in ("", "1991")
    counts = {field[-1:].upper(): int(field[:-1]) for field in lines.take()[1:3]}
    if set(counts) != {"A", "D"} or min(counts.values()) < 0:
        raise ValueError("expected the numbers of channels, such as 6,6A,0D")
    analogs = tuple(_analog(lines.take()) for _ in range(counts["A"]))
    for _ in range(counts["D"]):
        lines.take()
    rates = _rates(lines)
    start, _trigger = lines.take(), lines.take()
    data_type = lines.take()[0].upper()
    if data_type != "ASCII" and data_type not in BINARY_TYPES:
        raise ValueError(f"{data_type!r} is no type of data file")
    multiplier = 1.0 if is_1991 else _number(lines.take(optional=True)[0], 1.0) or 1.0
    unit_s = 1e-9 if re.search(r"\.\d{7}", start[-1]) else 1e-6
    start_time = _start_time(start, lines.take(optional=True)[0], day_first=not is_1991)
    return Config(analogs, counts["D"], rates, start_time, data_type, multiplier * unit_s, is_1991)


def _number(field: str, default: float) -> float:
    value = float(field) if field else default
    if not np.isfinite(value):
        raise ValueError(f"{field} is not a finite number")
    return value


def _analog(fields: list[str]) -> Analog:
    if (extra := len(fields) - _ANALOG_FIELDS) > 0 and fields[-1].upper() in ("P", "S"):  # Commas in the name.
        if all(field.lstrip("+-").isdigit() for field in fields[5:9]):
            raise ValueError("its numbers have decimal commas")
        fields = [fields[0], ",".join(fields[1 : 2 + extra]), *fields[2 + extra :]]
    multiplier = _number(fields[5], 1.0)
    number, name, phase, _, unit, _, offset, skew_us, _, largest, primary, secondary, side = (fields + [""] * 7)[:13]
    ratio = _number(primary, 1.0) / (_number(secondary, 1.0) or 1.0) if side.upper() == "S" else 1.0
    skew_s = _number(skew_us, 0.0) * 1e-6
    return Analog(
        name or number, phase, unit, multiplier, _number(offset, 0.0), skew_s, _number(largest, 0.0), ratio or 1.0
    )


def _rates(lines: _Lines) -> tuple[tuple[float, int], ...]:
    """Read the line frequency, which may be blank, and the table of rates."""
    singles: list[str] = []
    row = lines.take()
    while not any(row[1:]) and len(singles) < 2:
        singles.append(row[0])
        row = lines.take()
    count = int(singles[-1] or 0) if singles else 1
    # With its count left blank, the one line before the rates is the frequency.
    rows = [row, *(lines.take() for _ in range(count - 1 if len(singles) == 2 or count not in (50, 60) else 0))]
    rates = tuple((_number(row[0], 0.0), int(float(row[1]))) for row in rows)
    if any(rate < 0 or last < 0 for rate, last in rates):
        raise ValueError("a rate or a sample number is negative")
    return rates


def _start_time(fields: list[str], time_code: str, *, day_first: bool) -> datetime | None:
    zone = re.fullmatch(r"([-+]?)(\d\d?)(?:h(\d\d))?t?", time_code)
    offset = timedelta(hours=int(zone[2]), minutes=int(zone[3] or 0)) * (-1 if zone[1] == "-" else 1) if zone else None
    try:
        moment = parse_time(" ".join(fields), day_first=day_first) - (offset or timedelta())
    except (InputError, OverflowError):
        return None
    return moment if moment.year > 1970 else None
