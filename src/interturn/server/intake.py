"""The one way in for records, whether they come by HTTP, by MQTT or from a folder."""

import asyncio
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveFloat, model_validator

from interturn.core.data.readings import Reading, Readings
from interturn.core.data.recording import Kind
from interturn.fleet import ingest
from interturn.fleet.intake import quarantine
from interturn.fleet.intake.arrivals import Arrival
from interturn.fleet.store import Store
from interturn.fleet.types import ReadingsReceipt, Receipt, StorageError, Submission
from interturn.server.metrics import Metrics

Via = Literal["http", "mqtt", "folder"]
Batch = tuple[str, Sequence[Reading]]
"""A motor's name, and readings of its meter."""
Measured = Arrival | Readings | Receipt
"""What `ingest.prepare` makes of a submission."""
BATCH_RECORDS = 100
_SPACED_ZONE = re.compile(r"(\d:\d\d(?:[.,]\d+)?|T\d{4,6}(?:[.,]\d+)?) {1,2}(\d\d(?::?\d\d)?)$")
log = logging.getLogger(__name__)


def restore_plus(time: str) -> str:
    """Put back the + of a time zone, which a query string turns into a space."""
    return _SPACED_ZONE.sub(r"\1+\2", time.strip())


TimeText = Annotated[str, Field(max_length=100), AfterValidator(restore_plus)]


class RecordOptions(BaseModel):
    """What a logger says about a record, in a query string or in the last level of a topic."""

    model_config = ConfigDict(allow_inf_nan=False)

    time: TimeText | None = Field(None, description="When it was recorded, in ISO 8601. Default: the file's own time.")
    kind: Kind | None = Field(None, description="cycle if the rows are exactly one period.")
    rate: PositiveFloat | None = Field(None, description="The sample rate in Hz, for a file with no time column.")
    channels: str | None = Field(None, description="Which column is which, such as ia=CH1,ib=CH2.")
    scale: str | None = Field(None, description="Probe ratios, such as i=150/5,v=6600/110. Default: the motor's.")
    filename: str = Field("", description="The file's name, whose extension helps to tell its format.")
    backfill: bool = Field(False, description="true if a time far before the motor's other records is meant.")

    @model_validator(mode="before")
    @classmethod
    def _known_names(cls, given: dict[str, object]) -> dict[str, object]:
        """Take `rate_hz` too, as in a manifest."""
        named = {"rate" if key == "rate_hz" else key: value for key, value in given.items()}
        if unknown := sorted(named.keys() - cls.model_fields.keys()):
            raise ValueError(f"{unknown[0][:40]!r}: the parameters are {', '.join(cls.model_fields)}")
        return named

    def submission(self, motor: str, data: bytes, media_type: str | None = None) -> Submission:
        return Submission(
            motor,
            data,
            self.time or None,
            self.filename,
            media_type,
            self.kind,
            self.rate,
            self.channels,
            scale=self.scale,
            backfill=self.backfill,
        )


def for_loggers(receipt: Receipt) -> Receipt:
    """Add the parameter that would put a refusal right, as a logger writes it."""
    name = "rate" if receipt.parameter == "rate_hz" else receipt.parameter
    if receipt.accepted or name not in RecordOptions.model_fields:
        return receipt
    advice = f"A logger says it as {name}={receipt.example or '...'}"
    advice += ", or for one averaged cycle as kind=cycle." if name == "rate" else "."
    return receipt.model_copy(update={"reason": f"{receipt.reason} {advice}"})


class Intake:
    """Stores records. When a call returns they are committed; when it raises, none may be acknowledged."""

    def __init__(self, store: Store, metrics: Metrics) -> None:
        self._store, self._metrics = store, metrics
        self._refusing = False

    def store(
        self, submissions: Sequence[Submission], via: Via, prepared: ingest.Prepared | None = None
    ) -> list[Receipt]:
        """Diagnose and commit a batch."""
        with self._committing(lambda: self._metrics.submissions.labels(via, "refused").inc(len(submissions))):
            receipts = ingest.ingest(self._store, submissions, prepared)
        for receipt in receipts:
            self._metrics.submissions.labels(via, receipt.status).inc()
        return [for_loggers(receipt) for receipt in receipts]

    def store_readings(self, batches: Sequence[Batch], via: Via, *, backfill: bool = False) -> list[ReadingsReceipt]:
        """Judge and commit the readings of any number of motors. Those of an unknown motor are not kept."""
        sent = sum(len(readings) for _, readings in batches)
        with self._committing(lambda: self._metrics.readings.labels(via, "refused").inc(sent)):
            receipts = ingest.ingest_readings(self._store, batches, backfill=backfill) if batches else []
        counts = {
            "stored": sum(receipt.stored for receipt in receipts),
            "duplicate": sum(receipt.duplicates for receipt in receipts),
            "conflict": sum(receipt.conflicts for receipt in receipts),
        }
        for status, count in (*counts.items(), ("rejected", sent - sum(counts.values()))):
            self._metrics.readings.labels(via, status).inc(count)
        return receipts

    @contextmanager
    def _committing(self, count_refusal: Callable[[], None]) -> Iterator[None]:
        try:
            with self._metrics.batch_seconds.time():
                yield
        except StorageError as error:
            if not self._refusing:
                log.error("Records are being refused. %s", error)
            self._refusing = True
            count_refusal()
            raise
        if self._refusing:
            log.info("Records are being stored again.")
        self._refusing = False

    async def store_few_readings(self, batches: list[Batch]) -> list[ReadingsReceipt]:
        """Store small batches for the event loop."""
        return await asyncio.to_thread(self.store_readings, batches, "http")

    async def store_measured(self, batch: list[tuple[Submission, Measured]]) -> list[Receipt]:
        """Commit short records for the event loop."""
        return await asyncio.to_thread(self.store, [one for one, _ in batch], "http", [one for _, one in batch])

    def set_aside(self, submission: Submission, reason: str, via: Via) -> Receipt:
        """Keep something that cannot be a record, with the reason."""
        if quarantine.set_aside(self._store, submission, reason):
            receipt = Receipt(status="rejected", motor=submission.motor, reason=reason)
        else:
            receipt = Receipt(status="refused", motor=submission.motor, reason=f"{reason} {quarantine.FULL}")
        self._metrics.submissions.labels(via, receipt.status).inc()
        return receipt
