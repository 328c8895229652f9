"""Find and lock motors, and load their histories."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import BindParameter, ColumnElement, Connection, CursorResult, Table, bindparam, select

from interturn.core.findings.baseline import Baseline
from interturn.core.findings.method import Method
from interturn.fleet.database import rows
from interturn.fleet.database.rows import Row
from interturn.fleet.database.schema import (
    baselines,
    checkpoints,
    marks,
    models,
    motors,
    records,
    settings,
    watches,
    waveforms,
)
from interturn.fleet.histories.replay import Outcome, Replay, load_model
from interturn.fleet.store import take_time
from interturn.fleet.types import NotFoundError, printable
from interturn.history import Mark

# Judging more records than this may outlast a transaction's time limits.
LONG_REPLAY, LONG_WITH_A_MODEL = 3000, 10

_IDS: BindParameter[Any] = bindparam("ids", expanding=True)
# Every statement counts when a record comes alone, so the one setting that it needs is fetched on the way.
_STALE_MINUTES = select(settings.c.value).where(settings.c.name == "stale_minutes").scalar_subquery()
_MOTORS = select(motors, _STALE_MINUTES.label("stale_minutes")).order_by(motors.c.id)
_LOCK = _MOTORS.where(motors.c.id.in_(_IDS)).with_for_update(key_share=True, of=motors)
_WITH_WATCHES = _LOCK.add_columns(watches.c.watch, watches.c.fit).join(watches)
_RECORDS_AT = select(records).where(
    records.c.motor_id == bindparam("key"), records.c.time.in_(bindparam("times", expanding=True))
)
_WATCHES = select(watches).where(watches.c.motor_id.in_(_IDS))
_MODELS: dict[str, Method] = {}


def no_such_motor(name: str) -> NotFoundError:
    return NotFoundError(f"There is no motor {name[:200]!r} in this fleet. Check the name, or add the motor.")


def find_motor(connection: Connection, name: str) -> Row:
    row = connection.execute(select(motors).where(motors.c.name == printable(name))).first()
    if row is None:
        raise no_such_motor(name)
    return row._asdict()


def lock_motors(connection: Connection, ids: Iterable[int]) -> dict[int, Row]:
    """Lock motors until the transaction ends, and return their rows."""
    return {row["id"]: row for row in _as_rows(connection.execute(_LOCK, {"ids": list(ids)}))}


def lock_with_watches(connection: Connection, ids: Iterable[int]) -> dict[int, Row]:
    if connection.dialect.name == "sqlite":  # Its transaction has waited for the lock already.
        return {row["id"]: row for row in _as_rows(connection.execute(_WITH_WATCHES, {"ids": list(ids)}))}
    locked = lock_motors(connection, ids)
    add_watches(connection, locked.values())
    return locked


def _as_rows(result: CursorResult[Any]) -> list[Row]:
    names = list(result.keys())
    return [dict(zip(names, row, strict=True)) for row in result]


def lock_motor(connection: Connection, name: str) -> Row:
    for row in lock_motors(connection, [find_motor(connection, name)["id"]]).values():
        return row
    raise no_such_motor(name)


def add_watches(connection: Connection, locked: Iterable[Row]) -> None:
    """Add `watch` and `fit` to motors' rows. A join that waited for the lock would find what was there before."""
    by_id = {motor["id"]: motor for motor in locked}
    for motor_id, watch, fit in connection.execute(_WATCHES, {"ids": list(by_id)}) if by_id else ():
        by_id[motor_id] |= {"watch": watch, "fit": fit}


def model_data(connection: Connection, motor: Row) -> bytes | None:
    if motor["model_id"] is None:
        return None
    return bytes(connection.execute(select(models.c.data).where(models.c.id == motor["model_id"])).scalar_one())


def attached_model(connection: Connection, motor: Row) -> Method | None:
    """Return the motor's model, without fetching one of many megabytes for every record."""
    if motor["model_id"] is None:
        return None
    digest = connection.execute(select(models.c.digest).where(models.c.id == motor["model_id"])).scalar_one()
    model = _MODELS.get(digest)
    if model is None:
        if len(_MODELS) >= 32:
            _MODELS.clear()
        model = _MODELS[digest] = load_model(model_data(connection, motor))
    return model


def stored_baseline(connection: Connection, motor_id: int, version: int | None) -> Baseline | None:
    wanted = select(baselines.c.baseline).where(baselines.c.motor_id == motor_id, baselines.c.version == version)
    text = connection.scalar(wanted)
    return Baseline.model_validate_json(text) if text else None


def after(table: Table, motor_id: int, since: datetime | None) -> list[ColumnElement[Any]]:
    return [table.c.motor_id == motor_id, *([table.c.time > since] if since else [])]


def records_at(connection: Connection, motor_id: int, times: Sequence[datetime]) -> list[Row]:
    return _as_rows(connection.execute(_RECORDS_AT, {"key": motor_id, "times": times})) if times else []


def checkpoint_before(connection: Connection, motor: Row, time: datetime) -> tuple[int, str | None]:
    """Return the newest memory that has seen nothing at or after `time`, with its count of records.

    A replay that is waiting may reach further back. What comes after its start is out of date, and is passed over.
    """
    time = min(time, motor["replay_from"] or time)
    earlier = select(checkpoints).where(checkpoints.c.motor_id == motor["id"], checkpoints.c.time < time)
    row = connection.execute(earlier.order_by(checkpoints.c.time.desc()).limit(1)).first()
    return (row.records, row.watch) if row else (0, None)


def load_replay(connection: Connection, motor: Row, start: str | None, late: datetime | None = None) -> Replay:
    """Gather everything that has happened since the memory `start`."""
    memory, motor_id = rows.load_memory(start), motor["id"]
    model = model_data(connection, motor)
    if motor["records"] - memory.records > (LONG_WITH_A_MODEL if model else LONG_REPLAY):
        take_time(connection)

    def later(table: Table, *conditions: ColumnElement[Any]) -> CursorResult[Any]:
        wanted = select(table).where(*after(table, motor_id, memory.reached), *conditions)
        return connection.execute(wanted.order_by(table.c.time, *table.primary_key))

    return Replay(
        motor,
        model,
        start,
        records=_as_rows(later(records, ~records.c.clock_fault)),
        remembered=records_at(connection, motor_id, memory.remembered),
        marks=[Mark(row.time, row.action, row.topic) for row in later(marks, marks.c.undone.is_(None))],
        waveforms={row.time: row.data for row in later(waveforms)} if model else {},
        late=late,
    )


def replay_from(connection: Connection, motor: Row, time: datetime) -> Outcome:
    """Follow a locked motor again, after a change to its past at `time`."""
    motor["revision"] += 1
    return load_replay(connection, motor, checkpoint_before(connection, motor, time)[1]).run()
