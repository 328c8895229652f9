"""Whether to believe a record's time."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, func, select, update

from interturn.core.errors import InputError
from interturn.core.support.times import parse_time
from interturn.fleet.database.rows import Row
from interturn.fleet.database.schema import records

SLACK = timedelta(minutes=75)
"""How much further ahead than usual a logger's clock may be. It may keep summer time."""
TIME_ZONES = timedelta(hours=15)
"""How far ahead it may be at first. It may keep local time, and not say so."""
NEVER_SET = datetime(2002, 1, 1, tzinfo=UTC)
"""A clock that has lost its time restarts in 1970, 1980, 2000 or 2001."""
# How far before its first record a backlog may reach, unless the history is longer still.
BACKLOG, EARLY_BACKLOG, EARLY_RECORDS = timedelta(days=30), timedelta(days=400), 20
NEW_ERA = timedelta(days=5 * 365)
"""After a leap of this much, the records before it no longer vouch for times like theirs."""
_YEARS = range(1601, 9000)


def in_utc(time: datetime | str) -> datetime:
    """Return the time in UTC, which is assumed where it has no zone."""
    try:
        moment = parse_time(time) if isinstance(time, str) else time
    except InputError as error:
        raise InputError(error.message, "time") from error
    if moment.year not in _YEARS:
        raise InputError(f"The year {moment.year} cannot be right. Correct the time.", "time")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def place(motor: Row, times: Sequence[datetime], now: datetime, *, backfill: bool) -> slice:
    """Return the part of these sorted times that can be believed, and widen the motor's span to take it in."""
    end = _end(motor, times, now)
    start = 0 if backfill else _start(motor, times[:end])
    if start < end:
        first, last = times[start], times[end - 1]
        if motor["span_end"] is None or last > motor["span_end"]:
            if motor["span_end"] and first - motor["span_end"] > NEW_ERA:
                motor["span_start"] = None
            if last > now - SLACK:
                motor["clock_lead_s"] = max(0.0, (last - now).total_seconds())
            motor["span_end"] = last
        motor["span_start"] = min(first, motor["span_start"] or first)
    return slice(start, end)


def _end(motor: Row, times: Sequence[datetime], now: datetime) -> int:
    """A time is believed if the server's clock bears it out, or if it follows on from one that is."""
    lead_s, newest = motor["clock_lead_s"], motor["span_end"]
    limit = now + (TIME_ZONES if lead_s is None else timedelta(seconds=lead_s) + SLACK)
    if newest:
        server_went_back = motor["last_received"] and motor["last_received"] > now + SLACK
        limit = max(limit, newest + (BACKLOG if server_went_back else SLACK))
    for count, time in enumerate(times):
        if time > limit:
            return count
        limit = max(limit, time + SLACK)
    return len(times)


def _start(motor: Row, times: Sequence[datetime]) -> int:
    first, newest = motor["span_start"], motor["span_end"]
    if first is None:
        if not times or times[-1] < NEVER_SET:
            return len(times)
        first = newest = times[-1]
    reach = EARLY_BACKLOG if motor["records"] - motor["misdated"] < EARLY_RECORDS else BACKLOG
    for count in reversed(range(len(times))):
        if times[count] < first:
            if first - times[count] > max(reach, newest - first):
                return count + 1
            first = times[count]
    return 0


def retract_future(connection: Connection, motor: Row, times: Sequence[datetime], now: datetime) -> datetime | None:
    """Set apart stored records that leapt into the future, now that the present is back. Return the first one's time.

    They were believed because the server's own clock was ahead, and would pose as the newest until their time came.
    """
    leapt = motor["span_end"] and motor["span_end"] > now + TIME_ZONES
    if not (leapt and any(abs(time - now) < SLACK for time in times)):
        return None
    mine = (records.c.motor_id == motor["id"], ~records.c.clock_fault, ~records.c.metered)
    before, future = records.c.time <= now + SLACK, records.c.time > now + SLACK
    first: datetime | None = connection.scalar(select(func.min(records.c.time)).where(*mine, future))
    if first is None or first <= now + TIME_ZONES:
        return None
    motor["misdated"] += connection.execute(update(records).where(*mine, future).values(clock_fault=True)).rowcount
    motor["span_end"] = connection.scalar(select(func.max(records.c.time)).where(*mine, before))
    motor["span_start"] = motor["span_start"] if motor["span_end"] else None
    return first
