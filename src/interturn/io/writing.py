"""Write a recording as CSV, Parquet or COMTRADE."""

import io
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal, get_args

import numpy as np

from interturn.core.data.recording import PHASE_ROLES, Channel, Recording
from interturn.core.errors import InputError
from interturn.core.support.files import OwnKind, PathLike, atomic_path, check_output, starts_like
from interturn.io.channels.names import tells_role
from interturn.io.channels.units import split_unit

if TYPE_CHECKING:
    import polars as pl

Origin = Literal["simulated", "converted", "written"]
_SUFFIXES = (".csv", ".parquet", ".cfg", ".cff")
_ORIGIN_KEY = "interturn_origin"
# CSV has no place for a remark that every program would skip, so the mark is the spelling of a number: of the first
# time, which is zero, or in a meter's log of the first current.
_CSV_MARKS = {"simulated": (b"0e0", b"e0"), "converted": (b"0e1", b"e00"), "written": (b"0e2", b"e000")}
_FIRST_CURRENT = rb"\Atime(?: \(s\))?,I[^\n]*\n(?:[^,\n]*,+\n)*[^,\n]*,+[\d.]+"
_COMTRADE = rb"(---[^\n]*\n)?interturn,%b,"
_TIME_FORMAT = "%Y-%m-%dT%H:%M:%S%.fZ"
_HEAD_ROWS, _FOOTER_BYTES = 100, 1 << 20


def write(recording: Recording, path: PathLike, *, force: bool = False, origin: Origin = "written") -> None:
    """Write atomically, in the format that the extension names. Channels with a role are named after it.

    It replaces a recording that interturn wrote, and any other file only with `force`. `origin` says in the file what
    made it, so that a command can tell its own earlier result.
    """
    target = Path(path)
    _check(target, partial(_is_ours, recording), "a recording that interturn wrote", force, ())
    suffix = target.suffix.lower()
    if suffix in (".csv", ".parquet"):
        with atomic_path(target) as scratch, scratch.open("wb") as stream:
            (_write_csv if suffix == ".csv" else _write_parquet)(recording, stream, origin)
    elif recording.log:
        raise InputError(f"A meter's log cannot be written to {target}. End the name in .csv or .parquet.")
    else:
        from interturn.io.formats.comtrade import write_comtrade

        write_comtrade(recording, _named(recording), target, device=origin)


def check_recording_output(path: Path, origin: Origin, *, force: bool, inputs: Iterable[PathLike | None] = ()) -> None:
    """Apply the rule for outputs to a command's recording, before the work begins."""
    _check(path, partial(_has_origin, origin), f"a recording that interturn {origin}", force, list(inputs))


def _check(path: Path, own_kind: OwnKind, kind: str, force: bool, inputs: Iterable[PathLike | None]) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot tell which format to write to {path}. End its name in one of {', '.join(_SUFFIXES)}.")
    check_output(path, own_kind, force=force, inputs=inputs, kind=kind)
    if path.suffix.lower() == ".cfg":
        is_own_pair = path.is_file() and own_kind(path)
        for suffix in (".dat", ".DAT"):
            check_output(path.with_suffix(suffix), None, force=force or is_own_pair, inputs=inputs)


def _has_origin(origin: Origin, path: Path) -> bool:
    zero, exponent = _CSV_MARKS[origin]
    table, log = rb"time,[^\n]*\n%b," % zero, rb"%b%b[,\n]" % (_FIRST_CURRENT, exponent)
    in_parquet = _footer_has(rb"%b..%b" % (_ORIGIN_KEY.encode(), origin.encode()), path)
    return in_parquet or starts_like(b"|".join([table, log, _COMTRADE % origin.encode()]))(path)


def _is_ours(recording: Recording, path: Path) -> bool:
    """Release 0.1.0 marked no file. Its CSV is like anyone's, so that counts only if it holds this very recording."""
    if any(_has_origin(origin, path) for origin in get_args(Origin)) or starts_like(_COMTRADE % b"")(path):
        return True
    if path.suffix.lower() != ".csv":
        return _footer_has(rb"\x04time.*sample_rate_hz.*Polars", path)
    _write_csv(recording, unmarked := io.BytesIO(), None)
    return path.stat().st_size == len(unmarked.getbuffer()) and path.read_bytes() == unmarked.getvalue()


def _footer_has(pattern: bytes, path: Path) -> bool:
    """Search a Parquet file's end, without the library, which a damaged file can crash."""
    if not starts_like(rb"PAR1")(path):
        return False
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - _FOOTER_BYTES))
        return bool(re.search(pattern, stream.read(), re.DOTALL))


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


def _frame(recording: Recording) -> "pl.DataFrame":
    import polars as pl

    from interturn.io.logs.writer import log_frame

    if recording.log:
        return log_frame(recording.log)
    columns = {"time": np.arange(recording.samples) / recording.sample_rate_hz}
    for name, channel in _named(recording).items():
        needs_unit = channel.unit and not channel.role and split_unit(name)[1] != channel.unit
        columns[f"{name} [{channel.unit}]" if needs_unit else name] = channel.values
    return pl.DataFrame(columns)


def _write_csv(recording: Recording, stream: BinaryIO, origin: Origin | None) -> None:
    from interturn.io.lists.rows import defuse

    frame = _frame(recording).rename(defuse)
    head = frame[:_HEAD_ROWS].write_csv(datetime_format=_TIME_FORMAT).encode()
    if origin and recording.log:
        head = re.sub(_FIRST_CURRENT + rb"(?=[,\n])", rb"\g<0>" + _CSV_MARKS[origin][1], head)
    elif origin:
        head = head.replace(b"\n0.0,", b"\n%b," % _CSV_MARKS[origin][0], 1)
    stream.write(head)
    stream.flush()
    frame[_HEAD_ROWS:].write_csv(stream, include_header=False, datetime_format=_TIME_FORMAT)


def _write_parquet(recording: Recording, stream: BinaryIO, origin: Origin) -> None:
    from interturn.io.frames import RATE_KEY, START_KEY

    metadata: dict[str, str] = {}
    if not recording.log:
        metadata[RATE_KEY] = repr(float(recording.sample_rate_hz))
        if recording.start_time:
            metadata[START_KEY] = recording.start_time.isoformat()
    _frame(recording).write_parquet(stream, metadata=metadata | {_ORIGIN_KEY: origin})
