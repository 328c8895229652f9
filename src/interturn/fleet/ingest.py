"""Store records and readings, and judge them. What is stored depends on the set of them, and not on their order."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from interturn.core.data.readings import Reading, Readings, moment
from interturn.core.errors import InterturnError
from interturn.fleet.alarming import clocks
from interturn.fleet.database import rows
from interturn.fleet.database.rows import Row
from interturn.fleet.database.schema import motors
from interturn.fleet.histories import loading
from interturn.fleet.histories.recorder import NewRecord, Recorder
from interturn.fleet.intake import dating, quarantine
from interturn.fleet.intake.arrivals import Arrival, measure_arrival, read_submission, submission_from_file
from interturn.fleet.intake.sifting import sift
from interturn.fleet.meters import measuring, readings
from interturn.fleet.store import Store
from interturn.fleet.types import ReadingsReceipt, Receipt, StorageError, Submission, printable
from interturn.history.entries import judge

__all__ = ["Prepared", "ingest", "ingest_readings", "look_up", "prepare", "prepare_with", "submission_from_file"]

Prepared = Sequence[Arrival | Readings | Receipt]

_log = logging.getLogger(__name__)
_NAMED = motors.c.name.in_(bindparam("names", expanding=True))
_BY_NAME = select(*motors.c["id", "name", "nameplate", "kind", "rate_hz", "channels", "scale"]).where(_NAMED)


def prepare(store: Store, submissions: Sequence[Submission]) -> Prepared:
    """Read and measure submissions. This writes nothing and holds no lock."""
    return prepare_with(look_up(store, submissions), submissions, store.clock())


def look_up(store: Store, submissions: Sequence[Submission]) -> dict[str, Row]:
    """Return what `prepare_with` needs to know of the submissions' motors."""
    with store.connect() as connection:
        names = list({printable(submission.motor) for submission in submissions})
        return {row.name: row._asdict() for row in connection.execute(_BY_NAME, {"names": names})}


def prepare_with(known: dict[str, Row], submissions: Sequence[Submission], now: datetime) -> Prepared:
    """The part of `prepare` that needs no database, and so can run in another process."""
    # Two passes are a tenth quicker than one, since each keeps its code in the processor's cache.
    prepared = [
        _attempt(item, read_submission, item, known[item.motor], now) if item.motor in known else _unknown(item)
        for item in submissions
    ]
    return [
        _attempt(item, measure_arrival, read, known[item.motor]) if isinstance(read, Arrival) else read
        for item, read in zip(submissions, prepared, strict=True)
    ]


def ingest(
    store: Store, submissions: Sequence[Submission], prepared: Prepared | None = None, *, keep_refused: bool = True
) -> list[Receipt]:
    """Store recordings in one transaction, and meters' logs in one each. Return the receipts once all is on disk.

    One that cannot be used goes to quarantine, unless `keep_refused` is false. `StorageError` means that the call
    should be made again.
    """
    prepared = [
        _attempt(item, _ingest_log, store, item, read) if isinstance(read, Readings) else read
        for item, read in zip(submissions, prepared or prepare(store, submissions), strict=True)
    ]
    try:
        with store.write() as connection:
            now = store.clock()
            stored = _store(connection, prepared, now)
            # One without a receipt is of a motor that was removed a moment ago.
            receipts = [stored.get(place) or _unknown(item) for place, item in enumerate(submissions)]
            return [
                receipt if receipt.accepted or not keep_refused else _keep(connection, item, receipt, now)
                for item, receipt in zip(submissions, receipts, strict=True)
            ]
    except StorageError:
        raise
    except Exception as error:
        if all(isinstance(item, Receipt) for item in prepared):
            raise
        # Find the one that is to blame, so that it holds up no other.
        singles = prepared if len(submissions) > 1 else [_failure(submissions[0], error)]
        pairs = zip(submissions, singles, strict=True)
        return [ingest(store, [item], [read], keep_refused=keep_refused)[0] for item, read in pairs]


def ingest_readings(
    store: Store, batches: Sequence[tuple[str, Sequence[Reading] | Readings]], *, backfill: bool = False
) -> list[ReadingsReceipt]:
    """Store batches of readings, each with its motor's name, in one transaction. Sending one again changes nothing.

    `backfill` says that times far before a motor's history are meant.
    """
    tables = [(name, readings.as_rows(batch)) for name, batch in batches]
    try:
        with store.write() as connection:
            receipts, behind = readings.add(connection, tables, store.clock(), backfill=backfill)
    except StorageError:
        raise
    except Exception as error:
        if len(batches) == 1:
            failure = _failure(Submission(batches[0][0], b""), error)
            return [ReadingsReceipt(status="rejected", motor=failure.motor, reason=failure.reason)]
        # Find the one that is to blame, so that it holds up no other.
        return [ingest_readings(store, [batch], backfill=backfill)[0] for batch in batches]
    verdicts = {motor["name"]: measuring.catch_up(store, motor["id"]) for motor in behind}
    return [
        receipt.model_copy(update={"verdict": verdicts[receipt.motor]}) if receipt.motor in verdicts else receipt
        for receipt in receipts
    ]


def _ingest_log(store: Store, submission: Submission, log: Readings) -> Receipt:
    (taken,) = ingest_readings(store, [(submission.motor, log)], backfill=submission.backfill)
    if taken.status != "stored":
        return Receipt(status=taken.status, motor=taken.motor, reason=taken.reason)
    return Receipt(
        status="conflict" if taken.conflicts else "stored" if taken.stored else "duplicate",
        motor=taken.motor,
        time=moment(log.time_s[-1]),
        verdict=taken.verdict,
        reason=taken.reason,
        clock_fault=bool(taken.misdated),
        readings=taken.stored,
    )


def _store(connection: Connection, prepared: Prepared, now: datetime) -> dict[int, Receipt]:
    receipts = {place: item for place, item in enumerate(prepared) if isinstance(item, Receipt)}
    arrivals: dict[int, dict[int, Arrival]] = defaultdict(dict)
    for place, item in enumerate(prepared):
        if isinstance(item, Arrival):
            arrivals[item.motor_id][place] = item
    recorder, locked = Recorder(connection, now), loading.lock_with_watches(connection, arrivals)
    for motor_id, motor in locked.items():
        receipts |= _store_motor(recorder, motor, arrivals[motor_id])
    recorder.save()
    return receipts


def _store_motor(recorder: Recorder, motor: Row, arrivals: dict[int, Arrival]) -> dict[int, Receipt]:
    connection, now, name = recorder.connection, recorder.now, motor["name"]
    retracted = dating.retract_future(connection, motor, [each.entry.time for each in arrivals.values()], now)
    sifted = sift(connection, motor, arrivals, now)
    receipts = {place: Receipt(status="duplicate", motor=name, time=time) for place, time in sifted.duplicates.items()}
    for place, time in sifted.conflicts.items():
        reason = f"A different record is stored for {time.isoformat()}. Give each record its own time."
        receipts[place] = Receipt(status="conflict", motor=name, time=time, reason=reason)
    believed, misdated = (
        [NewRecord(arrival.entry, arrival.waveform) for arrival in group.values()]
        for group in (sifted.believed, sifted.misdated)
    )
    verdicts = recorder.set_apart(motor, misdated) if misdated else {}
    if believed or retracted:
        verdicts |= recorder.add(motor, believed, changed_from=retracted)
    if believed or misdated:
        recorder.heard_from(motor, [each.entry.time for each in believed], [each.entry.time for each in misdated])
    for place, arrival in (sifted.believed | sifted.misdated).items():
        time, clock_fault = arrival.entry.time, place in sifted.misdated
        verdict = verdicts[time]["verdict"]
        reason = _why_unjudged(arrival, motor) if verdict == "inconclusive" else ""
        receipts[place] = Receipt(
            status="stored",
            motor=name,
            time=time,
            verdict=verdict,
            reason=f"{clocks.explain(time)} {clocks.ACTION}" if clock_fault else reason,
            clock_fault=clock_fault,
        )
    return receipts


def _why_unjudged(arrival: Arrival, motor: Row) -> str:
    diagnosis = judge(arrival.entry, rows.load_nameplate(motor["nameplate"]), None).diagnosis()
    if diagnosis.verdict != "inconclusive":
        return "It could be measured, but not judged. Its full diagnosis says why."
    return f"{diagnosis.headline}. {diagnosis.reason.removeprefix(f'{diagnosis.headline}. ')} {diagnosis.next_step}"


def _keep(connection: Connection, submission: Submission, receipt: Receipt, now: datetime) -> Receipt:
    if quarantine.keep(connection, submission, receipt.reason, now):
        return receipt
    return receipt.model_copy(update={"status": "refused", "reason": f"{receipt.reason} {quarantine.FULL}"})


def _failure(submission: Submission, error: Exception) -> Receipt:
    if isinstance(error, InterturnError):
        reason, parameter = error.message, error.parameter
    else:
        _log.error("A record of %r could not be judged", submission.motor, exc_info=error)
        reason = f"The record could not be judged ({type(error).__name__}). Please report this, with the file."
        parameter = None
    example = getattr(error, "example", None)
    return Receipt(
        status="rejected",
        motor=printable(submission.motor),
        reason=printable(reason),
        parameter=parameter,
        example=example and printable(example),
    )


def _unknown(submission: Submission) -> Receipt:
    reason = loading.no_such_motor(submission.motor).message
    return Receipt(status="unknown_motor", motor=printable(submission.motor, 200), reason=reason)


def _attempt(
    submission: Submission, step: Callable[..., Arrival | Readings | Receipt], *arguments: object
) -> Arrival | Readings | Receipt:
    try:
        return step(*arguments)
    except StorageError:
        raise
    except Exception as error:  # Whatever a logger sends, it stops nothing.
        return _failure(submission, error)
