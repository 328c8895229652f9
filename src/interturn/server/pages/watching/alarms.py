"""The maintenance list, an alarm's own page, and what an operator does to an alarm."""

from typing import Any

from fastapi import APIRouter, Request, Response

from interturn.core.errors import InputError
from interturn.fleet import alarms
from interturn.fleet.types import AlarmKind
from interturn.server.pages.forms import Form, go_to, own_address
from interturn.server.pages.render import ROWS, page, plant_zone
from interturn.server.pages.words import FOUND, duration
from interturn.server.protection.auth import signature
from interturn.server.services import Id, Offset, store_of

router = APIRouter()


@router.get("/maintenance")
def maintenance_page(
    request: Request, kind: AlarmKind | None = None, closed: bool = False, offset: Offset = 0
) -> Response:
    listed = alarms.list_alarms(store_of(request), kind=kind, closed=closed, limit=ROWS, offset=offset)
    shown: dict[str, Any] = {"alarms": listed, "kind": kind, "closed": closed, "offset": offset}
    return page(request, "watching/maintenance.html", refreshes=True, zone=plant_zone(request), **shown)


@router.get("/alarms/{id}")
def alarm_page(request: Request, id: Id) -> Response:
    return page(request, "watching/alarm.html", zone=plant_zone(request), alarm=alarms.get_alarm(store_of(request), id))


@router.post("/alarms/{id}/acknowledge")
def acknowledge(request: Request, id: Id, form: Form) -> Response:
    alarms.acknowledge(store_of(request), id, by=signature(request), note=form.text("note"))
    return go_to(request, form.text("next"), f"Alarm {id} is acknowledged.")


@router.post("/alarms/{id}/shelve")
def shelve(request: Request, id: Id, form: Form) -> Response:
    hours = form.number("hours") or 0
    alarms.shelve(store_of(request), id, hours=hours, by=signature(request), note=form.text("note"))
    return go_to(request, form.text("next"), f"Alarm {id} is shelved for {duration(hours)}.")


@router.post("/alarms/{id}/unshelve")
def unshelve(request: Request, id: Id, form: Form) -> Response:
    alarms.unshelve(store_of(request), id, by=signature(request), note=form.text("note"))
    return go_to(request, form.text("next"), f"Alarm {id} is no longer shelved.")


@router.get("/alarms/{id}/close")
def close_page(request: Request, id: Id, note: str = "", next: str = "") -> Response:
    alarm, back = alarms.get_alarm(store_of(request), id), own_address(next or f"/alarms/{id}")
    if alarm.closed:
        return go_to(request, back, f"Alarm {id} is closed already.")
    return page(request, "watching/close.html", alarm=alarm, fields={"note": note}, next=back)


@router.post("/alarms/{id}/close")
def close(request: Request, id: Id, form: Form) -> Response:
    found = form.choice("found", FOUND)
    if found is None:
        raise InputError("Say what was found.", "found")
    by, note = signature(request), form.text("note")
    alarms.close(store_of(request), id, found=found, by=by, note=note, work_order=form.text("work_order"))
    return go_to(request, form.text("next"), f"Alarm {id} is closed.")
