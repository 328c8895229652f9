"""Turn stored readings into records, in turns of bounded length, and again from where a late one belongs."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import BigInteger, Connection, bindparam, delete, or_, select, type_coerce, update

from interturn import logs
from interturn.core.data.readings import Readings, moment
from interturn.core.findings.results import Condition, Diagnosis, Verdict
from interturn.core.machine.motor import Motor
from interturn.fleet.database import rows
from interturn.fleet.database.rows import Row
from interturn.fleet.database.schema import BEFORE_ALL, EPOCH, MICROSECOND, Time, meters, motors, readings, records
from interturn.fleet.histories import loading
from interturn.fleet.histories.recorder import NewRecord, Recorder
from interturn.fleet.store import Store, upsert
from interturn.history import Entry
from interturn.logs.spells import READINGS_PER_SPELL
from interturn.methods.checks import check_point

VALUES = ("ia", "ib", "ic", "vab", "vbc", "vca", "pf", "hz")
READINGS_PER_TURN = 2500
SAVED_EVERY = 500
ON_TRIAL_SPELLS = 288
"""Within its first so many records, what a meter turns out to measure holds for those before too."""
_AT_ONCE = 500
_PAUSES: dict[Condition, tuple[str, str, str]] = {
    "sensor_fault": (
        "The meter's readings cannot be right",
        "Some values are stuck, or one current reads next to nothing.",
        "Check the meter, its current transformers and the link to it. If they are sound, look for an open line.",
    ),
    "unsteady": ("The current is not steady", "It changes too much from reading to reading.", "Nothing now."),
    "unusable": ("The readings lack currents", "All three are needed.", "Check the meter and the link to it."),
}

_MINE = (readings.c.motor_id == bindparam("key"), ~readings.c.clock_fault)
_NEXT = (
    select(type_coerce(readings.c.time, BigInteger), *readings.c[VALUES])
    .where(*_MINE, readings.c.time > bindparam("since", type_=Time()))
    .order_by(readings.c.time)
    .limit(bindparam("most"))
)
_PROGRESS = select(meters.c.motor_id, meters.c.progress).where(meters.c.motor_id.in_(bindparam("ids", expanding=True)))


class Progress(BaseModel):
    """Where the measuring of one motor's readings stands."""

    reached: datetime = BEFORE_ALL
    state: logs.MeterState = logs.MeterState()
    paused: int = 0
    """How many readings in a row have been of no use."""
    unsaved: int = 0
    again: bool = False
    """Whether there are records after `reached`, which are to be replaced."""
    turned_at: datetime = BEFORE_ALL
    """Where the rotation, or what the meter measures, was last found to be another. Up to there, both are settled."""
    unfit: logs.Unfit | None = None
    """Why the readings are not one motor's."""
    doubt: logs.Unfit | None = None
    """Why they may not be."""


def measure_on(recorder: Recorder, due: Sequence[tuple[Row, datetime | None]]) -> list[Row]:
    """Give each locked motor one turn, and return those with more new readings left.

    Each comes with the time of the first reading that it has just been given.
    """
    if not due:
        return []
    connection, behind, saved = recorder.connection, [], []
    loading.add_watches(connection, [motor for motor, _ in due])
    texts = {row[0]: row[1] for row in connection.execute(_PROGRESS, {"ids": [motor["id"] for motor, _ in due]})}
    for motor, first in due:
        progress = Progress.model_validate_json(texts.get(motor["id"], "{}"))
        if first and first <= progress.reached:
            progress = _saved_before(connection, motor, first)
        progress, more = _turn(recorder, motor, progress)
        state = progress.state
        motor["readings_due"] = 0 if more else max(1, READINGS_PER_SPELL - len(state.unfinished))
        saved.append({"motor_id": motor["id"], "progress": progress.model_dump_json(), "behind": more})
        behind += [motor] * (more and not progress.again)
    statement = upsert(connection, meters)
    changes = {name: statement.excluded[name] for name in ("progress", "behind")}
    connection.execute(statement.on_conflict_do_update(index_elements=["motor_id"], set_=changes), saved)
    return behind


def catch_up(store: Store, motor_id: int) -> Verdict | None:
    """Measure all of a motor's readings that are waiting, a transaction a turn. Return its newest verdict."""
    while True:
        with store.write() as connection:
            motor = loading.lock_motors(connection, [motor_id]).get(motor_id)
            if motor is None or not connection.scalar(select(meters.c.behind).where(meters.c.motor_id == motor_id)):
                return motor["verdict"] if motor else None
            recorder = Recorder(connection, store.clock())
            measure_on(recorder, [(motor, None)])
            recorder.save()


def measure_silent(store: Store) -> None:
    """Measure the last readings of meters that fell silent before they had finished a spell, as a trip may do."""
    with store.read() as connection:
        ids = connection.scalars(
            select(motors.c.id).where(motors.c.readings_due > 0, motors.c.stale_at < store.clock())
        ).all()
    for first in range(0, len(ids), _AT_ONCE):
        with store.write() as connection:
            recorder = Recorder(connection, store.clock())
            locked = loading.lock_motors(connection, ids[first : first + _AT_ONCE])
            measure_on(recorder, [(motor, None) for motor in locked.values()])
            recorder.save()
            connection.execute(update(motors).where(motors.c.id.in_(locked)).values(readings_due=0))


def start_again(connection: Connection, motor_id: int) -> None:
    """Have all of a motor's readings measured anew, as its nameplate has changed."""
    fresh = Progress(again=True).model_dump_json()
    connection.execute(update(meters).where(meters.c.motor_id == motor_id).values(progress=fresh, behind=True))


def _saved_before(connection: Connection, motor: Row, time: datetime) -> Progress:
    earlier = select(readings.c.progress).where(*_MINE, readings.c.time < time, readings.c.progress.is_not(None))
    text = connection.scalar(earlier.order_by(readings.c.time.desc()).limit(1), {"key": motor["id"]})
    return Progress.model_validate_json(text or "{}").model_copy(update={"again": True})


def _turn(recorder: Recorder, motor: Row, progress: Progress) -> tuple[Progress, bool]:
    connection, nameplate = recorder.connection, rows.load_nameplate(motor["nameplate"])
    wanted = {"key": motor["id"], "since": progress.reached, "most": READINGS_PER_TURN}
    found = connection.execute(_NEXT, wanted).all()
    if not found:
        return progress, False
    batch = Readings.from_rows([(row[0] / 1e6, *row[1:]) for row in found])
    reached, more = EPOCH + MICROSECOND * found[-1][0], len(found) == READINGS_PER_TURN
    settled = progress.state.reversed_rotation if reached <= progress.turned_at else None
    spells, state = logs.measure(batch, nameplate, progress.state, reversed_rotation=settled)
    unfit, doubt = progress.unfit, progress.doubt
    if reached >= progress.turned_at:
        unfit, doubt = logs.why_not_one_motor(state, nameplate), logs.why_maybe_no_motor(state, nameplate)
    if _changes_the_past(connection, motor, progress, state, unfit, doubt):
        state = logs.MeterState(reversed_rotation=state.reversed_rotation)
        return _turn(recorder, motor, Progress(state=state, again=True, turned_at=reached, unfit=unfit, doubt=doubt))
    entries, paused = _entries(spells, nameplate, unfit, doubt, progress.paused)
    changed_from = _drop_records(connection, motor, progress, reached if more else None) if progress.again else None
    if entries or changed_from:
        new = [NewRecord(entry) for entry in _clear_of_recordings(connection, motor, entries)]
        recorder.add(motor, new, changed_from=changed_from, wait=more and progress.again)
    unsaved = progress.unsaved + len(found)
    progress = Progress(
        reached=reached,
        state=state,
        paused=paused,
        unsaved=0 if unsaved >= SAVED_EVERY else unsaved,
        again=more and progress.again,
        turned_at=progress.turned_at,
        unfit=unfit,
        doubt=doubt,
    )
    if unsaved >= SAVED_EVERY:
        saving = update(readings).where(readings.c.motor_id == motor["id"], readings.c.time == reached)
        connection.execute(saving.values(progress=progress.model_dump_json()))
    return progress, more


def _changes_the_past(
    connection: Connection,
    motor: Row,
    before: Progress,
    state: logs.MeterState,
    unfit: logs.Unfit | None,
    doubt: logs.Unfit | None,
) -> bool:
    """Whether the records so far were made on a wrong assumption. Old ones, and their alarms, outlast a new doubt."""
    if before.state.reversed_rotation not in (None, state.reversed_rotation):
        return True
    was, now = (bool(before.unfit), bool(before.unfit or before.doubt)), (bool(unfit), bool(unfit or doubt))
    if was == now or not 0 < before.state.traits.spells <= ON_TRIAL_SPELLS:
        return False
    # An earlier release counted no traits, so a long history may have only a few.
    mine = records.c.motor_id == motor["id"], records.c.metered, records.c.frequency_hz.is_not(None)
    measured = select(records.c.time).where(*mine, records.c.time <= before.reached)
    return connection.scalar(measured.offset(ON_TRIAL_SPELLS).limit(1)) is None


def _entries(
    spells: logs.Spells, nameplate: Motor, unfit: logs.Unfit | None, doubt: logs.Unfit | None, paused: int
) -> tuple[list[Entry], int]:
    """Return a record for each spell, and one for every five readings in a row that were of no use."""
    entries, why = [], unfit or doubt
    withheld = _refusal(*why) if why else None
    for spell in spells:
        if unfit:
            entries.append(Entry(moment(spell.end_s), diagnosis=withheld))
            continue
        checks = check_point(spell.measurement.points[0], nameplate, angle_known=spell.has_power_factor)
        entries.append(Entry(moment(spell.end_s), spell.measurement, withheld, checks))
    for time_s, condition in zip(spells.screened_s.tolist(), spells.conditions, strict=True):
        paused = 0 if condition == "running" else (paused + 1) % READINGS_PER_SPELL
        if condition != "running" and not paused:
            refusal = None if condition == "stopped" else _refusal(condition, *_PAUSES[condition])
            entries.append(Entry(moment(time_s), diagnosis=refusal))
    return sorted(entries, key=lambda entry: entry.time), paused


def _refusal(condition: Condition, headline: str, reason: str, next_step: str) -> Diagnosis:
    return Diagnosis(
        source="",
        verdict="inconclusive",
        condition=condition,
        cause="sensor" if condition == "sensor_fault" else None,
        headline=headline,
        reason=reason,
        next_step=next_step,
    )


def _drop_records(connection: Connection, motor: Row, progress: Progress, until: datetime | None) -> datetime:
    """Delete what was made of the readings that are being measured again, and return where that begins."""
    state, time = progress.state, records.c.time
    unscreened = moment(state.unscreened[0][0] or 0) if state.unscreened else progress.reached + MICROSECOND
    unfinished = [moment(row[0] or 0) for row in state.unfinished]
    # A spell's record has the time of its last reading, or is a microsecond clear of a logger's.
    again = or_(time >= unscreened, time.in_([*unfinished, *(each + MICROSECOND for each in unfinished)]))
    within = [time <= until] if until else []
    dropping = delete(records).where(records.c.motor_id == motor["id"], records.c.metered, again, *within)
    motor["records"] -= connection.execute(dropping).rowcount
    stale = [readings.c.time > progress.reached, readings.c.progress.is_not(None)]
    stale += [readings.c.time <= until] if until else []
    connection.execute(update(readings).where(readings.c.motor_id == motor["id"], *stale).values(progress=None))
    return min([unscreened, *unfinished])


def _clear_of_recordings(connection: Connection, motor: Row, entries: list[Entry]) -> list[Entry]:
    """A motor may have a logger too, with a record at the very same time."""
    doubtful = [each.time for each in entries if motor["misdated"] or each.time <= (motor["last_time"] or EPOCH)]
    taken = {row["time"] for row in loading.records_at(connection, motor["id"], doubtful)}
    return [replace(entry, time=entry.time + MICROSECOND) if entry.time in taken else entry for entry in entries]
