"""A motor's page: its alarms, its trend, and any one of its records."""

from datetime import datetime, timedelta

from fastapi import APIRouter, Request, Response

from interturn.core.findings.results import Diagnosis
from interturn.fleet import alarms, queries, trends
from interturn.fleet.store import Store
from interturn.fleet.types import MotorDetail, Record
from interturn.methods.checks import CHECKS
from interturn.server.api.motors import Days, LimitPct
from interturn.server.intake import TimeText
from interturn.server.pages.charts.geometry import Chart
from interturn.server.pages.charts.record import polar_chart, waveform_charts
from interturn.server.pages.charts.trend import trend_charts
from interturn.server.pages.forms import plant_time
from interturn.server.pages.render import ROWS, page, plant_zone
from interturn.server.services import MotorName, store_of

RECORDS_LISTED = 9
router = APIRouter()


@router.get("/motors/{name:path}")
def motor_page(
    request: Request, name: MotorName, days: Days = 30, limit_pct: LimitPct = 20, time: TimeText = ""
) -> Response:
    store, zone = store_of(request), plant_zone(request)
    motor, asked = queries.get_motor(store, name), plant_time(time, zone, "time")
    previous, shown, following = queries.neighbours(store, name, asked)
    diagnosis = queries.get_diagnosis(store, name, shown)
    residual = diagnosis.residual if diagnosis else None
    history = alarms.list_alarms(store, motor=name, closed=True, limit=ROWS).items
    trend = trends.trend(store, name, days=days, limit_pct=limit_pct)
    raised = [alarm.raised for alarm in history if alarm.kind == "motor" and not alarm.withdrawn]
    rewound = [rewind.time for rewind in motor.rewinds if not rewind.undone]
    return page(
        request,
        "watching/motor.html",
        refreshes=True,
        zone=zone,
        motor=motor,
        alarms=history,
        days=days,
        trend=trend,
        charts=trend_charts(trend, zone, raised, rewound, shown if asked else None) if trend.points else None,
        polar=polar_chart(trend.points, residual) if trend.points or residual else None,
        asked=asked,
        previous=previous,
        shown=shown,
        following=following,
        diagnosis=diagnosis,
        checks=CHECKS,
        waveforms=_waveforms(store, motor, shown, diagnosis),
        records=_records_around(store, name, shown) if shown else [],
    )


def _waveforms(store: Store, motor: MotorDetail, time: datetime | None, diagnosis: Diagnosis | None) -> list[Chart]:
    kept = queries.get_recording(store, motor.name, time)
    point = diagnosis.point if diagnosis else None
    frequency_hz = point.frequency_hz if point else motor.asset.motor.rated_frequency_hz
    return waveform_charts(kept[1], frequency_hz) if kept else []


def _records_around(store: Store, name: str, time: datetime) -> list[Record]:
    """Return the record at a time among its neighbours, newest first."""
    later = queries.list_records(store, name, after=time, limit=RECORDS_LISTED // 2).items
    until, room = time + timedelta(microseconds=1), RECORDS_LISTED - len(later)
    return [*reversed(later), *queries.list_records(store, name, before=until, limit=room, newest_first=True).items]
