"""What the routes of one server share, and the parameters that several of them take."""

import asyncio
from typing import Annotated
from urllib.parse import unquote

from fastapi import Path, Query
from pydantic import AfterValidator
from starlette.requests import Request

from interturn.fleet import queries
from interturn.fleet.store import Store
from interturn.fleet.types import printable
from interturn.server.api.measuring import Measurer
from interturn.server.batcher import Batcher
from interturn.server.health import Probe
from interturn.server.intake import BATCH_RECORDS, Intake
from interturn.server.metrics import Metrics
from interturn.server.protection.auth import Gate
from interturn.server.protection.limits import RateLimit
from interturn.server.settings import Settings

LARGEST_ID = 2**31 - 1
MotorName = Annotated[
    str,
    Path(description="The motor's name, percent-encoded."),
    AfterValidator(lambda name: printable(unquote(name))),
]
Search = Annotated[str, Query(max_length=200), AfterValidator(printable)]
Id = Annotated[int, Path(ge=0, le=LARGEST_ID, description="Its number, from the list.")]
Limit = Annotated[int, Query(ge=1, le=1000, description="The most items to return.")]
Offset = Annotated[int, Query(ge=0, le=LARGEST_ID, description="How many items to skip.")]


class Services:
    """Everything that lives as long as the server."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store = store
        self.settings = settings
        self.label = queries.overview(store).label
        self.probe = Probe(store)
        self.gate = Gate(store, settings, self.probe)
        self.metrics = Metrics(store)
        self.intake = Intake(store, self.metrics)
        writers = 1 if store.is_sqlite else 8
        self.measurer = Measurer(store)
        # Two stages, so that one batch is measured while the one before is committed.
        self.measuring = Batcher(self.measurer.prepare, size=BATCH_RECORDS, at_once=8)
        self.records = Batcher(self.intake.store_measured, size=BATCH_RECORDS, at_once=writers)
        self.readings = Batcher(self.intake.store_few_readings, size=BATCH_RECORDS, at_once=writers)
        self.one_offs = RateLimit("one-off diagnoses", per_s=1, burst=20)
        self.large_files = asyncio.Semaphore(2)
        """Held while a large upload is in memory, which bounds the memory that uploads can take."""


def services(request: Request) -> Services:
    found: Services = request.app.state.services
    return found


def store_of(request: Request) -> Store:
    return services(request).store
