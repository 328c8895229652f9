"""Reading alarms, and acting on them. The dashboard's forms call the same functions."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat

from interturn.fleet import alarms
from interturn.fleet.types import Alarm, AlarmKind, Found, Label, Note, Page
from interturn.server.protection.auth import signature
from interturn.server.services import Id, Limit, Offset, Search, store_of

Closed = Annotated[bool, Query(description="true lists closed alarms too.")]
router = APIRouter(prefix="/api", tags=["Alarms"])


class Remark(BaseModel):
    """A note for the alarm's log, which also gets the name of the token."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    note: Note = Field("", description="Free text for the log.")


class Shelving(Remark):
    """For how long an alarm is put aside."""

    hours: PositiveFloat = Field(description="How long it stays silent, unless it turns critical.")


class Closing(Remark):
    """What was found."""

    found: Found = Field(description="What the inspection found.")
    work_order: Label = Field("", description="Its number in the maintenance system.")


@router.get("/alarms")
def list_alarms(
    request: Request,
    motor: Annotated[Search, Query(description="Only this motor's alarms.")] = "",
    kind: Annotated[AlarmKind | None, Query(description="Only alarms of this kind.")] = None,
    closed: Closed = False,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Page[Alarm]:
    """List the alarms that are not closed, most urgent first. With `closed`, list those too."""
    return alarms.list_alarms(
        store_of(request), motor=motor or None, kind=kind, closed=closed, limit=limit, offset=offset
    )


@router.get("/alarms/{id}")
def get_alarm(request: Request, id: Id) -> Alarm:
    """Return an alarm with its evidence, action and log."""
    return alarms.get_alarm(store_of(request), id)


@router.post("/alarms/{id}/acknowledge")
def acknowledge(request: Request, id: Id, remark: Remark | None = None) -> Alarm:
    """Say that someone has seen an alarm."""
    return alarms.acknowledge(store_of(request), id, by=signature(request), note=remark.note if remark else "")


@router.post("/alarms/{id}/shelve")
def shelve(request: Request, id: Id, shelving: Shelving) -> Alarm:
    """Put an alarm aside for some hours."""
    return alarms.shelve(store_of(request), id, hours=shelving.hours, by=signature(request), note=shelving.note)


@router.post("/alarms/{id}/unshelve")
def unshelve(request: Request, id: Id, remark: Remark | None = None) -> Alarm:
    """End a shelving early."""
    return alarms.unshelve(store_of(request), id, by=signature(request), note=remark.note if remark else "")


@router.post("/alarms/{id}/close")
def close(request: Request, id: Id, closing: Closing) -> Alarm:
    """Close an alarm with what was found."""
    return alarms.close(store_of(request), id, by=signature(request), **dict(closing))


@router.get("/maintenance.csv", response_class=Response)
def maintenance_list(request: Request, closed: Closed = False) -> Response:
    """Export the maintenance list."""
    headers = {"Content-Disposition": 'attachment; filename="maintenance.csv"'}
    return Response(alarms.maintenance_csv(store_of(request), closed=closed), 200, headers, "text/csv")
