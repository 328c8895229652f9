"""What was kept aside: listing it, saving it, taking it in again and dismissing it."""

import re
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat
from starlette.concurrency import run_in_threadpool

from interturn.core.data.recording import Kind
from interturn.fleet.intake import quarantine
from interturn.fleet.intake.retry import retry
from interturn.fleet.types import Label, Name, Page, Receipt
from interturn.server.api.records import answer
from interturn.server.intake import TimeText
from interturn.server.services import Id, Limit, Offset, Search, services, store_of

router = APIRouter(prefix="/api/quarantine", tags=["Quarantine"])


class Corrections(BaseModel):
    """What to use in place of what the logger said."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    motor: Name | None = Field(None, description="The motor that it belongs to.")
    time: TimeText | None = Field(None, description="When it was recorded, in ISO 8601.")
    kind: Kind | None = Field(None, description="cycle if the rows are exactly one period.")
    rate_hz: PositiveFloat | None = Field(None, description="The sample rate, for a file with no time column.")
    channels: Label | None = Field(None, description="Which column is which, such as ia=CH1,ib=CH2.")
    scale: Label | None = Field(None, description="Probe ratios, such as i=150/5,v=6600/110.")
    backfill: bool = Field(False, description="true if a time far before the motor's other records is meant.")


@router.get("")
def list_quarantined(
    request: Request,
    motor: Annotated[Search, Query(description="Only what was sent under this name.")] = "",
    limit: Limit = 100,
    offset: Offset = 0,
) -> Page[quarantine.Quarantined]:
    """List the submissions that were kept aside, newest first, with their reasons and parameters."""
    return quarantine.list_quarantined(store_of(request), motor=motor or None, limit=limit, offset=offset)


@router.get("/{id}", response_class=Response)
def download_quarantined(request: Request, id: Id) -> Response:
    """Download a submission under its own name."""
    store = store_of(request)
    name = re.split(r"[/\\]", quarantine.get_quarantined(store, id).filename)[-1].strip(". ") or f"quarantined-{id}"
    plain = re.sub(r"[^\w .()+,=-]", "_", name, flags=re.ASCII)
    disposition = f'attachment; filename="{plain}"' + f"; filename*=UTF-8''{quote(name, safe='')}" * (plain != name)
    data = quarantine.quarantined_data(store, id)
    return Response(data, 200, {"Content-Disposition": disposition}, "application/octet-stream")


@router.post("/{id}/retry", status_code=201, response_model=Receipt)
async def retry_quarantined(request: Request, id: Id, corrections: Corrections | None = None) -> Response:
    """Take a submission in again. The answers are those of posting a record. If it fails again, it stays."""
    async with services(request).large_files:
        return answer(await run_in_threadpool(retry, store_of(request), id, **dict(corrections or {})))


@router.delete("/{id}", status_code=204)
def dismiss_quarantined(request: Request, id: Id) -> None:
    """Delete a submission for good."""
    quarantine.dismiss(store_of(request), id)
