"""Read a logger's averaged cycle by the layout of its last one, which takes a tenth of the time.

A layout is kept only if it gives exactly what the full reader gave. Whatever is not plain goes to the full reader.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from interturn.core.data.recording import Channel, Recording
from interturn.core.errors import InputError
from interturn.core.types import FloatArray
from interturn.io import read_bytes
from interturn.io.source import Source
from interturn.io.table import Column, Table
from interturn.io.timebase.grid import regularise

LARGEST_BYTES = 32_768
MOST_LAYOUTS = 4096
_SEPARATORS = (b",", b";", b"\t")
_TIME_UNITS_S = (1.0, 1e-3, 1e-6)
_LARGEST_VALUE = 1e7
"""Larger ones may be dates, or marks for over range."""
_ANYWHERE = Source.of_bytes(b"", "The record")


@dataclass(frozen=True)
class _Layout:
    separator: bytes
    shape: tuple[int, ...]
    time_unit_s: float | None
    """Of the first column. None if the rate is not the file's own."""
    uses: tuple[tuple[Channel, int, float], ...]
    """Each channel that has a role, with its column and the factor on that."""
    like: Recording

    def read(self, body: bytes) -> Recording | None:
        table = _numbers(body, self.separator)
        if table is None or table.shape != self.shape:
            return None
        # A column that never changes sign may be a meter's log, or a dead channel.
        columns = table.T[[column for _, column, _ in self.uses]]
        if not (columns.min(axis=1).max() < 0 < columns.max(axis=1).min()):
            return None
        rate_hz = self.like.sample_rate_hz
        if self.time_unit_s:
            even = regularise(Table((Column("", columns[0]),), time_s=table[:, 0] * self.time_unit_s), _ANYWHERE)
            if even.notes or not even.rate_hz or not 0.5 < even.rate_hz / rate_hz < 2:
                return None
            rate_hz = even.rate_hz
        channels = tuple(
            Channel(channel.name, values * factor, channel.unit, channel.role)
            for (channel, _, factor), values in zip(self.uses, columns, strict=True)
        )
        return replace(self.like, channels=channels, sample_rate_hz=rate_hz)


_LAYOUTS: dict[tuple[object, ...], _Layout] = {}


def read_record(data: bytes, *, name: str, **options: Any) -> Recording:
    """Do as `read_bytes` does, except that channels without a role may be left out."""
    # What MV means depends on the values.
    if options["kind"] != "cycle" or len(data) > LARGEST_BYTES or b"MV" in data:
        return read_bytes(data, name=name, **options)
    header, _, body = data.partition(b"\n")
    key = (header, *options.values())
    with suppress(InputError):
        if key in _LAYOUTS and (known := _LAYOUTS[key].read(body)):
            return known
    recording = read_bytes(data, name=name, **options)
    if not (recording.log or recording.start_time) and (layout := _learn(body, recording, options["rate_hz"])):
        if len(_LAYOUTS) >= MOST_LAYOUTS:
            _LAYOUTS.clear()
        _LAYOUTS[key] = layout
    return recording


def _numbers(body: bytes, separator: bytes) -> FloatArray | None:
    try:
        table = np.array([[float(cell) for cell in line.split(separator)] for line in body.splitlines()])
    except ValueError:
        return None
    return table if table.ndim == 2 and np.abs(table).max() < _LARGEST_VALUE else None


def _learn(body: bytes, recording: Recording, given_hz: float | None) -> _Layout | None:
    separator = max(_SEPARATORS, key=body.count)
    table = _numbers(body, separator)
    if table is None or len(table) != recording.samples or not recording.signals:
        return None
    uses = []
    for channel in (channel for channel in recording.channels if channel.role):
        peak = np.argmax(np.abs(channel.values))
        factors = [float(f"{channel.values[peak] / value:.12g}") if value else 0.0 for value in table[peak]]
        found = [each for each in enumerate(factors) if np.array_equal(table[:, each[0]] * each[1], channel.values)]
        if len(found) != 1:
            return None
        uses.append((channel, *found[0]))
    # With a rate that is given, only the full reader knows whether a spare column is a clock that it checks.
    spare = len(uses) < table.shape[1]
    if spare and (given_hz or not recording.has_time_base):
        return None
    for time_unit_s in _TIME_UNITS_S if spare else (None,):
        layout = _Layout(separator, table.shape, time_unit_s, tuple(uses), recording)
        with suppress(InputError):
            if (again := layout.read(body)) and again.sample_rate_hz == recording.sample_rate_hz:
                return layout
    return None
