"""What could not be stored: the list, each file with what its logger sent, and a second try."""

from contextlib import suppress

from fastapi import APIRouter, Request, Response

from interturn.core.errors import InputError
from interturn.fleet import queries
from interturn.fleet.intake import json_readings, quarantine
from interturn.fleet.intake.quarantine import Quarantined
from interturn.fleet.intake.retry import retry
from interturn.fleet.store import Store
from interturn.fleet.types import Asset, NotFoundError, Receipt, printable
from interturn.io.profile import Profile
from interturn.io.source import decode
from interturn.server.pages.forms import Filled, Form, go_to, own_address, refusal
from interturn.server.pages.render import ROWS, motor_url, page, plant_zone
from interturn.server.pages.uploads.columns import Layout, choose, for_the_fleet, from_the_fleet, registered
from interturn.server.pages.uploads.records import remember
from interturn.server.protection.auth import allows
from interturn.server.services import Id, Offset, store_of

_SHOWN_BYTES, _SHOWN_LINES = 2000, 12
router = APIRouter(prefix="/quarantine")


@router.get("")
def quarantine_page(request: Request, offset: Offset = 0) -> Response:
    kept = quarantine.list_quarantined(store_of(request), limit=ROWS, offset=offset)
    return page(request, "uploads/quarantine.html", zone=plant_zone(request), kept=kept, offset=offset)


@router.post("/{id}/retry")
def retry_as_sent(request: Request, id: Id, form: Form) -> Response:
    try:
        receipt = retry(store_of(request), id)
    except NotFoundError:
        return go_to(request, form.text("next"), "That file has left the quarantine already.")
    if not receipt.accepted:
        raise InputError(f"It still cannot be stored. {receipt.reason}")
    return go_to(request, form.text("next"), _taken_in(receipt))


@router.get("/{id}")
def entry_page(request: Request, id: Id) -> Response:
    entry = quarantine.get_quarantined(store_of(request), id)
    return _entry_page(request, entry, Filled({"motor": entry.motor, "preview": "true"}))


@router.post("/{id}")
def retry_corrected(request: Request, id: Id, form: Form) -> Response:
    return _entry_page(request, quarantine.get_quarantined(store_of(request), id), form)


def _entry_page(request: Request, entry: Quarantined, form: Filled) -> Response:
    """Show an entry with the form for another try, and make that try unless the form is only a preview."""
    store = store_of(request)
    data, asset = quarantine.quarantined_data(store, entry.id), _asset(store, form.text("motor"))
    has_columns = entry.parameters.get("media_type") != json_readings.MEDIA_TYPE
    options, layouts, error = _as_sent(entry, asset), list[Layout](), None
    try:
        if has_columns and entry.whole and allows(request.state.token, "admin"):
            [chosen], layouts = choose([(entry.filename or "the file", data)], form, options)
            if chosen.problem:
                raise chosen.problem
            options = chosen.options
        if not form.ticked("preview"):
            return _retry(request, entry, asset, options, form)
    except InputError as refused:
        error = refused if request.method == "POST" else None
    return page(
        request,
        "uploads/quarantined.html",
        zone=plant_zone(request),
        entry=entry,
        start=_start(data),
        asset=asset,
        has_columns=has_columns,
        fields=form.fields,
        layouts=layouts,
        **refusal(error),
    )


def _retry(request: Request, entry: Quarantined, asset: Asset | None, options: Profile, form: Filled) -> Response:
    if asset is None:
        raise InputError("The fleet has no motor of that name. Choose another, or add it first.", "motor")
    store, time, backfill = store_of(request), form.time("time", plant_zone(request)), form.ticked("backfill")
    receipt = retry(store, entry.id, motor=asset.name, time=time, backfill=backfill, **for_the_fleet(options))
    if not receipt.accepted:
        raise InputError(receipt.reason, receipt.parameter)
    if form.ticked("remember"):
        remember(store, asset, options)
    return go_to(request, motor_url(asset.name), _taken_in(receipt))


def _asset(store: Store, name: str) -> Asset | None:
    try:
        return queries.get_motor(store, name).asset
    except NotFoundError:
        return None


def _as_sent(entry: Quarantined, asset: Asset | None) -> Profile:
    """Return the motor's options with the logger's laid over them, but for any that are themselves at fault."""
    options = registered(asset)
    for key in entry.parameters.keys() & {"kind", "rate_hz", "channels", "scale"}:
        with suppress(InputError):
            options = from_the_fleet(for_the_fleet(options) | {key: entry.parameters[key]})
    return options


def _start(data: bytes) -> str:
    """Return a file's first lines, or nothing if it is not text."""
    text = decode(data[:_SHOWN_BYTES])
    return "" if "\0" in text else printable("\n".join(text.splitlines()[:_SHOWN_LINES]))


def _taken_in(receipt: Receipt) -> str:
    return f"The file is stored as a record of {receipt.motor}. {receipt.reason}"


@router.get("/{id}/dismiss")
def dismiss_page(request: Request, id: Id, next: str = "/quarantine") -> Response:
    entry = quarantine.get_quarantined(store_of(request), id)
    return page(request, "uploads/dismiss.html", entry=entry, next=own_address(next))


@router.post("/{id}/dismiss")
def dismiss(request: Request, id: Id, form: Form) -> Response:
    quarantine.dismiss(store_of(request), id)
    return go_to(request, form.text("next"), "The file is dismissed.")
