"""Motors and their states."""

from typing import get_args

from sqlalchemy import ColumnElement, case, func, select

from interturn.core.findings.baseline import Baseline
from interturn.fleet.alarming.ledger import OPEN
from interturn.fleet.alarming.states import FLEET, NOW, OPEN_BY_MOTOR, STALE, STATE, SUMMARY, TOP, TOP_WEIGHT
from interturn.fleet.database import rows
from interturn.fleet.database.schema import alarms, baselines, models, motors, outbox, quarantine
from interturn.fleet.database.settings import load_settings
from interturn.fleet.histories import loading, marks
from interturn.fleet.notices.outbox import WAITING
from interturn.fleet.store import Store
from interturn.fleet.types import (
    Asset,
    BaselineVersion,
    MotorDetail,
    MotorStatus,
    Overview,
    Page,
    Rewind,
    State,
    printable,
)

_DERIVED = {
    "state": STATE,
    "summary": SUMMARY,
    "stale": STALE,
    "stopped": motors.c.state == "stopped",
    "open_alarms": func.coalesce(OPEN_BY_MOTOR.c.open_alarms, 0),
    **{f"alarm_{name}": TOP.c[name] for name in ("id", "kind", "level", "raised", "cleared")},
    "alarm_status": case(
        (TOP.c.shelved_until > NOW, "shelved"),
        (TOP.c.acknowledged.is_not(None), "acknowledged"),
        (TOP.c.id.is_not(None), "open"),
    ),
}
_STATUS = select(
    *(_DERIVED[name].label(name) if name in _DERIVED else motors.c[name] for name in MotorStatus.model_fields)
).select_from(FLEET)
_RANK = (
    case({state: rank for rank, state in enumerate(get_args(State))}, value=STATE),
    TOP_WEIGHT.desc(),
    # Among sound motors the residual is noise, and would shuffle the list every minute.
    func.coalesce(
        TOP.c.peak_ampere_turns_pct, case((motors.c.state == "suspect", motors.c.ampere_turns_pct)), 0
    ).desc(),
    motors.c.id,
)
_NO_STATES: dict[State, int] = dict.fromkeys(get_args(State), 0)


def _matching(search: str, bus: str | None) -> list[ColumnElement[bool]]:
    wanted = [motors.c.search.contains(word, autoescape=True) for word in printable(search, 200).casefold().split()]
    return wanted if bus is None else [*wanted, motors.c.bus == printable(bus)]


def overview(store: Store) -> Overview:
    each = select(STATE.label("state"), motors.c.records).select_from(FLEET).subquery()
    by_state = select(each.c.state, func.count(), func.sum(each.c.records)).group_by(each.c.state)
    counted = (select(alarms.c.id).where(OPEN), select(quarantine.c.id), select(outbox.c.id).where(WAITING))
    counts = select(*(select(func.count()).select_from(query.subquery()).scalar_subquery() for query in counted))
    with store.read() as connection:
        found = connection.execute(by_state, {"now": store.clock()}).all()
        open_alarms, quarantined, waiting = connection.execute(counts).one()
        settings = load_settings(connection)
        return Overview(
            label=settings.label,
            time_zone=settings.time_zone,
            motors=sum(count for _, count, _ in found),
            records=sum(int(total) for _, _, total in found),
            states=_NO_STATES | {state: count for state, count, _ in found},
            open_alarms=open_alarms,
            quarantined=quarantined,
            outbox=waiting,
            buses=sorted(filter(None, connection.scalars(select(motors.c.bus).distinct()))),
        )


def state_counts(store: Store, *, search: str = "", bus: str | None = None) -> dict[State, int]:
    """Count, by state, the motors that `list_motors` would find."""
    each = select(STATE.label("state")).select_from(FLEET).where(*_matching(search, bus)).subquery()
    with store.read() as connection:
        found = connection.execute(select(each.c.state, func.count()).group_by(each.c.state), {"now": store.clock()})
        return _NO_STATES | {row[0]: row[1] for row in found}


def list_motors(
    store: Store,
    *,
    search: str = "",
    state: State | None = None,
    bus: str | None = None,
    limit: int = 100,
    offset: int = 0,
) -> Page[MotorStatus]:
    """Return the most urgent first. Each word of `search` must be in the name, the bus, the note or a column."""
    wanted, now = _matching(search, bus), {"now": store.clock()}
    if state:
        wanted.append(STATE.in_([state]))
    with store.read() as connection:
        found = connection.execute(_STATUS.where(*wanted).order_by(*_RANK).limit(limit).offset(offset), now)
        items = [MotorStatus(**row._mapping) for row in found]
        total = connection.execute(select(func.count()).select_from(FLEET).where(*wanted), now).scalar_one()
    return Page[MotorStatus](items=items, total=total)


def get_motor(store: Store, name: str) -> MotorDetail:
    versions = select(*(baselines.c[field] for field in BaselineVersion.model_fields)).order_by(baselines.c.time)
    with store.read() as connection:
        motor = loading.find_motor(connection, name)
        status = connection.execute(_STATUS.where(motors.c.id == motor["id"]), {"now": store.clock()}).one()
        learnt = connection.execute(versions.where(baselines.c.motor_id == motor["id"], baselines.c.version > 0)).all()
        rewinds, standing = marks.rewinds(connection, motor["id"]), marks.standing_rewind(connection, motor["id"])
        model = connection.scalar(select(models.c.name).where(models.c.id == motor["model_id"]))
    registered = {field: motor[field] for field in Asset.model_fields.keys() & motor.keys()}
    return MotorDetail(
        **status._mapping,
        asset=Asset(motor=rows.load_nameplate(motor["nameplate"]), **registered),
        baselines=[BaselineVersion(**row._mapping) for row in learnt],
        rewinds=[
            Rewind(
                by=row["entered_by"] or "",
                undone_by=row["undone_by"] or "",
                can_undo=row == standing,
                **{field: row[field] for field in ("time", "action", "entered", "undone")},
            )
            for row in rewinds
        ],
        model=model,
    )


def get_baseline(store: Store, name: str) -> Baseline | None:
    """Return the baseline that will judge the next record, even if it is still a draft."""
    with store.read() as connection:
        motor = loading.find_motor(connection, name)
        loading.add_watches(connection, [motor])
        if not motor["watch"]:
            return loading.stored_baseline(connection, motor["id"], motor["baseline_version"])
    return rows.load_memory(motor["watch"], motor["fit"]).learner.baseline
