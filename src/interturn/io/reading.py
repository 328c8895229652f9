"""From a file to a `Recording`: its format, then its time base, then the roles of its channels."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import chain
from typing import TYPE_CHECKING, cast

import numpy as np

from interturn.core.data.recording import Kind, Recording
from interturn.core.errors import AdvisedError, InputError
from interturn.core.support.files import PathLike
from interturn.io.channels.over_range import clip_over_range
from interturn.io.channels.roles import UNITLESS_TIME, distinct, make_plan
from interturn.io.formats import read_tables
from interturn.io.logs import read_log
from interturn.io.profile import ChannelMap, Profile, Scale, combine
from interturn.io.source import Source
from interturn.io.table import Request, Table
from interturn.io.timebase.clock import find_clock
from interturn.io.timebase.grid import continue_from, regularise

if TYPE_CHECKING:
    from interturn.io.frames import Frame

Paths = PathLike | Sequence[PathLike]
_CYCLE_HZ = 50.0
_TIME_UNITS_S = (1e-3, 60, 3600, 86_400)
_SLOWEST_WAVEFORM_HZ = 50.0


def read(
    path: "Paths | Frame",
    *,
    rate_hz: float | None = None,
    channels: ChannelMap | None = None,
    kind: Kind = "waveform",
    scale: Scale | None = None,
    profile: PathLike | Profile | None = None,
) -> Recording:
    """Read a file or a pandas or polars frame, or join several files into one recording.

    `rate_hz` is for files without a time base. `channels` names the channels to use, as `"ia=CH1,ib=CH2"` or a
    mapping; without it, roles come from the names, and channels whose role is unclear get none. `scale` gives probe
    ratios, as `"i=100"`, `"i=150/5,v=6600/110"` or a mapping.
    `kind="cycle"` declares that the rows are exactly one period.
    """
    options = combine(profile, rate_hz, channels, kind, scale)
    return next(recordings(*open_tables(path, Request(options.channels)), options))


def read_pieces(
    path: Paths,
    *,
    rate_hz: float | None = None,
    channels: ChannelMap | None = None,
    kind: Kind = "waveform",
    scale: Scale | None = None,
    profile: PathLike | Profile | None = None,
) -> Iterator[Recording]:
    """Yield a long TDMS, MDF or Parquet file in consecutive pieces, and any other file in one. Options as in `read`."""
    options = combine(profile, rate_hz, channels, kind, scale)
    yield from recordings(*open_tables(path, Request(options.channels, in_pieces=True)), options)


def read_bytes(
    data: bytes,
    *,
    name: str = "",
    media_type: str | None = None,
    rate_hz: float | None = None,
    channels: ChannelMap | None = None,
    kind: Kind = "waveform",
    scale: Scale | None = None,
) -> Recording:
    """Read untrusted bytes, under a lower size limit and without opening any file. Options as in `read`.

    The content shows the format. `name` and `media_type` only say what damaged content was meant to be.
    """
    options = combine(None, rate_hz, channels, kind, scale)
    source = replace(Source.of_bytes(data, name), media_type=media_type or "")
    return next(recordings(*open_sources([source], Request(options.channels)), options))


def open_tables(path: "Paths | Frame", request: Request) -> tuple[Iterator[Table], str]:
    """Return the evenly sampled pieces of a file, of joined files or of a data frame, and what to call them."""
    if hasattr(path, "columns"):
        from interturn.io.frames import read_frame

        source, tables = read_frame(cast("Frame", path), request)
        return _log_or_waveform([tables], [source], request), source.name
    paths = [path] if isinstance(path, str | os.PathLike) else path
    return open_sources([Source.of_path(item) for item in paths], request)


def open_sources(sources: Sequence[Source], request: Request) -> tuple[Iterator[Table], str]:
    """The same, for files on disk or in memory. The data file of a COMTRADE pair may be among them."""
    sources = without_data_halves(sources)
    if not sources:
        raise InputError("No file was given. Name at least one recording.")
    files = [read_tables(source, request if len(sources) == 1 else Request()) for source in sources]
    return _log_or_waveform(files, sources, request), " + ".join(source.name for source in sources)


def _log_or_waveform(files: list[Iterator[Table]], sources: Sequence[Source], request: Request) -> Iterator[Table]:
    """Yield a meter's log whole, one file's waveforms piece by piece, or those of several files joined."""
    name, size = " + ".join(source.name for source in sources), sum(source.size for source in sources)
    with np.errstate(all="ignore"):
        firsts = [next(tables) for tables in files]
        log = read_log(firsts, chain(*files), request.names, name)
    if log:
        yield log
        return
    even = [_even_tables(_after(firsts.pop(0), rest), source) for rest, source in zip(files, sources, strict=True)]
    if len(even) == 1:
        yield from even[0]
        return
    from interturn.io.joining import join

    whole = Source(name, b"", size, untrusted=sources[0].untrusted)
    yield join([next(tables) for tables in even], sources, Request(request.names), whole)


def _after(table: Table, rest: Iterator[Table]) -> Iterator[Table]:
    """Unlike `chain`, this lets go of the first piece."""
    yield table
    del table
    yield from rest


def without_data_halves(sources: Sequence[Source]) -> list[Source]:
    """Leave out each .dat whose .cfg is there too, since the two are one recording."""
    stems = {source.name[:-4].lower() for source in sources if source.suffix == ".cfg"}
    return [source for source in sources if source.suffix != ".dat" or source.name[:-4].lower() not in stems]


def recordings(tables: Iterable[Table], source: str, options: Profile) -> Iterator[Recording]:
    """Give the pieces the roles and the rate that the first one shows."""
    pieces = iter(tables)
    table = next(pieces)
    if table.log:
        from interturn.io.logs.reader import log_recording

        yield log_recording(table, source, options)
        return
    plan = make_plan(distinct(table.columns), options, source)
    rate_hz, has_time_base, rate_notes = _rate(table, options, source)
    start_time, done = table.start_time, 0
    for table in chain([table], pieces):  # noqa: B020
        began = start_time + timedelta(seconds=done / rate_hz) if start_time else None
        notes = table.notes + rate_notes + plan.notes
        channels = plan.channels(distinct(table.columns))
        yield Recording(channels, rate_hz, source, began, options.kind, has_time_base, notes, plan.commanded_voltages)
        done += table.rows


def _even_tables(tables: Iterator[Table], source: Source) -> Iterator[Table]:
    clock, rate_hz, last_s = None, None, None
    while True:
        # A damaged file may hold any bits at all, and what overflows is caught below or becomes a gap.
        with np.errstate(all="ignore"):
            if (table := next(tables, None)) is None:
                return
            if not table.rows:
                raise InputError(f"{source.name} holds no samples. Record or export it again.")
            clock = clock or find_clock(table, source.name)
            table = regularise(clip_over_range(clock.separate(table)), source, rate_hz=rate_hz)
            if last_s is not None:
                table = continue_from(table, last_s, source)
        rate_hz = table.rate_hz
        if not table.rows or (rate_hz is not None and not 1e-9 < rate_hz < 1e15):
            raise InputError(f"{source.name} has no usable times. Export it again.")
        last_s = None if table.time_s is None else float(table.time_s[-1])
        yield table


def _rate(table: Table, options: Profile, source: str) -> tuple[float, bool, tuple[str, ...]]:
    """Return the rate, whether it is the file's own, and what was assumed."""
    own_hz, given_hz = table.rate_hz, options.rate_hz
    # Without a unit, a slow clock may count milliseconds or samples just as well as seconds.
    doubtful = own_hz is not None and table.time_unit_assumed and own_hz < _SLOWEST_WAVEFORM_HZ
    if given_hz is None and options.kind == "cycle" and (own_hz is None or doubtful):
        return _CYCLE_HZ * table.rows, False, ("The cycle has no times, so its frequency is not measured.",)
    if own_hz is None:
        if given_hz is None:
            raise AdvisedError(
                f"{source} has no usable time column, so its sample rate is unknown. Give the rate in Hz.",
                "rate_hz",
                "5000",
            )
        return given_hz, False, ()
    if given_hz is None:
        return own_hz, True, (UNITLESS_TIME,) * doubtful
    if math.isclose(own_hz, given_hz, rel_tol=2e-3):
        # Some files round their step: 0.000977 s for 1024 Hz.
        return given_hz, True, ()
    in_other_unit = any(math.isclose(own_hz / unit_s, given_hz, rel_tol=0.01) for unit_s in _TIME_UNITS_S)
    if doubtful or (table.time_unit_assumed and in_other_unit):
        return given_hz, False, (f"Used the given rate of {given_hz:g} Hz, since the time column has no unit.",)
    if table.time_s is None and own_hz < _SLOWEST_WAVEFORM_HZ:  # Such a setting may be the time between captures.
        return given_hz, False, (f"Used the given rate of {given_hz:g} Hz, not the {own_hz:.3g} Hz in the settings.",)
    return own_hz, True, (f"Used the file's own rate of {own_hz:.6g} Hz, not the given {given_hz:g} Hz.",)
