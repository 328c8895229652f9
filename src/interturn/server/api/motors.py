"""Registering motors, and reading their state."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict, field_validator
from starlette.concurrency import run_in_threadpool

from interturn.core.machine.motor import BUILT_IN, Motor, load_motor
from interturn.fleet import assets, queries, trends
from interturn.fleet.types import Asset, MotorDetail, MotorStatus, Overview, Page, State, Trend
from interturn.server.api.records import FILE_BODY, optional_time
from interturn.server.intake import TimeText
from interturn.server.protection.auth import signature
from interturn.server.services import Limit, MotorName, Offset, Search, store_of

Days = Annotated[float, Query(ge=0.01, le=3660, description="How far back from the newest record.")]
LimitPct = Annotated[float, Query(ge=0.01, le=1000, description="The ampere_turns_pct to extrapolate to.")]
Update = Annotated[bool, Query(description="true changes a motor that exists, which is otherwise refused.")]
Since = Annotated[
    TimeText | None, Query(description="When it happened, in ISO 8601. Default: after the newest record.")
]
router = APIRouter(prefix="/api", tags=["Motors"])


def built_in_motor(name: str) -> Motor:
    """Load a motor by its built-in name. A client's text is never taken for a path on the server."""
    if name.lower() not in BUILT_IN:
        raise ValueError(f"give the nameplate's keys, or one of {', '.join(BUILT_IN)}")
    return load_motor(name)


class NewAsset(Asset):
    """A motor to register. `motor` is a nameplate, or the name of a built-in one."""

    model_config = ConfigDict(defer_build=False)  # FastAPI reads the schema when the route is declared.

    @field_validator("motor", mode="before", json_schema_input_type=Motor | str)
    @classmethod
    def _by_name(cls, value: object) -> object:
        return built_in_motor(value) if isinstance(value, str) else value


class Imported(BaseModel):
    """How many motors an asset list held, and how many of them were new."""

    listed: int
    added: int


@router.get("/overview")
def get_overview(request: Request) -> Overview:
    """Count the motors in each state, and the open alarms."""
    return queries.overview(store_of(request))


@router.get("/motors")
def list_motors(
    request: Request,
    search: Annotated[Search, Query(description="Only motors with this text in their name, bus or note.")] = "",
    state: Annotated[State | None, Query(description="Only motors in this state.")] = None,
    bus: Annotated[Search, Query(description="Only motors on this bus.")] = "",
    limit: Limit = 100,
    offset: Offset = 0,
) -> Page[MotorStatus]:
    """List the motors, most urgent first."""
    store = store_of(request)
    return queries.list_motors(store, search=search, state=state, bus=bus or None, limit=limit, offset=offset)


@router.post("/motors", status_code=201)
def add_motor(request: Request, asset: NewAsset, update: Update = False) -> MotorDetail:
    """Register a motor. With `update`, change it if it exists."""
    assets.add_motors(store_of(request), [asset], update=update)
    return queries.get_motor(store_of(request), asset.name)


@router.post("/assets", openapi_extra=FILE_BODY)
async def import_assets(request: Request, update: Update = False) -> Imported:
    """Register every motor of the asset list in the body, or none."""
    listed = await run_in_threadpool(assets.read_assets, await request.body())
    added = await run_in_threadpool(assets.add_motors, store_of(request), listed, update=update)
    return Imported(listed=len(listed), added=added)


@router.get("/motors/{name:path}/trend")
def get_trend(request: Request, name: MotorName, days: Days = 30, limit_pct: LimitPct = 20) -> Trend:
    """Return severity over time, with an extrapolation where the trend supports one."""
    return trends.trend(store_of(request), name, days=days, limit_pct=limit_pct)


@router.post("/motors/{name:path}/rewind", status_code=204)
def rewind(request: Request, name: MotorName, time: Since = None) -> None:
    """Note that the motor was rewound or replaced, so that it learns a new baseline."""
    assets.rewind(store_of(request), name, time=optional_time(time), by=signature(request))


@router.post("/motors/{name:path}/renew", status_code=204)
def renew(
    request: Request,
    name: MotorName,
    time: Since = None,
    accept: Annotated[
        bool, Query(description="true takes the motor's present state as sound, even under an alarm.")
    ] = False,
) -> None:
    """Learn the baseline again, after a change that is no repair, such as new clamps."""
    assets.renew(store_of(request), name, time=optional_time(time), accept=accept, by=signature(request))


@router.post("/motors/{name:path}/undo-rewind", status_code=204)
def undo_rewind(request: Request, name: MotorName) -> None:
    """Take back the last rewind or renewal. The old baseline returns, with any alarm that it closed."""
    assets.undo_rewind(store_of(request), name, by=signature(request))


# These two come last, since their path also matches all of those above.
@router.get("/motors/{name:path}")
def get_motor(request: Request, name: MotorName) -> MotorDetail:
    """Return a motor's state, nameplate and baselines."""
    return queries.get_motor(store_of(request), name)


@router.delete("/motors/{name:path}", status_code=204)
def remove_motor(request: Request, name: MotorName) -> None:
    """Remove a motor with all its history."""
    assets.remove_motor(store_of(request), name)
