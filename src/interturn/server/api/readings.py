"""Posting the readings of meters."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from interturn.core.data.readings import Reading
from interturn.fleet.intake.json_readings import parse_motors_readings, parse_readings
from interturn.fleet.types import ReadingsReceipt
from interturn.server.protection.auth import why_not_covered
from interturn.server.services import MotorName, services

SMALL_BATCH_BYTES = 20_000
_WORDS = {
    "motor": "The motor's name.",
    "time": "When it was read: ISO 8601, which is UTC unless it names a zone, or Unix time.",
    **{f"i{line}": f"RMS current in line {line.upper()}, in amperes." for line in "abc"},
    **{f"v{a}{b}": f"RMS voltage from line {a.upper()} to line {b.upper()}, in volts." for a, b in ("ab", "bc", "ca")},
    "pf": "The power factor of all three phases. Its sign is ignored.",
    "hz": "The supply's frequency. It matters only behind a drive.",
}
_ANSWERS: dict[int | str, dict[str, Any]] = {
    413: {"description": "Too large. Nothing is kept."},
    422: {"description": "A reading is wrong. Nothing is kept."},
    503: {"description": "The database is out of reach. Send them again later."},
    507: {"description": "The disk is full. Send them again later."},
}
_ONE_MOTORS_ANSWERS: dict[int | str, dict[str, Any]] = {
    **_ANSWERS,
    201: {"description": "Stored."},
    200: {"description": "None was new.", "model": ReadingsReceipt},
    403: {"description": "The token is not for this motor. Nothing is kept."},
    404: {"description": "No such motor. Nothing is kept."},
}
_REFUSALS = {"unknown_motor": 404, "rejected": 422}
Backfill = Annotated[bool, Query(description="true if times far before the motor's other readings are meant.")]
router = APIRouter(prefix="/api", tags=["Readings"])


def _body(*, named: bool) -> dict[str, Any]:
    """Describe a body that the route reads itself, so as to do it off the event loop and to name the wrong reading."""
    reading = Reading.model_json_schema()
    fields = {"motor": {"type": "string"}} if named else {}
    reading["required"] = [*fields, *reading["required"]]
    reading["properties"] = {
        name: field | {"description": _WORDS[name]} for name, field in (fields | reading["properties"]).items()
    }
    content = {"application/json": {"schema": {"type": "array", "items": reading}}}
    return {"requestBody": {"required": True, "content": content}}


@router.post(
    "/motors/{name:path}/readings",
    status_code=201,
    response_model=ReadingsReceipt,
    responses=_ONE_MOTORS_ANSWERS,
    openapi_extra=_body(named=False),
)
async def post_readings(request: Request, name: MotorName, backfill: Backfill = False) -> Response:
    """Store and judge a list of one meter's readings. The answer is 2xx only once they are committed."""
    if refusal := why_not_covered(request, name):
        raise HTTPException(403, refusal)
    shared, body = services(request), await request.body()
    if len(body) <= SMALL_BATCH_BYTES and not backfill:
        receipt = await shared.readings.submit(name, (name, parse_readings(body)))
    else:
        async with shared.large_files:
            batch = (name, await run_in_threadpool(parse_readings, body))
            [receipt] = await run_in_threadpool(shared.intake.store_readings, [batch], "http", backfill=backfill)
    if receipt.status != "stored":
        return JSONResponse(receipt.model_dump(mode="json") | {"detail": receipt.reason}, _REFUSALS[receipt.status])
    return JSONResponse(receipt.model_dump(mode="json"), 201 if receipt.stored else 200)


@router.post("/readings", responses=_ANSWERS, openapi_extra=_body(named=True))
async def post_motors_readings(request: Request, backfill: Backfill = False) -> list[ReadingsReceipt]:
    """Store the readings of many motors, and return a receipt for each motor.

    Only those whose status is `stored` are kept. A motor that the token is not for counts as unknown.
    """
    shared, body = services(request), await request.body()
    async with shared.large_files:
        by_motor = await run_in_threadpool(parse_motors_readings, body)
        refusals = {name: refusal for name in by_motor if (refusal := why_not_covered(request, name))}
        batches = [batch for batch in by_motor.items() if batch[0] not in refusals]
        receipts = await run_in_threadpool(shared.intake.store_readings, batches, "http", backfill=backfill)
    return receipts + [
        ReadingsReceipt(status="unknown_motor", motor=name, reason=why) for name, why in refusals.items()
    ]
