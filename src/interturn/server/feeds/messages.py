"""What becomes of a broker's messages. Their publishers get no answer, so what cannot be stored goes to quarantine."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote

from pydantic import ValidationError

from interturn.core.data.readings import Reading
from interturn.core.errors import InputError
from interturn.core.types import describe
from interturn.fleet.intake import json_readings
from interturn.fleet.types import Submission
from interturn.server.intake import Intake, RecordOptions
from interturn.server.settings import Settings

_SLASHES = "with any / in NAME written as %2F"


@dataclass
class Message:
    """A message as read. `submission` is what the quarantine would keep of it."""

    topic: str
    submission: Submission
    readings: list[Reading] = field(default_factory=list)
    problem: str = ""

    @property
    def is_metered(self) -> bool:
        return self.submission.media_type == json_readings.MEDIA_TYPE


def read_message(prefix: str, topic: str, payload: bytes, settings: Settings) -> Message:
    """Read a message on `PREFIX/records/NAME/PARAMETERS` or `PREFIX/readings/NAME`."""
    kind, _, rest = topic.removeprefix(f"{prefix}/").partition("/")
    name, _, query = rest.partition("/")
    if kind == "readings":
        return _of_readings(prefix, topic, unquote(name), query, payload)
    try:
        options = RecordOptions.model_validate(dict(parse_qsl(query, keep_blank_values=True)))
    except ValidationError as error:
        remedy = f"Publish to {prefix}/records/NAME/time=ISO&kind=cycle, {_SLASHES}."
        problem = f"The topic is wrong ({describe(error)}). {remedy}"
        return Message(topic, Submission(unquote(name), payload, filename=topic), problem=problem)
    problem = settings.too_large if len(payload) > settings.max_upload_bytes else ""
    return Message(topic, options.submission(unquote(name), payload), problem=problem)


def _of_readings(prefix: str, topic: str, motor: str, query: str, payload: bytes) -> Message:
    kept = Submission(
        motor, payload, None, "readings.json", json_readings.MEDIA_TYPE, backfill=query == "backfill=true"
    )
    if query not in ("", "backfill=true", "backfill=false"):
        return Message(topic, kept, problem=f"The topic is wrong. Publish to {prefix}/readings/NAME, {_SLASHES}.")
    try:
        return Message(topic, kept, json_readings.parse_readings(payload))
    except InputError as error:
        return Message(topic, kept, problem=error.message)


def store_messages(intake: Intake, messages: Sequence[Message]) -> list[Message]:
    """Commit each as data or to the quarantine. Return those for which that had no room."""
    refused = []
    if records := [one for one in messages if not one.problem and not one.is_metered]:
        receipts = intake.store([one.submission for one in records], "mqtt")
        refused += [one for one, receipt in zip(records, receipts, strict=True) if receipt.status == "refused"]
    for backfill in (True, False):
        metered = [
            one for one in messages if not one.problem and one.is_metered and one.submission.backfill == backfill
        ]
        if batches := [(one.submission.motor, one.readings) for one in metered]:
            for one, taken in zip(metered, intake.store_readings(batches, "mqtt", backfill=backfill), strict=True):
                one.problem = taken.reason if taken.status != "stored" or taken.conflicts else ""
    for one in messages:
        if one.problem and intake.set_aside(one.submission, one.problem, "mqtt").status == "refused":
            refused.append(one)
    return refused
