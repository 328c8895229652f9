"""Write a recording as CSV, Parquet or COMTRADE."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from interturn.core.data.recording import PHASE_ROLES, Channel, Recording
from interturn.core.errors import InputError
from interturn.core.support.files import PathLike, atomic_path, check_output, starts_like
from interturn.io.channels.names import tells_role
from interturn.io.channels.units import split_unit

Origin = Literal["simulated", "converted"]
_SUFFIXES = (".csv", ".parquet", ".cfg", ".cff")
_ORIGIN_KEY = "interturn_origin"
# CSV has no place for a remark that every program would skip, so the mark is the spelling of the first time, zero.
_CSV_ZEROS = {"simulated": b"0e0", "converted": b"0e1", None: b"0.0"}


def write(recording: Recording, path: PathLike, *, origin: Origin | None = None) -> None:
    """Write atomically, in the format that the extension names. Channels with a role are named after it.

    `origin` marks the file as a result that can be made again, which `check_recording_output` lets another replace.
    """
    target = Path(path)
    check_destination(target)
    if recording.log:
        from interturn.io.logs.writer import write_log

        write_log(recording.log, target)
        return
    channels = _named(recording)
    if target.suffix.lower() in (".cfg", ".cff"):
        from interturn.io.formats.comtrade import write_comtrade

        write_comtrade(recording, channels, target, device=origin or "")
    else:
        _write_table(recording, channels, target, origin)


def check_recording_output(path: Path, origin: Origin, *, force: bool, inputs: Iterable[PathLike | None] = ()) -> None:
    """Apply the rule for outputs to a recording, and to the data file of a COMTRADE pair."""
    check_destination(path)
    inputs = list(inputs)
    check_output(path, partial(_has_origin, origin), force=force, inputs=inputs)
    if path.suffix.lower() == ".cfg":
        is_own_pair = path.is_file() and _has_origin(origin, path)
        for suffix in (".dat", ".DAT"):
            check_output(path.with_suffix(suffix), None, force=force or is_own_pair, inputs=inputs)


def _has_origin(origin: Origin, path: Path) -> bool:
    if starts_like(rb"PAR1")(path):
        with path.open("rb") as stream:
            stream.seek(max(0, path.stat().st_size - (1 << 20)))
            return bool(re.search(rb"%b..%b" % (_ORIGIN_KEY.encode(), origin.encode()), stream.read(), re.DOTALL))
    csv, comtrade = rb"time,[^\n]*\n%b," % _CSV_ZEROS[origin], rb"(---[^\n]*\n)?interturn,%b," % origin.encode()
    return starts_like(csv + b"|" + comtrade)(path)


def check_destination(path: Path) -> None:
    """Refuse a name whose format cannot be written."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot tell which format to write to {path}. End its name in one of {', '.join(_SUFFIXES)}.")


def _named(recording: Recording) -> dict[str, Channel]:
    """Name the channels so that reading the file gives the same roles."""
    channels: dict[str, Channel] = {}
    for channel in recording.channels:
        name = channel.role.capitalize() if channel.role else channel.name
        if channel.role in PHASE_ROLES and name.startswith("V") and recording.commanded_voltages:
            name += " ref"
        if not channel.role and recording.roles and tells_role(name):
            name = f"{name} unused"
        while name in channels or name == "time":
            name += "_"
        channels[name] = channel
    return channels


def _write_table(recording: Recording, channels: dict[str, Channel], target: Path, origin: Origin | None) -> None:
    import polars as pl

    from interturn.io.frames import RATE_KEY, START_KEY
    from interturn.io.lists.rows import defuse

    columns = {"time": np.arange(recording.samples) / recording.sample_rate_hz}
    for name, channel in channels.items():
        needs_unit = channel.unit and not channel.role and split_unit(name)[1] != channel.unit
        columns[f"{name} [{channel.unit}]" if needs_unit else name] = channel.values
    frame = pl.DataFrame(columns)
    metadata = {RATE_KEY: repr(float(recording.sample_rate_hz))}
    if recording.start_time:
        metadata[START_KEY] = recording.start_time.isoformat()
    if origin:
        metadata[_ORIGIN_KEY] = origin
    with atomic_path(target) as scratch, scratch.open("wb") as stream:
        if target.suffix.lower() == ".csv":
            frame = frame.rename(defuse)
            stream.write(frame[:1].write_csv().encode().replace(b"\n0.0,", b"\n%b," % _CSV_ZEROS[origin], 1))
            stream.flush()
            frame[1:].write_csv(stream, include_header=False)
        else:
            frame.write_parquet(stream, metadata=metadata)
