"""How waveforms are stored, and for how long."""

import hashlib
import json
from collections.abc import Mapping
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import BigInteger, Connection, bindparam, delete, exists, type_coerce

from interturn.core.data.recording import ROLES, Channel, Recording
from interturn.fleet.database.schema import MICROSECOND, Time, alarms, waveforms
from interturn.history import Memory

NEWEST_KEPT = 64
"""So many are kept whatever their age, since they may yet turn out to be the start of an alarm."""
AROUND_ALARM = timedelta(hours=1)
AROUND_ALARM_RECORDS = 10

_TIME, _MARGIN = type_coerce(waveforms.c.time, BigInteger), bindparam("margin", type_=BigInteger)
_NEAR_ALARM = exists().where(
    alarms.c.motor_id == waveforms.c.motor_id, alarms.c.onset <= _TIME + _MARGIN, alarms.c.raised >= _TIME - _MARGIN
)
_EXPIRE = delete(waveforms).where(
    waveforms.c.motor_id == bindparam("key"), waveforms.c.time < bindparam("cutoff", type_=Time()), ~_NEAR_ALARM
)


def pack(recording: Recording) -> tuple[bytes, int]:
    """Return the channels that have a role, in single precision, and a digest that no file format changes."""
    channels = {channel.role: channel for channel in recording.channels}
    signals = {role: channels[role].values for role in ROLES if role in channels}
    if "theta" in signals:  # An angle that counts on for good would soon be too coarse.
        signals["theta"] = np.remainder(signals["theta"], 2 * np.pi)
    with np.errstate(over="ignore"):
        samples = (np.array(list(signals.values()), dtype="<f4") + np.float32(0)).tobytes()  # -0 becomes 0
    header = {
        "units": {role: channels[role].unit for role in signals},
        "names": [channels[role].name for role in signals],
        "sample_rate_hz": recording.sample_rate_hz,
        "kind": recording.kind,
        "has_time_base": recording.has_time_base,
        "commanded_voltages": recording.commanded_voltages,
    }
    digest = hashlib.sha256(" ".join(signals).encode() + samples).digest()
    return json.dumps(header).encode() + b"\n" + samples, int.from_bytes(digest[:8], signed=True)


def unpack(data: bytes, source: str = "") -> Recording:
    line, _, samples = data.partition(b"\n")
    header = json.loads(line)
    units = header.pop("units")
    names = header.pop("names", None) or [role.capitalize() for role in units]
    values = np.frombuffer(samples, dtype="<f4").astype(np.float64).reshape(len(units), -1)
    return Recording(tuple(map(Channel, names, values, units.values(), units)), source=source, **header)


def expire(connection: Connection, memories: Mapping[int, Memory], kept_for: timedelta, now: datetime) -> None:
    """Drop these motors' old waveforms, but for those around the start of an alarm."""
    due = []
    for motor_id, memory in memories.items():
        interval = timedelta(seconds=min(memory.interval_s, 7 * 86400))
        cutoff = min(memory.last_time or now, now) - max(kept_for, NEWEST_KEPT * interval)
        margin = max(AROUND_ALARM, AROUND_ALARM_RECORDS * interval) // MICROSECOND
        due.append({"key": motor_id, "cutoff": cutoff, "margin": margin})
    connection.execute(_EXPIRE, due)
