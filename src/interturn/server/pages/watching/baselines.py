"""Telling the fleet to learn a motor again, and taking that back. Each has a page that says what it will do."""

from datetime import UTC
from typing import Literal

from fastapi import APIRouter, Request, Response

from interturn.fleet import assets, queries
from interturn.fleet.types import ConflictError
from interturn.server.pages.forms import Form, go_to
from interturn.server.pages.render import motor_url, page, plant_zone
from interturn.server.protection.auth import signature
from interturn.server.services import MotorName, store_of

router = APIRouter(prefix="/motors/{name}")


def _confirmation(request: Request, name: str, action: Literal["rewind", "renew", "undo"]) -> Response:
    motor = queries.get_motor(store_of(request), name)
    return page(request, f"watching/{action}.html", zone=plant_zone(request), motor=motor, next=motor_url(name))


@router.get("/rewind")
def rewind_page(request: Request, name: MotorName) -> Response:
    return _confirmation(request, name, "rewind")


@router.post("/rewind")
def rewind(request: Request, name: MotorName, form: Form) -> Response:
    assets.rewind(store_of(request), name, time=form.time("time", plant_zone(request)), by=signature(request))
    return go_to(
        request, motor_url(name), "The rewind is entered. A new baseline will be learnt from the next records."
    )


@router.get("/renew")
def renew_page(request: Request, name: MotorName) -> Response:
    return _confirmation(request, name, "renew")


@router.post("/renew")
def renew(request: Request, name: MotorName, form: Form) -> Response:
    time = form.time("time", plant_zone(request))
    assets.renew(store_of(request), name, time=time, accept=form.ticked("accept"), by=signature(request))
    return go_to(request, motor_url(name), "A new baseline will be learnt from the next records.")


@router.get("/undo")
def undo_page(request: Request, name: MotorName) -> Response:
    if not any(rewind.can_undo for rewind in queries.get_motor(store_of(request), name).rewinds):
        return go_to(request, motor_url(name), "There is no rewind to undo.")
    return _confirmation(request, name, "undo")


@router.post("/undo")
def undo(request: Request, name: MotorName, form: Form) -> Response:
    store = store_of(request)
    # Sent a second time, the form must not undo the rewind before the one that it showed.
    meant = [one for one in queries.get_motor(store, name).rewinds if one.time == form.time("rewound", UTC)]
    if any(rewind.can_undo for rewind in meant):
        assets.undo_rewind(store, name, by=signature(request))
    elif not any(rewind.undone for rewind in meant):
        raise ConflictError("That is not this motor's last rewind. Go back to its page, and look again.")
    return go_to(request, motor_url(name), "That is undone, and the earlier baseline applies again.")
