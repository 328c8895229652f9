"""Store readings once each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from interturn.core.data.readings import Reading, Readings, moment
from interturn.fleet.alarming import clocks
from interturn.fleet.database.rows import Row
from interturn.fleet.database.schema import MICROSECOND, motors, readings
from interturn.fleet.histories import loading
from interturn.fleet.histories.recorder import Recorder
from interturn.fleet.intake import dating
from interturn.fleet.meters.measuring import VALUES, measure_on
from interturn.fleet.store import take_time
from interturn.fleet.types import ReadingsReceipt, printable

Values = tuple[float | None, ...]
Batch = list[tuple[datetime, Values]]
_AT_ONCE = 5000

_IDS = select(motors.c.name, motors.c.id).where(motors.c.name.in_(bindparam("names", expanding=True)))
_STORED = select(readings.c.time, readings.c.clock_fault, *readings.c[VALUES]).where(
    readings.c.motor_id == bindparam("key"), readings.c.time.between(bindparam("first"), bindparam("last"))
)
_INSERT = insert(readings)


@dataclass
class _Tally:
    stored: int = 0
    duplicates: int = 0
    conflicts: int = 0
    misdated: int = 0
    reason: str = ""


def as_rows(batch: Iterable[Reading] | Readings) -> Batch:
    if isinstance(batch, Readings):
        return [(moment(row[0]), tuple(row[1:])) for row in batch.rows() if row[0] is not None]
    return [(r.time.astimezone(UTC), (r.ia, r.ib, r.ic, r.vab, r.vbc, r.vca, r.pf, r.hz)) for r in batch]


def add(
    connection: Connection, batches: Sequence[tuple[str, Batch]], now: datetime, *, backfill: bool
) -> tuple[list[ReadingsReceipt], list[Row]]:
    """Store and judge the batches. Return their receipts, and the motors that got more than one turn can measure."""
    names = list({printable(name) for name, _ in batches})
    ids: dict[str, int] = {}
    for first in range(0, len(names), _AT_ONCE):
        ids |= {row.name: row.id for row in connection.execute(_IDS, {"names": names[first : first + _AT_ONCE]})}
    locked, recorder = loading.lock_motors(connection, ids.values()), Recorder(connection, now)
    if sum(len(batch) for _, batch in batches) > _AT_ONCE:
        take_time(connection)
    tallies = [_Tally() for _ in batches]
    sent: dict[int, list[tuple[datetime, Values, _Tally]]] = defaultdict(list)
    for (name, batch), tally in zip(batches, tallies, strict=True):
        if ids.get(name) in locked:
            sent[ids[name]] += [(time, values, tally) for time, values in batch]
    new_rows: list[Row] = []
    news = {key: _sift(connection, locked[key], items, now, backfill, new_rows) for key, items in sent.items() if items}
    for first in range(0, len(new_rows), _AT_ONCE):
        connection.execute(_INSERT, new_rows[first : first + _AT_ONCE])
    due = [(locked[key], times[0]) for key, (times, _) in news.items() if times and locked[key]["readings_due"] <= 0]
    behind = measure_on(recorder, due)
    for key, (times, misdated) in news.items():
        if times or misdated:
            recorder.heard_from(locked[key], times, misdated)
    recorder.save()
    receipts = [
        ReadingsReceipt(status="stored", motor=name, verdict=locked[ids[name]]["verdict"], **vars(tally))
        if ids.get(name) in locked
        else ReadingsReceipt(
            status="unknown_motor", motor=printable(name, 200), reason=loading.no_such_motor(name).message
        )
        for (name, _), tally in zip(batches, tallies, strict=True)
    ]
    return receipts, behind


def _sift(
    connection: Connection,
    motor: Row,
    items: list[tuple[datetime, Values, _Tally]],
    now: datetime,
    backfill: bool,
    new_rows: list[Row],
) -> tuple[list[datetime], list[datetime]]:
    """Count each reading and queue the new ones. Return their times: those that are believed, and the misdated."""
    items.sort(key=lambda item: item[0])
    is_late = motor["span_end"] is not None and items[0][0] <= motor["span_end"]
    held: dict[datetime, tuple[bool, Values]] = {}
    if is_late or motor["misdated"]:
        found = connection.execute(_STORED, {"key": motor["id"], "first": items[0][0], "last": items[-1][0]})
        held = {row[0]: (row[1], row[2:]) for row in found}
    believable = dating.place(motor, [item[0] for item in items], now, backfill=backfill)
    times: list[datetime] = []
    misdated: list[datetime] = []
    for place, (time, values, tally) in enumerate(items):
        good = believable.start <= place < believable.stop
        if time in held and held[time][0] and good and (backfill or held[time][1] != values):
            _make_way(connection, motor, time, keep=held.pop(time)[1] != values)
        if time not in held:
            held[time] = not good, values
            row = dict(zip(VALUES, values, strict=True))
            new_rows.append(row | {"motor_id": motor["id"], "time": time, "clock_fault": not good})
            (times if good else misdated).append(time)
            tally.stored += 1
            if not good:
                tally.misdated, tally.reason = tally.misdated + 1, f"{clocks.explain(time)} {clocks.ACTION}"
        elif held[time][1] == values:
            tally.duplicates += 1
        else:
            tally.conflicts += 1
            tally.reason = f"Other values are stored for {time.isoformat()}. Give each reading its own time."
    motor["metered"] = True
    motor["readings_due"] = 0 if is_late and times else motor["readings_due"] - len(times)
    return times, misdated


def _make_way(connection: Connection, motor: Row, time: datetime, *, keep: bool) -> None:
    """Move a misdated reading aside for one that is believed, or delete it for its repeat."""
    statement: Any = update(readings).values(time=time - MICROSECOND) if keep else delete(readings)
    connection.execute(statement.where(readings.c.motor_id == motor["id"], readings.c.time == time))
