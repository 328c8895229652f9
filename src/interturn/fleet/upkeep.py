"""Work that no record sets off: silent loggers, the end of a shelving, and long replays."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta

from sqlalchemy import BigInteger, Connection, exists, func, select, type_coerce, update

from interturn.fleet.alarming import states
from interturn.fleet.alarming.ledger import OPEN, Ledger
from interturn.fleet.database import rows
from interturn.fleet.database.rows import Row
from interturn.fleet.database.schema import EPOCH, MICROSECOND, alarms, meters, motors, records
from interturn.fleet.database.settings import load_settings
from interturn.fleet.histories import loading, saving
from interturn.fleet.histories.replay import Outcome, Replay
from interturn.fleet.meters import measuring
from interturn.fleet.notices import outbox
from interturn.fleet.store import Store, take_time
from interturn.parallel import Runner

_AT_ONCE = 500


def upkeep(store: Store) -> None:
    """Do whatever is due. Several processes may call this at once."""
    now = store.clock()
    _follow_the_clock_back(store, now)
    expired = (OPEN, alarms.c.shelved_until <= now)
    with store.read() as connection:
        any_expired = connection.scalar(select(alarms.c.id).where(*expired).limit(1))
        changed = [row.id for row in connection.execute(states.UNANNOUNCED, {"now": now})]
    if any_expired:
        with store.write() as connection:
            ledger = Ledger(connection, now)
            for row in ledger.load(*expired):
                row["shelved_until"] = None
            ledger.save()
    for first in range(0, len(changed), _AT_ONCE):
        with store.write() as connection:
            states.announce(connection, list(loading.lock_motors(connection, changed[first : first + _AT_ONCE])), now)
    outbox.forget_abandoned(store)
    measuring.measure_silent(store)
    catch_up(store)


def _follow_the_clock_back(store: Store, now: datetime) -> None:
    """When the server's clock is put back, count each logger's silence from now, not from a time yet to come."""
    received, stale_at = (type_coerce(motors.c[name], BigInteger) for name in ("last_received", "stale_at"))
    with store.read() as connection:
        first_due = now + timedelta(minutes=load_settings(connection).stale_minutes)
        never_heard = motors.c.last_received.is_(None) & (motors.c.stale_at > first_due + states.CLOCKS_DIFFER)
        ids = connection.scalars(select(motors.c.id).where(states.FROM_THE_FUTURE | never_heard), {"now": now}).all()
    for first in range(0, len(ids), _AT_ONCE):
        with store.write() as connection:
            moving = update(motors).where(
                motors.c.id.in_(loading.lock_motors(connection, ids[first : first + _AT_ONCE]))
            )
            later = stale_at - received + (now - EPOCH) // MICROSECOND
            connection.execute(moving.where(motors.c.last_received > now).values(last_received=now, stale_at=later))
            connection.execute(moving.where(never_heard).values(stale_at=first_due))


def catch_up(store: Store) -> None:
    """Judge again the motors that have had a very late record or reading, or a new nameplate."""
    with store.read() as connection:
        behind = connection.scalars(select(meters.c.motor_id).where(meters.c.behind)).all()
    for motor_id in behind:
        measuring.catch_up(store, motor_id)
    with store.read() as connection:
        ids = connection.scalars(select(motors.c.id).where(motors.c.replay_from.is_not(None))).all()
    _replay(store, ids, Runner(), from_nothing=False)


def rescore(
    store: Store,
    names: Sequence[str] = (),
    *,
    runner: Runner | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[int, int]:
    """Judge the whole history of these motors, or of all, again. Return the counts of motors and changed records."""
    with store.read() as connection:
        ids = [loading.find_motor(connection, name)["id"] for name in names]
        ids = ids or list(connection.scalars(select(motors.c.id).where(motors.c.records > 0).order_by(motors.c.id)))
    return len(ids), _replay(store, ids, runner or Runner(), from_nothing=True, progress=progress)


def _job(connection: Connection, motor: Row, from_nothing: bool) -> Replay:
    start = None if from_nothing else loading.checkpoint_before(connection, motor, motor["replay_from"])[1]
    return loading.load_replay(connection, motor, start)


def _run(job: Replay) -> tuple[Row, Outcome]:
    return job.motor, job.run()


def _replay(
    store: Store,
    ids: Sequence[int],
    runner: Runner,
    *,
    from_nothing: bool,
    progress: Callable[[int, int], None] | None = None,
) -> int:
    """Replay without a lock, so that ingest goes on, and take the lock only to save. Workers never see the database."""
    measuring_on = exists().where(meters.c.motor_id == motors.c.id, meters.c.behind)

    def jobs() -> Iterator[Replay]:
        for motor_id in dict.fromkeys(ids):
            with store.read() as connection:
                row = connection.execute(select(motors).where(motors.c.id == motor_id, ~measuring_on)).first()
                if row is None or not (from_nothing or row.replay_from):
                    continue
                job = _job(connection, row._asdict(), from_nothing)
            yield job

    changed = 0
    for done, (before, outcome) in enumerate(runner.map(_run, jobs()), 1):
        with store.write() as connection:
            if len(outcome.verdicts) > loading.LONG_REPLAY:
                take_time(connection)
            for motor in loading.lock_motors(connection, [before["id"]]).values():
                if not (from_nothing or motor["replay_from"]):  # Another process was quicker.
                    continue
                if motor["revision"] == before["revision"] and _nothing_slipped_in(connection, motor["id"], outcome):
                    outcome.extend(loading.load_replay(connection, motor, rows.dump_memory(outcome.memory)).run())
                elif from_nothing:
                    outcome = _job(connection, motor, from_nothing).run()
                else:  # Its past is still changing. The next upkeep tries again.
                    continue
                changed += len(outcome.verdicts)
                saving.save(connection, [(motor, outcome)], store.clock())
        if progress:
            progress(done, len(ids))
    return changed


def _nothing_slipped_in(connection: Connection, motor_id: int, outcome: Outcome) -> bool:
    reached = outcome.memory.reached or EPOCH
    seen = select(func.count()).where(records.c.motor_id == motor_id, records.c.time <= reached, ~records.c.clock_fault)
    return connection.scalar(seen) == outcome.memory.records
