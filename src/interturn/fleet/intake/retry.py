"""Taking in what is in quarantine, once its cause is put right."""

from datetime import datetime
from typing import Any

from interturn.core.data.recording import Kind
from interturn.core.errors import InputError
from interturn.fleet import ingest
from interturn.fleet.intake import json_readings, quarantine
from interturn.fleet.store import Store
from interturn.fleet.types import Receipt, Submission


def retry(
    store: Store,
    entry_id: int,
    *,
    motor: str | None = None,
    time: datetime | str | None = None,
    kind: Kind | None = None,
    rate_hz: float | None = None,
    channels: str | None = None,
    scale: str | None = None,
    backfill: bool = False,
) -> Receipt:
    """Submit an entry again as its logger did, but for what is given here.

    Once stored, it leaves the quarantine. Otherwise it stays as it was sent, with the new reason.
    """
    entry = quarantine.get_quarantined(store, entry_id)
    if not entry.whole:
        reason = "Only part of this file was kept. Send the original again, and dismiss this entry."
        return Receipt(status="rejected", motor=entry.motor, reason=reason)
    given = {"time": time, "kind": kind, "rate_hz": rate_hz, "channels": channels, "scale": scale, "backfill": backfill}
    parameters: dict[str, Any] = {**entry.parameters, **{name: value for name, value in given.items() if value}}
    # A record that states no time belongs to when it first arrived, not to today.
    parameters["modified"] = datetime.fromisoformat(parameters.get("modified") or entry.received.isoformat())
    data = quarantine.quarantined_data(store, entry_id)
    submission = Submission(motor or entry.motor, data, filename=entry.filename, **parameters)
    if submission.media_type == json_readings.MEDIA_TYPE:
        receipt = _ingest_readings(store, submission)
    else:
        [receipt] = ingest.ingest(store, [submission], keep_refused=False)
    if receipt.accepted:
        quarantine.dismiss(store, entry_id)
    else:
        quarantine.note_reason(store, entry_id, receipt.reason)
    return receipt


def _ingest_readings(store: Store, submission: Submission) -> Receipt:
    try:
        batch = (submission.motor, json_readings.parse_readings(submission.data))
    except InputError as error:
        return Receipt(status="rejected", motor=submission.motor, reason=error.message)
    [taken] = ingest.ingest_readings(store, [batch], backfill=submission.backfill)
    status: Any = "conflict" if taken.conflicts else taken.status
    return Receipt(status=status, motor=taken.motor, verdict=taken.verdict, reason=taken.reason, readings=taken.stored)
