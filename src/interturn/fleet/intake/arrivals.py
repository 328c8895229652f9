"""From a logger's file to an entry with a time. This is the slow part of ingest, and holds no lock."""

import io
import zipfile
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path, PurePath

from interturn.core.data.readings import MeterLog, Readings
from interturn.core.errors import InputError
from interturn.core.findings.measurement import Measurement
from interturn.core.support.files import PathLike
from interturn.core.support.times import time_in_name
from interturn.diagnosis.diagnosing import measure_and_check
from interturn.fleet.database import rows, waveforms
from interturn.fleet.database.rows import Row
from interturn.fleet.intake.dating import in_utc
from interturn.fleet.intake.repeats import read_record
from interturn.fleet.types import Submission, printable
from interturn.history import Entry
from interturn.io import require_roles
from interturn.io.source import Source
from interturn.logs.fitness import motors_readings

MAX_BYTES = 256_000_000
"""Of a file, and of its samples as they are stored."""


@dataclass(frozen=True, slots=True)
class Arrival:
    """A recording on its way to the store."""

    motor_id: int
    entry: Entry
    waveform: bytes
    timed: bool
    """False if its time is only that of its arrival."""
    backfill: bool


def submission_from_file(motor: str, path: PathLike) -> Submission:
    """Read a file for `ingest`. A COMTRADE .cfg is zipped together with its .dat."""
    source, name = Source.of_path(path), Path(path).name
    parts = [source, *filter(None, [source.beside(".dat") if source.suffix == ".cfg" else None])]
    if sum(part.size for part in parts) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} bytes, too large for one record. Diagnose it on its own.")
    try:
        data, modified = source.read(), datetime.fromtimestamp(Path(path).stat().st_mtime, UTC)
        if len(parts) > 1:
            with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
                for part in parts:
                    archive.writestr(zipfile.ZipInfo(PurePath(part.name).name), part.read())
            data, name = buffer.getvalue(), f"{name}.zip"
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    return Submission(motor, data, filename=name, modified=modified)


def read_submission(submission: Submission, motor: Row, now: datetime) -> Arrival | Readings:
    """Return a log's readings or an arrival that has yet to be measured, or raise `InputError`."""
    stated = in_utc(submission.time) if submission.time else None
    recording = read_record(
        submission.data,
        name=printable(submission.filename, 200) or "The record",
        media_type=submission.media_type,
        rate_hz=motor["rate_hz"] if submission.rate_hz is None else submission.rate_hz,
        channels=submission.channels or motor["channels"],
        scale=submission.scale or motor["scale"],
        kind=submission.kind or motor["kind"],
    )
    own = stated or recording.start_time or time_in_name(submission.filename)
    if recording.log:
        readings = motors_readings(recording.log, rows.load_nameplate(motor["nameplate"]))
        return _dated(replace(recording.log, readings=readings), own)
    if 4 * recording.samples * len(require_roles(recording).roles) > MAX_BYTES:
        raise InputError(f"The record's samples take over {MAX_BYTES:,} bytes. Send a shorter one.")
    waveform, digest = waveforms.pack(recording)
    entry = Entry(in_utc(own or submission.modified or now), fingerprint=digest)
    return Arrival(motor["id"], entry, waveform, own is not None, submission.backfill)


def _dated(log: MeterLog, start: datetime | None) -> Readings:
    if log.dated:
        return log.readings
    if start is None:
        raise InputError("The log has no dates. Give the time of its first row.", "time")
    return replace(log.readings, time_s=log.readings.time_s - log.readings.time_s[0] + in_utc(start).timestamp())


def measure_arrival(arrival: Arrival, motor: Row) -> Arrival:
    """Measure the samples as they are stored, so that a later diagnosis sees the very same."""
    result, checks = measure_and_check(waveforms.unpack(arrival.waveform), rows.load_nameplate(motor["nameplate"]))
    if isinstance(result, Measurement):
        return replace(arrival, entry=replace(arrival.entry, measurement=result, checks=checks))
    refusal = None if result.condition == "stopped" else result
    return replace(arrival, entry=replace(arrival.entry, diagnosis=refusal, checks=checks))
