"""Posting and listing a motor's records."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from interturn.core.findings.results import Diagnosis
from interturn.core.support.times import parse_time
from interturn.fleet import queries
from interturn.fleet.types import DiskFullError, NotFoundError, Page, Receipt, Record
from interturn.server.intake import RecordOptions, TimeText
from interturn.server.protection.auth import why_not_covered
from interturn.server.services import Limit, MotorName, Offset, services, store_of

SMALL_RECORD_BYTES = 100_000
SPOOL_BYTES = 1_000_000
_STATUSES = {"stored": 201, "duplicate": 200, "unknown_motor": 404, "conflict": 409, "rejected": 422, "refused": 507}
_ANSWERS: dict[int | str, dict[str, Any]] = {
    201: {"description": "Stored."},
    200: {"description": "Already stored.", "model": Receipt},
    403: {"description": "The token is not for this motor. Nothing is kept."},
    404: {"description": "No such motor. The file is kept aside."},
    409: {"description": "Other samples are stored at that time. The file is kept aside."},
    413: {"description": "Too large. Nothing is kept."},
    422: {"description": "Unreadable. The file is kept aside, unless the query itself is wrong."},
    503: {"description": "The database is out of reach. Send it again later."},
    507: {"description": "The disk or the quarantine is full. Nothing is kept: send it again later."},
}
FILE_BODY = {"requestBody": {"required": True, "content": {"*/*": {"schema": {"type": "string", "format": "binary"}}}}}
# The busiest route validates its own query, which FastAPI does far more slowly.
_REQUEST = FILE_BODY | {
    "parameters": [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema}
        for name, schema in RecordOptions.model_json_schema()["properties"].items()
    ]
}
router = APIRouter(prefix="/api", tags=["Records"])


def optional_time(text: str | None) -> datetime | None:
    return parse_time(text) if text else None


def answer(receipt: Receipt) -> Response:
    """Return a receipt with the status that tells a logger what to do."""
    refusal = {} if receipt.accepted else {"detail": receipt.reason}
    later = {"Retry-After": "600"} if receipt.status == "refused" else None
    return JSONResponse(receipt.model_dump(mode="json") | refusal, _STATUSES[receipt.status], later)


@asynccontextmanager
async def _spooled(request: Request) -> AsyncIterator[tuple[IO[bytes], int]]:
    """Yield the body and its size. A large one waits on disk, so that many slow uploads take no memory."""
    try:
        with SpooledTemporaryFile(SPOOL_BYTES) as body:
            size_bytes = sum([body.write(chunk) async for chunk in request.stream()])
            body.seek(0)
            yield body, size_bytes
    except OSError as error:
        raise DiskFullError(f"The server cannot hold the upload ({error.strerror}). Free some disk space.") from error


@router.post(
    "/motors/{name:path}/records", status_code=201, response_model=Receipt, responses=_ANSWERS, openapi_extra=_REQUEST
)
async def post_record(request: Request, name: MotorName) -> Response:
    """Diagnose and store the file in the body. The answer is 2xx only once the record is committed."""
    shared, options = services(request), RecordOptions.model_validate(dict(request.query_params))
    if refusal := why_not_covered(request, name):
        raise HTTPException(403, refusal)
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower() or None
    if media_type == "multipart/form-data":
        raise HTTPException(415, "Send the file itself as the body, not a form: curl --data-binary @FILE.")
    async with _spooled(request) as (body, size_bytes):
        if size_bytes <= SMALL_RECORD_BYTES:
            submission = options.submission(name, body.read(), media_type)
            receipt = await shared.records.submit(name, (submission, await shared.measuring.submit(name, submission)))
        else:
            async with shared.large_files:
                submission = options.submission(name, body.read(), media_type)
                [receipt] = await run_in_threadpool(shared.intake.store, [submission], "http")
    return answer(receipt)


@router.get("/motors/{name:path}/records")
def list_records(
    request: Request,
    name: MotorName,
    limit: Limit = 100,
    offset: Offset = 0,
    after: Annotated[TimeText | None, Query(description="Only records after this time, in ISO 8601.")] = None,
    before: Annotated[TimeText | None, Query(description="Only records before this time, in ISO 8601.")] = None,
    newest_first: Annotated[bool, Query(description="true turns the order round.")] = False,
) -> Page[Record]:
    """List a motor's records, oldest first. For the next page, give the last time as `after`."""
    since, until = optional_time(after), optional_time(before)
    return queries.list_records(
        store_of(request), name, limit=limit, offset=offset, after=since, before=until, newest_first=newest_first
    )


@router.get("/motors/{name:path}/diagnosis")
def get_diagnosis(
    request: Request,
    name: MotorName,
    time: Annotated[TimeText | None, Query(description="The record's time, as listed. Default: the newest.")] = None,
) -> Diagnosis:
    """Return the full diagnosis of the record at a time, or of the newest."""
    diagnosis = queries.get_diagnosis(store_of(request), name, optional_time(time))
    if diagnosis is None:
        raise NotFoundError("There is no such record to diagnose. Take a time from the motor's list of records.")
    return diagnosis
