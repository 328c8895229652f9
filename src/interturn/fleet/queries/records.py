"""A motor's records, their waveforms and their diagnoses."""

import json
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, func, select

from interturn.core.data.recording import Recording
from interturn.core.findings.checks import Check, Checks
from interturn.core.findings.results import Diagnosis
from interturn.core.machine.motor import Motor
from interturn.diagnosis import diagnose
from interturn.fleet.database import rows, schema, waveforms
from interturn.fleet.database.rows import Row
from interturn.fleet.database.schema import records
from interturn.fleet.histories import loading
from interturn.fleet.store import Store
from interturn.fleet.types import Neighbours, Page, Record
from interturn.history import Entry
from interturn.history.entries import judge
from interturn.methods.checks import CHECKS
from interturn.methods.sequence import ampere_turns_pct

_AS_STORED = ("time", "verdict", "condition", "cause", "phase", "threshold_a", "clock_fault", "metered")


def _record(row: Row, motor: Motor) -> Record:
    residual_a = None if row["residual_re_a"] is None else complex(row["residual_re_a"], row["residual_im_a"])
    limit_a, version, measurement = row["detection_limit_a"], row["baseline_version"], rows.entry_of(row).measurement
    return Record(
        residual_a=residual_a,
        ampere_turns_pct=None if residual_a is None else ampere_turns_pct(abs(residual_a), motor),
        detection_limit_pct=None if limit_a is None else ampere_turns_pct(limit_a, motor),
        baseline_version=version if version and version > 0 else None,
        prediction=json.loads(row["prediction"] or "null"),
        point=measurement.points[0] if measurement else None,
        checks=row["figures"] or {},
        **{name: row[name] for name in _AS_STORED},
    )


def list_records(
    store: Store,
    name: str,
    *,
    limit: int = 100,
    offset: int = 0,
    after: datetime | None = None,
    before: datetime | None = None,
    newest_first: bool = False,
) -> Page[Record]:
    """Return records in order of time. `total` counts all of the motor's."""
    query = select(records).order_by(records.c.time.desc() if newest_first else records.c.time)
    if after:
        query = query.where(records.c.time > after)
    if before:
        query = query.where(records.c.time < before)
    with store.read() as connection:
        motor = loading.find_motor(connection, name)
        found = connection.execute(query.where(records.c.motor_id == motor["id"]).limit(limit).offset(offset)).all()
    nameplate = rows.load_nameplate(motor["nameplate"])
    return Page[Record](items=[_record(row._asdict(), nameplate) for row in found], total=motor["records"])


def neighbours(store: Store, name: str, time: datetime | None = None) -> Neighbours:
    """Return the record that is nearest to `time`, or the newest, with those on either side."""
    with store.read() as connection:
        motor, at = loading.find_motor(connection, name), records.c.time

        def find(extreme: ColumnElement[datetime], *conditions: ColumnElement[bool]) -> datetime | None:
            return connection.scalar(select(extreme).where(records.c.motor_id == motor["id"], *conditions))

        this = motor["last_time"] or find(func.max(at))
        if time:
            around = filter(None, (find(func.max(at), at <= time), find(func.min(at), at > time)))
            this = min(around, key=lambda moment: abs(moment - time), default=None)
        if this is None:
            return Neighbours(None, None, None)
        return Neighbours(find(func.max(at), at < this), this, find(func.min(at), at > this))


def _waveform(connection: Connection, motor: Row, time: datetime | None) -> Recording | None:
    table = schema.waveforms
    data = connection.scalar(select(table.c.data).where(table.c.motor_id == motor["id"], table.c.time == time))
    return waveforms.unpack(data, _source(motor, time)) if data else None


def _source(motor: Row, time: datetime | None) -> str:
    return f"{motor['name']} at {time:%Y-%m-%d %H:%M:%S} UTC"


def get_recording(store: Store, name: str, time: datetime | None = None) -> tuple[datetime, Recording] | None:
    """Return the waveform of the record at `time`, or of the newest, if it is still kept."""
    with store.read() as connection:
        motor = loading.find_motor(connection, name)
        moment = time or motor["last_time"]
        recording = _waveform(connection, motor, moment)
    return (moment, recording) if recording else None


def get_diagnosis(store: Store, name: str, time: datetime | None = None) -> Diagnosis | None:
    """Return the diagnosis of the record at `time`, or of the newest, with the verdict and size that are stored."""
    with store.read() as connection:
        motor = loading.find_motor(connection, name)
        found = loading.records_at(connection, motor["id"], list(filter(None, [time or motor["last_time"]])))
        if not found:
            return None
        (row,) = found
        baseline = loading.stored_baseline(connection, motor["id"], row["baseline_version"])
        recording, model = _waveform(connection, motor, row["time"]), loading.attached_model(connection, motor)
    nameplate, entry = rows.load_nameplate(motor["nameplate"]), rows.entry_of(row)
    step = judge(entry, nameplate, baseline)
    if row["opinion"]:
        step.add_opinion(Diagnosis.model_validate_json(row["opinion"]))
    stored = step.diagnosis(_source(motor, row["time"]))
    if recording is None:
        return stored.model_copy(update={"checks": _stored_checks(entry, row["figures"] or {}, stored.checks)})
    fresh = diagnose(recording, motor=nameplate, baseline=baseline, model=model)
    # They differ only for a record measured by an earlier release, or judged by a model that knew the records before.
    if (fresh.verdict, fresh.residual) == (stored.verdict, stored.residual):
        return fresh
    return stored.model_copy(update={"exhibits": fresh.exhibits, "checks": fresh.checks})


def _stored_checks(entry: Entry, figures: dict[str, float | None], from_point: Checks) -> Checks:
    """Those that needed attention were stored whole. Of the others, the operating point gives most again."""
    checks = dict(from_point)
    for name, check in entry.checks.items():
        if check.status != "ok":
            checks[name] = check
        elif name in CHECKS and (name not in checks or checks[name].status != "ok"):
            known = dict.fromkeys(CHECKS[name].labels) | {CHECKS[name].main_figure: figures[name]}
            checks[name] = Check(status="ok", summary="Within its limits", **known)
    return checks
